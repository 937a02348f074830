// What the page says: its messages, its values and its tables.

const ERROR_CLASS =
  /(^|[\s_-])(errors?|errorlist|errornote|danger|invalid|negative|fail(ed|ure)?|validation)($|[\s_-])|Error/;
const ERROR_WORDS =
  /error|invalid|not valid|required|must|already|cannot|can't|could not|fail|incorrect|too (short|long)|not allowed|wrong/i;
const REFUSAL_WORDS = /invalid|not valid|required|must|not allowed/i;

/** What the browser's own validation last refused. @type {string[]} */
let refusals = [];

function watchValidation() {
  // A script's quiet check raises the same event, and refuses nothing.
  let quiet = false;
  for (const kind of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
    const { checkValidity } = kind.prototype;
    kind.prototype.checkValidity = function () {
      quiet = true;
      try {
        return checkValidity.call(this);
      } finally {
        quiet = false;
      }
    };
  }
  addEventListener(
    "invalid",
    (event) => {
      if (quiet) return;
      const el = /** @type {El} */ (event.target);
      const kind = kindOf(el);
      refusals.push(`${(kind && namesOf(el, kind)[0]) ?? el.name}: ${el.validationMessage}`);
    },
    true,
  );
}

/** @param {El} el */
function reddish(el) {
  const [red, green, blue] = (getComputedStyle(el).color.match(/[\d.]+/g) ?? []).map(Number);
  return red > 130 && red > 1.9 * green && red > 1.6 * blue;
}

/** The visible messages that say no. */
function complaints() {
  /** @type {string[]} */
  const found = [];
  walk(document.body, (el) => {
    if (el.matches(`${BUTTONS}, a, label, ${FIELDS}`)) {
      if (attr(el, "aria-invalid") === "true")
        found.push(
          ...pointedAt(el, "aria-errormessage")
            .filter(visible)
            .map((one) => textOf(one)),
        );
      return el.localName === "label";
    }
    const named = ERROR_CLASS.test(`${classes(el)} ${attr(el, "id")} ${attr(el, "data-type")}`);
    const alert = el.matches("[role=alert], [aria-live=assertive]") && !/success|positive/.test(classes(el));
    const bare = !el.childElementCount && Boolean(el.textContent?.trim()) && reddish(el);
    const warns = el.matches("[class*=warning], [id*=warning]");
    if (!(named || alert || bare || warns) || el.querySelector(FIELDS) || !drawn(el)) return true;
    const text = textOf(el, (part) => part.matches(BUTTONS));
    const says = named || (alert && reddish(el)) || (alert || bare ? ERROR_WORDS : REFUSAL_WORDS).test(text);
    if (!says || !/\p{L}{2}/u.test(text)) return true;
    found.push(text.slice(0, 400));
    return false;
  });
  return found;
}

/** Whether its text is no message to the user. @param {El} el */
const unseen = (el) => el.isContentEditable || Boolean(editorOf(el)) || getComputedStyle(el).opacity === "0";

/** What a verdict is drawn from. @param {boolean} fresh forget earlier refusals */
function report(fresh) {
  if (fresh) refusals = [];
  if (!document.body) return { lines: [], errors: [], refusals, fields: [], values: [], status: 0 };
  const fields = seen(NATIVE_FIELDS);
  return {
    lines: linesOf(document.body, unseen),
    errors: complaints(),
    refusals,
    fields: fields.map((el) => `${formKey(el)} ${el.type} ${attr(el, "name").replace(/\d+/g, "0")}`),
    values: fields.filter((el) => el.type !== "password" && el.localName !== "select").map((el) => el.value),
    status: pageStatus(),
  };
}

/** @param {string} text */
const labelKey = (text) =>
  text
    .toLowerCase()
    .replace(/\s+/g, "")
    .replace(/[:*]+$/, "");

/** A field's value, as a cell would give it. @param {El} el @param {Kind} kind @returns {string} */
function valueOf(el, kind) {
  if (kind.control === "checkbox") return isChecked(el) ? "yes" : "no";
  if (kind.control === "dropdown")
    return backing(el)?.localName === "select" ? shownBy(el).join("; ") : (shownBy(el).at(-1) ?? "");
  if (kind.control === "file") return inspect(el).files.join("; ");
  const chosen = twoLists(el)?.to;
  if (!chosen && !/select|radio|checkboxes/.test(kind.control ?? "")) return inspect(el).value;
  return choices(chosen ?? el)
    .filter((one) => chosen || (one.on && !one.empty))
    .map((one) => one.texts[0])
    .join("; ");
}

/** The values that stand beside a label, or in the field that it names. @param {string} label */
function valuesBeside(label) {
  const key = labelKey(label);
  const fields = effective().filter(
    ([el, kind]) =>
      kind.control && kind.control !== "password" && namesOf(el, kind).some((name) => labelKey(name) === key),
  );
  if (fields.length) return fields.map(([el, kind]) => valueOf(el, kind));
  /** @type {string[]} */
  const found = [];
  walk(document.body, (el) => {
    if (el.matches(`${CHROME}, thead, ${BUTTONS}`) || NO_TEXT.test(el.localName)) return false;
    if ((el.textContent ?? "").length > 400) return true;
    const text = textOf(el);
    if (labelKey(text) === key) {
      const after = nodesOf(/** @type {El} */ (parentOf(el)));
      const next = after
        .slice(after.indexOf(el) + 1)
        .find((node) =>
          node.nodeType === Node.TEXT_NODE
            ? /[^\s:]/.test(node.data)
            : node.nodeType === Node.ELEMENT_NODE && !shut(node),
        );
      if (next) found.push(next.nodeType === Node.TEXT_NODE ? squeeze(next.data).replace(/^:\s*/, "") : textOf(next));
      return false;
    }
    if (!el.childElementCount && text.includes(":") && labelKey(text.split(":")[0]) === key)
      found.push(text.slice(text.indexOf(":") + 1).trim());
    return true;
  });
  return found;
}

/** The data tables on the page. */
function tables() {
  const trailOf = trailFinder();
  const CELLS = "td, th, [role$=cell], [role$=header]";
  return seen("table, [role=table], [role=grid]")
    .filter((table) => !table.querySelector("table"))
    .flatMap((table) => {
      const rows = seen("tr, [role=row]", table).filter((row) => !row.closest("tfoot"));
      const head = rows.find(
        (row) =>
          all(row, CELLS).length > 0 &&
          all(row, CELLS).every((cell) => cell.matches("thead *, th, [role=columnheader]")),
      );
      if (!head) return [];
      const cellText = (/** @type {El} */ cell) =>
        textOf(cell) ||
        all(cell, "img[alt]")
          .map((img) => img.alt)
          .join(" ");
      const texts = (/** @type {El} */ row) =>
        all(row, CELLS).flatMap((cell) => [cellText(cell), ...Array((cell.colSpan || 1) - 1).fill("")]);
      const header = texts(head);
      const body = rows
        .slice(rows.indexOf(head) + 1)
        .filter((row) => all(row, CELLS).length > 1 || header.length === 1);
      const next = nextPage(table);
      const names = [
        ariaName(table),
        table.caption?.textContent,
        ...trailOf(table).map((part) => part.split(":").slice(1).join(":")),
        ...seen("h1").map((el) => textOf(el)),
      ];
      return [
        {
          names: names.map(squeeze).filter(Boolean),
          header,
          rows: body.map(texts).filter((row) => row.length === header.length),
          next: next ? refOf(next) : null,
        },
      ];
    });
}
