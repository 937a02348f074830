// Taking several steps in one call, on elements that are exactly as an earlier row found them.

/** @typedef {{tag: string, name: string, place: number, facts: string}} Sight */
/** @typedef {{sight: Sight, text?: string, suggests?: boolean, option?: number, checked?: boolean, click?: boolean, opens?: Sight}} Order */

/** @param {string} tag @param {string} name */
const namesakes = (tag, name) =>
  all(document.body, CSS.escape(tag)).filter((el) => (attr(el, "name") || squeeze(el.textContent)) === name);

/** All that an element is found by and that its driver goes by, apart from its value. @param {El} el */
function factsOf(el) {
  const kind = kindOf(el);
  if (!kind || !(visible(el) || standIn(el)) || el.closest("[inert]")) return "";
  const { value, checked, files, ...traits } = inspect(el);
  const options = el.localName === "select" ? choices(el).map(({ ref, on, ...option }) => option) : [];
  const id = stable(attr(el, "id")) && attr(el, "id");
  const cues = [kind, namesOf(el, kind), trailFinder()(el), id, formKey(el), attr(el, "href")];
  return JSON.stringify({ cues, traits, options });
}

/** @param {El} el @returns {Sight} */
function sight(el) {
  const name = attr(el, "name") || squeeze(el.textContent);
  return { tag: el.localName, name, place: namesakes(el.localName, name).indexOf(el), facts: factsOf(el) };
}

/** The page's headings and every control's state, once it is at rest. @param {number} limitMs @param {boolean} brisk */
async function outline(limitMs, brisk) {
  await settle(limitMs, true, brisk);
  /** @type {Record<string, string>} */
  const found = { title: document.title, status: String(pageStatus()) };
  for (const el of all(document.body, `h1, ${FIELDS}, input[type=hidden]`)) {
    const label = /^(checkbox|radio)$/.test(el.type) ? "" : el.labels?.[0]?.firstChild?.textContent;
    const name = [el.type ?? el.localName, attr(el, "name"), squeeze(label), attr(el, "placeholder")];
    const key = name.join(" ").replace(/\d+/g, "0");
    found[key] = `${found[key] ?? ""}\n${el.matches("input, select, textarea") ? stateOf(el) : el.textContent}`;
  }
  return found;
}

/** The events of a click, with no pointer. False if a pointer could not reach it. @param {El} el */
function tap(el) {
  const point = aim(el);
  if (!("x" in point)) return false;
  const how = { bubbles: true, cancelable: true, composed: true, clientX: point.x, clientY: point.y, detail: 1 };
  const pointer = (/** @type {string} */ type) =>
    el.dispatchEvent(new PointerEvent(type, { ...how, pointerType: "mouse", isPrimary: true }));
  if (pointer("pointerdown") && el.dispatchEvent(new MouseEvent("mousedown", how))) el.focus();
  pointer("pointerup");
  el.dispatchEvent(new MouseEvent("mouseup", how));
  pointer("click");
  return true;
}

/** Each field's state, or null if it is gone. @param {number[]} fields */
const statesOf = (fields) =>
  fields.map((ref) => {
    const el = byRef.get(ref)?.deref();
    return el?.isConnected ? stateOf(el) : null;
  });

/** The state that the order must leave, or null if it was not carried out. @param {El} el @param {Order} order @param {number} limitMs */
async function choose(el, { option, checked }, limitMs) {
  if (checked !== undefined) return el.checked === checked || tap(el) ? String(checked) : null;
  if (option === undefined) return null;
  const chosen = el.options[option];
  if (!chosen.selected) {
    selectOptions(el, [refOf(chosen)]);
    await settle(limitMs, false, true);
  }
  return chosen.value;
}

/**
 * Carry out the orders, as far as all is as expected. The last answer may be an element that was
 * found and left alone, or a field that was typed into and `reacted`.
 * @param {Order[]} orders
 * @param {Record<number, string>} held the states that the fields filled so far must keep
 * @param {number} limitMs
 */
async function sweep(orders, held, limitMs) {
  /** @type {{ref: number, done: boolean, baseline?: Record<string, string>, state?: string, reacted?: boolean}[]} */
  const answers = [];
  const covered = new Set(Object.keys(held));
  for (const order of orders) {
    if (order.click) {
      await settle(limitMs, true, true);
      if (String(statesOf(Object.keys(held).map(Number))) !== String(Object.values(held))) break;
    }
    const [el, opened] = [order.sight, order.opens].map((one) => one && namesakes(one.tag, one.name)[one.place]);
    if (!el || factsOf(el) !== order.sight.facts || (opened && visible(opened))) break;
    /** @type {typeof answers[0]} */
    const answer = { ref: refOf(el), done: false };
    answers.push(answer);
    if (order.click) {
      if (!(answer.done = tap(el))) break;
      await settle(limitMs, false, true);
      continue;
    }
    if (!covered.has(String(answer.ref))) {
      answer.baseline = formState(el);
      for (const ref of Object.keys(answer.baseline)) covered.add(ref);
    }
    if (order.text !== undefined)
      answer.reacted = order.suggests ? await edit(el, order.text) : void typeInto(el, order.text);
    const state = order.text ?? (await choose(el, order, limitMs));
    if (state === null) break;
    Object.assign(answer, { done: true, state: (held[answer.ref] = state) });
    if (answer.reacted) break;
    if (order.text !== undefined) el.blur();
    await nextTask();
  }
  return answers;
}

/**
 * What the page has requested, and what scripts can keep in the browser for the next page.
 * @param {boolean} cached also what came from the cache, or was only found to be unchanged
 */
function traces(cached) {
  const requested = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"))
    .filter((entry) => cached || (entry.transferSize > 0 && !(entry.transferSize <= 300 && entry.decodedBodySize > 0)))
    .map((entry) => entry.name);
  return [requested, JSON.stringify([preferences(), savedStorage()])];
}

/** The lines that a page's source shows when none of its scripts run. @param {string} source */
async function linesUnscripted(source) {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-same-origin");
  frame.style.cssText = "position: fixed; inset: 0; width: 100vw; height: 100vh";
  try {
    frame.srcdoc = source;
    const loaded = new Promise((resolve) => (frame.onload = resolve));
    document.documentElement.append(frame);
    await Promise.race([loaded, pause(3000)]);
    return linesOf(/** @type {El} */ (frame.contentDocument?.body), unseen);
  } catch {
    return []; // the page's security policy forbids it
  } finally {
    frame.remove();
  }
}
