// SPDX-License-Identifier: GPL-2.0-only
// Samples over time. Time runs down each column and then across, so a periodic event forms a line.
// Above the map, a bar for each column gives the busy CPUs, or else the samples.

const HEAT_ROW_COUNT = 20;
// In pixels. Their sum, with a line for the axis, is the canvas's height in page.css.
const HEAT_CELL_HEIGHT = 4;
const HEAT_TOP = 32;
const BAR_HEIGHT = 28;
const HEAT_BOTTOM = HEAT_TOP + HEAT_ROW_COUNT * HEAT_CELL_HEIGHT;
const AXIS_WIDTH = 68;

const buckets = profile.buckets ?? { count: 0, widthMs: 1, startMs: 0 };

const heatMap = {
  columnCount: Math.ceil(buckets.count / HEAT_ROW_COUNT),
  /** @type {Float64Array} By bucket. */
  sampleCounts: new Float64Array(),
  /** The buckets at which a drag starts, or 0. */
  dragStart: [0, 0],
};

const getColumnWidth = () =>
  (getElement("heat-map").clientWidth - AXIS_WIDTH) / heatMap.columnCount;

/** @type {(column: number) => number[]} Its first and last bucket. */
const getColumnRange = column => [
  column * HEAT_ROW_COUNT + 1,
  Math.min((column + 1) * HEAT_ROW_COUNT, buckets.count),
];

/** @type {(range: number[]) => number} */
const countSamples = ([first, last]) =>
  heatMap.sampleCounts.subarray(first, last + 1).reduce((sum, count) => sum + count, 0);

/** @type {(range: number[]) => number} The mean over `range`, or 0 if the event does not tell. */
const computeBusyCpus = range =>
  (countSamples(range) * (getEvent().sampleNs ?? 0)) /
  ((range[1] - range[0] + 1) * buckets.widthMs * 1e6);

/** @type {(ms: number) => string} */
const formatSeconds = ms => `${ms / 1000} s`;

/** @type {(range: number[]) => string} */
function describeRange(range) {
  const times = [range[0] - 1, range[1]]
    .map(index => formatSeconds(index * buckets.widthMs))
    .join(" to ");
  const amount = getEvent().sampleNs
    ? `${computeBusyCpus(range).toFixed(2)} CPUs busy`
    : formatCount(countSamples(range), "sample");
  return `${times}, ${amount}`;
}

/**
 * The option that selects the same samples. Its end is inclusive.
 * @type {(range: number[]) => string}
 */
function formatTimeOption([first, last]) {
  const [startMs, stopMs] = [first - 1, last].map(
    index => buckets.startMs + index * buckets.widthMs,
  );
  return `--time ${(startMs / 1000).toFixed(3)},${((stopMs - 1) / 1000).toFixed(3)}999999`;
}

/** @type {(context: CanvasRenderingContext2D, columnWidth: number) => void} */
function drawBars(context, columnWidth) {
  const measure = getEvent().sampleNs ? computeBusyCpus : countSamples;
  const values = Array.from({ length: heatMap.columnCount }, (_, column) =>
    measure(getColumnRange(column)),
  );
  const max = Math.max(...values);
  context.fillText(
    getEvent().sampleNs ? `${max.toPrecision(max < 100 ? 2 : 4)} CPUs` : integerFormat.format(max),
    0,
    9,
    AXIS_WIDTH - 4,
  );
  context.fillText(getEvent().sampleNs ? "busy" : "samples", 0, 22);
  context.fillStyle = formatColor(KIND_COLORS[KIND.KERNEL]);
  values.forEach((value, column) => {
    const height = (BAR_HEIGHT * value) / (max || 1);
    context.fillRect(...getColumnEdges(column, columnWidth, BAR_HEIGHT - height, height));
  });
}

/**
 * Returns a rectangle's x, y, width and height. Whole pixels leave no gaps between columns.
 * @type {(column: number, columnWidth: number, y: number, height: number) =>
 *   [number, number, number, number]}
 */
function getColumnEdges(column, columnWidth, y, height) {
  const [left, right] = [column, column + 1].map(
    edge => AXIS_WIDTH + Math.round(edge * columnWidth),
  );
  return [left, y, right - left, height];
}

/** @type {(context: CanvasRenderingContext2D, columnWidth: number) => void} */
function drawCells(context, columnWidth) {
  const [first, last] = getRange(),
    max = Math.max(...heatMap.sampleCounts.subarray(1), 1);
  for (let bucket = 1; bucket <= buckets.count; bucket++) {
    const column = Math.floor((bucket - 1) / HEAT_ROW_COUNT),
      row = (bucket - 1) % HEAT_ROW_COUNT;
    const heat = heatMap.sampleCounts[bucket] / max,
      isSelected = state.range && bucket >= first && bucket <= last;
    const lightness = isSelected
      ? [88 - 48 * heat, 22 + 42 * heat]
      : [96 - 44 * heat, 13 + 38 * heat];
    context.fillStyle = formatColor({
      label: "",
      hue: isSelected ? 216 : 40 - 28 * heat,
      saturation: heat || isSelected ? 82 : 0,
      lightness,
    });
    context.fillRect(
      ...getColumnEdges(column, columnWidth, HEAT_TOP + row * HEAT_CELL_HEIGHT, HEAT_CELL_HEIGHT),
    );
  }
}

/** @type {(context: CanvasRenderingContext2D, columnWidth: number) => void} */
function drawAxes(context, columnWidth) {
  const columnMs = HEAT_ROW_COUNT * buckets.widthMs;
  const stride = [1, 5, 10, 25, 50, 100].find(count => count * columnWidth >= 70) ?? 250;
  context.fillText("+0", 0, HEAT_TOP + 9);
  context.fillText(`+${formatDuration(columnMs * 1e6)}`, 0, HEAT_BOTTOM - 1, AXIS_WIDTH - 4);
  for (let column = 0; (heatMap.columnCount - column) * columnWidth > 45; column += stride)
    context.fillText(
      formatSeconds(column * columnMs),
      AXIS_WIDTH + column * columnWidth,
      HEAT_BOTTOM + 12,
    );
}

function drawHeatMap() {
  const canvas = getElement("heat-map"),
    context = resetCanvas(canvas, canvas.clientWidth, canvas.clientHeight);
  for (const draw of [drawAxes, drawBars, drawCells]) draw(context, getColumnWidth());
}

function renderRange() {
  const range = state.range ? getRange() : [1, buckets.count],
    isSingleInput = profile.inputs.length === 1;
  const suffix = !state.range
    ? ". Drag to select a range."
    : isSingleInput
      ? ` (${formatTimeOption(range)})`
      : "";
  getElement("range").textContent =
    `${isSingleInput ? "" : "In each input: "}${describeRange(range)}${suffix}`;
  getElement("reset-range").disabled = !state.range;
  drawHeatMap();
}

/** @type {(value: number, min: number, max: number) => number} */
const clamp = (value, min, max) => Math.max(min, Math.min(value, max));

/**
 * The cell under the pointer, or outside the map its column.
 * @type {(event: MouseEvent) => number[]}
 */
function findBuckets({ offsetX, offsetY }) {
  const column = clamp(
    Math.floor((offsetX - AXIS_WIDTH) / getColumnWidth()),
    0,
    heatMap.columnCount - 1,
  );
  const [first, last] = getColumnRange(column);
  const bucket = Math.min(first + Math.floor((offsetY - HEAT_TOP) / HEAT_CELL_HEIGHT), last);
  return offsetY < HEAT_TOP || offsetY >= HEAT_BOTTOM ? [first, last] : [bucket, bucket];
}

/** @param {PointerEvent} event */
function handleHeatMapPointer(event) {
  const pointed = findBuckets(event),
    { dragStart } = heatMap;
  getElement("pointed").textContent = describeRange(pointed);
  if (dragStart[0])
    setStateContinuously({
      range: `${Math.min(dragStart[0], pointed[0])}-${Math.max(dragStart[1], pointed[1])}`,
    });
}

/** @type {(offset: number) => (event: KeyboardEvent) => void} With Shift, only the end moves. */
const createRangeMover = offset => event => {
  let [first, last] = state.range ? getRange() : getColumnRange(0);
  const distance = state.range
    ? clamp(offset, event.shiftKey ? first - last : 1 - first, buckets.count - last)
    : 0;
  if (!event.shiftKey) first += distance;
  last += distance;
  setStateContinuously({ range: `${first}-${last}` });
};

/** @type {KeyHandlers} */
const HEAT_MAP_KEYS = {
  ArrowUp: createRangeMover(-1),
  ArrowDown: createRangeMover(1),
  ArrowLeft: createRangeMover(-HEAT_ROW_COUNT),
  ArrowRight: createRangeMover(HEAT_ROW_COUNT),
};

const HEAT_MAP_STAGES = !profile.buckets
  ? []
  : [
      memoize(
        () => [state.event, state.process, state.thread],
        () => (heatMap.sampleCounts = countSamplesByBucket(buckets.count)),
      ),
      memoize(() => [heatMap.sampleCounts, state.range, isDark()], renderRange),
    ];

function initHeatMap() {
  const canvas = /** @type {HTMLCanvasElement} */ (getElement("heat-map"));
  getElement("time").hidden = !profile.buckets;
  if (!profile.buckets) return;
  canvas.onpointerdown = event => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    heatMap.dragStart = findBuckets(event);
    handleHeatMapPointer(event);
  };
  canvas.onpointermove = handleHeatMapPointer;
  canvas.onpointerleave = () => (getElement("pointed").textContent = "");
  canvas.onlostpointercapture = () => {
    heatMap.dragStart = [0, 0];
    writeUrl();
  };
  getElement("reset-range").onclick = () => setState({ range: "" });
  new ResizeObserver(drawHeatMap).observe(canvas);
}
