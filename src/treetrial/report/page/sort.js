for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const number = (cell) => Number(cell.dataset.value.replace("inf", "Infinity"));
    const compare = (a, b) =>
      "value" in a.dataset && "value" in b.dataset
        ? number(a) - number(b) || 0
        : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const at = heading.cellIndex;
    body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[at], b.cells[at])));
  });
}
