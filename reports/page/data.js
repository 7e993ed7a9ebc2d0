// SPDX-License-Identifier: GPL-2.0-or-later
// This file reads the data that formats/html.cpp wrote. The data is never parsed as HTML.
const data = JSON.parse(document.getElementById("data").textContent);
const shared = (number) => data.shared[number];
const unique = (values) => [...new Set(values)].filter(Boolean);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

data.rows.forEach((row, index) => { row.index = index; });
data.features.forEach((feature, index) => { feature.index = index; });
// The last feature, "other", is shown only if some test belongs to no other feature.
const features = data.features.slice(0, data.columns[0]?.features.length ?? 0);
const columnsById = new Map(data.columns.flatMap((column) => column.ids.map((id) => [id, column])));

const rowsOf = (feature) => data.rows.filter((row) => row.feature === feature.index);
const markAt = (column, row) => Number(shared(column.marks)[row.index]);
const statusAt = (column, row) => data.marks[markAt(column, row)].name;
const evidenceAt = (column, row) => shared(shared(column.evidence)[row.index]);
const witnessAt = (column, row) => column.witnesses[shared(column.witness)[row.index]];
const conformanceAt = (column, feature) => shared(column.features[feature.index]);

function listingAt(column, row) {
  const [isReproducer, pieces] = column.listings[row.index] ?? [];
  return pieces && { isReproducer, text: pieces.map((piece) => data.pieces[piece]).join("") };
}

const labelOf = (column) => unique([column.cpu, column.setting, ...column.hosts]).join(", ");
const timeOf = (run) => run.started.replace(/T(\d\d:\d\d).*Z$/, " $1 UTC") || "an unknown time";

