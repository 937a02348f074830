// Reading and editing fields.

/** Replace a text control's contents in one real edit, as pasting over a selection does. @param {El} el @param {string} text */
function typeInto(el, text) {
  el.focus();
  const active = /** @type {any} */ (el.getRootNode()).activeElement === el;
  if (/^(date|datetime-local|time|month|week|color|range)$/.test(el.type) || !active) return assign(el, text);
  el.select();
  const key = (/** @type {string} */ type) =>
    el.dispatchEvent(new KeyboardEvent(type, { key: "Unidentified", bubbles: true, composed: true }));
  key("keydown");
  if (text || el.value) document.execCommand(text ? "insertText" : "delete", false, text);
  key("keyup");
}

/** Type into a field, and tell whether the page began to react. @param {El} el @param {string} text */
async function edit(el, text) {
  markPresent();
  const before = new Set([...activity.timers.keys(), ...activity.requests]);
  const { changes } = activity;
  typeInto(el, text);
  await nextTask();
  return (
    [...activity.timers.keys(), ...activity.requests].some((work) => !before.has(work)) ||
    (changes !== activity.changes && arrivals().length > 0)
  );
}

/** For controls that have no caret. The prototype's setter gets past a framework's own. @param {El} el @param {string} text */
function assign(el, text) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(el), "value")?.set?.call(el, text);
  announce(el);
}

/** @param {El} el */
function announce(el) {
  for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** @param {El} el */
const isChecked = (el) => (el.localName === "input" ? Boolean(el.checked) : attr(el, "aria-checked") === "true");

/** @param {El} select @returns {El[]} */
const optionsIn = (select) => [...select.options];

/** The options of a select, or the members of a group, each as its texts. @param {El} el */
function choices(el) {
  const members = el.localName === "select" ? optionsIn(el) : groupOf(el);
  return members.map((one) => {
    const text = one.localName === "option" ? squeeze(one.label) : ownLabel(one);
    const code =
      (/\p{L}/u.test(one.value ?? "") || (takesCodes.has(el) && one.value)) && one.value !== "on" ? [one.value] : [];
    const on = one.localName === "option" ? one.selected : isChecked(one);
    return { ref: refOf(one), texts: [text, ...code], on, off: one.matches(":disabled"), empty: one.value === "" };
  });
}

/** @param {El} select @param {number[]} chosen */
function selectOptions(select, chosen) {
  select.focus();
  for (const option of optionsIn(select)) option.selected = chosen.includes(refOf(option));
  announce(select);
  select.blur();
}

/** What to click to toggle it. @param {El} el */
const toggleOf = (el) => refOf("x" in aim(el) ? el : (standIn(el) ?? /** @type {El} */ (parentOf(el))));

/** The largest box around a field that holds no other field. @param {El} el */
function homeOf(el) {
  let home = el;
  for (const up of ancestors(el, 3)) {
    if (
      up.matches("form, tbody, table, main, dialog") ||
      effective(up).some(([other, kind]) => kind.control && !holds(el, other) && !holds(other, el))
    )
      break;
    home = up;
  }
  return home;
}

/** @param {El} el */
function editorText(el) {
  if (el.CodeMirror) return el.CodeMirror.getValue();
  const editor = /** @type {El} */ (editorOf(el));
  return /** @type {El} */ (editor.querySelector(".view-lines, .ace_text-layer") ?? editor).innerText;
}

/** What a scripted control shows as its value, outside its list of options. @param {El} el @returns {string[]} */
function shownBy(el) {
  const select = backing(el);
  if (select?.localName === "select")
    return optionsIn(select)
      .filter((one) => one.selected && one.value)
      .map((one) => squeeze(one.label));
  const shown = el.localName === "input" ? [el.value] : [];
  const home = homeOf(el);
  const aside = (/** @type {El} */ part) =>
    part.matches("label, legend, [role=listbox], [role=menu], .menu, [class*=suggestion], [class*=results]") &&
    !part.contains(el);
  walk(home, (part) => {
    if (aside(part) || NO_TEXT.test(part.localName)) return false;
    shown.push(
      part.localName === "input" ? part.value : textOf(part, (inner) => aside(inner) || inner.matches("button")),
    );
    return true;
  });
  return [...new Set([...shown, textOf(el, aside)].filter(Boolean))];
}

/** How many values the hidden control behind a scripted one holds; null if there is none. @param {El} el */
function heldBy(el) {
  const hidden = backing(el);
  if (hidden?.localName === "select") return shownBy(el).length;
  return hidden ? hidden.value.split(",").filter(Boolean).length : null;
}

/** A two-list picker's lists, their options, and the button that moves options out of each. @param {El} el */
function listsOf(el) {
  const { from, to, movers } = /** @type {NonNullable<ReturnType<typeof twoLists>>} */ (twoLists(el));
  const says = (/** @type {El} */ one) => `${actionNames(one).join(" ")} ${attr(one, "title")}`;
  const single = movers.filter((one) => !/\ball\b|>>|<<|[»«]/i.test(says(one)));
  const back = single.find((one) => /remove|left|[<‹←]/i.test(says(one))) ?? single[1];
  return {
    sides: [from, to].map(refOf),
    options: [from, to].map(choices),
    movers: [single.find((one) => one !== back) ?? single[0], back].map(refOf),
  };
}

/** The facts about a field that its driver needs. @param {El} el */
function inspect(el) {
  const select = el.localName === "input" ? undefined : backing(el);
  return {
    value: editorOf(el) ? editorText(el) : String(el.value ?? ""),
    type: el.localName === "input" ? el.type : el.localName,
    checked: isChecked(el),
    readonly: Boolean(el.readOnly),
    disabled: el.matches(":disabled, [aria-disabled=true]"),
    multiple: Boolean(el.multiple || select?.multiple),
    hint: [el.placeholder, attr(el, "data-date-format"), attr(el, "data-format"), el.labels?.[0]?.textContent].join(
      " ",
    ),
    files: [...(el.files ?? [])].map((file) => file.name),
  };
}

/** The state of every native control around a field, to see later whether another has changed. @param {El} el */
function formState(el) {
  const scope = /** @type {El} */ (
    el.form ?? ancestors(el).find((up) => up.matches(`form, ${DIALOGS}`)) ?? document.body
  );
  return Object.fromEntries(all(scope, NATIVE_FIELDS).map((field) => [refOf(field), stateOf(field)]));
}

/** @param {El} field @returns {string} */
function stateOf(field) {
  if (field.localName === "select")
    return optionsIn(field)
      .filter((one) => one.selected)
      .map((one) => one.value)
      .join("\n");
  return /^(checkbox|radio)$/.test(field.type) ? String(field.checked) : field.value;
}

/** The names of the visible controls that have changed, other than those that belong to the given fields. @param {Record<string, string>} before @param {number[]} own */
function strayChanges(before, own) {
  const live = (/** @type {number} */ ref) => byRef.get(ref)?.deref();
  const fields = /** @type {El[]} */ (own.map(live).filter(Boolean));
  const ours = (/** @type {El} */ el) =>
    fields.some(
      (field) =>
        holds(field, el) ||
        (/^(radio|checkbox)$/.test(field.type) && groupOf(field).includes(el)) ||
        (field.localName !== "input" && field.isConnected && holds(homeOf(field), el)),
    );
  return Object.entries(before).flatMap(([ref, state]) => {
    const el = live(Number(ref));
    if (!el?.isConnected || stateOf(el) === state || ours(el)) return [];
    // A hidden select or textarea belongs to the scripted control that stands for it.
    if (
      !visible(el) &&
      !standIn(el) &&
      fields.some((field) => field.localName !== "input" || field.type === "file" || holds(homeOf(field), el))
    )
      return [];
    const kind = kindOf(el);
    return kind ? [namesOf(el, kind)[0] ?? el.name] : [];
  });
}

/** @param {El} el @returns {string} a value that passes the browser's own checks */
function sampleFor(el) {
  const year = new Date().getFullYear() + 1;
  const words = `${el.type} ${el.name} ${attr(el, "id")} ${el.labels?.[0]?.textContent ?? ""}`.toLowerCase();
  /** @type {[RegExp, string][]} */
  const samples = [
    [/^datetime/, `${year}-01-15T10:00`],
    [/^date/, `${year}-01-15`],
    [/^time/, "10:00"],
    [/^month/, `${year}-01`],
    [/^(number|range)/, el.min || "1"],
    [/^color/, "#336699"],
    [/^password/, "Sample-pass-7291"],
    [/e-?mail/, "sample@example.com"],
    [/^url|website/, "https://example.com/"],
    [/^tel|phone/, "5550100123"],
    [/date/, `${year}-01-15`],
  ];
  return (
    samples.find(([pattern]) => pattern.test(words))?.[1] ??
    `sample${Math.random().toString(36).slice(2, 7).replace(/\d/g, "x")}`
  );
}

/**
 * Give the listed fields sample values. Reports the fields that the page changed by itself, and
 * those that only some choice brings up. Recording calls this with every request blocked.
 * @param {number[]} listed
 */
async function exercise(listed) {
  const fields = listed.map((ref) => byRef.get(ref)?.deref()).filter((el) => el?.matches(NATIVE_FIELDS));
  const derived = new Set();
  /** @type {[number, ReturnType<typeof scan>[0]][]} */
  const conditional = [];
  const known = new Set(listed);
  const shown = () => all(document.body, FIELDS).filter((el) => el.checkVisibility()).length;
  /** @param {El} el @param {() => void} change */
  const trial = async (el, change) => {
    const [before, count] = [formState(el), shown()];
    change();
    await nextTask();
    for (const [ref, state] of Object.entries(formState(el))) {
      if (ref in before && before[ref] !== state && !groupOf(el).includes(deref(Number(ref)))) derived.add(Number(ref));
    }
    if (shown() === count && el.localName !== "select" && el.type !== "radio") return;
    if (!all(document.body, NATIVE_FIELDS).some((field) => !known.has(refOf(field)) && field.checkVisibility())) return;
    for (const node of scan({ fields: true }))
      if (!known.has(node.ref)) (conditional.push([refOf(el), node]), known.add(node.ref));
    for (const field of all(document.body, NATIVE_FIELDS)) if (field.checkVisibility()) known.add(refOf(field));
  };
  // A page only guesses at fields that are empty, so each is tried alone first.
  const typed = /** @type {El[]} */ (fields).filter(
    (el) => el.matches("input") && /^(text|email)$/.test(el.type) && !el.readOnly && !el.disabled,
  );
  for (const el of typed.length > 1 ? typed : []) {
    const kept = typed.map((one) => one.value);
    await trial(
      el,
      () => (
        typeInto(el, sampleFor(el)),
        el.blur(),
        typed.forEach((next, n) => typed[n - 1] === el && (next.focus(), next.blur()))
      ),
    );
    typed.forEach((one, n) => one.value !== kept[n] && assign(one, kept[n]));
  }
  for (const el of /** @type {El[]} */ (fields)) {
    if (el.disabled || el.readOnly || !el.isConnected) continue;
    if (el.localName === "select") {
      const start = optionsIn(el).filter((one) => one.selected && one.value);
      const tried = optionsIn(el)
        .filter((one) => one.value && !one.disabled)
        .slice(0, 6);
      for (const option of [...tried, ...(start.length ? start : tried).slice(0, 1)])
        await trial(el, () => selectOptions(el, [refOf(option)]));
    } else if (el.type === "radio") {
      const group = groupOf(el);
      for (const one of [...group.slice(0, 6), group.find(isChecked) ?? el]) await trial(el, () => one.click());
    } else if (el.type === "checkbox") {
      await trial(el, () => el.click());
      if (!el.checked || !el.required) await trial(el, () => el.click());
    } else if (el.type === "file") {
      const pdf = /pdf/.test(el.accept) || !el.accept;
      const files = new DataTransfer();
      files.items.add(
        new File(["%PDF-1.4 sample"], `sample${pdf ? ".pdf" : (/\.\w+/.exec(el.accept)?.[0] ?? ".png")}`),
      );
      if (el.required || !el.form || el.form.noValidate)
        await trial(el, () => ((el.files = files.files), announce(el)));
    } else {
      const kept = el.value;
      await trial(el, () => (typeInto(el, sampleFor(el)), el.blur()));
      if (kept) assign(el, kept);
    }
  }
  return { derived: [...derived], conditional };
}
