// Lists and their rows. Which of them hold records is decided outside the page.

const STATE_CLASS = /active|select|odd|even|first|last|current|hover|focus|open|disabled|^(is|has|tw)-|^ui$|row\d/;
const NEXT_PAGE =
  /^(next( page)?|older|weiter|suivante?|siguiente|volgende|下一页|次へ|(load|show) more)?\s*([›»>→]{1,2})?$|^(chevron|arrow|angle|caret) right icon$/i;
const PAGERS = "[class*=pagina i], [class*=pager i], [class*=paging i], [aria-label*=pagina i], [aria-label*=pages i]";

/** @param {El} el */
function shapeOf(el) {
  const word = el.matches("tr, td, th, li")
    ? ""
    : [...el.classList].find((name) => stable(name) && !STATE_CLASS.test(name));
  return word ? `${el.localName}.${word}` : el.localName;
}

/** The same for all rows of a list, on each of its pages. @param {El} row */
const listSignature = (row) => [row, ...ancestors(row, 2)].map(shapeOf).join("<");

/** @param {El} el */
function isRow(el) {
  // One cell across the whole table holds its buttons or a heading.
  if (el.localName === "tr" && el.cells.length === 1 && el.cells[0].colSpan > 1) return false;
  if (el.matches("tr, [role=row]")) return !el.closest("thead") && Boolean(el.querySelector("td, [role$=cell]"));
  if (el.matches("li, article, [role=listitem]")) return true;
  if (el.matches("td, th, form, label, span, main, nav, table, tbody, input, button, select")) return false;
  if (/(^|[\s_-])(item|card)($|\s)/.test(classes(el))) return true;
  const inside = (/** @type {El} */ one) => childrenOf(one).slice(0, 2).map(shapeOf).join();
  const alike = (/** @type {any} */ other) => other && shapeOf(other) === shapeOf(el) && inside(other) === inside(el);
  return alike(el.previousElementSibling) || alike(el.nextElementSibling);
}

/** Where it stands in its row. @param {El} el @param {El} row */
function columnOf(el, row) {
  if (el === row) return "row";
  const path = [el, ...ancestors(el)];
  const below = path.slice(0, path.indexOf(row)).reverse();
  const twins = childrenOf(/** @type {El} */ (parentOf(el))).filter((other) => shapeOf(other) === shapeOf(el));
  const steps = below.map((step) =>
    step.matches("td, th") ? `cell${step.cellIndex}` : step === el ? el.localName : shapeOf(step),
  );
  return steps.join(">") + (twins.indexOf(el) > 0 ? `:${twins.indexOf(el)}` : "");
}

/** A row's cells and, for comparing with a value, what a cell shows as its own link or first line. @param {El} row */
function cellsOf(row) {
  const cells = childrenOf(row).filter((cell) => cell.matches("td, th, [role$=cell], [role=rowheader]"));
  const boxes = cells.length ? cells : [row];
  const texts = boxes.flatMap((box) => [
    textOf(box),
    ...linesOf(box),
    ...seen("a, strong, b, h2, h3, h4", box).map((part) => textOf(part)),
  ]);
  if (!cells.length)
    walk(row, (part) => void (part.childElementCount || part.matches("mark, em") || texts.push(textOf(part))));
  return [...new Set(texts.filter(Boolean))];
}

const TURNERS = "a, button, [role=button]";

/** @param {El} scope */
const liesIn = (scope) => (/** @type {El} */ el) => el !== scope && holds(scope, el);

/** The control that shows a list's next page. @param {El} list @returns {El | undefined} */
function nextPage(list) {
  const off = (/** @type {El} */ el) =>
    el.matches(":disabled, [aria-disabled=true]") || Boolean(el.closest(".disabled"));
  const found = seen(`${PAGERS}, ${TURNERS}`);
  const pagers = found.filter((el) => el.matches(PAGERS));
  const controls = found.filter((el) => el.matches(TURNERS) && !el.closest("tr")?.querySelector("td + td + td + td"));
  const nexts = controls.filter(
    (el) =>
      el.rel === "next" ||
      /next page/i.test(attr(el, "aria-label") + attr(el, "title")) ||
      actionNames(el).some((name) => name && NEXT_PAGE.test(name)),
  );
  for (const scope of [...ancestors(list), document.body]) {
    const next = nexts.filter(liesIn(scope));
    if (next.length)
      return next.find((el) => !off(el) && (el.localName !== "a" || el.href || clickable.has(el) || el.onclick));
    // Pagers with numbers only: the page after the current one is the first that breaks the run of links.
    const pager = pagers.find(liesIn(scope));
    const current =
      pager &&
      seen("[aria-current], .active, .current, .this-page, .selected", pager)
        .map((el) => parseInt(textOf(el)))
        .find(Boolean);
    if (current) return controls.find((el) => pager.contains(el) && textOf(el) === String(current + 1));
  }
  return undefined;
}

/** The box that searches a list: the nearest one that is not the site's own. @param {El} list @returns {El | undefined} */
function searchBox(list) {
  const searches = (/** @type {El} */ el) =>
    !el.closest(`${CHROME}, aside, .sidebar, .menu, body > header`) &&
    (el.type === "search" ||
      /search|filter|find|^q$/im.test(
        [el.name, el.placeholder, attr(el, "id"), ariaName(el), el.labels?.[0]?.textContent].join("\n"),
      ));
  const boxes = seen("input[type=search], input[type=text], input:not([type])").filter(searches);
  for (const scope of [...ancestors(list), document.body]) {
    const box = boxes.find(liesIn(scope));
    if (box)
      return box.form?.method === "post" && all(box.form, NATIVE_FIELDS).length > 3 && !box.form.contains(list)
        ? undefined
        : box;
    if (scope.matches(DIALOGS)) break; // the search of the page behind it is another list's
  }
  return undefined;
}

/** The rows of the lists with this signature, and how to see more of them. @param {string} signature */
function listRows(signature) {
  const rows = seen(signature.split(/[.<]/)[0]).filter((el) => listSignature(el) === signature);
  const list = rows.length ? /** @type {El} */ (parentOf(rows[0])) : (document.querySelector("main") ?? document.body);
  const [next, search] = [nextPage(list), searchBox(list)];
  return {
    rows: rows.map((row) => ({ ref: refOf(row), cells: cellsOf(row), links: all(row, "a[href]").map((a) => a.href) })),
    next: next ? refOf(next) : null,
    search: search ? refOf(search) : null,
    query: search?.value ?? "",
  };
}

/** The cells of the row that it is in, if it is in one of this list. @param {El} el @param {string} signature */
function cellsAround(el, signature) {
  const row = [el, ...ancestors(el)].find((up) => listSignature(up) === signature);
  return row ? cellsOf(row) : null;
}

/** Show the end of a list, which makes an endless one load more. Tells whether it moved. @param {El} row */
async function showRow(row) {
  const { top } = row.getBoundingClientRect();
  row.scrollIntoView({ block: "start", behavior: "instant" });
  if (row.getBoundingClientRect().top === top) return false;
  await nextFrame();
  return true;
}
