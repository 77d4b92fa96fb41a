"use strict";
const table = document.querySelector("table");
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const [filter, count, more] = ["filter", "count", "more"].map((id) => document.getElementById(id));
const nameColumn = headings.findIndex((heading) => heading.dataset.field === "name");
const collator = new Intl.Collator("en", { numeric: true });
const firstOrder = [...body.rows];
let limit = Number(table.dataset.rowsAtOnce);

// Only so many rows are laid out, so that a long table sorts at once.
function show() {
  const wanted = filter.value.toLowerCase();
  let found = 0;
  for (const row of body.children) {
    const matches = row.cells[nameColumn].textContent.toLowerCase().includes(wanted);
    row.hidden = !matches || ++found > limit;
  }
  count.textContent = `${Math.min(found, limit)} of ${found} rows`;
  more.hidden = found <= limit;
}

// A number, some text, or null for a blank. A float has all its digits in its title.
function keyOf(cell, heading) {
  const text = cell.title || cell.textContent;
  if (heading.dataset.field === "name") return text;
  if (text === "-" || text === "nan") return null;
  if (heading.dataset.field.endsWith("shape")) return JSON.parse(text).reduce((a, b) => a * b, 1);
  return heading.classList.contains("n") ? Number(text.replace("inf", "Infinity")) : text;
}

// Numbers begin with the greatest, which is what people look for. Blanks always come last.
function sortBy(heading) {
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : heading.classList.contains("n");
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keyed = firstOrder.map((row) => [keyOf(row.cells[heading.cellIndex], heading), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b);
    return descending ? -order : order;
  });
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
  show();
}

for (const heading of headings) {
  if (heading.querySelector("button")) heading.addEventListener("click", () => sortBy(heading));
}
filter.addEventListener("input", show);
more.addEventListener("click", () => {
  limit *= 2;
  show();
});
show();
