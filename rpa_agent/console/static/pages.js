// The server renders every page. This posts forms without losing what was typed, and keeps parts
// of a page fresh by fetching it again.

const POLL_MS = 1000;

/** @param {string} url */
async function fetchPage(url) {
  const response = await fetch(url).catch(() => null);
  const offline = !response || response.status === 401;
  document.getElementById("offline")?.toggleAttribute("hidden", !offline);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

let swaps = 0;

/**
 * Go to another address of this page, of which only the panel differs.
 * @param {string} url
 * @param {{remember?: boolean, focus?: boolean}} how
 */
export async function swapPanel(url, { remember = false, focus = false } = {}) {
  const turn = ++swaps;
  const panel = (await fetchPage(url))?.getElementById("panel");
  if (!panel || turn !== swaps) return;
  history[remember ? "pushState" : "replaceState"](null, "", url);
  document.getElementById("panel")?.replaceWith(panel);
  if (focus) panel.focus();
  document.dispatchEvent(new Event("panel"));
}

/**
 * Change only what differs, so that focus, a selection and what is being typed all stay.
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh) || (old instanceof Element && old.querySelector(".fault"))) return;
  if (!(old instanceof Element && fresh instanceof Element) || old.tagName !== fresh.tagName) {
    old.parentNode?.replaceChild(fresh, old);
    return;
  }
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((child, n) => (olds[n] ? update(olds[n], child) : old.append(child)));
  for (const child of olds.slice(freshes.length)) child.remove();
}

async function keepFresh() {
  if (!document.hidden && document.querySelector("[data-live]")) {
    const address = location.href;
    const page = await fetchPage(address);
    for (const part of address === location.href ? document.querySelectorAll("[data-fresh]") : []) {
      const fresh = page?.getElementById(part.id);
      if (fresh) update(part, fresh);
    }
    const next = document.querySelector("[data-go]")?.getAttribute("data-go");
    if (next) location.replace(next);
  }
  setTimeout(keepFresh, POLL_MS);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function post(form, button) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  document.querySelector(".fault")?.remove();
  const body = new FormData(form, button);
  const response = await fetch(form.getAttribute("action") ?? "", {
    method: "POST",
    body,
    headers: { Accept: "application/json" },
  }).catch(() => null);
  const text = (await response?.text()) ?? "The console is not answering, or a chosen file has changed.";
  const answer = response?.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : { detail: text };
  if (answer.go) return location.assign(answer.go);
  form.ariaBusy = null;
  const fault = Object.assign(document.createElement("p"), { className: "notice bad fault", role: "alert" });
  fault.textContent = answer.detail;
  const footer = form.querySelector("footer") ?? form.querySelector(".inside");
  if (footer) footer.prepend(fault);
  else (form.closest(".card") ?? document.querySelector(".top"))?.after(fault);
  fault.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (!question || confirm(question)) post(form, event.submitter);
});

document.addEventListener("change", (event) => {
  const form = /** @type {HTMLInputElement} */ (event.target).form;
  if (form?.hasAttribute("data-on-change")) form.requestSubmit();
});

document.addEventListener("input", (event) => {
  const form = /** @type {HTMLInputElement} */ (event.target).form;
  if (!form?.hasAttribute("data-search")) return;
  const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  swapPanel(`${form.action}?${query}`);
});

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-swap]");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  swapPanel(link.href, { remember: true, focus: true });
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const typing = /** @type {Element} */ (event.target).matches("input, textarea, select");
  if (event.key !== "/" || typing || !(search instanceof HTMLInputElement)) return;
  event.preventDefault();
  search.focus();
  search.select();
});

addEventListener("popstate", () => document.getElementById("panel") && swapPanel(location.href));
// The browser may keep this page for its Back button.
addEventListener("pagehide", () => {
  for (const form of document.forms) form.ariaBusy = null;
  for (const input of document.querySelectorAll("input")) if (input.type === "password") input.value = "";
});
setTimeout(keepFresh, POLL_MS);
document.querySelector("[data-own-zone]")?.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);
