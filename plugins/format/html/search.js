// SPDX-License-Identifier: GPL-2.0-only
// The search runs in a worker, which is terminated if the next query comes first. A regular
// expression can take any time, and nothing else can interrupt one.

/**
 * @typedef {{namesJson: Blob, text: string, isRegex: boolean}} SearchQuery
 * @typedef {{ids: number[], isRegex: boolean, isInvalid?: boolean}} SearchResult
 */

/** The worker's whole program. It sees no other part of the page. */
function serveSearches() {
  /** @type {string[][]} By name: the ways in which it is shown. */
  let spellings;

  /** @type {(isMatch: (spelling: string) => boolean) => number[]} */
  const findIds = isMatch => spellings.flatMap((each, id) => (each.some(isMatch) ? [id] : []));

  /** @type {(query: SearchQuery) => SearchResult} */
  function search({ text, isRegex }) {
    const literal = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    const ids = isRegex ? [] : findIds(spelling => literal.test(spelling));
    // Brackets and dots are common in names, so they alone do not make a pattern.
    if (!isRegex && (ids.length || !/^\^|\$$|\||\.[*+]|\\/.test(text))) return { ids, isRegex };
    try {
      // A leading ".*" changes no result, but makes the time quadratic.
      const pattern = new RegExp(text.replace(/^(\.\*\??)+/, ""), "i");
      return { ids: findIds(spelling => pattern.test(spelling)), isRegex: true };
    } catch {
      return { ids: [], isRegex, isInvalid: isRegex };
    }
  }

  onmessage = async ({ data: query }) => {
    spellings ??= JSON.parse(await query.namesJson.text());
    postMessage(search(query));
  };
}

const searcher = {
  programUrl: URL.createObjectURL(new Blob([`(${serveSearches})()`], { type: "text/javascript" })),
  // A blob reaches a worker without being copied on this thread.
  namesJson: new Blob([
    JSON.stringify(
      names.map(({ label, qualifier, lastPart, text }) => [
        ...new Set([label, lastPart, label + qualifier, text]),
      ]),
    ),
  ]),
  /** @type {?Worker} */
  worker: null,
  isBusy: false,
  /** @type {?SearchResult} Null if nothing is searched for. */
  result: null,
};

/** @param {?SearchResult} result */
function setSearchResult(result) {
  searcher.result = result;
  searcher.isBusy = false;
  for (const name of names) name.isMatch = false;
  for (const id of result?.ids ?? []) names[id].isMatch = true;
}

function startSearch() {
  if (searcher.isBusy) {
    searcher.worker?.terminate();
    searcher.worker = null;
  }
  if (!state.search) return setSearchResult(null);
  const worker = (searcher.worker ??= new Worker(searcher.programUrl));
  worker.onmessage = ({ data: result }) => {
    if (worker !== searcher.worker) return;
    setSearchResult(result);
    render();
  };
  worker.postMessage({ namesJson: searcher.namesJson, text: state.search, isRegex: !!state.regex });
  searcher.isBusy = true;
}

const updateSearch = memoize(() => [state.search, state.regex], startSearch);

/** @returns {string} */
function describeMatches() {
  const { result } = searcher;
  if (searcher.isBusy) return "searching…";
  if (!result || result.isInvalid) return result ? "invalid regex" : "";
  const [weight] = sumByGroup(node => (names[tree.name[node]].isMatch ? 0 : -1), 1);
  const amount = profile.diff ? formatCount(result.ids.length, "name") : formatPercent(weight);
  return `${amount} matched${result.isRegex && !state.regex ? " as a regex" : ""}`;
}

const renderMatches = memoize(
  () => [searcher.result, searcher.isBusy, sums, state.relative],
  () => {
    getElement("matched").value = describeMatches();
    getElement("matched").ariaBusy = `${searcher.isBusy}`;
  },
);
