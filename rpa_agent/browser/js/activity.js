// Knowing when the page has finished reacting, so that nothing needs a fixed sleep.

const LONGEST_TIMER_MS = 700;
const LONGEST_CHAIN = 3;

const LONG_POLL = /(^|\/)(events|(long)?poll(ing)?|stream|subscribe|socket\.io|sockjs|comet|sse)(\/|$)/i;

/** The paths of requests that the site holds open until it has news. @type {Set<string>} */
const longPolls = new Set();
/** @param {string[]} paths */
const noteLongPolls = (paths) => paths.forEach((path) => longPolls.add(path));

const later = window.setTimeout.bind(window);
const activity = { requests: new Set(), timers: new Set(), changes: 0, depth: 0, hurried: false };

/** Let short timers fire at once. A crawl has no need to sit through transitions. */
const hurry = () => void (activity.hurried = true);
/** @type {WeakSet<EventTarget>} */
const clickable = new WeakSet();

function watchActivity() {
  const { fetch, clearTimeout } = window;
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
      const depth = activity.depth + 1;
      const brief = !(ms > LONGEST_TIMER_MS) && depth <= LONGEST_CHAIN;
      const id = later(
        () => {
          activity.timers.delete(id);
          activity.depth = depth;
          try {
            work.apply(window, args);
          } finally {
            activity.depth = 0;
          }
        },
        brief && activity.hurried ? ms / 20 : ms,
      );
      if (brief) activity.timers.add(id);
      return id;
    }
  );
  window.clearTimeout = (id) => {
    activity.timers.delete(id);
    clearTimeout(id);
  };
  EventTarget.prototype.addEventListener = function (/** @type {[string, any, any]} */ ...args) {
    if (args[0] === "click" && this instanceof Element) clickable.add(this);
    return addEventListener.apply(this ?? window, args);
  };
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
const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), pause(50)]);

function finishAnimations() {
  for (const animation of document.getAnimations()) {
    const { endTime } = animation.effect?.getComputedTiming() ?? {};
    if (Number(endTime) <= LONGEST_TIMER_MS && animation.playState === "running") animation.finish();
  }
}

/**
 * Wait until the page has loaded and has no request, timer or change under way.
 * Whatever outlasts its limit is taken for background work, and is not waited for again: the
 * paths of such requests are returned.
 * @param {number} limitMs @param {boolean} timers
 */
async function settle(limitMs, timers) {
  const start = performance.now();
  let busyAt = start;
  for (let changes = -1; ;) {
    finishAnimations();
    const now = performance.now();
    const loading = document.readyState === "loading" || (document.readyState !== "complete" && now < 5000);
    if (loading || activity.requests.size) busyAt = now;
    else if (changes === activity.changes && !(timers && activity.timers.size)) break;
    else if (now - busyAt > (timers ? 2 : 0.3) * LONGEST_TIMER_MS) break;
    if (now - start > limitMs) {
      const held = [...activity.requests].map(({ path }) => path).filter(Boolean);
      noteLongPolls(held);
      activity.requests.clear();
      return held;
    }
    changes = activity.changes;
    await nextFrame();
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
