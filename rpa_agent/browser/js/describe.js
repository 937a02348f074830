// The one description of an element that the crawler, the recorder and the runner share.

const SCRIPTED =
  "[onclick], [data-toggle], [data-bs-toggle], [data-modal], [data-method], [data-turbo-method], [data-confirm], [data-url], [hx-post], [hx-delete], [hx-put], [aria-haspopup], [role=tab], form a[target]";

/** @param {El} el */
function formKey(el) {
  const form = /** @type {El | null} */ (el.form ?? ancestors(el).find((up) => up.localName === "form"));
  if (!form) return "";
  const first = all(form, NATIVE_FIELDS)
    .map((field) => field.name)
    .find(stable);
  return [attr(form, "id"), attr(form, "name"), first, "form"].find((word) => word && stable(word)) ?? "form";
}

/** @param {El} el @param {Kind} kind @param {string[]} names @param {string[]} trail */
function describe(el, kind, names, trail) {
  const href =
    el.matches("a[href], area[href]") && !/^(#[^/=]*$|javascript:|$)/i.test(attr(el, "href")) ? String(el.href) : "";
  const submits = Boolean(el.form) && /^(submit|image)$/.test(el.type);
  const posts = submits && (attr(el, "formmethod") || attr(el.form, "method")).toLowerCase() === "post";
  const named = kind.control === "dropdown" ? (backing(el) ?? el) : el;
  return {
    ref: refOf(el),
    role: kind.role,
    control: kind.control ?? null,
    name: names[0] ?? "",
    aliases: names.slice(1),
    trail,
    tag: el.localName,
    html_id: stable(attr(el, "id")) ? attr(el, "id") : "",
    html_name: attr(named, "name").replace(/\d+/g, "0"),
    href,
    form: kind.control || kind.role === "button" ? formKey(el) : "",
    type: el.localName === "input" ? `${el.type} ${attr(el, "autocomplete")}`.trim() : "",
    submits,
    posts,
    sends_to: submits
      ? (URL.parse(attr(el, "formaction") || attr(el.form, "action"), document.baseURI)?.href ?? "")
      : "",
    required: Boolean(el.required) || attr(el, "aria-required") === "true",
    disabled: el.matches(":disabled, [aria-disabled=true], a.disabled"),
    scripted: !href || el.matches(SCRIPTED),
    language:
      !kind.control &&
      (el.matches("[lang], [hreflang], [data-lang], [data-locale]") || (!href && namesLanguage(names[0] ?? ""))),
    download: el.hasAttribute("download"),
    hover: Boolean(kind.hover),
  };
}

/** Add where each element stands, and among which others. @template {{ref: number, name: string}} T @param {T[]} nodes */
function withPlaces(nodes) {
  const rough = (/** @type {number} */ pixels) => Math.round(pixels / 10) * 10 || 0;
  return nodes.map((node, n) => {
    const el = deref(node.ref);
    let { left, top } = el.getBoundingClientRect();
    for (let up = parentOf(el); up; up = parentOf(up)) [left, top] = [left + up.scrollLeft, top + up.scrollTop];
    const near = [...nodes.slice(Math.max(n - 2, 0), n), ...nodes.slice(n + 1, n + 3)].map((other) => other.name);
    return { ...node, near: near.filter(Boolean), at: [rough(left), rough(top)] };
  });
}

/**
 * Describe what can be used now.
 * @param {{root?: number, row?: number, fields?: boolean, hint?: string, placed?: boolean}} options
 */
function scan({ root, row, fields, hint, placed }) {
  const trailOf = trailFinder();
  const scope = row ?? root;
  const box = scope ? deref(scope) : document.body;
  const own = row ? kindOf(box) : null;
  /** @type {[El, Kind][]} */
  const candidates = [...(own ? [/** @type {[El, Kind]} */ ([box, own])] : []), ...effective(box)];
  const squash = (/** @type {string} */ text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
  const nodes = candidates.flatMap(([el, kind]) => {
    if (fields !== undefined && fields !== Boolean(kind.control)) return [];
    const names = namesOf(el, kind);
    if (hint && !names.some((name) => squash(name).includes(squash(hint)))) return [];
    return [{ ...describe(el, kind, names, trailOf(el)), column: row ? columnOf(el, box) : "" }];
  });
  return placed ? withPlaces(nodes) : nodes;
}

/** The text of the closed menu that it may open. @param {El} el */
function unseenText(el) {
  const parts = /** @type {El[]} */ ([...pointedAt(el, "aria-controls"), ...childrenOf(el), el.nextElementSibling]);
  return squeeze(parts.map((part) => (part && shut(part) ? part.textContent : "")).join(" ")).slice(0, 300);
}

/** Everything that recording needs to know of a page: its elements, and the rows that they are in. */
function survey() {
  /** @type {Record<number, {box: number, signature: string, table: boolean, cells: string[], look: string}>} */
  const rows = {};
  /** @type {Map<El, boolean>} */
  const known = new Map();
  /** @param {El} el */
  const noted = (el) => {
    if (known.has(el)) return known.get(el);
    const is =
      isRow(el) && (el.textContent ?? "").length < 20000 && !el.querySelector(el.matches("tr") ? "table, h1" : "h1");
    known.set(el, is);
    if (!is) return false;
    const list = /** @type {El} */ (parentOf(el));
    const table =
      el.matches("tr, [role=row]") &&
      Boolean(el.closest("table, [role=grid], [role=table]")?.querySelector("th + th, [role=columnheader]"));
    const look = [...new Set([el, ...all(el, "[class]")].flatMap((part) => [...part.classList]))].filter(
      (name) => stable(name) && !/odd|even|row\d/.test(name),
    );
    const cells = (el.innerText ?? "").length < 1500 ? cellsOf(el) : [];
    rows[refOf(el)] = { box: refOf(list), signature: listSignature(el), table, cells, look: look.sort().join(" ") };
    return true;
  };
  const nodes = scan({ placed: true }).map((node) => {
    const el = deref(node.ref);
    const within = [el, ...ancestors(el, 9)].filter(noted).map((row) => [refOf(row), columnOf(el, row)]);
    return { ...node, rows: within, unseen: node.href ? "" : unseenText(el) };
  });
  const heading = seen("h1")[0] ?? seen("h2").find((el) => !el.closest(`${CHROME}, aside`));
  const worded = (/** @type {El} */ el) => textOf(el, (part) => /^\s*\d+\s*$/.test(part.textContent ?? ""));
  const headings = seen("h1").map(worded);
  return {
    nodes,
    rows,
    title: squeeze(document.title),
    heading: headings.at(-1) ?? (heading ? worded(heading) : ""),
    values: all(document.body, "input[type=text], input[type=email], input:not([type]), textarea")
      .map((el) => squeeze(el.value))
      .filter((value) => value && value.length < 500),
    columns: seen("thead th, thead td, [role=columnheader]").map((el) => textOf(el)),
    browsable: Boolean(seen(`${PAGERS}, [rel=next]`).length || searchBox(document.body)),
    status: pageStatus(),
    html: /html/.test(document.contentType),
  };
}

const pageStatus = () => /** @type {any} */ (performance.getEntriesByType("navigation")[0])?.responseStatus ?? 0;

/** A name for a frame's element, if the frame is worth looking into. @param {El} el */
function frameName(el) {
  if (!visible(el) || editorOf(el)) return null;
  return [attr(el, "title"), attr(el, "name"), attr(el, "id")].find(stable) ?? "frame";
}

/** The buttons of a banner or a tour that nobody asked for. */
function nuisance() {
  const about =
    /cookie|consent|gdpr|\btour\b|onboarding|walkthrough|newsletter|what.s new|introjs|shepherd|driver-popover/i;
  const floats = (/** @type {El} */ el) => el.matches(DIALOGS) || /fixed|sticky/.test(getComputedStyle(el).position);
  /** @type {El[]} */
  const boxes = [];
  walk(document.body, (el) => {
    if (!floats(el) || el.querySelector("main, nav, input[type=text], input[type=password], textarea")) return true;
    const text = textOf(el);
    if (text.length < 1500 && about.test(`${text} ${attr(el, "id")} ${classes(el)} ${attr(el, "aria-label")}`))
      boxes.push(el);
    return false;
  });
  return boxes.flatMap((box) => scan({ root: refOf(box), fields: false }));
}
