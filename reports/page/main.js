// SPDX-License-Identifier: GPL-2.0-or-later
// This file starts the page, and redraws it whenever the URL changes.
const views = new Map([
  ["features", { title: "Features", show: featuresView }],
  ["tests", { title: "Tests", show: testsView }],
  ["compare", { title: "Compare two", show: compareView }],
]);

function showView() {
  const chosen = state();
  const current = views.get(viewIn(chosen)) ?? views.get("features");
  const focused = document.activeElement.closest("nav a, main p a, #shown a")?.textContent;
  document.querySelector("nav").replaceChildren(...[...views].map(([name, view]) =>
    Object.assign(link({ view: name, page: null, cell: null }, view.title),
      { ariaCurrent: view === current ? "page" : null })));
  showChoices();
  const isLost = current === views.get("compare") &&
    ["a", "b"].some((side) => chosen.has(side) && !columnsById.has(chosen.get(side)));
  document.querySelector("main").replaceWith(make("main", {},
    isLost && notice("The link names a column that these results do not have, so another is shown."),
    current.show()));
  // The link that had the focus has just been replaced, so its replacement gets the focus.
  [...document.querySelectorAll("nav a, main p a, #shown a")].find((one) => one.textContent === focused)?.focus();
}

// Opening a cell leaves the view alone, so that it keeps its place and its focus.
let drawn = null;
function updateView() {
  const wanted = `${columnsThatFit()} ${addressWith({ cell: null })}`;
  if (wanted !== drawn) showView();
  drawn = wanted;
}

addChoices();
addEventListener("resize", updateView);
addEventListener("hashchange", () => {
  updateView();
  showDialog();
});
updateView();
showDialog();
