"use strict";
/* Laying out thousands of rows is what makes a table slow, so only the first matches are in the page. */
const FIRST_ROWS = 500;
const [table, filters, search, state, cause, count, all] =
  ["students", "filters", "search", "status", "cause", "count", "all"].map((id) => document.getElementById(id));
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const students = [...body.rows].map((row) => {
  const cells = [...row.cells].map((cell) => cell.textContent);
  return { row, cells, text: folded(cells.join(" ")), score: cells[2] ? parseFloat(cells[2]) : -1 };
});

function show(most = FIRST_ROWS) {
  const words = folded(search.value).split(/\s+/);
  const matches = students.filter(({ cells, text }) =>
    words.every((word) => text.includes(word))
    && (!state.value || cells[1] === state.value)
    && (!cause.value || cells[3].split("; ").includes(cause.value)));
  const shown = document.createDocumentFragment();
  for (const { row } of matches.slice(0, most)) shown.append(row);
  count.textContent = `Showing ${shown.childElementCount} of ${matches.length}.`;
  all.hidden = matches.length <= most;
  body.replaceChildren(shown);
}

function sort(column) {
  const direction = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  students.sort((a, b) =>
    direction * (column === 2 ? a.score - b.score : collator.compare(a.cells[column], b.cells[column])));
  show();
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sort(column)));
filters.addEventListener("input", () => show());
all.addEventListener("click", () => show(Infinity));
filters.hidden = false;
show();
table.classList.add("ready");
