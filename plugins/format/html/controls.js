// SPDX-License-Identifier: GPL-2.0-only
// The last script of the page: its controls and keys, and the order in which it is rendered.

/**
 * @typedef {Record<string, (event: KeyboardEvent) => void>} KeyHandlers By the key's name.
 * @typedef {Map<string, {label: string, weight: number}>} Tasks By the value of an option.
 */

// Each has the id of the member of the state that it shows.
const CHECKBOX_IDS = /** @type {const} */ (["inverted", "inline", "relative", "regex"]);
const FIELD_IDS = /** @type {const} */ (["event", "weight", "process", "thread", "search"]);

/**
 * Lists the heaviest first. Thousands of options are slow to lay out, so only the selected one is
 * there until the list has the focus.
 * @type {(id: "process" | "thread", tasks: Tasks) => void}
 */
function fillTaskList(id, tasks) {
  const select = getElement(id);
  /** @param {boolean} isComplete */
  const fill = isComplete => {
    const shown = [...tasks]
      .filter(([key]) => isComplete || key === state[id])
      .sort((a, b) => b[1].weight - a[1].weight);
    select.replaceChildren(
      new Option(tasks.size > 1 ? `all ${integerFormat.format(tasks.size)}` : "all", ""),
    );
    for (const [key, { label, weight }] of shown)
      select.append(new Option(`${label}, ${formatPercent(weight, sums.allThreads)}`, key));
    select.value = state[id];
  };
  // A handler that returned false would cancel the click.
  select.onfocus = select.onpointerdown = () => {
    if (select.length <= tasks.size) fill(true);
  };
  fill(select === document.activeElement);
}

/** A selected task stays listed even if it has no samples of the event. */
function renderTaskLists() {
  /** @type {Tasks[]} */
  const [processes, threads] = [new Map(), new Map()];
  profile.threads.forEach((thread, id) => {
    const key = getProcessKey(thread),
      weight = sums.byThread[id];
    const prefix = profile.inputs.length > 1 ? `${profile.inputs[thread.input].name}: ` : "";
    if (thread.comm === null) return;
    if (weight || key === state.process)
      processes.set(key, {
        label: `${prefix}${thread.process} (${thread.pid})`,
        weight: weight + (processes.get(key)?.weight ?? 0),
      });
    if ((weight && isInSelectedProcess(thread)) || `${id}` === state.thread)
      threads.set(`${id}`, { label: `${prefix}${thread.comm} (${thread.tid})`, weight });
  });
  fillTaskList("process", processes);
  fillTaskList("thread", threads);
}

const hasThreads = profile.threads.some(thread => thread.comm !== null);
const hasInlinedNames = names.some(isInlined);

function renderControls() {
  const visibilities = {
    weight: getEvent().hasSampleCounts,
    process: hasThreads,
    thread: hasThreads,
    inline: hasInlinedNames && !profile.diff,
    relative: state.process || state.thread,
  };
  for (const [id, isVisible] of Object.entries(visibilities))
    getElement(id).parentElement.hidden = !isVisible;
  for (const id of CHECKBOX_IDS) getElement(id).checked = !!state[id];
  // Assigning the same text would move the caret.
  for (const id of FIELD_IDS)
    if (getElement(id).value !== state[id]) getElement(id).value = state[id];
  getElement("reset").disabled = !isZoomed();
}

// Each stage may use the results of those before it. Most run only if their inputs changed.
const STAGES = [
  updateSums,
  updateSearch,
  renderMatches,
  memoize(() => [sums], renderTaskLists),
  renderControls,
  ...HEADER_STAGES,
  ...HEAT_MAP_STAGES,
  ...TABLE_STAGES,
  ...GRAPH_STAGES,
];

function render() {
  for (const runStage of STAGES) runStage();
}

const isZoomed = () => !!(state.zoom || (state.inverted && state.invertedZoom));
const resetZoom = () => setState({ zoom: "", invertedZoom: "" });

/** @type {KeyHandlers} */
const PAGE_KEYS = {
  "/": () => {
    getElement("search").focus();
    getElement("search").select();
  },
  "?": () => togglePanel("keys"),
  Escape: () =>
    isZoomed() ? resetZoom() : setState(state.search ? { search: "" } : { range: "" }),
  f: () => getElement("functions").querySelector("[tabindex='0']")?.focus(),
  g: () => getElement("graph").focus(),
  h: () => getElement("heat-map").focus(),
  i: () => getElement("inverted").click(),
  t: () => getElement("theme").click(),
};

/** @type {(target: HTMLElement) => KeyHandlers} */
function getKeyHandlers(target) {
  if (target.id === "search") return { Enter: PAGE_KEYS.g, Escape: PAGE_KEYS.g };
  // In a list, a letter finds an option.
  if (target.tagName === "SELECT") return { "/": PAGE_KEYS["/"], Escape: PAGE_KEYS.Escape };
  if (target.tagName === "TR") return { ...PAGE_KEYS, ...ROW_KEYS };
  if (target.id === "heat-map") return { ...PAGE_KEYS, ...HEAT_MAP_KEYS };
  return target.id === "graph" || target === document.body
    ? { ...PAGE_KEYS, ...GRAPH_KEYS }
    : PAGE_KEYS;
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const handler = getKeyHandlers(/** @type {HTMLElement} */ (event.target))[event.key];
  if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  handler(event);
}

function initControls() {
  profile.events.forEach(({ name, hasSamples }, index) => {
    if (hasSamples) getElement("event").append(new Option(name, `${index}`));
  });
  for (const id of CHECKBOX_IDS)
    getElement(id).onchange = () => setState({ [id]: getElement(id).checked ? "1" : "" });
  for (const id of ["event", "weight", "thread"])
    getElement(id).onchange = () => setState({ [id]: getElement(id).value });
  getElement("process").onchange = () =>
    setState({ process: getElement("process").value, thread: "" });
  getElement("search").oninput = () => setStateContinuously({ search: getElement("search").value });
  getElement("reset").onclick = resetZoom;
  darkThemeQuery.onchange = render;
  document.onkeydown = handleKey;
  onpopstate = restoreState;
}

initHeader();
initHeatMap();
initGraph();
initTables();
initControls();
render();
