// SPDX-License-Identifier: GPL-2.0-only
// All that the user selects. It lives in the URL's fragment, so reload, Back and links restore it.

const DEFAULT_STATE = {
  event: `${profile.mainEvent}`, // an index into profile.events
  weight: "period",
  process: "", // from getProcessKey()
  thread: "", // an index into profile.threads
  range: "", // "FIRST-LAST", in buckets
  inverted: "",
  inline: "",
  relative: "",
  zoom: "", // the ids of the names from the root, with dots between them
  invertedZoom: "", // likewise from the leaf, within `zoom`
  selected: "", // the id of a name
  search: "",
  regex: "",
  sort: profile.diff ? "rank" : "-self", // a column, after "-" for descending order
  rows: "40",
  theme: "", // "light" or "dark"; by default the system's
};

/** @typedef {typeof DEFAULT_STATE} State */

const URL_DELAY_MS = 250;

/** @returns {State} */
function readUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const parsed = { ...DEFAULT_STATE };
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(parsed)))
    parsed[key] = parameters.get(key) ?? parsed[key];
  // The link may be to another version of the page.
  if (!profile.events[+parsed.event]) parsed.event = DEFAULT_STATE.event;
  if (!profile.threads[+parsed.thread]) parsed.thread = "";
  if (!profile.buckets || !/^[1-9]\d*-\d+$/.test(parsed.range)) parsed.range = "";
  if (!(+parsed.rows > 0)) parsed.rows = DEFAULT_STATE.rows;
  return parsed;
}

let state = readUrl();
let urlTimer = 0;

function writeUrl() {
  const changed = Object.entries(state).filter(
    ([key, value]) => value !== DEFAULT_STATE[/** @type {keyof State} */ (key)],
  );
  const fragment = `${new URLSearchParams(changed)}`;
  cancelUrlUpdate();
  if (fragment !== location.hash.slice(1)) history.pushState(null, "", `#${fragment}`);
}

function cancelUrlUpdate() {
  clearTimeout(urlTimer);
  urlTimer = 0;
}

/**
 * Applies `changes` as one entry of the browser's history.
 * @param {Partial<State>} changes
 */
function setState(changes) {
  if (urlTimer) writeUrl();
  state = { ...state, ...changes };
  writeUrl();
  render();
}

/**
 * For typing and dragging: the history gets one entry when the changes pause.
 * @param {Partial<State>} changes
 */
function setStateContinuously(changes) {
  state = { ...state, ...changes };
  cancelUrlUpdate();
  urlTimer = setTimeout(writeUrl, URL_DELAY_MS);
  render();
}

function restoreState() {
  cancelUrlUpdate();
  state = readUrl();
  render();
}

/**
 * Returns a function that calls `update` only if the values from `getInputs` have changed.
 * @type {(getInputs: () => unknown[], update: () => void) => () => void}
 */
function memoize(getInputs, update) {
  /** @type {?unknown[]} */
  let previous = null;
  return () => {
    const inputs = getInputs();
    if (previous?.every((value, index) => value === inputs[index])) return;
    previous = inputs;
    update();
  };
}

/** @returns {ProfileEvent} */
const getEvent = () =>
  profile.events[+state.event] ?? { name: "", unit: "events", hasSamples: 0, hasSampleCounts: 1 };

const isWeightedBySamples = () => state.weight === "samples" && !!getEvent().hasSampleCounts;

/** @returns {number[]} The first and the last bucket. Bucket 0 holds the samples with no time. */
const getRange = () => (state.range ? state.range.split("-").map(Number) : [0, Infinity]);

/** @type {(thread: Thread) => string} */
const getProcessKey = thread => `${thread.input}.${thread.pid}`;

/** @type {(thread: Thread) => boolean} */
const isInSelectedProcess = thread => !state.process || state.process === getProcessKey(thread);

/** @returns {boolean[]} By thread, or in a diff by side. */
function getSelectedThreads() {
  if (profile.diff) return [true, true];
  return profile.threads.map(
    (thread, id) => isInSelectedProcess(thread) && (!state.thread || +state.thread === id),
  );
}
