// Painting the hex map. Only what is in view is painted, with more detail the closer it is.

/**
 * @typedef {[number, number]} Point
 * @typedef {{name: string, outline: string, box: number[], centre: Point, room: number, hue: number}} Region
 * @typedef {Region & {id: string, level: number}} Screen
 * @typedef {{cells: Point[], names: string[], kinds: string[], modules: Region[], screens: Screen[], containers: string}} Drawing
 * @typedef {{x: number, y: number, scale: number}} Camera The map's point in the middle, and pixels per cell.
 * @typedef {{spot: number, hovered: number, screen: string, found: Set<number> | null, path: number[]}} Marks
 */

/** Pixels per cell from which each detail shows. */
export const DETAIL = { grid: 9, kinds: 15, names: 58 };
const RADIUS = 1 / Math.sqrt(3);
const CORNERS = [0, 1, 2, 3, 4, 5].map((n) => [Math.sin((n * Math.PI) / 3), Math.cos((n * Math.PI) / 3)]);
const HONEY = "#f5b323";
const BADGE = 10;

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Drawing} drawing
   */
  constructor(canvas, drawing) {
    this.canvas = canvas;
    this.drawing = drawing;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.outlines = new Map([...drawing.screens, ...drawing.modules].map((r) => [r, new Path2D(r.outline)]));
    this.containers = new Path2D(drawing.containers);
    this.font = getComputedStyle(canvas).fontFamily;
    this.camera = { x: 0, y: 0, scale: 1 };
    this.size = { width: 0, height: 0 };
    this.dark = false;
    /** @type {number[][]} The boxes that labels cover. */
    this.taken = [];
  }

  get ink() {
    return this.dark ? "#ececea" : "#1c1b19";
  }

  get red() {
    return this.dark ? "#ff8d85" : "#bd2a22";
  }

  get ground() {
    return getComputedStyle(this.canvas.parentElement ?? this.canvas).backgroundColor;
  }

  /**
   * @param {number[]} point
   * @returns {Point}
   */
  onCanvas([x, y]) {
    const { camera, size } = this;
    return [(x - camera.x) * camera.scale + size.width / 2, (y - camera.y) * camera.scale + size.height / 2];
  }

  /** @param {number[]} box */
  inView([left, top, right = left, bottom = top], margin = this.camera.scale) {
    const [[x0, y0], [x1, y1]] = [this.onCanvas([left, top]), this.onCanvas([right, bottom])];
    return x1 > -margin && y1 > -margin && x0 < this.size.width + margin && y0 < this.size.height + margin;
  }

  /** @param {Marks} marks */
  paint(marks) {
    const { canvas, pen, camera, size, drawing } = this;
    this.dark = matchMedia("(prefers-color-scheme: dark)").matches;
    this.taken = [];
    [canvas.width, canvas.height] = [size.width * devicePixelRatio, size.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
    const cells = [...drawing.cells.keys()].filter((n) => this.inView(drawing.cells[n]));
    const screens = drawing.screens.filter((screen) => this.inView(screen.box));
    pen.save();
    pen.translate(...this.onCanvas([0, 0]));
    pen.scale(camera.scale, camera.scale);
    this.regions(screens, cells, marks);
    this.highlights(screens, cells, marks);
    pen.restore();
    if (marks.path.length) this.path(marks.path);
    if (camera.scale < DETAIL.names) this.regionNames(screens);
    if (camera.scale >= DETAIL.kinds) this.elements(cells, marks);
    if (camera.scale >= DETAIL.names) this.regionNames(screens);
  }

  /** @param {number[]} cells */
  hexagons(cells, corners = 6) {
    const path = new Path2D();
    for (const n of cells) {
      const [x, y] = this.drawing.cells[n];
      path.moveTo(x, y + RADIUS);
      for (let k = 1; k <= corners; k++) path.lineTo(x + CORNERS[k % 6][0] * RADIUS, y + CORNERS[k % 6][1] * RADIUS);
    }
    return path;
  }

  /**
   * @param {Path2D | undefined} path
   * @param {string} colour
   * @param {number} pixels
   */
  outline(path, colour, pixels, alpha = 1) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: pixels / this.camera.scale, globalAlpha: alpha });
    if (path) this.pen.stroke(path);
    this.pen.globalAlpha = 1;
  }

  /**
   * @param {Screen[]} screens
   * @param {number[]} cells
   * @param {Marks} marks
   */
  regions(screens, cells, marks) {
    const { pen, ground, camera } = this;
    for (const screen of screens) {
      const aside = marks.found || (marks.screen && marks.screen !== screen.id);
      const chroma = aside ? 0.02 : marks.path.length ? 0.04 : 0.06;
      // Most screens lie near the entry, so the first levels get the widest steps.
      const depth = 1 - 0.7 ** screen.level;
      pen.fillStyle = `oklch(${this.dark ? 0.33 + 0.14 * depth : 0.93 - 0.13 * depth} ${chroma} ${screen.hue})`;
      pen.fill(this.outlines.get(screen) ?? new Path2D());
    }
    const weight = Math.min(1, 0.2 + camera.scale / 30);
    if (camera.scale >= DETAIL.grid) this.outline(this.hexagons(cells, 3), ground, 1, 0.45);
    if (camera.scale >= DETAIL.kinds) this.outline(this.containers, ground, 1.2, 0.6);
    for (const screen of screens) this.outline(this.outlines.get(screen), ground, 3.5 * weight);
    for (const module of this.drawing.modules) this.outline(this.outlines.get(module), ground, 7 * weight);
  }

  /**
   * @param {Screen[]} screens
   * @param {number[]} cells
   * @param {Marks} marks
   */
  highlights(screens, cells, { found, path, spot, hovered, screen }) {
    const lit = this.hexagons(cells.filter((n) => n === spot || found?.has(n) || path.includes(n)));
    this.pen.fillStyle = path.length ? (this.dark ? "#7a5a14" : "#ffe29a") : HONEY;
    this.pen.fill(lit);
    this.outline(lit, found ? this.ink : this.ground, 1);
    const chosen = screens.find(({ id }) => id === screen);
    if (chosen) this.outline(this.outlines.get(chosen), this.ink, 1.5);
    this.outline(this.hexagons([spot, hovered].filter((n) => n >= 0)), this.ink, 2);
  }

  /**
   * @param {number[]} cells
   * @param {Marks} marks
   */
  elements(cells, { found, path, spot }) {
    const { pen, drawing, camera } = this;
    const named = camera.scale >= DETAIL.names;
    const size = Math.min(3.5, camera.scale / 10);
    for (const n of cells) {
      const [x, middle] = this.onCanvas(drawing.cells[n]);
      const y = named ? middle - camera.scale * 0.33 : middle;
      const kind = drawing.kinds[n];
      const ink = n === spot || found?.has(n) ? "#1c1b19" : this.ink;
      const covered = this.covered([x - size, y - size, x + size, y + size]);
      if (kind !== "other" && !path.includes(n) && !covered) {
        Object.assign(pen, { fillStyle: ink, strokeStyle: ink, lineWidth: 1.2, globalAlpha: 0.5 });
        pen.beginPath();
        if (kind === "field") pen.strokeRect(x - size, y - size, 2 * size, 2 * size);
        if (kind === "link") pen.arc(x, y, size * 0.65, 0, 2 * Math.PI);
        if (kind === "write") {
          Object.assign(pen, { fillStyle: ink === this.ink ? this.red : ink, globalAlpha: 1 });
          for (const [dx, dy] of [
            [0, 1],
            [1, 0],
            [0, -1],
            [-1, 0],
          ])
            pen.lineTo(x + dx * size * 1.4, y + dy * size * 1.4);
        }
        pen.fill();
        pen.globalAlpha = 1;
      }
      if (!named) continue;
      const height = Math.min(13, camera.scale / 6);
      Object.assign(pen, { font: `${height}px ${this.font}`, fillStyle: ink });
      const lines = this.wrap(drawing.names[n], camera.scale * 0.88);
      lines.forEach((line, k) => pen.fillText(line, x, middle + 2 + (k - (lines.length - 1) / 2) * height * 1.15));
    }
  }

  /**
   * At most two lines of this width.
   * @param {string} text
   * @param {number} width
   */
  wrap(text, width) {
    const fits = (/** @type {string} */ line) => this.pen.measureText(line).width <= width;
    const words = text.slice(0, 80).split(" ");
    let count = words.length;
    while (count > 1 && !fits(words.slice(0, count).join(" "))) count--;
    return [words.slice(0, count).join(" "), words.slice(count).join(" ")].filter(Boolean).map((line) => {
      if (fits(line)) return line;
      while (line && !fits(`${line}…`)) line = line.slice(0, -1);
      return `${line}…`;
    });
  }

  /** @param {number[]} box */
  covered([left, top, right, bottom]) {
    return this.taken.some((box) => left < box[2] && right > box[0] && top < box[3] && bottom > box[1]);
  }

  /**
   * Screens' names where there is room for them, and else their modules'.
   * @param {Screen[]} screens
   */
  regionNames(screens) {
    const { pen, camera } = this;
    const roomy = screens.filter((screen) => screen.room * camera.scale >= 20);
    const far = roomy.length < screens.length / 2;
    const close = camera.scale >= DETAIL.names;
    pen.font = `600 12px ${this.font}`;
    for (const region of [...(far ? this.drawing.modules : roomy)].sort((a, b) => b.room - a.room)) {
      const lines = this.wrap(region.name, close ? 400 : Math.max(94, region.room * camera.scale * 2.2));
      const width = Math.max(0, ...lines.map((line) => pen.measureText(line).width)) / 2 + 6;
      const height = lines.length * 7 + 3;
      // Close up, a name stands between two rows of cells, clear of their own names.
      const row = RADIUS * 1.5;
      const middle = close ? (Math.floor(region.centre[1] / row) + 0.42) * row : region.centre[1];
      const [x, centre] = this.onCanvas([region.centre[0], middle]);
      const y = [0, -1, 1, -2, 2]
        .map((shift) => centre + shift * Math.min(22, (region.room * camera.scale) / 2))
        .find((y) => !this.covered([x - width, y - height, x + width, y + height]));
      if (y === undefined) continue;
      this.taken.push([x - width, y - height, x + width, y + height]);
      Object.assign(pen, { fillStyle: this.ground, globalAlpha: 0.82 });
      pen.beginPath();
      pen.roundRect(x - width, y - height, 2 * width, 2 * height, 5);
      pen.fill();
      Object.assign(pen, { fillStyle: this.ink, globalAlpha: 1 });
      lines.forEach((line, k) => pen.fillText(line, x, y + 0.5 + (k - (lines.length - 1) / 2) * 14));
    }
  }

  /** @param {number[]} path The start's cell, then each step's. */
  path(path) {
    const { pen, drawing, camera } = this;
    const lift = camera.scale >= DETAIL.names ? camera.scale * 0.36 : 0;
    const points = spread(path.map((n) => this.onCanvas(drawing.cells[n])).map(([x, y]) => [x, y - lift]));
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 1.5, font: `650 11px ${this.font}` });
    points.slice(1).forEach(([x, y], n) => {
      const [x0, y0] = points[n];
      const far = Math.hypot(x - x0, y - y0) > 3.2 * Math.max(camera.scale, 2 * BADGE);
      const bend = far ? 0.15 : 0;
      pen.setLineDash(far ? [4, 5] : []);
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.quadraticCurveTo((x + x0) / 2 + (y - y0) * bend, (y + y0) / 2 - (x - x0) * bend, x, y);
      pen.stroke();
    });
    points.forEach(([x, y], n) => {
      const writes = drawing.kinds[path[n]] === "write";
      pen.fillStyle = writes ? this.red : this.ink;
      pen.beginPath();
      pen.arc(x, y, BADGE, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = this.ground;
      pen.fillText(n ? String(n) : "S", x, y + 0.5);
      this.taken.push([x - BADGE, y - BADGE, x + BADGE, y + BADGE]);
    });
  }
}

/**
 * The points, pushed apart until no badge hides another.
 * @param {number[][]} points
 */
function spread(points) {
  for (let round = 0; round < 40; round++) {
    points.forEach((a, n) => {
      for (const b of points.slice(n + 1)) {
        const [dx, dy] = [a[0] - b[0] || 0.01, a[1] - b[1]];
        const push = Math.max(0, (2 * BADGE + 3) / Math.hypot(dx, dy) - 1) / 2;
        [a[0], a[1], b[0], b[1]] = [a[0] + dx * push, a[1] + dy * push, b[0] - dx * push, b[1] - dy * push];
      }
    });
  }
  return points;
}
