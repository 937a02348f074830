// Reporting what a person does in a demonstration.

/** Tell Python of each click and Enter, with the page as it was just before. */
function watchUser() {
  /** @type {Map<number, string>} */
  const first = new Map();
  const touched = new Set();
  /** @type {string[]} */
  const passwords = [];
  /** @type {El | undefined} */
  let lastField;
  const fields = () => effective().filter(([, kind]) => kind.control);
  /** A password never leaves the page: only which of the typed ones it is. @param {El} el @param {Kind} kind */
  const read = (el, kind) => {
    if (kind.control !== "password") return valueOf(el, kind);
    if (el.value && !passwords.includes(el.value)) passwords.push(el.value);
    return el.value ? String(passwords.indexOf(el.value)) : "";
  };
  /** @param {Event} event */
  const touch = (event) => {
    if (!event.isTrusted || !document.body) return;
    const path = event.composedPath();
    for (const [el, kind] of fields()) {
      // An edit is announced after it is made, but one that comes first starts from the default.
      if (!first.has(refOf(el)))
        first.set(refOf(el), event.type === "input" && path.includes(el) ? "\0" : read(el, kind));
      const parts = [el, ...groupOf(el), ...(el.labels ?? []), ...(el.readOnly ? [homeOf(el)] : [])];
      if (parts.some((part) => path.includes(part))) touched.add(refOf((lastField = el)));
    }
  };
  /** @param {El | undefined} used @param {boolean} enter */
  const tell = (used, enter) => {
    const changed = fields().filter(([el, kind]) => first.has(refOf(el)) && first.get(refOf(el)) !== read(el, kind));
    const values = changed.map(([el, kind]) => ({
      ref: refOf(el),
      value: read(el, kind),
      touched: touched.has(refOf(el)),
    }));
    const message = { survey: survey(), url: location.href, used: used ? refOf(used) : null, enter, values };
    /** @type {any} */ (window).__rpaUser(JSON.stringify(message));
  };
  for (const type of ["pointerdown", "keydown", "beforeinput", "input"]) addEventListener(type, touch, true);
  /** @param {Event} event */
  const target = (event) => {
    const usable = new Map(effective());
    const el = /** @type {El[]} */ (event.composedPath()).find((part) => usable.has(part));
    return el && !usable.get(el)?.control ? el : undefined;
  };
  // Some menus act as the pointer goes down. A click that has no pointer comes from the keyboard.
  addEventListener("pointerdown", (event) => event.isTrusted && event.button === 0 && tell(target(event), false), true);
  addEventListener(
    "click",
    (event) => event.isTrusted && event.detail === 0 && target(event) && tell(target(event), false),
    true,
  );
  addEventListener(
    "keydown",
    (event) => {
      const sends =
        event.isTrusted &&
        event.key === "Enter" &&
        lastField?.localName === "input" &&
        event.composedPath().includes(lastField);
      if (sends && !lastField?.form?.querySelector("button:not([type=button]), [type=submit]")) tell(lastField, true);
    },
    true,
  );
}

/** The messages that look like good news. */
const notices = () =>
  seen(
    "[role=status], [role=alert], [class*=success], [class*=flash], [class*=toast], [class*=notice], [class*=message], .ok",
  )
    .filter((el) => !el.querySelector(FIELDS) && !ERROR_CLASS.test(classes(el)))
    .flatMap((el) => linesOf(el, (part) => part.matches(BUTTONS)));
