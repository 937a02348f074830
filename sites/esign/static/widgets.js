// Menus, tabs, dialogs and confirmations, wired from their ARIA attributes.
"use strict";

function controlledBy(element) {
  return document.getElementById(element.getAttribute("aria-controls"));
}

for (const button of document.querySelectorAll('[aria-haspopup="menu"]')) {
  const menu = controlledBy(button);
  const expand = (open) => {
    menu.hidden = !open;
    button.setAttribute("aria-expanded", String(open));
  };
  button.addEventListener("click", () => expand(menu.hidden));
  document.addEventListener("click", (event) => {
    if (!button.contains(event.target)) expand(false);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") expand(false);
  });
}

for (const list of document.querySelectorAll('[role="tablist"]')) {
  for (const chosen of list.children) {
    chosen.addEventListener("click", () => {
      for (const tab of list.children) {
        tab.setAttribute("aria-selected", String(tab === chosen));
        controlledBy(tab).hidden = tab !== chosen;
      }
    });
  }
}

for (const button of document.querySelectorAll('[aria-haspopup="dialog"][aria-controls]')) {
  button.addEventListener("click", () => controlledBy(button).showModal());
}

for (const button of document.querySelectorAll("dialog [data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}

document.querySelector("dialog[data-open]")?.showModal();

for (const element of document.querySelectorAll("[data-confirm]")) {
  element.addEventListener(element.matches("form") ? "submit" : "click", (event) => {
    if (!confirm(element.dataset.confirm)) event.preventDefault();
  });
}
