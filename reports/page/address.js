// SPDX-License-Identifier: GPL-2.0-or-later
// All that the reader has chosen lives after the "#", so a view can be linked to, and Back undoes
// a step. A column goes by its id, which more results do not change.
const state = () => new URLSearchParams(location.hash.slice(1));
const viewIn = (chosen) => chosen.get("view") ?? (chosen.has("test") ? "tests" : "features");

// A change is a value, a list of them, or null to take it out.
function addressWith(changes) {
  const next = state();
  // An empty fragment would scroll to the top.
  next.set("view", viewIn(next));
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value) next.append(name, value);
  }
  return `#${next}`;
}

// Gives the address of a column, or of its feature or test. It is made once for a whole table.
function cellAddresses() {
  const rest = addressWith({ cell: null });
  return (column, subject) =>
    `${rest}&cell=${column.ids[0]}${subject ? `:${encodeURIComponent(subject)}` : ""}`;
}

