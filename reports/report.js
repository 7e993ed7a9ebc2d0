// Shows the data of html.cpp. The filters and the open cell live in the address, so that a view
// can be linked to. Data only ever becomes text nodes.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const dialog = document.querySelector("dialog");
const state = () => new URLSearchParams(location.hash.slice(1));
const unique = (values) => [...new Set(values)].filter(Boolean);
const markAt = (column, index) => Number(column.marks[index]);
const meaningAt = (column, index) => data.marks[markAt(column, index)].meaning;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function remember(name, value) {
  const next = state();
  value ? next.set(name, value) : next.delete(name);
  history.replaceState(null, "", `#${next}`);
}

const views = {
  "failures and errors": (meanings) => meanings.some((one) => ["fail", "error"].includes(one)),
  "those, and known issues": (meanings) =>
    meanings.some((one) => ["fail", "error", "known issue", "unexpected pass"].includes(one)),
  "differences": (meanings) => unique(meanings).length > 1,
};

function addFilters() {
  const choice = (name, label, anything, values) =>
    make("label", {}, label, make("select", { name }, make("option", { value: "" }, anything),
      values.map((value) => make("option", { value }, value))));
  const ofColumns = (key) => unique(data.columns.map((column) => column[key]))
    .sort((one, other) => other.localeCompare(one, "en", { numeric: true }));
  filters.append(
    make("label", {}, "Test", make("input", { name: "test", type: "search" })),
    choice("area", "Area", "all", unique(data.rows.map((row) => row.area))),
    choice("show", "Show", "all tests", Object.keys(views)),
    choice("kernel", "Kernel", "latest runs", ofColumns("kernel")),
    choice("qemu", "QEMU", "any", ofColumns("qemu")),
    choice("guest", "Guest CPU", "any", ofColumns("guest")));
  filters.onsubmit = (event) => event.preventDefault();
  filters.oninput = ({ target }) => {
    remember(target.name, target.value);
    showTables();
  };
}

// For each CPU, what matches the choices and ran within a day of its latest such run.
function chosenColumns(emulated) {
  const chosen = state();
  const matching = data.columns.filter((column) => column.emulated === emulated &&
    ["kernel", "qemu", "guest"].every((key) => [null, column[key]].includes(chosen.get(key))));
  const time = (column) => Date.parse(column.started) || 0;
  return unique(matching.map((column) => column.cpu)).flatMap((cpu) => {
    const own = matching.filter((column) => column.cpu === cpu).sort((a, b) => time(b) - time(a));
    return own.filter((column) => time(own[0]) - time(column) < 20 * 3600e3).slice(0, 4);
  });
}

function headingOf(column) {
  const setting = [column.kernel && `Linux ${column.kernel}`, column.qemu && `QEMU ${column.qemu}`,
    column.guest, ...column.hosts, column.runs > 1 && `${column.runs} runs`,
    column.incomplete > 0 && `${column.incomplete} unfinished or untested`];
  return make("th", { scope: "col" }, column.cpu, make("small", {}, unique(setting).join(", ")),
    make("span", { className: "verdict" }, column.verdict), make("small", {}, column.score));
}

function cellOf(column, index) {
  const { sign, meaning } = data.marks[markAt(column, index)];
  const onclick = () => {
    remember("cell", `${data.columns.indexOf(column)}:${data.rows[index].id}`);
    showCell();
  };
  const className = `mark m${markAt(column, index)}`;
  return make("td", {}, make("button", { className, title: meaning, ariaLabel: meaning, onclick }, sign));
}

// On a narrow screen, a name breaks between its words.
const breakable = (name) => name.split(/(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, make("wbr")]);

function tableOf(columns) {
  const chosen = state();
  const words = (chosen.get("test") ?? "").trim().toLowerCase();
  const inView = views[chosen.get("show")] ?? (() => true);
  const topics = new Map();
  data.rows.forEach((row, index) => {
    if (!`${row.id} ${row.summary}`.toLowerCase().includes(words) ||
        ![null, row.area].includes(chosen.get("area")) ||
        !inView(columns.map((column) => meaningAt(column, index)))) return;
    const [topic, name] = row.id.split(".");
    if (!topics.has(topic)) {
      topics.set(topic, make("tbody", {}, make("tr", {},
        make("th", { scope: "rowgroup", colSpan: columns.length + 1 }, `${row.area} › ${topic}`))));
    }
    topics.get(topic).append(make("tr", {},
      make("th", { scope: "row" }, breakable(name), make("small", {}, row.summary)),
      columns.map((column) => cellOf(column, index))));
  });
  const nothing = make("tbody", {}, make("tr", {}, make("th", {}, "No test matches.")));
  return make("div", { className: "scroller" }, make("table", { className: "matrix" },
    make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "Test"), columns.map(headingOf))),
    topics.size > 0 ? [...topics.values()] : nothing));
}

function showTables() {
  const section = (emulated, title, note) => {
    const columns = chosenColumns(emulated);
    if (columns.length === 0) return emulated ? [] : [make("p", {}, "No results from hardware match.")];
    const warnings = unique(columns.flatMap((column) => column.warnings));
    return [make("h2", {}, title), make("p", {}, note),
      ...warnings.map((warning) => make("p", {}, `Warning: ${warning}`)), tableOf(columns)];
  };
  document.querySelector("main").replaceChildren(
    ...section(false, "Hardware", "Known issues count against a score. Skips do not."),
    ...section(true, "Emulated", "These ran on an emulated PMU, and say nothing of any CPU model."));
}

function grid(headings, rows) {
  const line = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, String(cell))));
  return rows.length > 0 && make("table", {}, line("th", headings), rows.map((row) => line("td", row)));
}

function partsOf(detail) {
  const link = /^https?:\/\//.test(detail.link) && make("a", { href: detail.link }, "Details");
  return [
    detail.issue && make("p", {}, `Known issue: ${detail.issue} `, link),
    detail.blame && make("p", {}, detail.blame),
    grid(["", "Step", "Observed", "Expected", "Allowed"],
      detail.findings.map(([right, ...numbers]) => [right ? "✓" : "✗", ...numbers])),
    grid(["Measurement", "Value"], Object.entries(detail.measurements)),
    detail.messages.length > 0 && make("pre", {}, detail.messages.join("\n\n")),
    detail.programs && make("details", {}, make("summary", {}, "What the guest ran"),
      make("pre", {}, detail.programs))];
}

function showCell() {
  const [place, id] = (state().get("cell") ?? "").split(":");
  const column = data.columns[place];
  const index = data.rows.findIndex((row) => row.id === id);
  if (!column || index < 0) return dialog.close();
  const row = data.rows[index];
  const detail = data.details[column.details[index]];
  const rate = column.rates[id];
  const command = `vpmucheck run --target ${column.facts.target} --filter ${id}` +
    (column.guest ? ` --cpu-model ${column.guest}` : "") +
    (column.facts.noise_seed ? ` --noise ${column.facts.noise_seed}` : "") +
    (column.facts.target?.startsWith("lab-") ? ` --kernel KERNEL  # ${column.facts.kernel}` : "");
  dialog.lastChild.replaceChildren(make("div", {},
    make("h2", {}, `${id}: ${meaningAt(column, index)}`),
    make("p", {}, `Checks that ${row.summary}.`, make("small", {}, `Authority: ${row.authority}`)),
    make("p", {}, `${column.cpu}. `, rate && `Failed ${rate[0]} of ${rate[1]} runs.`),
    detail ? partsOf(detail) : make("p", {}, "This page holds no numbers for this cell."),
    make("h3", {}, "To reproduce"), make("pre", {}, command),
    make("details", {}, make("summary", {}, "The host"), grid(["Fact", "Value"], Object.entries(column.facts)))));
  if (!dialog.open) dialog.showModal();
}

function showAll() {
  for (const field of filters.elements) field.value = state().get(field.name) ?? "";
  showTables();
  showCell();
}

addFilters();
document.getElementById("legend").append(...data.marks.map(({ sign, meaning }, mark) =>
  make("span", {}, make("span", { className: `mark m${mark}` }, sign), ` ${meaning}`)));
dialog.onclose = () => remember("cell", "");
window.onhashchange = showAll;
showAll();
