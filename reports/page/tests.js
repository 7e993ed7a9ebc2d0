// SPDX-License-Identifier: GPL-2.0-or-later
// This view has a row for each test.

function markCell(column, row, addressOf) {
  const mark = markAt(column, row);
  const { sign, name } = data.marks[mark];
  return make("td", {}, make("a",
    { className: `mark m${mark}`, href: addressOf(column, row.id), title: name, ariaLabel: name }, sign));
}

const testLine = (row, columns, addressOf) => make("tr", {},
  make("th", { scope: "row" }, breakable(row.id), small(row.basic && "Basic: ", row.summary)),
  columns.map((column) => markCell(column, row, addressOf)));

function testGrid(columns, rows) {
  if (rows.length === 0) return paragraph("No test matches.");
  const addressOf = cellAddresses();
  return gridOf("tests", columns.length, headOf(columns, addressOf), features.map((feature) => {
    const own = rows.filter((row) => row.feature === feature.index);
    return own.length > 0 && make("tbody", {},
      make("tr", {}, make("th", { scope: "rowgroup", colSpan: columns.length + 1 }, feature.title)),
      own.map((row) => testLine(row, columns, addressOf)));
  }));
}

function testsView() {
  const chosen = state();
  const words = (chosen.get("test") ?? "").trim().toLowerCase();
  const all = chosenColumns();
  const [columns, pager] = pageOf(all, columnsThatFit());
  const show = chosen.get("show");
  const rows = data.rows.filter((row) => `${row.id} ${row.summary}`.toLowerCase().includes(words) &&
    [null, row.area].includes(chosen.get("area")) &&
    [null, features[row.feature].name].includes(chosen.get("feature")) &&
    (!Object.hasOwn(testFilters, show) || testFilters[show](all.map((column) => statusAt(column, row)))));
  return [make("details", { open: innerWidth > 640 }, make("summary", {}, "What the marks mean"), markLegend()),
    pager, bySource(columns, (own) => testGrid(own, rows))];
}

