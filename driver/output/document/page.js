// @ts-check
// Sorts and filters tables. The rest of a page needs no script.
"use strict";

/** @typedef {"ascending" | "descending"} Order */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * The rows by one column. Cells without a number come last in either order.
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

/**
 * Offers every verdict that a column of the table has, as in "pie: absent".
 * @param {HTMLSelectElement} choice
 * @param {HTMLTableElement} table
 * @returns {void}
 */
function offerVerdicts(choice, table) {
  for (const heading of Array.from(table.rows[0].cells)) {
    const verdicts = Array.from(table.tBodies[0].rows, (row) => row.cells[heading.cellIndex].className);
    for (const verdict of new Set(verdicts.filter((name) => name.startsWith("is-")).sort())) {
      const count = verdicts.filter((other) => other === verdict).length;
      const label = `${heading.textContent}: ${verdict.slice(3)} (${count})`;
      choice.add(new Option(label, `${heading.cellIndex} ${verdict}`));
    }
  }
}

/**
 * Hides the rows that lack one of the typed words, and the files that lack the chosen verdict.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function makeFilter(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const choice = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
  /** @type {HTMLTableElement | null} */
  const files = document.querySelector("#files table");
  if (files) {
    offerVerdicts(choice, files);
  }
  choice.hidden = choice.length < 2;
  /** @type {NodeListOf<HTMLTableRowElement>} */
  const rows = document.querySelectorAll(".sheet tbody tr");
  const texts = Array.from(rows, (row) =>
    Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    const [column, verdict] = choice.value.split(" ");
    rows.forEach((row, index) => {
      const lacksVerdict = verdict && files?.contains(row) && row.cells[Number(column)].className !== verdict;
      row.hidden = lacksVerdict || !words.every((word) => texts[index].includes(word));
    });
  });
}

document.querySelectorAll("table").forEach((table) => table.querySelector("th[data-sort]") && makeSortable(table));
document.querySelectorAll("form").forEach(makeFilter);
