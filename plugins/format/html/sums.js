// SPDX-License-Identifier: GPL-2.0-only
// Sums the samples that the state selects. In a diff, a weight is that of both sides together.

/**
 * @typedef {object} NodeWeights Arrays by node.
 * @property {Float64Array} leaf Of the stacks that end at the node.
 * @property {Float64Array} total With its descendants.
 */

const BEFORE_SIDE = 0;

/** @type {(leaf: Float64Array) => NodeWeights} */
function addTotals(leaf) {
  const total = leaf.slice();
  for (let node = leaf.length - 1; node > 0; node--) total[tree.parent[node]] += total[node];
  return { leaf, total };
}

function computeSums() {
  const event = +state.event,
    isSelected = getSelectedThreads(),
    [firstBucket, lastBucket] = getRange();
  const sliceWeights = isWeightedBySamples() ? slices.samples : slices.period;
  const byCell = new Float64Array(cells.count),
    byThread = new Float64Array(isSelected.length);
  const leaf = new Float64Array(tree.size),
    leafBefore = new Float64Array(profile.diff ? tree.size : 0);
  let sampleCount = 0;
  for (let cell = 0; cell < cells.count; cell++) {
    if (cells.event[cell] !== event) continue;
    let weight = 0,
      samples = 0;
    for (let slice = cells.firstSlice[cell]; slice < cells.firstSlice[cell + 1]; slice++) {
      if (slices.bucket[slice] < firstBucket || slices.bucket[slice] > lastBucket) continue;
      weight += sliceWeights[slice];
      samples += slices.samples[slice];
    }
    byThread[cells.thread[cell]] += weight;
    if (!isSelected[cells.thread[cell]]) continue;
    leaf[cells.node[cell]] += byCell[cell] = weight;
    sampleCount += samples;
    if (profile.diff && cells.thread[cell] === BEFORE_SIDE) leafBefore[cells.node[cell]] += weight;
  }
  const allThreads = byThread.reduce((sum, weight) => sum + weight, 0);
  return {
    ...addTotals(leaf),
    before: addTotals(leafBefore),
    byCell,
    byThread,
    allThreads,
    sampleCount,
  };
}

/** @type {ReturnType<typeof computeSums>} */
let sums;

const updateSums = memoize(
  () => [state.event, state.weight, state.process, state.thread, state.range],
  () => (sums = computeSums()),
);

/**
 * What 100% is. As in perfx report, that includes the threads that are not selected.
 * @returns {number}
 */
const getPercentBasis = () => (state.relative ? sums.total[0] : sums.allThreads);

/** @type {(node: number) => number} The node whose Self includes the stacks that end at `node`. */
const getSelfNode = node => (state.inline ? node : tree.owner[node]);

/**
 * Sums the totals of nodes by group. A node below another of its group is skipped, so that
 * recursion counts once.
 * @param {(node: number) => number} getGroup Negative for a node that is in none.
 * @param {number} groupCount
 * @param {Float64Array} total By node.
 */
function sumByGroup(getGroup, groupCount, total = sums.total) {
  const weights = new Float64Array(groupCount),
    coveredUntil = new Int32Array(groupCount);
  for (let node = 1; node < total.length; node++) {
    const group = total[node] ? getGroup(node) : -1;
    if (group < 0 || node < coveredUntil[group]) continue;
    coveredUntil[group] = tree.end[node];
    weights[group] += total[node];
  }
  return weights;
}

/** @returns {Float64Array} By name. */
function sumSelfByName() {
  const weights = new Float64Array(names.length);
  for (let node = 1; node < tree.size; node++)
    if (sums.leaf[node]) weights[tree.name[getSelfNode(node)]] += sums.leaf[node];
  return weights;
}

/** @type {(name: Name) => Map<number, number>} The Self of `name`, by index into profile.lines. */
function sumSelfByLine(name) {
  const weights = new Map();
  for (let cell = 0; cell < cells.count; cell++)
    if (sums.byCell[cell] && tree.name[getSelfNode(cells.node[cell])] === name.id)
      weights.set(cells.line[cell], (weights.get(cells.line[cell]) ?? 0) + sums.byCell[cell]);
  return weights;
}

/** @type {(bucketCount: number) => Float64Array} The samples by bucket, without the idle task's. */
function countSamplesByBucket(bucketCount) {
  const counts = new Float64Array(bucketCount + 1),
    event = +state.event;
  const isCounted = getSelectedThreads().map(
    (isSelected, id) => isSelected && (profile.threads[id].tid !== 0 || !getEvent().sampleNs),
  );
  for (let cell = 0; cell < cells.count; cell++) {
    if (cells.event[cell] !== event || !isCounted[cells.thread[cell]]) continue;
    for (let slice = cells.firstSlice[cell]; slice < cells.firstSlice[cell + 1]; slice++)
      counts[slices.bucket[slice]] += slices.samples[slice];
  }
  return counts;
}
