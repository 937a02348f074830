// While fields are matched to columns: name the columns that would go nowhere.

const note = /** @type {HTMLElement} */ (document.querySelector("[data-unused]"));
const selects = [...document.querySelectorAll("select")].filter((select) => select.matches(".source *"));

function nameUnusedColumns() {
  const used = new Set(selects.map((select) => select.value));
  const unused = [...selects[0].options].filter((option) => option.matches("optgroup *") && !used.has(option.value));
  note.hidden = !unused.length;
  note.lastElementChild?.replaceChildren(unused.map((option) => option.text).join(", "));
}

document.addEventListener("change", nameUnusedColumns);
addEventListener("pageshow", nameUnusedColumns);
