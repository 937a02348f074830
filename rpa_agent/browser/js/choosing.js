// Making a choice in a control with no call back to Python. Whatever is not plain is left to its driver.

/** @typedef {{texts: string[], opener: number, openers: number}} Picks */

/** For a filled control that has no value of its own, what tells its state. @type {WeakMap<El, (el: El) => string>} */
const stateReaders = new WeakMap();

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

/**
 * In a dropdown, where each text is the whole of one option. It leaves the list shut.
 * @param {El} el @param {Picks} picks @param {number} limitMs
 */
async function pick(el, { texts, opener, openers }, limitMs) {
  const offeredAtRest = async () => (await settle(limitMs, true, true), offered());
  for (const text of texts) {
    const ways = openersOf(el);
    if (ways.length !== openers || shownBy(el).includes(text)) return null;
    markPresent();
    if (!tap(deref(ways[opener]))) return null;
    let offer = await offeredAtRest();
    const box = offer.filter ?? filterIn(el);
    if (box !== null) {
      typeInto(deref(box), text);
      offer = await offeredAtRest();
    }
    const named = offer.options.filter((option) => option.texts[0] === text);
    const taken = named.length === 1 && !named[0].on && tap(deref(named[0].ref));
    if (!taken && box !== null) typeInto(deref(box), "");
    offer = await offeredAtRest();
    if (offer.open && offer.options.length) {
      leaveFocused();
      clickAway(el);
      await settle(limitMs, true, true);
    }
    if (!taken) return null;
  }
  const shown = shownBy(el);
  if (!texts.every((text) => shown.includes(text)) || heldBy(el) === 0) return null;
  const read = () => JSON.stringify([shownBy(el), heldBy(el)]);
  stateReaders.set(el, read);
  return read();
}

/** In a two-list picker, the options at these places among those available. @param {El} el @param {number[]} places */
function moveOver(el, places) {
  const { sides, options, movers } = listsOf(el);
  const moved = places.map((place) => options[0][place]);
  selectOptions(
    deref(sides[0]),
    moved.map((option) => option.ref),
  );
  if (!tap(deref(movers[0]))) return null;
  const listed = (/** @type {typeof moved} */ list) => JSON.stringify(list.map((option) => option.texts[0]).sort());
  stateReaders.set(el, () => listed(listsOf(el).options[1]));
  return listed([...options[1], ...moved]);
}

/** The state that the order must leave, or null if it was not carried out. @param {El} el @param {Order} order @param {number} limitMs */
async function choose(el, { option, checked, picks, moves }, limitMs) {
  if (picks) return pick(el, picks, limitMs);
  if (moves) return moveOver(el, moves);
  if (checked !== undefined) return el.checked === checked || tap(el) ? String(checked) : null;
  if (option === undefined) return null;
  const chosen = el.options[option];
  if (!chosen.selected) {
    selectOptions(el, [refOf(chosen)]);
    await settle(limitMs, false, true);
  }
  return chosen.value;
}
