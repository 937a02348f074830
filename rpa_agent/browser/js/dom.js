// Walking the page and reading its text. The files of this folder share one scope.

/** @typedef {HTMLElement & Record<string, any>} El */

/** @type {Map<number, WeakRef<El>>} */
const byRef = new Map();
/** @type {WeakMap<El, number>} */
const refs = new WeakMap();
// A reference into an earlier document must not name an element of this one.
let lastRef = Math.floor(Math.random() * 2 ** 30) * 2 ** 20;

/** @param {El} el */
function refOf(el) {
  let ref = refs.get(el);
  if (ref === undefined) {
    ref = ++lastRef;
    refs.set(el, ref);
    byRef.set(ref, new WeakRef(el));
  }
  return ref;
}

/** @param {number} ref @returns {El} */
function deref(ref) {
  const el = byRef.get(ref)?.deref();
  if (!el?.isConnected) throw new Error("rpa: detached");
  return el;
}

/** @param {string | null | undefined} text */
const squeeze = (text) =>
  (text ?? "")
    .replace(/[\u200b\ufeff\ue000-\uf8ff]/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** @param {El} el @param {string} name */
const attr = (el, name) => Element.prototype.getAttribute.call(el, name) ?? "";

/** @param {El} el */
const classes = (el) => attr(el, "class");

/** @param {El} el @param {string} selector @returns {El[]} */
const all = (el, selector) => [...el.querySelectorAll(selector)].map((found) => /** @type {El} */ (found));

/** @param {El} el @returns {El | null} */
const parentOf = (el) =>
  /** @type {any} */ (el.assignedSlot ?? el.parentElement ?? /** @type {any} */ (el.parentNode)?.host ?? null);

/** @param {El} el @param {number} [most] @returns {El[]} nearest first, without the body */
function ancestors(el, most = Infinity) {
  const found = [];
  for (let up = parentOf(el); up && up !== document.body && found.length < most; up = parentOf(up)) found.push(up);
  return found;
}

/** @param {El} outer @param {El} inner */
const holds = (outer, inner) => outer === inner || outer.contains(inner) || ancestors(inner).includes(outer);

/** @param {El} el @returns {any[]} the nodes drawn inside it, through shadow roots and slots */
function nodesOf(el) {
  const slotted = el.localName === "slot" ? el.assignedNodes({ flatten: true }) : [];
  return slotted.length ? slotted : [...(el.shadowRoot ?? el).childNodes];
}

/** @param {El} el @returns {El[]} */
function childrenOf(el) {
  if (el.localName === "slot") return nodesOf(el).filter((node) => node.nodeType === Node.ELEMENT_NODE);
  /** @type {any[]} */
  const children = [];
  // Several times as fast as a list, which each element would have to make and keep.
  for (let child = (el.shadowRoot ?? el).firstElementChild; child; child = child.nextElementSibling)
    children.push(child);
  return children;
}

/** Whether nothing inside it can be seen. @param {El} el */
function shut(el) {
  if (!el.checkVisibility()) return getComputedStyle(el).display !== "contents";
  const box = el.getBoundingClientRect();
  const thin = box.width <= 1 || box.height <= 1;
  if (!thin && box.right > 0 && box.left < innerWidth && box.bottom > 0) return false; // styles are slow to read
  const style = getComputedStyle(el);
  if (thin && style.overflow !== "visible" && el !== document.body) return true;
  if (style.position === "fixed") return box.width > 0 && (box.right <= 0 || box.left >= innerWidth);
  return style.position === "absolute" && box.width > 0 && (box.right + scrollX <= 0 || box.bottom + scrollY <= -200);
}

/** Whether it takes up room itself. @param {El} el */
function drawn(el) {
  if (!el.checkVisibility({ visibilityProperty: true })) return false;
  const box = el.getBoundingClientRect();
  return (box.width > 1 && box.height > 1) || childrenOf(el).some(drawn);
}

/** @param {El} el */
const visible = (el) => el.isConnected && drawn(el) && !shut(el) && !ancestors(el).some(shut);

/** @param {El} root @param {(el: El) => boolean | void} visit returns false to skip what is inside */
function walk(root, visit) {
  for (const el of childrenOf(root)) if (!shut(el) && visit(el) !== false) walk(el, visit);
}

/** @param {string} selector @param {El} [root] @returns {El[]} the visible matches, through shadow roots */
function seen(selector, root = document.body) {
  /** @type {El[]} */
  const found = [];
  walk(root, (el) => void (el.matches(selector) && drawn(el) && found.push(el)));
  return found;
}

const NO_TEXT = /^(script|style|noscript|template|select|textarea|svg|datalist|iframe)$/;

/** The lines of text that a person sees in it. @param {El} root @param {(el: El) => boolean} [skip] */
function linesOf(root, skip) {
  let text = "";
  /** @param {El} el */
  const read = (el) => {
    const style = getComputedStyle(el);
    const gap = el.localName === "br" || !/^(inline|contents)/.test(style.display) ? "\n" : "";
    text += gap;
    for (const node of nodesOf(el)) {
      if (node.nodeType === Node.TEXT_NODE) text += style.visibility === "visible" ? node.data.replace(/\n/g, " ") : "";
      else if (node.nodeType === Node.ELEMENT_NODE && !NO_TEXT.test(node.localName) && !shut(node) && !skip?.(node))
        read(node);
    }
    text += gap;
  };
  read(root);
  return text.split("\n").map(squeeze).filter(Boolean);
}

/** @param {El} el @param {(el: El) => boolean} [skip] */
const textOf = (el, skip) => linesOf(el, skip).join(" ");

/** Its whole text, then the text of each part of it. @param {El} el */
function textsOf(el) {
  const texts = [textOf(el), ...linesOf(el)];
  walk(el, (part) => void (NO_TEXT.test(part.localName) || texts.push(textOf(part))));
  return [texts[0], ...new Set(texts.filter((text) => text && text !== texts[0]))];
}

/** Whether an id or a class looks written by a person, and so likely to last. @param {string} word */
const stable = (word) =>
  word !== "" &&
  word.length < 48 &&
  !/^(?=[a-z]*[A-Z][a-z]*[A-Z]|[a-z]{1,2}[A-Z])[a-zA-Z]{5,7}$/.test(word) &&
  !/\d{2,}|\d[a-z]+\d|[:«]|^(css|sc|jss|svelte|ng|_)-?|[-_]\d+($|[-_])/i.test(word);

/** Scroll to it and give a point at which a click reaches it, or what is in the way. @param {El} el */
function aim(el) {
  let cover = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    el.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const boxes = [el, ...childrenOf(el)].flatMap((part) => [...part.getClientRects()]);
    for (const box of boxes.filter((each) => each.width && each.height).slice(0, 4)) {
      for (const share of [0.5, 0.1, 0.9]) {
        const x = box.left + box.width * share;
        const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
        /** @type {any} */
        let hit = document.elementFromPoint(x, y);
        for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
        if (!hit) continue;
        // A click on a row or a card must not land on one of the controls inside it.
        const other = hit.closest("a[href], button, input[type=checkbox]");
        const stray = other && other !== el && el.contains(other) && el.matches("tr, [role=row]");
        if (!stray && (holds(el, hit) || hit.closest("label")?.control === el || hit.shadowRoot?.contains(el)))
          return { x, y };
        cover = hit;
      }
    }
  }
  return { cover: cover ? textOf(cover).slice(0, 80) || `<${cover.localName}>` : "nothing that can be clicked" };
}
