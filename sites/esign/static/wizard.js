// The three steps of a new request. forms.js sends the result.
/* global showErrors */
"use strict";

const wizard = document.getElementById("wizard");
const steps = [...wizard.querySelectorAll(".step")];
const signers = document.getElementById("signers");
const review = document.getElementById("review");
let current = 0;
let signersAdded = 0;

function showStep(index) {
  current = index;
  steps.forEach((step, place) => (step.hidden = place !== index));
  wizard.querySelectorAll(".progress li").forEach((item, place) => {
    item.ariaCurrent = place === index ? "step" : null;
    item.classList.toggle("done", place < index);
  });
  (steps[index].querySelector("[aria-invalid]") ?? steps[index].elements[0]).focus();
}

function stepErrors() {
  const errors = {};
  for (const input of steps[current].querySelectorAll("input")) {
    const key = `${input.name}.${[...document.getElementsByName(input.name)].indexOf(input)}`;
    const label = input.labels[0].textContent;
    if (input.validity.badInput) errors[key] = `${label} is incomplete.`;
    else if (input.required && !input.value.trim()) errors[key] = `${label} is required.`;
  }
  return errors;
}

function openReview() {
  const data = new FormData(wizard);
  const emails = data.getAll("signer_email");
  const people = data.getAll("signer_name").map((name, place) => `${name} (${emails[place]})`);
  const facts = {
    Request: data.get("title"),
    File: data.get("document").name,
    Signers: people.join("\n"),
    Note: data.get("message") || "None",
    Due: data.get("due_date") || "None",
    Reminders: data.has("reminders") ? "On" : "Off",
  };
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const terms = Object.entries(facts).map(([name, text]) => [element("dt", name), element("dd", text)]);
  review.querySelector("dl").replaceChildren(...terms.flat());
  review.showModal();
}

function goForward() {
  const errors = stepErrors();
  showErrors(wizard, errors);
  if (Object.keys(errors).length > 0) showStep(current);
  else if (current < steps.length - 1) showStep(current + 1);
  else openReview();
}

function addSigner() {
  const row = signers.firstElementChild.cloneNode(true);
  signersAdded += 1;
  for (const field of row.querySelectorAll(".field")) {
    const input = field.querySelector("input");
    input.id = field.querySelector("label").htmlFor = `${input.name}_${signersAdded}`;
    input.value = input.defaultValue = "";
    input.removeAttribute("aria-invalid");
  }
  const remove = row.querySelector(".remove");
  remove.hidden = false;
  remove.addEventListener("click", () => row.remove());
  signers.append(row);
  row.querySelector("input").focus();
}

for (const button of wizard.querySelectorAll(".forward")) {
  button.addEventListener("click", goForward);
}
for (const button of wizard.querySelectorAll(".back")) {
  button.addEventListener("click", () => showStep(current - 1));
}
document.getElementById("add-signer").addEventListener("click", addSigner);

// Enter in a field would otherwise press Publish, and skip the steps that are left.
wizard.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches('input:not([type="file"])')) {
    event.preventDefault();
    goForward();
  }
});

wizard.addEventListener("refused", () => {
  review.close();
  const faulty = steps.findIndex((step) => step.querySelector("[aria-invalid]"));
  if (faulty >= 0) showStep(faulty);
});
