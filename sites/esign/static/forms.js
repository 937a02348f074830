// Forms marked data-remote are sent with fetch, and show the server's errors in place.
"use strict";

/** `errors` maps a control's name, or "name.N" for the Nth of that name, to a message. */
function showErrors(form, errors) {
  for (const control of form.elements) control.removeAttribute("aria-invalid");
  const lines = Object.entries(errors).map(([key, message]) => {
    const [name, place = 0] = key.split(".");
    const controls = [...form.elements].filter((control) => name && control.name === name);
    controls[place]?.setAttribute("aria-invalid", "true");
    return Object.assign(document.createElement("p"), { textContent: message });
  });
  const summary = form.querySelector('[role="alert"]');
  summary.replaceChildren(...lines);
  summary.hidden = lines.length === 0;
}

async function send(form) {
  try {
    const response = await fetch(form.action, {
      method: "POST",
      body: new FormData(form),
      headers: { Accept: "application/json" },
    });
    return await response.json();
  } catch {
    return { errors: { "": "The server did not answer. Your changes may or may not be saved." } };
  }
}

for (const form of document.querySelectorAll("form[data-remote]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector('[type="submit"]');
    button.disabled = true;
    const answer = await send(form);
    if (answer.location) {
      location.assign(answer.location);
      return;
    }
    button.disabled = false;
    showErrors(form, answer.errors);
    form.dispatchEvent(new Event("refused"));
  });
}
