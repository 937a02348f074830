// The calls that Python makes. An element is passed as {ref}.

/** Hide the given texts before a screenshot. @param {string[]} secrets */
function blot(secrets) {
  const tells = (/** @type {string} */ text) =>
    secrets.some((secret) => text.toLowerCase().includes(secret.toLowerCase()));
  walk(document.body, (el) => {
    const own = nodesOf(el)
      .filter((node) => node.nodeType === Node.TEXT_NODE)
      .map((node) => node.data);
    if (el.type !== "password" && tells([el.value ?? "", ...own].join("")))
      el.style.setProperty("filter", "brightness(0) blur(12px)", "important");
  });
}

/** Some apps keep their sign-in per tab, which the browser's own saved state leaves out. */
function savedStorage() {
  return location.origin === "null" || !sessionStorage.length
    ? null
    : { origin: location.origin, items: { ...sessionStorage } };
}

/** @param {{origin: string, items: Record<string, string>}} saved */
function restoreStorage({ origin, items }) {
  if (location.origin === origin && !sessionStorage.length)
    for (const [key, value] of Object.entries(items)) sessionStorage.setItem(key, value);
}

/** What the page remembers in the browser, such as a collapsed sidebar, other than its sign-in. */
function preferences() {
  const cookies = document.cookie
    .split("; ")
    .filter(Boolean)
    .map((pair) => pair.split(/=(.*)/).slice(0, 2));
  const plain = (/** @type {string[][]} */ pairs) =>
    Object.fromEntries(pairs.filter(([key]) => !/token|auth|sess|jwt|srf/i.test(key)));
  return { stored: plain(Object.entries(localStorage)), cookies: plain(cookies) };
}

/** Undo what trying a page's buttons made it remember. @param {ReturnType<typeof preferences>} before */
function restorePreferences(before) {
  const now = preferences();
  for (const key of Object.keys(now.stored)) if (!(key in before.stored)) localStorage.removeItem(key);
  for (const [key, value] of Object.entries(before.stored)) localStorage.setItem(key, value);
  for (const [key, value] of Object.entries(now.cookies)) {
    if (before.cookies[key] !== value)
      document.cookie = key in before.cookies ? `${key}=${before.cookies[key]}; path=/` : `${key}=; path=/; max-age=0`;
  }
}

/** Save what a link leads to. A click would show a PDF in a visible browser, and save it in a headless one. @param {El} link */
function saveLink(link) {
  Object.assign(document.createElement("a"), { href: link.href, download: attr(link, "download") }).click();
}

const calls = {
  noteLongPolls,
  notices,
  saveLink,
  preferences,
  restorePreferences,
  aim,
  blot,
  calendar,
  cellsAround,
  choices,
  clickAway,
  edit,
  exercise,
  linesUnscripted,
  outline,
  traces,
  sight,
  statesOf,
  sweep,
  filterBy,
  filterIn,
  formState,
  frameName,
  heldBy,
  hurry,
  inspect,
  keepsHiddenValue,
  listRows,
  listsOf,
  markPresent,
  nextChange,
  nuisance,
  offered,
  openersOf,
  pageStatus,
  refOf,
  removersOf,
  report,
  restoreStorage,
  scan,
  select,
  selectOptions,
  savedStorage,
  settle,
  shownBy,
  showRow,
  strayChanges,
  survey,
  tables,
  toggleOf,
  typeInto,
  valuesBeside,
  visible,
  watchUser,
  element: (/** @type {El} */ el) => el,
  focus: (/** @type {El} */ el) => el.focus(),
  leave: (/** @type {El} */ el) => el.blur(),
  leaveFocused,
};

watchActivity();
watchValidation();
Object.defineProperty(window, "__rpa", {
  /** @param {keyof typeof calls} name @param {any[]} args */
  value: (name, args) =>
    /** @type {Function} */ (calls[name])(
      ...args.map((arg) => (arg?.constructor === Object && "ref" in arg ? deref(arg.ref) : arg)),
    ),
});
