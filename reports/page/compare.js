// SPDX-License-Identifier: GPL-2.0-or-later
// This view puts any two columns side by side, and shows only what differs.

function compareView() {
  const pair = comparedColumns();
  const names = unique(pair.flatMap((column) => Object.keys(column.facts))).sort();
  const facts = names.map((name) => [name, ...pair.map((column) => column.facts[name] ?? "")])
    .filter(([, one, other]) => one !== other);
  const differing = data.rows.filter((row) => markAt(pair[0], row) !== markAt(pair[1], row));
  const ranInBoth = (row) => pair.every((column) => statusAt(column, row) !== "not run");
  const rows = differing.filter(ranInBoth);
  const unmatched = differing.filter((row) => !ranInBoth(row));
  const showsUnmatched = state().has("unmatched");
  return [
    warningsOf(pair),
    make("h2", {}, "Features"), featureGrid(pair), verdictLegend(),
    make("h2", {}, `Tests whose status differs: ${rows.length}`),
    rows.length > 0 && [testGrid(pair, rows), markLegend()],
    unmatched.length > 0 && [
      make("h2", {}, `Tests that only one ran: ${unmatched.length}`),
      showsUnmatched ? testGrid(pair, unmatched) : paragraph(link({ unmatched: "shown" }, "Show them"))],
    make("h2", {}, "How the hosts differ"),
    plainTable(["Fact", "A", "B"], facts) || paragraph("In nothing that results record.")];
}

