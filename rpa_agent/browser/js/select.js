// Finding what another recorder's selector names. A selector is only ever data.

/** @type {Record<string, string>} The elements that have a role without saying so. */
const IMPLICIT_ROLES = {
  link: "a[href], area[href]",
  button: "button, summary, input:is([type=submit], [type=button], [type=image], [type=file])",
  checkbox: "input[type=checkbox]",
  radio: "input[type=radio]",
  textbox: "input:not([type=checkbox], [type=radio], [type=submit], [type=button]), textarea, [contenteditable]",
  searchbox: "input[type=search]",
  spinbutton: "input[type=number]",
  slider: "input[type=range]",
  combobox: "select, input[list]",
  listbox: "select",
  img: "img, svg",
  image: "img, svg, [role=img]",
  heading: "h1, h2, h3, h4, h5, h6",
  paragraph: "p",
  list: "ul, ol",
  listitem: "li",
  table: "table",
  row: "tr",
  cell: "td",
  gridcell: "td",
  columnheader: "th",
  rowheader: "th",
  form: "form",
  dialog: "dialog",
  group: "fieldset, details",
  main: "main",
  navigation: "nav",
  banner: "header",
  contentinfo: "footer",
  complementary: "aside",
  region: "section",
  article: "article",
  generic: "div, span",
};

/** The fields that a selector found. Recorders note an option by its code, even a numeric one. @type {WeakSet<El>} */
const takesCodes = new WeakSet();

/** Everything inside it, through shadow roots. @param {El} root @returns {El[]} */
const within = (root) => childrenOf(root).flatMap((el) => [el, ...within(el)]);

/** @param {El[]} els those that hold none of the others */
const innermost = (els) => els.filter((el) => !els.some((other) => other !== el && holds(el, other)));

/** @param {El} el */
const shows = (el) => visible(el) || Boolean(standIn(el));

/** What another recorder may have called it. @param {El} el @returns {string[]} */
function calledBy(el) {
  const labels = [...(el.labels ?? [])].map((label) => textOf(label));
  const own = el.matches(NATIVE_FIELDS)
    ? attr(el, "placeholder")
    : el.localName === "input"
      ? el.value
      : (el.textContent ?? "").length < 400
        ? textOf(el)
        : "";
  const legend = el.localName === "fieldset" ? el.querySelector("legend")?.textContent : "";
  return [ariaName(el), ...labels, own, legend, attr(el, "alt"), attr(el, "title")].map(squeeze).filter(Boolean);
}

/** @param {El} root @param {string} query a name, a `[role="…"]`, or both */
function byAria(root, query) {
  const [, name, role] = /** @type {string[]} */ (/^(.*?)(?:\[role="(\w+)"\])?$/s.exec(query));
  const key = labelKey(squeeze(name));
  const implicit = Object.hasOwn(IMPLICIT_ROLES, role) ? IMPLICIT_ROLES[role] : "";
  const hasRole = (/** @type {El} */ el) => !role || attr(el, "role") === role || (implicit && el.matches(implicit));
  const candidates =
    key || role ? within(root).filter((el) => hasRole(el) && (el.checkVisibility() || standIn(el))) : [];
  const named = candidates.filter((el) => !key || calledBy(el).some((text) => labelKey(text) === key));
  // A heading or a label may have the same words as the thing that is meant.
  const meant = named.filter((el) => kindOf(el) || ariaName(el));
  return meant.length ? meant : innermost(named);
}

/** @param {El} root @param {string} path @returns {El[]} */
function byXPath(root, path) {
  const result = document.evaluate(path, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, n) => /** @type {El} */ (result.snapshotItem(n)));
  return nodes.filter((node) => node.nodeType === Node.ELEMENT_NODE);
}

/** @param {El} root @param {string} selector @returns {El[]} */
function matchesOf(root, selector) {
  const [, prefix = "css=", rest] = /** @type {string[]} */ (
    /^((?:aria|text|pierce|xpath)\/|(?:id|name|css|xpath|linkText|partialLinkText)=)?(.*)$/s.exec(selector)
  );
  const words = squeeze(rest);
  if (!words) return [];
  const links = () => all(root, "a").filter(visible);
  switch (prefix) {
    case "aria/":
      return byAria(root, rest);
    case "text/":
      return innermost(
        within(root).filter(
          (el) =>
            squeeze(el.matches("input[type=submit], input[type=button]") ? el.value : el.textContent).includes(words) &&
            visible(el),
        ),
      );
    case "pierce/":
      return within(root).filter((el) => el.matches(rest));
    case "xpath/":
    case "xpath=":
      return byXPath(root, rest);
    case "id=":
    case "name=":
      return all(root, `[${prefix}"${CSS.escape(rest)}"]`);
    case "linkText=":
      return links().filter((link) => textOf(link).toLowerCase() === words.toLowerCase());
    case "partialLinkText=":
      return links().filter((link) => textOf(link).toLowerCase().includes(words.toLowerCase()));
    default:
      return [...all(root, rest), ...(root.shadowRoot ? all(/** @type {any} */ (root.shadowRoot), rest) : [])];
  }
}

/** The effective element that a match belongs to. @param {El} match @param {Map<El, Kind>} kinds @param {boolean} field @returns {El | undefined} */
function ownerOf(match, kinds, field) {
  const line = [match, ...ancestors(match)];
  const usable = (/** @type {El} */ el) => kinds.has(el) || (el.type === "radio" && shows(el));
  const labelled = /** @type {El | undefined} */ (line.find((el) => el.localName === "label")?.control ?? undefined);
  const owner = [...line.filter((el) => !labelled || el.closest("label")), labelled].find((el) => el && usable(el));
  if (field)
    return owner ?? [...kinds.keys()].find((el) => kinds.get(el)?.control === "dropdown" && backing(el) === match);
  // A scripted dropdown's options are inside it, and the click is meant for one of them.
  if (owner) return kinds.get(owner)?.whole && !labelled ? match : owner;
  // The middle of a plain box may be one of the controls in it, which nobody meant to click.
  const inert = (/** @type {El} */ el) =>
    visible(el) && !el.closest("label") && ![...kinds.keys()].some((other) => holds(el, other) || holds(other, el));
  return [match, ...within(match)].find(inert);
}

/** Describe the visible elements that a selector names. A JSON list is a chain, outermost first. @param {string} selector @param {boolean} field */
function select(selector, field) {
  let matches = document.body ? [/** @type {El} */ (document.documentElement)] : [];
  try {
    for (const part of selector.startsWith('["') ? JSON.parse(selector) : [selector])
      matches = [...new Set(matches.flatMap((root) => matchesOf(root, part)))];
  } catch {
    return [];
  }
  if (!matches.length) return [];
  const modal = /** @type {El | undefined} */ (all(document.body, "dialog:modal").at(-1));
  const kinds = new Map(effective());
  const trailOf = trailFinder();
  const found = new Map();
  for (const match of matches) {
    const el =
      (!modal || holds(modal, match)) && (shows(match) || (field && match.localName === "select"))
        ? ownerOf(match, kinds, field)
        : undefined;
    if (!el || found.has(el)) continue;
    const kind = kindOf(el) ?? { role: "text" };
    if (field && !kind.control) continue;
    if (field) takesCodes.add(el);
    const names = [...new Set([...namesOf(el, kind), ...calledBy(el), ...calledBy(match)])];
    found.set(el, { ...describe(el, kind, names, trailOf(el)), column: "" });
  }
  return [...found.values()];
}
