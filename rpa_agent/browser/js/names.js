// What a person would call an element, and the containers that it stands in.

const HEADINGS = "h2, h3, h4, h5, h6, legend, caption, [role=heading]";
const LONGEST_NAME = 100;

/** @param {El} el @param {string} name @returns {El[]} */
const pointedAt = (el, name) =>
  attr(el, name)
    .split(/\s+/)
    .map((id) => id && /** @type {any} */ (el.getRootNode()).getElementById(id))
    .filter(Boolean);

/** A label's words, without the control inside it, its hint or its error. @param {El} label */
function wordsOf(label) {
  const aside = (/** @type {El} */ el) =>
    el.matches(`${FIELDS}, button, [role=alert], [class*=error]`) || isDropdown(el);
  const note = (/** @type {El} */ el) =>
    aside(el) || el.matches("small, [class*=hint], [class*=help], [class*=optional]");
  const lines = linesOf(label, note);
  return (
    (lines.length ? lines : linesOf(label, aside))[0] ??
    (squeeze(label.textContent) || squeeze(label.querySelector("img")?.alt))
  );
}

/** @param {El} el */
function ariaName(el) {
  const labels = pointedAt(el, "aria-labelledby").filter((label) => !el.contains(label) || !el.matches(FIELDS));
  return squeeze(labels.map(wordsOf).join(" ")) || squeeze(attr(el, "aria-label"));
}

/** The text just before it (or after it), in the smallest box that holds no other field. @param {El} el @param {boolean} [after] */
function textBeside(el, after = false) {
  for (const box of [el, ...ancestors(el, 5)]) {
    if (box.matches(`form, tr, dialog, header, aside, ${CHROME}`)) break;
    for (let node = /** @type {any} */ (box); (node = after ? node.nextSibling : node.previousSibling);) {
      if (node.nodeType === Node.TEXT_NODE && /[\p{L}\d]/u.test(node.data)) return squeeze(node.data);
      if (
        node.nodeType !== Node.ELEMENT_NODE ||
        (NO_TEXT.test(node.localName) && node.localName !== "select" && node.localName !== "textarea") ||
        shut(node)
      )
        continue;
      if (node.matches(FIELDS) || all(node, FIELDS).some(drawn) || isDropdown(node) || node.matches("h1, h2, hr"))
        return "";
      if (
        node.matches(`${BUTTONS}, [role=toolbar], [role=alert], [class*=error], [class*=help]`) ||
        all(node, BUTTONS).length
      )
        continue;
      if (
        node.localName === "label" &&
        node.control &&
        !holds(el, node.control) &&
        drawn(node.control) &&
        !shut(node.control) &&
        !groupOf(node.control).some((one) => holds(el, one))
      )
        return "";
      const lines = linesOf(node);
      if (lines.length) return lines.length > 2 || lines[0].length > LONGEST_NAME ? "" : wordsOf(node);
    }
  }
  return "";
}

/** The label of the hidden input that keeps a box's value. @param {El} box @returns {El | undefined} */
function labelOfHidden(box) {
  const id = box.querySelector(":scope > input[type=hidden][id]")?.id;
  return id ? all(/** @type {any} */ (box.getRootNode()), `label[for="${CSS.escape(id)}"]`)[0] : undefined;
}

/** A label that is tied to nothing that can be seen, in a box in which this is the only field. @param {El} el */
function looseLabel(el) {
  for (const box of ancestors(el, 7)) {
    if (
      box.matches("form, dialog") ||
      all(box, FIELDS).some((other) => !holds(el, other) && !holds(other, el) && drawn(other) && !shut(other))
    )
      break;
    const tied = labelOfHidden(box);
    if (tied) return wordsOf(tied);
    const label = childrenOf(box).find((child) => child.localName === "label" && drawn(child));
    if (label) return label.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING ? wordsOf(label) : "";
  }
  return "";
}

/** The name of one checkbox or radio button. @param {El} el */
const ownLabel = (el) =>
  ariaName(el) ||
  (el.labels?.length ? wordsOf(el.labels[0]) : "") ||
  textOf(el) ||
  textBeside(el, true) ||
  textBeside(el);

/** @param {El} el @param {Kind} kind @returns {string[]} best first */
function fieldNames(el, kind) {
  if (kind.control === "radio" || kind.control === "checkboxes") {
    const group = groupOf(el);
    const box = around(group);
    const named = [box, ...ancestors(box, 3)].find((up) => up.matches("fieldset, [role=radiogroup], [role=group]"));
    const alone = named && all(named, NATIVE_FIELDS).every((field) => group.includes(field));
    const legend = named && (ariaName(named) || all(named, "legend").slice(0, 1).map(wordsOf)[0]);
    const first = childrenOf(box).find((child) => holds(child, el)) ?? el;
    return [(alone && legend) || "", textBeside(first), legend || ""];
  }
  if (kind.control === "checkbox") return [ownLabel(el), attr(el, "title")];
  if (isPickerBox(el)) return [wordsOf(labelOfHidden(el) ?? all(el, "label")[0])];
  const inner =
    kind.control === "dropdown" ? all(el, "input:not([type=hidden]), [role=combobox], button").filter(drawn) : [];
  const hidden =
    kind.control === "dropdown"
      ? backing(el)
      : kind.control === "richtext"
        ? parentOf(el)?.parentElement?.querySelector("textarea")
        : null;
  const parts = /** @type {El[]} */ ([el, hidden, ...inner].filter(Boolean));
  const labels = parts.flatMap((part) => {
    const byId = attr(part, "id")
      ? all(/** @type {any} */ (part.getRootNode()), `label[for="${CSS.escape(attr(part, "id"))}"]`)
      : [];
    return [...(part.labels ?? byId)].map(wordsOf);
  });
  const hints = parts.flatMap((part) =>
    ["placeholder", "data-placeholder", "title"].map((name) => squeeze(attr(part, name))),
  );
  const loose = labels.some(Boolean) ? "" : looseLabel(el);
  labels.push(...(loose ? [loose] : []));
  const beside = labels.some(Boolean) ? "" : textBeside(el);
  // A dropdown with no label shows its caption, until it shows its value.
  const caption =
    kind.control === "dropdown" && !labels.length
      ? (linesOf(el, (part) => part.matches("[role=listbox], .menu"))[0] ?? "")
      : "";
  if (caption && el.querySelector(":scope > a, :scope > strong, :scope > * > strong")) return [caption, ariaName(el)];
  const shown = kind.control === "dropdown" ? [...labels, beside] : [];
  const names = [
    ...shown,
    ...parts.map(ariaName),
    ...labels,
    ...(/[:*]$/.test(beside) ? [beside] : []),
    ...hints,
    beside,
  ];
  return names.some(Boolean) ? names : [caption];
}

/** @param {El} el */
function iconName(el) {
  for (const icon of [el, ...all(el, "i, svg, span, img, use")]) {
    const words = `${classes(icon)} ${attr(icon, "data-icon") && `icon-${attr(icon, "data-icon")}`}`;
    const match =
      /(?:icon|\bfa|\bbi|\bmdi|\bri|\bti|lucide)-(?!solid|regular|fw|lg|sm|only|button|btn)([a-z][a-z-]+)/.exec(words);
    if (match) return `${match[1].replace(/-/g, " ")} icon`;
  }
  return "";
}

/** @param {El} el @returns {string[]} best first */
function actionNames(el) {
  const count = (/** @type {El} */ part) => /^\s*\(?\d[\d,.]*[k+]?\)?\s*$/.test(part.textContent ?? "");
  const glyph = (/** @type {El} */ part) =>
    count(part) || /material-(icons|symbols)/.test(classes(part)) || part.matches("[role=menu], ul, .menu");
  const text =
    el.localName === "input"
      ? squeeze(el.value || el.alt) || (el.type === "submit" ? "Submit" : "")
      : textOf(el, glyph) || textOf(el);
  const bare = text
    .replace(/\s*\(\d+\)$|^\d+\s+(?=\p{L})/u, "")
    .replace(/^[^\p{L}\d]+\s(?=[\p{L}\d])|(?<=[\p{L}\d])\s[^\p{L}\d]+$/gu, "");
  const tips = [
    "title",
    "data-tooltip-content",
    "data-tooltip",
    "data-bs-original-title",
    "data-original-title",
    "data-tip",
  ];
  const inner = all(
    el,
    "img[alt], [aria-label], [title], svg title, [class*=sr-only], [class*=visually-hidden]",
  ).filter((part) => parentOf(part)?.checkVisibility());
  const rest = [
    ...tips.map((name) => attr(el, name)),
    ...inner.map((part) => part.alt || attr(part, "aria-label") || attr(part, "title") || part.textContent),
  ];
  const names = [ariaName(el), bare, ...rest.map(squeeze)];
  return names.some(Boolean) ? (ariaName(el) || !bare ? names : [bare]) : [iconName(el)];
}

const LANGUAGE_CODES =
  "ar bg ca cs da de el en es fa fi fr he hi hr hu id it ja ko nl no pl pt ro ru sk sv th tr uk vi zh";
/** @type {Set<string> | undefined} */
let languages;

/** @param {string} name */
function namesLanguage(name) {
  languages ??= new Set(
    LANGUAGE_CODES.split(" ").flatMap((code) =>
      ["en", code].map((to) => new Intl.DisplayNames(to, { type: "language" }).of(code)?.toLowerCase() ?? code),
    ),
  );
  const plain = name.replace(/\s*\(.*/, "").toLowerCase();
  return /^(language|translations?)( icon)?$/.test(plain) || languages.has(plain);
}

/** @param {El} el @param {Kind} kind */
function namesOf(el, kind) {
  const names = (kind.control ? fieldNames(el, kind) : actionNames(el))
    .map((name) => name.replace(/^\*\s*|\s*\((optional|required)\)|[\s:*]+$/gi, "").slice(0, LONGEST_NAME))
    .filter(Boolean);
  const written = attr(el, "name") || attr(el, "id");
  return names.length || !kind.control || !stable(written) ? [...new Set(names)] : [written];
}

/** A container's name without a count or a record in brackets after it. @param {string} name */
const lasting = (name) => name.replace(/(?<=\S)\s+\(.*\)$/, "").slice(0, 60);

/** @param {El} el @returns {string} "kind" or "kind:name", or nothing if it is no container */
function containerOf(el) {
  const tag = el.localName;
  const role = attr(el, "role");
  /** @param {string} kind @param {string} [title] */
  const part = (kind, title) => {
    const heading = title ? all(el, title)[0] : null;
    const name = ariaName(el) || (heading ? wordsOf(heading) : "");
    return name ? `${kind}:${lasting(name)}` : kind;
  };
  if (el.matches(DIALOGS)) return part("dialog", `h1, ${HEADINGS}, .modal-title, .header`);
  if (tag === "nav" || role === "navigation" || role === "menubar") return part("nav");
  if (tag === "header" || tag === "footer" || tag === "aside")
    return el.closest("main, article, form, dialog") ? "" : tag;
  if (/(^|\s)side-?(bar|nav|menu)($|\s)/i.test(classes(el)) && !el.querySelector("main, h1, form")) return "aside";
  if (tag === "form" || role === "search") return part(role === "search" ? role : "form");
  if (tag === "fieldset") return part("group", ":scope > legend");
  if (tag === "details") return part("group", ":scope > summary");
  if (role === "menu" || role === "tablist") return role;
  if (/^(tabpanel|region|group)$/.test(role) || (tag === "section" && ariaName(el))) return part("group");
  if (tag === "tr" && el.cells[0]?.localName === "th" && !el.querySelector(FIELDS) && el.querySelector("td"))
    return `row:${textOf(el.cells[0]).slice(0, 60)}`;
  const first = /** @type {El | null} */ (el.firstElementChild);
  const shared =
    first?.matches("label") &&
    childrenOf(el).filter(drawn).length === 2 &&
    !first.querySelector(FIELDS) &&
    all(el, "input[type=text]").length > 1;
  if (first && shared) return `group:${wordsOf(first).replace(/:$/, "").slice(0, 60)}`;
  return first?.matches("b, strong") && el.childElementCount > 2 && !first.querySelector("a") && !el.closest("header")
    ? `section:${textOf(first).slice(0, 60)}`
    : "";
}

/** The heading that it stands under, among its own siblings. @param {El} el @param {Map<El, string>} cache @returns {string} */
function headingOver(el, cache) {
  const passed = [];
  let found = "";
  for (
    let node = /** @type {El | null} */ (el.previousElementSibling);
    node;
    node = /** @type {El | null} */ (node.previousElementSibling)
  ) {
    const heading = node.matches(HEADINGS)
      ? node
      : node.matches("header, [class*=head], [class*=title]") && !node.querySelector("h1")
        ? all(node, HEADINGS)[0]
        : null;
    const text =
      heading && !heading.matches("legend") && drawn(heading)
        ? linesOf(heading, (part) => part.matches(BUTTONS))[0]
        : "";
    found = text ? `section:${lasting(text)}` : (cache.get(node) ?? "");
    if (text || cache.has(node)) break;
    passed.push(node);
  }
  for (const node of [el, ...passed]) cache.set(node, found);
  return found;
}

/** Gives each element its containers, outermost first, and does the work for each container once. */
function trailFinder() {
  /** @type {Map<El, string[]>} */
  const inside = new Map();
  const headings = new Map();
  /** @param {El} el @returns {string[]} */
  const trailOf = (el) => {
    const parent = parentOf(el);
    if (parent && parent !== document.body && !inside.has(parent)) {
      const part = containerOf(parent);
      const outer = trailOf(parent);
      // A dialog is not under whichever heading happens to precede it.
      inside.set(parent, part.startsWith("dialog") ? [part] : part ? [...outer, part] : outer);
    }
    const trail = (parent && inside.get(parent)) || [];
    const heading = parent === document.body && el.matches(`${CHROME}, aside`) ? "" : headingOver(el, headings);
    return heading && !trail.at(-1)?.endsWith(heading.slice("section".length)) ? [...trail, heading] : trail;
  };
  return trailOf;
}
