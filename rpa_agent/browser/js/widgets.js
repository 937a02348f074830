// What kind of effective element something is.

const NATIVE_FIELDS =
  "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select, textarea";
const EDITABLE = '[contenteditable=""], [contenteditable=true], [contenteditable=plaintext-only]';
const FIELDS = `${NATIVE_FIELDS}, ${EDITABLE}, [role=combobox], [role=checkbox], [role=switch], [role=radio]`;
const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], summary, [role=button]";
const ITEMS = "[role^=menuitem], [role=treeitem], [role=option], [role=tab]";
const INTERACTIVE = `${FIELDS}, ${BUTTONS}, ${ITEMS}, a[href]`;
const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal";
const CHROME = "nav, [role=navigation], [role=banner], [role=menubar], footer, [role=contentinfo]";
const SELECT_CLASS =
  /(^|[\s_-])(dropdown|select2?|multiselect|selectize|chosen|choices|combo(box)?|ts-wrapper)($|[\s_-])/i;

/** @typedef {{role: string, control?: string, whole?: boolean, hover?: boolean}} Kind */

/** The two lists of a two-list picker, if it is the smallest box around one. @param {El} el */
function twoLists(el) {
  if (el.getElementsByTagName("select").length < 2) return null;
  const lists = all(el, "select[multiple], select[size]");
  if (lists.length !== 2 || childrenOf(el).some((child) => lists.every((list) => child.contains(list)))) return null;
  const movers = all(el, `${BUTTONS}, a`).filter(
    (button) =>
      lists[0].compareDocumentPosition(button) & Node.DOCUMENT_POSITION_FOLLOWING &&
      lists[1].compareDocumentPosition(button) & Node.DOCUMENT_POSITION_PRECEDING,
  );
  return movers.length >= 2 && lists.every(drawn) ? { from: lists[0], to: lists[1], movers } : null;
}

/** The hidden native control that a scripted one stands for. @param {El} el @returns {El | undefined} */
function backing(el) {
  const beside = /** @type {El[]} */ ([el.previousElementSibling, el.nextElementSibling].filter(Boolean));
  const masked = (/** @type {El} */ select) =>
    !drawn(select) || shut(select) || getComputedStyle(select).opacity === "0";
  return (
    [...all(el, "select"), ...beside].find((other) => other.localName === "select" && masked(other)) ??
    [...all(el, "input[type=hidden]"), ...beside].find(
      (other) => other.matches("input[type=hidden]") && !/csrf|token/i.test(other.name),
    )
  );
}

/** A control built of ordinary elements, in which a person chooses among options. @param {El} el */
function isDropdown(el) {
  if (el.matches("input, select, textarea, form, label, a[href]:not([href^='#'], [href^=javascript])")) return false;
  const role = attr(el, "role");
  if (role === "combobox" || attr(el, "aria-haspopup") === "listbox") return !el.querySelector("textarea");
  if (!SELECT_CLASS.test(classes(el)) || el.querySelector(`textarea, ${DIALOGS}`)) return false;
  const inside = all(el, NATIVE_FIELDS).filter((field) => drawn(field) && !shut(field));
  if (inside.length > 1 || inside.some((field) => field.localName !== "input")) return false;
  const wrapsAnother = childrenOf(el).some(
    (child) => child.querySelector("select, input[type=hidden]") && isDropdown(child),
  );
  if (
    wrapsAnother ||
    all(el, "label").some(drawn) ||
    !(inside.length || el.textContent?.trim() || el.childElementCount)
  )
    return false;
  if (backing(el)) return true;
  if (el.closest(CHROME)) return false;
  return Boolean(
    el.querySelector("[role=option], [role=combobox], [aria-haspopup=listbox], li[data-value], div[data-value]"),
  );
}

/** A label, a hidden value, and a button that opens something to choose it from. @param {El} el */
function isPickerBox(el) {
  if (
    el.matches("form, fieldset") ||
    !el.querySelector(":scope > input[type=hidden]") ||
    !backing(el) ||
    all(el, FIELDS).some(drawn)
  )
    return false;
  const buttons = seen(`${BUTTONS}, a`, el);
  return (
    (all(el, "label").length === 1 || (!all(el, "label").length && Boolean(labelOfHidden(el)))) &&
    buttons.length > 0 &&
    buttons.length < 3 &&
    !buttons.some((one) => one.form && one.type === "submit")
  );
}

/** The element that takes the keys of a rich-text or code editor. @param {El} el @returns {El | null} */
function editorOf(el) {
  if (el.matches(EDITABLE) || el.matches(".CodeMirror, .monaco-editor, .ace_editor")) return el;
  const inner = el.localName === "iframe" ? el.contentDocument : null;
  return inner?.body && (inner.designMode === "on" || inner.body.isContentEditable) ? inner.body : null;
}

/** @param {El} el @returns {Kind | null} */
function inputKind(el) {
  const { type } = el;
  if (type === "hidden" || type === "reset") return null;
  if (/^(submit|button|image)$/.test(type)) return { role: "button" };
  if (/^(checkbox|radio|file)$/.test(type)) return { role: type, control: type };
  const hints = `${classes(el)} ${attr(el, "data-provide")} ${attr(el, "data-toggle")}`;
  const role = "textbox";
  if (type === "password") return { role, control: "password" };
  if (/^(date|datetime-local)$/.test(type) || /date-?picker|flatpickr|datefield|pikaday/i.test(hints))
    return { role, control: "date" };
  if (el.readOnly) return { role, control: "picker" };
  const suggests = attr(el, "role") === "combobox" || /list|both/.test(attr(el, "aria-autocomplete"));
  return { role, control: suggests || /autocomplete|typeahead/i.test(hints) ? "autocomplete" : "text" };
}

/** @param {El} el */
function opensOnHover(el) {
  const next = /** @type {El | null} */ (el.nextElementSibling);
  return Boolean(
    next?.matches("ul, div, nav") && !next.matches(DIALOGS) && next.querySelector("a[href], button") && !visible(next),
  );
}

/** Something with no role that the page makes clickable. @param {El} el */
function takesClicks(el) {
  if (el.matches("label, form, html, body, option") && (el.control || !el.matches("label"))) return false;
  const parent = parentOf(el);
  const pointer =
    getComputedStyle(el).cursor === "pointer" && (!parent || getComputedStyle(parent).cursor !== "pointer");
  if (!pointer && !el.onclick && !clickable.has(el)) return false;
  if (el.matches("tr, [role=row]")) return true;
  if (el.closest("label")?.control) return false;
  if (pointer && /dropdown/.test(classes(el)) && !/menu|content|item/.test(classes(el).replace(/(^|\s)item(\s|$)/, "")))
    return true;
  const isBox = () => all(el, INTERACTIVE).some(drawn) || all(el, ":scope > li, :scope > .item").length > 1;
  return (el.textContent ?? "").length < (pointer ? 2000 : 200) && !isBox();
}

/** `whole` means that what is inside it is part of it. @param {El} el @returns {Kind | null} */
function kindOf(el) {
  const tag = el.localName;
  const role = attr(el, "role");
  if (tag === "input") return inputKind(el);
  if (tag === "textarea") return el.readOnly ? null : { role: "textbox", control: "text" };
  if (tag === "select") return { role: "select", control: el.multiple ? "multiselect" : "select", whole: true };
  if (editorOf(el)) return { role: "textbox", control: "richtext", whole: true };
  if (/^(checkbox|switch)$/.test(role)) return { role: "checkbox", control: "checkbox", whole: true };
  if (role === "radio") return { role, control: "radio", whole: true };
  if (el.matches(".dropzone") && !el.querySelector("input[type=file]"))
    return { role: "file", control: "file", whole: true };
  if (el.childElementCount > 1 && twoLists(el)) return { role: "select", control: "twolist", whole: true };
  if (isDropdown(el) || isPickerBox(el)) return { role: "select", control: "dropdown", whole: true };
  if (el.type === "reset") return null;
  const hover = opensOnHover(el);
  if (role === "tab") return { role, hover };
  if (el.matches("a[href], area[href], [role=link]")) return { role: "link", hover };
  if (el.matches(`${BUTTONS}, ${ITEMS}`) || takesClicks(el)) return { role: "button", hover };
  const parent = parentOf(el);
  const menu = hover && parent && (parent.matches("li") || /menu|dropdown/i.test(classes(parent)));
  return menu && !all(el, INTERACTIVE).length ? { role: "button", hover } : null;
}

/** What a person clicks for a checkbox, radio button or file input that is itself hidden. @param {El} el @returns {El | null} */
function standIn(el) {
  if (!el.matches("input[type=checkbox], input[type=radio], input[type=file]")) return null;
  const parent = parentOf(el);
  return (
    [...el.labels].find(visible) ??
    (el.type === "file" && parent && parent !== document.body && visible(parent) ? parent : null)
  );
}

/** The radio buttons, or the checkboxes, that make one field with it. @param {El} el @returns {El[]} */
function groupOf(el) {
  const scope = /** @type {El} */ (el.closest("[role=radiogroup]") ?? el.form ?? el.getRootNode());
  if (el.localName !== "input") return attr(el, "role") === "radio" ? all(scope, "[role=radio]") : [el];
  return el.name && /^(radio|checkbox)$/.test(el.type)
    ? all(scope, `input[type=${el.type}]`).filter((other) => other.name === el.name)
    : [el];
}

/** @param {El[]} els @returns {El} the smallest box around them */
const around = (els) => ancestors(els[0]).find((up) => els.every((el) => holds(up, el))) ?? document.body;

/** An editor's row of buttons for bold, lists and the like. @param {El} el */
const formatsText = (el) =>
  /toolbar/.test(`${el.localName} ${attr(el, "role")} ${classes(el)}`) &&
  !el.querySelector("[type=submit]") &&
  ancestors(el, 3).some((up) => !up.matches("form, main") && up.querySelector(`textarea, ${EDITABLE}`));

/** Every effective element that can be seen, in page order. @param {El} [root] @returns {[El, Kind][]} */
function effective(root = document.body) {
  /** @type {[El, Kind][]} */
  const found = [];
  const grouped = new Set();
  /** @param {El} el @param {Kind} kind */
  const add = (el, kind) => {
    if (kind.control === "radio" || kind.control === "checkbox") {
      const group = groupOf(el);
      const first = !grouped.has(group[0]);
      grouped.add(group[0]);
      if (kind.control === "radio" && !first) return;
      if (kind.control === "checkbox" && group.length > 1 && first)
        found.push([el, { role: "group", control: "checkboxes" }]);
    }
    found.push([el, kind]);
  };
  /** @param {El} parent @param {boolean} nested */
  const visit = (parent, nested) => {
    for (const el of childrenOf(parent)) {
      if (el.localName === "input" && (shut(el) || !drawn(el))) {
        if (standIn(el)) add(el, /** @type {Kind} */ (inputKind(el)));
      } else if (!shut(el) && !el.inert && !formatsText(el)) {
        let kind = kindOf(el);
        // The icon or the text inside a button is not another button.
        if (nested && kind?.role === "button" && !el.matches(`${INTERACTIVE}, li, .item, [class*=-item]`)) kind = null;
        if (kind && drawn(el)) add(el, kind);
        if (!kind?.whole && el.localName !== "svg") visit(el, nested || kind !== null);
      }
    }
  };
  if (root) visit(root, false);
  return found;
}
