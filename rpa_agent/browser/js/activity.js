// Knowing when the page has finished reacting, so that nothing needs a fixed sleep.

const LONGEST_TIMER_MS = 700;
const LONGEST_CHAIN = 3;
const FRAME_MS = 16;
const MOST_RUSHES = 24;
const INPUT = "pointerdown pointermove click keydown keyup input change focus blur scroll hashchange".split(" ");

const LONG_POLL = /(^|\/)(events|(long)?poll(ing)?|stream|subscribe|socket\.io|sockjs|comet|sse)(\/|$)/i;

/** The paths of requests that the site holds open until it has news. @type {Set<string>} */
const longPolls = new Set();
/** @param {string[]} paths */
const noteLongPolls = (paths) => paths.forEach((path) => longPolls.add(path));

const later = window.setTimeout.bind(window);
const onFrame = window.requestAnimationFrame.bind(window);
const activity = {
  requests: new Set(),
  /** @type {Map<number | undefined, {due: number, rush: () => void}>} */
  timers: new Map(),
  /** @type {Map<number, FrameRequestCallback>} */
  frames: new Map(),
  changes: 0,
  /** The count of changes when the page was last at rest, unless there has been input since. */
  restedAt: -1,
  depth: 0,
  hurried: false,
  /** The timer that is running before its time, and when it was due. @type {{work: Function, due: number} | null} */
  rushed: null,
};

/** Let short timers fire at once. A crawl has no need to sit through transitions. */
const hurry = () => void (activity.hurried = true);
/** @type {WeakSet<EventTarget>} */
const clickable = new WeakSet();
/** Those that listen for the end of an animation. @type {WeakSet<EventTarget>} */
const awaitsEnd = new WeakSet();

function watchActivity() {
  const { fetch, clearTimeout, cancelAnimationFrame } = window;
  const { send } = XMLHttpRequest.prototype;
  const { addEventListener } = EventTarget.prototype;
  const begin = (address = "") => {
    const request = { path: address.split("?")[0] };
    const end = () => void (activity.requests.delete(request) && activity.changes++);
    activity.requests.add(request);
    if (longPolls.has(request.path) || LONG_POLL.test(request.path)) later(end, longPolls.has(request.path) ? 0 : 300);
    return end;
  };
  /** @type {WeakMap<XMLHttpRequest, string>} */
  const addresses = new WeakMap();
  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (/** @type {any[]} */ ...args) {
    addresses.set(this, String(args[1]));
    return /** @type {Function} */ (open).apply(this, args);
  };
  window.fetch = function (...args) {
    const end = begin(args[0] instanceof Request ? args[0].url : String(args[0]));
    const answer = fetch.apply(window, args);
    answer.then(end, end);
    return answer;
  };
  for (const name of /** @type {const} */ (["json", "text", "blob"])) {
    const read = Response.prototype[name];
    Response.prototype[name] = function () {
      return /** @type {Promise<any>} */ (read.call(this)).finally(begin());
    };
  }
  XMLHttpRequest.prototype.send = function (/** @type {any} */ body) {
    send.call(this, body);
    if (this.readyState !== XMLHttpRequest.DONE) addEventListener.call(this, "loadend", begin(addresses.get(this)));
  };
  // A short timer is a debounce or a transition, and worth waiting for. A chain of them is a poll.
  window.setTimeout = /** @type {any} */ (
    /** @param {any} work @param {number} ms @param {any[]} args */
    function (work, ms, ...args) {
      if (typeof work !== "function") return later(work, ms, ...args);
      // A debounce that reads the clock sets itself again when it is rushed, and must then be waited for.
      const { rushed } = activity;
      const again = rushed !== null && String(rushed.work) === String(work);
      const depth = activity.depth + (again ? 0 : 1);
      const brief = !(ms > LONGEST_TIMER_MS) && depth <= LONGEST_CHAIN;
      const run = (early = false) => {
        activity.timers.delete(id);
        Object.assign(activity, { depth, rushed: early ? { work, due } : null });
        try {
          work.apply(window, args);
        } finally {
          Object.assign(activity, { depth: 0, rushed: null });
        }
      };
      const id = later(run, brief && activity.hurried ? ms / 20 : ms);
      const due = again ? Infinity : (rushed?.due ?? performance.now()) + (Number(ms) || 0);
      if (brief) activity.timers.set(id, { due, rush: () => (clearTimeout(id), run(true)) });
      return id;
    }
  );
  window.clearTimeout = (id) => {
    activity.timers.delete(id);
    clearTimeout(id);
  };
  window.requestAnimationFrame = (work) => {
    const id = onFrame((time) => (activity.frames.delete(id), work(time)));
    activity.frames.set(id, work);
    return id;
  };
  window.cancelAnimationFrame = (id) => {
    activity.frames.delete(id);
    cancelAnimationFrame(id);
  };
  EventTarget.prototype.addEventListener = function (/** @type {[string, any, any]} */ ...args) {
    if (args[0] === "click" && this instanceof Element) clickable.add(this);
    if (/^(webkit)?(animation|transition)end$/i.test(args[0])) awaitsEnd.add(this ?? window);
    return addEventListener.apply(this ?? window, args);
  };
  for (const type of INPUT) addEventListener.call(window, type, () => (activity.restedAt = -1), true);
  // Parts of an app that load on demand arrive as script elements.
  new MutationObserver((records) => {
    activity.changes++;
    if (document.readyState === "loading") return;
    for (const record of records) {
      for (const node of record.addedNodes) {
        if (!(node instanceof HTMLScriptElement && node.src)) continue;
        const end = begin();
        for (const event of ["load", "error"]) addEventListener.call(node, event, end);
        later(end, 3000);
      }
    }
  }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => later(resolve, ms));

/** Frameworks draw in a task of their own, and timers are slowed when they nest. */
const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });

/** The next frame. A tab in the background draws none. */
const nextFrame = () => Promise.race([new Promise(onFrame), pause(50)]);

/** Returns whether a script may be waiting for the end of one. */
function finishAnimations() {
  let finished = false;
  for (const animation of document.getAnimations()) {
    const { endTime } = animation.effect?.getComputedTiming() ?? {};
    if (!(Number(endTime) <= LONGEST_TIMER_MS && animation.playState === "running")) continue;
    animation.finish();
    const el = /** @type {El | null} */ (/** @type {KeyframeEffect} */ (animation.effect).target);
    const hearers = /** @type {El[]} */ (el ? [el, ...ancestors(el), document.body, document, window] : []);
    finished ||=
      Boolean(animation.onfinish) ||
      hearers.some((one) => awaitsEnd.has(one) || one.onanimationend || one.ontransitionend);
  }
  return finished;
}

/** Do now what the page would do by the next frame, or with `timers` in the end. Returns whether that was a timer. @param {boolean} timers */
async function rush(timers) {
  const frames = [...activity.frames];
  const [timer] = [...activity.timers.values()].sort((one, other) => one.due - other.due);
  const works = frames.map(
    ([id, work]) =>
      () =>
        activity.frames.has(id) && (cancelAnimationFrame(id), work(performance.now())),
  );
  const isDue = timer && timer.due < (timers && !frames.length ? Infinity : performance.now() + FRAME_MS);
  for (const work of isDue ? [timer.rush] : works) {
    try {
      await work();
    } catch (error) {
      reportError(error);
    }
  }
  await nextTask();
  return isDue;
}

/**
 * Wait until the page has loaded and has no request, timer or change under way.
 * Whatever outlasts its limit is taken for background work, and is not waited for again: the
 * paths of such requests are returned.
 * A `brisk` wait does not sit through frames and timers, but runs what is waiting for them.
 * @param {number} limitMs @param {boolean} timers @param {boolean} [brisk]
 * @param {Set<unknown>} [spared] timers that are not waited for
 */
async function settle(limitMs, timers, brisk = false, spared = new Set()) {
  const start = performance.now();
  let busyAt = start;
  const rested = activity.frames.size ? -1 : activity.restedAt;
  activity.restedAt = -1;
  for (let changes = rested, rushes = 0, frames = 0, first = true; ; first = false) {
    const animated = finishAnimations();
    const now = performance.now();
    const loading = document.readyState === "loading" || (document.readyState !== "complete" && now < 5000);
    const busy = loading || activity.requests.size > 0;
    const timer = [...activity.timers.keys()].some((id) => !spared.has(id));
    // A longer chain of frames is an animation.
    const timed = timers && (timer || (!busy && activity.frames.size > 0 && ++frames <= LONGEST_CHAIN));
    if (busy) busyAt = now;
    else if (changes === activity.changes && !((brisk || first) && animated) && !timed) {
      activity.restedAt = changes;
      break;
    } else if (now - busyAt > (timers ? 2 : 0.3) * LONGEST_TIMER_MS) break;
    if (now - start > limitMs) {
      const held = [...activity.requests].map(({ path }) => path).filter(Boolean);
      noteLongPolls(held);
      activity.requests.clear();
      return held;
    }
    changes = busy && brisk ? -1 : activity.changes;
    if (brisk && busy) await pause(2);
    else if (!brisk || animated || ++rushes > MOST_RUSHES) await nextFrame();
    else if (await rush(timers)) changes = -1;
  }
  return [];
}

/** Wait for the page to change, or for a moment to pass: not every change is a mutation. @param {number} limitMs */
async function nextChange(limitMs) {
  const { changes } = activity;
  const end = performance.now() + limitMs;
  do await nextFrame();
  while (changes === activity.changes && performance.now() < end);
  finishAnimations();
  return activity.requests.size > 0;
}
