// @ts-check
// Sorts the heat map. The rest of the page needs no script.
"use strict";

/** @typedef {"ascending" | "descending"} Order */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * The rows by one column. Cells without a slowdown come last in either order.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} heading
 * @param {Order} order
 * @returns {HTMLTableRowElement[]}
 */
function sorted(rows, heading, order) {
  const sign = order === "ascending" ? 1 : -1;
  const entries = rows.map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, name: cell.firstChild?.textContent ?? "", key: Number(cell.dataset.key) };
  });
  if (heading.dataset.sort === "name") {
    entries.sort((a, b) => sign * collator.compare(a.name, b.name));
  } else {
    entries.sort(
      (a, b) => Number(isNaN(a.key)) - Number(isNaN(b.key)) || sign * (a.key - b.key) || 0,
    );
  }
  return entries.map((entry) => entry.row);
}

/**
 * Clicks on a heading go through its two orders, and then back to the report's own.
 * @param {HTMLTableElement} table
 * @returns {void}
 */
function makeSortable(table) {
  const body = table.tBodies[0];
  const original = Array.from(body.rows);
  /** @type {NodeListOf<HTMLTableCellElement>} */
  const headings = table.querySelectorAll("th[data-sort]");
  headings.forEach((heading) => {
    /** @type {Order[]} */
    const orders =
      heading.dataset.sort === "name" ? ["ascending", "descending"] : ["descending", "ascending"];
    heading.addEventListener("click", () => {
      const current = orders.findIndex((order) => order === heading.getAttribute("aria-sort"));
      const next = orders.at(current + 1);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      if (next) {
        heading.setAttribute("aria-sort", next);
      }
      const rows = next ? sorted(original, heading, next) : original;
      body.replaceChildren();
      rows.forEach((row) => body.append(row));
    });
  });
}

makeSortable(/** @type {HTMLTableElement} */ (document.querySelector("table.heat")));
