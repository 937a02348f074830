// Taking several steps in one call, on elements that are exactly as an earlier row found them.

/** @typedef {{tag: string, name: string, place: number, namesakes: number, facts: string}} Sight */
/** @typedef {{sight: Sight, text?: string, suggests?: boolean, option?: number, checked?: boolean, picks?: Picks, moves?: number[], click?: boolean, opens?: Sight, last?: boolean, leaves?: boolean}} Order */

/** @param {string} tag @param {string} name */
const namesakes = (tag, name) =>
  all(document.body, CSS.escape(tag)).filter((el) => (attr(el, "name") || squeeze(el.textContent)) === name);

/** All that an element is found by and that its driver goes by, apart from its value. @param {El} el */
function factsOf(el) {
  const kind = kindOf(el);
  if (!kind || !(visible(el) || standIn(el)) || el.closest("[inert]")) return "";
  const { value, checked, files, ...traits } = inspect(el);
  const lists = kind.control === "twolist" ? listsOf(el).options : [el.localName === "select" ? choices(el) : []];
  const [options, chosen] = lists.map((list) => list.map(({ ref, on, ...option }) => option));
  const id = stable(attr(el, "id")) && attr(el, "id");
  const cues = [kind, namesOf(el, kind), trailFinder()(el), id, formKey(el), attr(el, "href")];
  return JSON.stringify({ cues, traits, options, chosen });
}

/** @param {El} el @returns {Sight} */
function sight(el) {
  const name = attr(el, "name") || squeeze(el.textContent);
  const alike = namesakes(el.localName, name);
  return { tag: el.localName, name, place: alike.indexOf(el), namesakes: alike.length, facts: factsOf(el) };
}

/** @param {Sight} seen @returns {El | undefined} */
function inPlaceOf(seen) {
  const alike = namesakes(seen.tag, seen.name);
  return alike.length === seen.namesakes ? alike[seen.place] : undefined;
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

/** Each field's state, or null if it is gone. @param {number[]} fields */
const statesOf = (fields) =>
  fields.map((ref) => {
    const el = byRef.get(ref)?.deref();
    return el?.isConnected ? (stateReaders.get(el) ?? stateOf)(el) : null;
  });

/**
 * Carry out the orders, as far as all is as expected. The last answer may be an element that was
 * found and left alone, or a field that was typed into and `reacted`. The `last` order is for the
 * button that writes, which is only found, and only once every field has been read back.
 * @param {Order[]} orders
 * @param {Record<number, string>} held the states that the fields filled so far must keep
 * @param {number} limitMs
 */
async function sweep(orders, held, limitMs) {
  /** @type {{ref: number, done: boolean, baseline?: Record<string, string>, state?: string, reacted?: boolean}[]} */
  const answers = [];
  const covered = new Set(Object.keys(held));
  for (const order of orders) {
    if (order.leaves) leaveFocused();
    if (order.click || order.last) {
      await settle(limitMs, true, true);
      if (Object.entries(held).some(([ref, state]) => statesOf([Number(ref)])[0] !== state)) break;
    }
    const [el, opened] = [order.sight, order.opens].map((one) => one && inPlaceOf(one));
    if (!el || factsOf(el) !== order.sight.facts || (opened && visible(opened))) break;
    /** @type {typeof answers[0]} */
    const answer = { ref: refOf(el), done: false };
    answers.push(answer);
    if (order.last) break;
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
