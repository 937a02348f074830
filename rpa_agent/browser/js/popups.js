// What a control brings up: a list of options, a picker's rows, a calendar.

const OPTIONS =
  "[role=option], [role^=menuitem], [role=treeitem], li, tr, a, button, label, [data-value], [class*=option], [class*=item], [class*=suggestion]";

/** @type {WeakSet<El>} */
let present = new WeakSet();

/** Remember what is on the page, so that what comes up next can be told from it. */
function markPresent() {
  present = new WeakSet();
  walk(document.body, (el) => void (drawn(el) && present.add(el)));
}

/** @returns {El[]} the outermost things that have come up */
function arrivals() {
  /** @type {El[]} */
  const found = [];
  walk(document.body, (el) => {
    if (present.has(el) || !drawn(el)) return true;
    found.push(el);
    return false;
  });
  return found;
}

/** The options that have come up, and the box that filters them. */
function offered() {
  const roots = arrivals();
  const inside = (/** @type {string} */ selector) =>
    roots.flatMap((root) => [...(root.matches(selector) ? [root] : []), ...seen(selector, root)]);
  const worded = (/** @type {El[]} */ els) =>
    els.filter(
      (el) =>
        textOf(el) &&
        !el.matches("[aria-disabled=true], .disabled, [role=status], [role=alert]") &&
        !el.closest("thead"),
    );
  let options = worded(inside("[role=option]"));
  if (!options.length) {
    const found = worded(inside(OPTIONS));
    // A row with a button in it is one option. A box of rows is none.
    const boxes = found.filter(
      (el) =>
        !el.matches("tr") &&
        found.some(
          (inner) =>
            inner !== el &&
            el.contains(inner) &&
            (inner.matches("li, tr") ||
              inner.matches("[data-value]") ||
              (found.filter((other) => other.parentElement === inner.parentElement).length > 1 &&
                !el.matches("li, a, [data-value]"))),
        ),
    );
    const rows = found.filter((el) => !boxes.includes(el));
    options = rows.filter((el) => !rows.some((outer) => outer !== el && outer.contains(el)));
  }
  if (!options.length)
    options = worded(
      inside("div, span").filter((el) => getComputedStyle(el).cursor === "pointer" && !el.querySelector("div")),
    );
  /** @type {any} */
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  const typed = "input[type=text]:not([readonly]), input[type=search]:not([readonly]), input:not([type], [readonly])";
  const filter = inside(typed)[0] ?? (focused?.matches(typed) ? focused : null);
  const buttons = inside(BUTTONS).filter((el) => !options.some((option) => option !== el && option.contains(el)));
  const done = buttons.find((el) =>
    /^(ok|apply|done|select|choose|confirm|set selection)$/i.test(actionNames(el)[0] || ""),
  );
  return {
    options: options.map((el) => {
      const control = el.matches("tr, li")
        ? (seen("input[type=radio], input[type=checkbox]", el)[0] ?? seen("button, a", el)[0])
        : null;
      const on =
        el.matches("[aria-checked=true], .checked") ||
        Boolean(el.querySelector(":checked")) ||
        el.matches("[aria-multiselectable=true] [aria-selected=true]");
      const empty =
        /^(none|no \w+|clear( \w+)*|-+)$/i.test(textOf(el)) ||
        (el.hasAttribute("data-value") && !attr(el, "data-value"));
      return { ref: refOf(control ?? el), texts: textsOf(el), on, off: false, empty };
    }),
    anything: roots.length > 0,
    filter: filter ? refOf(filter) : null,
    done: done ? refOf(done) : null,
    open: roots.some((root) => /absolute|fixed/.test(getComputedStyle(root).position) || root.matches(DIALOGS)),
  };
}

/** The things to click to make a read-only field offer its values. @param {El} el */
function openersOf(el) {
  const opens = (/** @type {El} */ one) => !/clear|remove|delete|today|add|new|×/i.test(actionNames(one).join());
  const beside = seen(`${BUTTONS}, a:not([href^="/"]), a[onclick], a[target], img`, homeOf(el)).filter(opens);
  if (isPickerBox(el)) return beside.map(refOf);
  // The middle of a box full of chips is one of the chips.
  return [...(el.localName === "input" ? [] : seen("input", el)), el, ...beside].map(refOf);
}

/** Type into a filter, and wait for what that sets off. @param {El} box @param {string} text @param {number} limitMs */
async function filterBy(box, text, limitMs) {
  const earlier = new Set(activity.timers.keys());
  typeInto(box, text);
  await settle(limitMs, true, false, earlier);
}

/** The box inside a scripted control that filters its options. @param {El} el */
function filterIn(el) {
  const box = seen("input:not([readonly], [type=checkbox], [type=radio])", el)[0];
  return box ? refOf(box) : null;
}

const leaveFocused = () => /** @type {El | null} */ (document.activeElement)?.blur();

/** What a person does to shut a list that stays open: click beside it. @param {El} el */
function clickAway(el) {
  const blank = ancestors(el).find((up) => up.matches(`form, ${DIALOGS}`)) ?? document.body;
  const target = blank.matches(DIALOGS) ? (blank.firstElementChild ?? blank) : blank;
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    target.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true }));
}

/** Whether a hidden input beside it takes the real value. @param {El} el */
const keepsHiddenValue = (el) => Boolean(backing(el));

/** The buttons that take chosen values out of a scripted control. @param {El} el */
const removersOf = (el) =>
  seen(
    "[class*=remove], [class*=clear], [class*=delete], [class*=close], [aria-label*=remove i], [aria-label*=clear i]",
    homeOf(el),
  )
    .filter((one) => textOf(one).length < 3 || one.matches(BUTTONS))
    .map(refOf);

/** The month that an open calendar shows, its arrows, and the cell for a day. @param {number} day */
function calendar(day) {
  const isDay = (/** @type {El} */ el) => !el.childElementCount && /^\s*\d\d?\s*$/.test(el.textContent ?? "");
  const months = [...new Set([document.documentElement.lang || "en", "en"])].flatMap((language) =>
    /** @type {const} */ (["long", "short"]).flatMap((month) =>
      Array.from({ length: 12 }, (_, n) =>
        new Date(2001, n, 1).toLocaleString(language.replace("_", "-"), { month }).toLowerCase().replace(".", ""),
      ),
    ),
  );
  for (const arrived of arrivals()) {
    const root = [arrived, ...ancestors(arrived, 3).filter((up) => !up.querySelector("form"))].find(
      (box) => seen("*", box).filter(isDay).length >= 28,
    );
    if (!root) continue;
    const chosen = seen("select, input", root).map((el) =>
      el.localName === "select" ? el.selectedOptions[0]?.label : el.value,
    );
    const words =
      [...chosen, ...linesOf(root)]
        .join(" ")
        .toLowerCase()
        .match(/\p{L}+|\d+/gu) ?? [];
    const month = words.map((word) => months.indexOf(word)).find((n) => n >= 0);
    const year = words.find((word) => /^\d{4}$/.test(word));
    if (month === undefined || !year) continue;
    // The grid starts with the end of the month before, and ends with the start of the next.
    const cells = seen("*", root).filter(
      (el) => isDay(el) && !el.closest("[class*=week-n i], [class*=weeknum i], [class*=week-col], .cw"),
    );
    const cell = cells
      .slice(cells.findIndex((el) => Number(el.textContent) === 1))
      .find((el) => Number(el.textContent) === day);
    /** @param {RegExp} words */
    const arrow = (words) => {
      const says = (/** @type {El} */ el) =>
        `${classes(el)} ${attr(el, "aria-label")} ${attr(el, "title")} ${el.childElementCount ? "" : el.textContent}`;
      const el = seen("*", root).find(
        (one) =>
          words.test(says(one)) &&
          !/year|super|double/i.test(says(one)) &&
          !/^\d+$/.test(textOf(one)) &&
          textOf(one).length < 16,
      );
      return el ? refOf(el) : null;
    };
    const closed = cell?.closest(":disabled, [aria-disabled=true], [class*=disabled]");
    return {
      year: Number(year),
      month: (month % 12) + 1,
      back: arrow(/prev|[‹<←]/i),
      on: arrow(/next|[›>→]/i),
      day: cell && !closed ? refOf(cell) : null,
    };
  }
  return null;
}
