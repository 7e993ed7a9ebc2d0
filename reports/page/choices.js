// SPDX-License-Identifier: GPL-2.0-or-later
// This file makes the controls above the tables, and finds the columns that they choose.
const choices = document.getElementById("choices");

const pickers = [
  { name: "cpu", title: "CPU", of: (column) => column.cpu },
  { name: "kernel", title: "Kernel", of: (column) => column.kernel || "none", newestFirst: true },
  { name: "mode", title: "Mode", of: (column) =>
    (column.mediated ? "mediated PMU" : "not mediated") + (column.noise ? ", with noise" : "") },
  { name: "qemu", title: "QEMU", of: (column) => column.qemu || "none", newestFirst: true },
  { name: "guest", title: "Guest CPU", of: (column) => column.guest || "none" },
];
const noPicks = Object.fromEntries([...pickers.map(({ name }) => name), "columns", "page"]
  .map((name) => [name, null]));

const isNewFailure = (status) => ["fail", "error"].includes(status);
const testFilters = {
  "failures and errors": (statuses) => statuses.some(isNewFailure),
  "those, and known issues": (statuses) =>
    statuses.some((one) => isNewFailure(one) || ["known issue", "unexpected pass"].includes(one)),
  "differences": (statuses) => unique(statuses.filter((one) => one !== "not run")).length > 1,
};

const hasPicks = (chosen) => pickers.some(({ name }) => chosen.has(name));

function chosenColumns() {
  const chosen = state();
  if (!hasPicks(chosen)) return data.columns.filter((column) => column.leads || chosen.has("columns"));
  return data.columns.filter((column) => pickers.every(({ name, of }) =>
    chosen.getAll(name).length === 0 || chosen.getAll(name).includes(of(column))));
}

// Returns the two columns that are compared. The default is the first two that would be shown.
function comparedColumns() {
  const usual = unique([...chosenColumns(), ...data.columns]);
  const first = columnsById.get(state().get("a")) ?? usual[0];
  return [first, columnsById.get(state().get("b")) ?? usual.find((one) => one !== first) ?? first];
}

function pickerOf({ name, title, of, newestFirst }) {
  const values = unique(data.columns.map(of));
  if (newestFirst) {
    values.sort((one, other) => (one === "none") - (other === "none") ||
      other.localeCompare(one, "en", { numeric: true }));
  }
  const picker = make("details", { className: "picker", hidden: values.length < 2 },
    make("summary", {}), make("div", { role: "group", ariaLabel: title }, values.map((value) =>
      make("label", {}, make("input", { type: "checkbox", name, value }), ` ${value}`))));
  picker.show = (picked) => {
    picker.classList.toggle("chosen", picked.length > 0);
    picker.firstChild.textContent = picked.length === 0 ? `${title} (${values.length})`
      : `${title}: ${picked.length === 1 ? picked[0] : `${picked.length} of ${values.length}`}`;
    for (const box of picker.querySelectorAll("input")) box.checked = picked.includes(box.value);
  };
  return Object.assign(picker, { parameter: name });
}

function addChoices() {
  const option = (value, text = value) => make("option", { value }, text);
  const menu = (name, title, ...options) => make("label", {}, title, make("select", { name }, options));
  const columnMenu = (name, title) =>
    menu(name, title, data.columns.map((column) => option(column.ids[0], labelOf(column))));
  choices.append(
    make("div", { id: "column-choices" }, pickers.map(pickerOf), make("span", { id: "shown" })),
    make("div", { id: "test-choices" },
      make("label", {}, "Test", make("input", { name: "test", type: "search" })),
      menu("feature", "Feature", option("", "all"), features.map((one) => option(one.name, one.title))),
      menu("area", "Area", option("", "all"), unique(data.rows.map((row) => row.area)).map((one) => option(one))),
      menu("show", "Show", option("", "all tests"), Object.keys(testFilters).map((one) => option(one)))),
    make("div", { id: "pair-choices" }, columnMenu("a", "A"), columnMenu("b", "B")));

  choices.onsubmit = (event) => event.preventDefault();
  choices.oninput = ({ target: { name, type, value } }) => {
    const changes = { [name]: type === "checkbox" ? new FormData(choices).getAll(name) : value };
    if (type === "checkbox") changes.page = null;
    if (name === "a" || name === "b") Object.assign(changes, { a: choices.a.value, b: choices.b.value });
    // Typing a word adds one entry to the browser's history, and not one for each letter.
    const goesOn = type === "search" && state().has("test");
    goesOn ? location.replace(addressWith(changes)) : location.assign(addressWith(changes));
  };
  const closePickersBut = (element) => {
    for (const picker of choices.querySelectorAll(".picker")) picker.open &&= picker.contains(element);
  };
  for (const kind of ["click", "focusin"]) addEventListener(kind, ({ target }) => closePickersBut(target));
  choices.onkeydown = ({ key, target }) => {
    if (key !== "Escape") return;
    target.closest(".picker")?.firstChild.focus();
    closePickersBut(null);
  };
}

function countOfShown() {
  const [shown, all] = [chosenColumns().length, data.columns.length];
  if (hasPicks(state())) return [`${shown} of ${counted(all, "column")}. `, link(noPicks, "Clear")];
  if (shown < all) {
    return [`Each CPU's newest kernel: ${shown} of ${all} columns. `,
      link({ columns: "all" }, "Show all")];
  }
  return state().has("columns") ? [`All ${all} columns. `, link(noPicks, "Show the newest")] : [];
}

function showChoices() {
  const chosen = state();
  const view = viewIn(chosen);
  for (const picker of choices.querySelectorAll(".picker")) picker.show(chosen.getAll(picker.parameter));
  for (const name of ["test", "feature", "area", "show"]) {
    const value = chosen.get(name) ?? "";
    // Setting an unchanged value would move the caret.
    if (choices[name].value !== value) choices[name].value = value;
  }
  [choices.a.value, choices.b.value] = comparedColumns().map((column) => column.ids[0]);
  document.getElementById("shown").replaceChildren(...countOfShown());
  document.getElementById("column-choices").hidden = view === "compare";
  document.getElementById("test-choices").hidden = view !== "tests";
  document.getElementById("pair-choices").hidden = view !== "compare";
}

