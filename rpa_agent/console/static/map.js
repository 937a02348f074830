// Moving about the hex map with a pointer or the keyboard, in step with the panel beside it.

import { swapPanel } from "./pages.js";
import { DETAIL, Painter } from "./paint.js";

const CLOSEST = 130;
const ROW = Math.sqrt(3) / 2;

const frame = /** @type {HTMLElement} */ (document.querySelector("[data-map]"));
const canvas = /** @type {HTMLCanvasElement} */ (frame.querySelector("canvas"));
const tip = /** @type {HTMLElement} */ (frame.querySelector(".tip"));
/** @type {import("./paint.js").Drawing} */
const drawing = await (await fetch(frame.dataset.map ?? "")).json();
const painter = new Painter(canvas, drawing);
const { camera, size } = painter;
const start = drawing.cells.length - 1;
const numbers = (/** @type {string} */ text) => text.split(" ").filter(Boolean).map(Number);
const steps = numbers(frame.dataset.path ?? "");
/** @type {import("./paint.js").Marks} */
const marks = { spot: -1, hovered: -1, screen: "", found: null, path: steps.length ? [start, ...steps] : [] };

let painting = 0;
function repaint() {
  painting ||= requestAnimationFrame(() => {
    painting = 0;
    painter.paint(marks);
    frame.dataset.scale = camera.scale.toFixed(1);
  });
}

/** @param {number[][]} points */
function cameraOn(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const scale = Math.min((size.width - 48) / (right - left + 1.2), (size.height - 64) / (bottom - top + 1.2), 76);
  return { x: (left + right) / 2, y: (top + bottom) / 2, scale: Math.max(scale, 0.5) };
}

/** Zoom about a point given in pixels from the middle. A factor of 0 shows the whole map. */
function zoom(factor = 0, dx = 0, dy = 0) {
  const whole = cameraOn(drawing.cells);
  const scale = Math.min(CLOSEST, Math.max(whole.scale * 0.8, camera.scale * factor));
  const shift = 1 / camera.scale - 1 / scale;
  Object.assign(camera, factor ? { x: camera.x + dx * shift, y: camera.y + dy * shift, scale } : whole);
  repaint();
}

/** @param {number[]} point */
function cellAt([x, y]) {
  let [nearest, least] = [-1, 0.58];
  drawing.cells.forEach((cell, n) => {
    const distance = Math.hypot(cell[0] - x, cell[1] - y);
    if (distance < least) [nearest, least] = [n, distance];
  });
  return nearest;
}

/** @param {MouseEvent} event */
function cellUnder({ offsetX, offsetY }) {
  return cellAt([
    camera.x + (offsetX - size.width / 2) / camera.scale,
    camera.y + (offsetY - size.height / 2) / camera.scale,
  ]);
}

/** @param {number} cell */
function point(cell) {
  if (cell === marks.hovered) return;
  marks.hovered = cell;
  tip.textContent = drawing.names[cell] ?? "";
  repaint();
}

/** @param {number} cell */
function bringIntoView(cell) {
  if (!painter.inView(drawing.cells[cell], -camera.scale)) [camera.x, camera.y] = drawing.cells[cell];
}

/** @param {number} cell */
function open(cell, remember = true) {
  const url = `${frame.dataset.site}${cell < 0 || cell === start ? "" : `?spot=${cell}`}`;
  if (document.getElementById("panel")) swapPanel(url, { remember });
  else if (cell >= 0 && remember) location.assign(url);
}

/** Mark what the panel is about, and go there unless it was chosen on the map itself. */
function followPanel() {
  const { spot = "-1", screen = "", found } = document.getElementById("panel")?.dataset ?? {};
  Object.assign(marks, { spot: Number(spot), screen, found: found === undefined ? null : new Set(numbers(found)) });
  const box = drawing.screens.find(({ id }) => id === screen)?.box;
  if (document.activeElement !== canvas) {
    Object.assign(camera, cameraOn(box ? [box.slice(0, 2), box.slice(2)] : drawing.cells));
    if (marks.spot >= 0) {
      camera.scale = Math.max(camera.scale, DETAIL.names);
      bringIntoView(marks.spot);
    }
  }
  repaint();
}

/** Up and down zigzag, since a hexagon has no neighbour straight above it. */
function move(dx = 0, dy = 0) {
  const from = [marks.hovered, marks.spot, start].find((cell) => cell >= 0) ?? start;
  const [x, y] = drawing.cells[from];
  const lean = Math.round(y / ROW) % 2 ? 0.5 : -0.5;
  const ways = dx
    ? [
        [dx, 0],
        [dx / 2, ROW],
        [dx / 2, -ROW],
      ]
    : [
        [lean, dy * ROW],
        [-lean, dy * ROW],
      ];
  const to = ways.map((way) => cellAt([x + way[0], y + way[1]])).find((cell) => cell >= 0) ?? from;
  bringIntoView(to);
  point(to);
  open(to, false);
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => move(-1, 0),
  ArrowRight: () => move(1, 0),
  ArrowUp: () => move(0, -1),
  ArrowDown: () => move(0, 1),
  Enter: () => open(marks.hovered),
  "+": () => zoomOnCell(1.6),
  "=": () => zoomOnCell(1.6),
  "-": () => zoomOnCell(1 / 1.6),
  0: () => zoom(),
};

/** @param {number} factor */
function zoomOnCell(factor) {
  const [x, y] = drawing.cells[marks.hovered] ?? drawing.cells[marks.spot] ?? [camera.x, camera.y];
  zoom(factor, (x - camera.x) * camera.scale, (y - camera.y) * camera.scale);
}

canvas.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});

canvas.addEventListener("wheel", (event) => {
  // On a page that scrolls, the wheel alone is for scrolling.
  if (steps.length && !event.ctrlKey) return;
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoom(Math.exp(-pixels / 400), event.offsetX - size.width / 2, event.offsetY - size.height / 2);
});

let last = { x: 0, y: 0, travelled: 0 };
canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  last = { x: event.clientX, y: event.clientY, travelled: 0 };
});
canvas.addEventListener("pointermove", (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return point(cellUnder(event));
  if (!event.isPrimary) return;
  const [dx, dy] = [event.clientX - last.x, event.clientY - last.y];
  last = { x: event.clientX, y: event.clientY, travelled: last.travelled + Math.hypot(dx, dy) };
  camera.x -= dx / camera.scale;
  camera.y -= dy / camera.scale;
  repaint();
});
canvas.addEventListener("pointerleave", () => point(-1));
canvas.addEventListener("click", (event) => last.travelled < 5 && open(cellUnder(event)));
for (const button of frame.querySelectorAll("button")) {
  button.addEventListener("click", () => zoomOnCell(Number(button.dataset.zoom)));
}

document.addEventListener("panel", followPanel);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
new ResizeObserver(() => {
  Object.assign(size, { width: canvas.clientWidth, height: canvas.clientHeight });
  followPanel();
}).observe(canvas);
