// SPDX-License-Identifier: GPL-2.0-only
// The table of functions, and the source lines, callers and callees of the selected one.

/**
 * @typedef {object} Row
 * @property {Name} name
 * @property {Record<string, number | string>} values By column; they give the order.
 * @property {DiffRow} [diffRow]
 *
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} className
 * @property {(row: Row) => Node | string} createContent
 */

const MAX_LINE_COUNT = 5;
const PAGE_ROW_COUNT = 10;
// Their first order is ascending.
const TEXT_COLUMN_KEYS = ["label", "binary", "rank"];

const tables = {
  /** @type {Row[]} */
  rows: [],
  /** @type {Row[]} */
  sortedRows: [],
  /** @type {Row[]} Those of `sortedRows` that match the search. */
  shownRows: [],
  /** @type {Name | undefined} */
  selectedName: undefined,
};

/** @type {(weight: number, basis?: number) => HTMLElement} */
function createCost(weight, basis) {
  const percent = createElement("span", "percent", formatPercent(weight, basis));
  const cost = createElement("div", "", percent, createElement("span", "", formatWeight(weight)));
  percent.style.setProperty("--percent", percent.textContent);
  return Object.assign(cost, { title: integerFormat.format(weight) });
}

/** @type {(name: Name) => HTMLElement} */
function createLabel({ label, lastPart, qualifier, kind, text }) {
  const element = createElement(
    "div",
    "",
    ...(profile.diff ? [] : [createSwatch(KIND_COLORS[kind])]),
    createElement("span", "scope", label.slice(0, label.length - lastPart.length)),
    createElement("span", "last-part", lastPart),
    createElement("span", "qualifier", qualifier),
  );
  return Object.assign(element, { title: text });
}

/** @type {(row: Row) => HTMLElement} */
function createVerdict({ diffRow }) {
  const verdict = diffRow?.verdict ?? "",
    element = createElement("span", "", verdict);
  if (verdict in VERDICT_COLORS) element.style.background = formatColor(VERDICT_COLORS[verdict]);
  return element;
}

/** @type {(key: string, title: string, className: string) => Column} */
const createDiffColumn = (key, title, className) => ({
  key,
  title,
  className,
  createContent: row => row.diffRow?.texts[key] ?? "",
});

/** @type {Column} */
const NAME_COLUMN = {
  key: "label",
  title: "Function",
  className: "name",
  createContent: row => createLabel(row.name),
};

/** @type {Column[]} */
const COLUMNS = profile.diff
  ? [
      createDiffColumn("before", "Before", "amount"),
      createDiffColumn("after", "After", "amount"),
      createDiffColumn("change", "Change", "change"),
      createDiffColumn("interval", "Interval", "interval"),
      { key: "rank", title: "Verdict", className: "verdict", createContent: createVerdict },
      NAME_COLUMN,
    ]
  : [
      {
        key: "self",
        title: "Self",
        className: "cost",
        createContent: row => createCost(+row.values.self),
      },
      {
        key: "total",
        title: "Total",
        className: "cost",
        createContent: row => createCost(+row.values.total),
      },
      NAME_COLUMN,
      {
        key: "binary",
        title: "Binary",
        className: "binary",
        createContent: row => row.name.binary,
      },
    ];

/** @returns {Row[]} */
function createProfileRows() {
  const self = sumSelfByName(),
    total = sumByGroup(node => tree.name[node], names.length);
  return names
    .filter(name => total[name.id] && name.kind !== KIND.THREAD)
    .map(name => ({
      name,
      values: {
        self: self[name.id],
        total: total[name.id],
        label: name.label,
        binary: name.binary,
      },
    }));
}

/** @type {(diffRows: DiffRow[]) => Row[]} */
function createDiffRows(diffRows) {
  return diffRows
    .filter(row => row.event === +state.event)
    .map((diffRow, rank) => {
      const name = names[diffRow.nameId];
      const values = Object.fromEntries(
        Object.entries(diffRow.values).map(([key, value]) => [key, value ?? Infinity]),
      );
      return { name, diffRow, values: { ...values, rank, label: name.label } };
    });
}

function sortRows() {
  const key = state.sort.replace(/^-/, ""),
    sign = key === state.sort ? 1 : -1;
  tables.sortedRows = tables.rows.toSorted(
    (a, b) =>
      sign * compareValues(a.values[key], b.values[key]) ||
      compareValues(b.values.total, a.values.total),
  );
  for (const heading of getElement("headings").children)
    heading.ariaSort = heading.dataset.key !== key ? null : sign > 0 ? "ascending" : "descending";
}

/** @type {(name: ?Name, cells: HTMLElement[]) => HTMLElement} */
function createRow(name, cells) {
  const row = Object.assign(createElement("tr", "", ...cells), { tabIndex: -1 });
  if (name) row.dataset.nameId = `${name.id}`;
  return row;
}

/** @type {(body: HTMLElement, rows: HTMLElement[]) => void} Tab stops at one row of each table. */
function replaceRows(body, rows) {
  const focusedIndex = [...body.children].findIndex(row => row === document.activeElement);
  body.replaceChildren(...rows);
  if (rows.length) rows[0].tabIndex = 0;
  if (focusedIndex >= 0)
    (rows[focusedIndex] ?? rows[0] ?? getElement("functions").firstChild)?.focus();
}

/** @type {(row: Row) => HTMLElement} */
function createFunctionRow(row) {
  const element = createRow(
    row.name,
    COLUMNS.map(column => createElement("td", column.className, column.createContent(row))),
  );
  if (row.diffRow?.otherKeys)
    element.querySelector(".qualifier")?.append(` ${row.diffRow.otherKeys}`);
  return element;
}

function renderFunctions() {
  replaceRows(
    getElement("functions"),
    tables.shownRows.slice(0, +state.rows).map(createFunctionRow),
  );
  getElement("more").hidden = tables.shownRows.length <= +state.rows;
}

/** @type {(id: string, getGroup: (node: number) => number, basis: number) => void} */
function renderCallEdges(id, getGroup, basis) {
  const weights = sumByGroup(getGroup, names.length),
    before = sumByGroup(getGroup, names.length, sums.before.total);
  /** @type {(nameId: number) => HTMLElement[]} */
  const createCostCells = nameId =>
    profile.diff
      ? [formatWeight(before[nameId]), `→ ${formatWeight(weights[nameId] - before[nameId])}`].map(
          text => createElement("td", "amount", text),
        )
      : [createElement("td", "cost", createCost(weights[nameId], basis))];
  const shown = names
    .filter(name => weights[name.id])
    .sort((a, b) => weights[b.id] - weights[a.id]);
  replaceRows(
    getElement(id),
    shown
      .slice(0, +state.rows)
      .map(name =>
        createRow(name, [
          ...createCostCells(name.id),
          createElement("td", "name", createLabel(name)),
        ]),
      ),
  );
}

function renderLines() {
  const weights =
    tables.selectedName && profile.lines.length > 1 ? [...sumSelfByLine(tables.selectedName)] : [];
  const self = weights.reduce((sum, [, weight]) => sum + weight, 0);
  const shown = weights
    .filter(([line]) => line)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_LINE_COUNT);
  getElement("source").hidden = !shown.length;
  getElement("lines").replaceChildren(
    ...shown.map(([line, weight]) =>
      createRow(null, [
        createElement("td", "cost", createCost(weight, self)),
        createElement("td", "name", profile.lines[line]),
      ]),
    ),
  );
}

function renderSelection() {
  const id = tables.selectedName?.id,
    [total] = sumByGroup(node => (tree.name[node] === id ? 0 : -1), 1);
  /** @type {(node: number) => number} */
  const getCaller = node => tree.name[tree.parent[node]];
  getElement("selected").textContent = tables.selectedName?.text ?? "";
  renderCallEdges("callers", node => (tree.name[node] === id ? getCaller(node) : -1), total);
  renderCallEdges("callees", node => (getCaller(node) === id ? tree.name[node] : -1), total);
  renderLines();
}

function markSelectedRow() {
  for (const row of getElement("functions").children)
    row.ariaSelected = `${+row.dataset.nameId === tables.selectedName?.id}`;
}

const getAppearanceInputs = () => [state.rows, state.relative, isDark()];

const TABLE_STAGES = [
  memoize(
    () => [sums, state.inline],
    () => (tables.rows = profile.diff ? createDiffRows(profile.diff.rows) : createProfileRows()),
  ),
  memoize(() => [tables.rows, state.sort], sortRows),
  memoize(
    () => [tables.sortedRows, searcher.result],
    () =>
      (tables.shownRows = tables.sortedRows.filter(row => !searcher.result || row.name.isMatch)),
  ),
  memoize(() => [tables.shownRows, ...getAppearanceInputs()], renderFunctions),
  () => (tables.selectedName = names[parseInt(state.selected)] ?? tables.shownRows[0]?.name),
  memoize(() => [tables.rows, tables.selectedName, ...getAppearanceInputs()], renderSelection),
  markSelectedRow,
];

/** @param {?HTMLElement} row */
function selectRow(row) {
  if (row?.dataset.nameId) setState({ selected: row.dataset.nameId });
}

/** @type {(offset: number) => (event: KeyboardEvent) => void} */
const createFocusMover = offset => event => {
  const row = /** @type {any} */ (event.target),
    { rows } = row.parentElement;
  rows[clamp(row.sectionRowIndex + offset, 0, rows.length - 1)].focus();
};

/** @type {KeyHandlers} */
const ROW_KEYS = {
  ArrowUp: createFocusMover(-1),
  ArrowDown: createFocusMover(1),
  PageUp: createFocusMover(-PAGE_ROW_COUNT),
  PageDown: createFocusMover(PAGE_ROW_COUNT),
  Home: createFocusMover(-Infinity),
  End: createFocusMover(Infinity),
  Enter: event => selectRow(/** @type {HTMLElement} */ (event.target)),
};

/** @param {string} key */
function sortByColumn(key) {
  const orders = TEXT_COLUMN_KEYS.includes(key) ? [key, `-${key}`] : [`-${key}`, key];
  setState({ sort: orders[+(state.sort === orders[0])] });
}

function initTables() {
  for (const { key, title, className } of COLUMNS) {
    const heading = createElement("th", className, createElement("button", "", title));
    heading.dataset.key = key;
    heading.onclick = () => sortByColumn(key);
    getElement("headings").append(heading);
  }
  for (const body of document.querySelectorAll("tbody")) {
    body.onclick = event => selectRow(/** @type {HTMLElement} */ (event.target).closest("tr"));
    body.addEventListener("focusin", event => {
      for (const row of body.rows) row.tabIndex = row === event.target ? 0 : -1;
    });
  }
  getElement("more").onclick = () => setState({ rows: `${4 * +state.rows}` });
}
