// SPDX-License-Identifier: GPL-2.0-only
// The flame graph. A box gets its children only when it is wide enough to be drawn.

/**
 * @typedef {object} Box
 * @property {Name} name
 * @property {?Box} parent
 * @property {number} row
 * @property {number} weight
 * @property {number} before In a diff: the part of `weight` that is from before.
 * @property {number} start The weight to its left.
 * @property {number} x In pixels, like `width`, once it is laid out.
 * @property {number} width
 * @property {number} node Unless the graph is inverted.
 * @property {number[]} [stacks] If it is: pairs of a stack's leaf and its next caller, as nodes.
 * @property {Box[]} [children]
 * @property {number} [change] In a diff: caches getShownChange().
 */

const ROW_HEIGHT = 18;
const TOP_MARGIN = 6;
const MIN_BOX_WIDTH = 0.5;

/** @type {(name: Name, parent: ?Box) => Box} */
const createBox = (name, parent) => ({
  name,
  parent,
  row: parent ? parent.row + 1 : 0,
  weight: 0,
  before: 0,
  start: 0,
  x: 0,
  width: 0,
  node: 0,
});

/** @type {(text: string) => Box} */
const createRootBox = text =>
  createBox(
    {
      id: NO_NAME,
      text,
      label: text,
      lastPart: text,
      qualifier: "",
      binary: "",
      kind: KIND.THREAD,
      isMatch: false,
    },
    null,
  );

const graph = {
  root: createRootBox("all"),
  zoomed: createRootBox("all"),
  cursor: createRootBox("all"),
  /** @type {Box[][]} The boxes that are wide enough. */
  rows: [],
  /**
   * In a diff: by the text of a name, its verdict if that is beyond noise.
   * @type {Map<string, string>}
   */
  verdicts: new Map(),
  largestChange: 0,
};

/** @type {(node: number) => number[]} */
function getChildNodes(node) {
  const children = [];
  for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) children.push(child);
  return children;
}

/** @type {(box: Box) => Box[]} */
function createCalleeBoxes(box) {
  return getChildNodes(box.node)
    .filter(node => sums.total[node])
    .map(node =>
      Object.assign(createBox(names[tree.name[node]], box), {
        node,
        weight: sums.total[node],
        before: sums.before.total[node] ?? 0,
      }),
    );
}

/** @type {(box: Box, stacks: number[]) => Box[]} */
function createCallerBoxes(box, stacks) {
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  for (let index = 0; index < stacks.length; index += 2) {
    const leaf = stacks[index],
      node = stacks[index + 1];
    if (!node) continue;
    let caller = boxes.get(tree.name[node]);
    if (!caller) boxes.set(tree.name[node], (caller = createBox(names[tree.name[node]], box)));
    caller.weight += sums.leaf[leaf];
    if (profile.diff) caller.before += sums.before.leaf[leaf];
    (caller.stacks ??= []).push(leaf, tree.parent[node]);
  }
  return [...boxes.values()];
}

/** @type {(box: Box) => Box[]} */
function getChildren(box) {
  if (box.children) return box.children;
  box.children = box.stacks ? createCallerBoxes(box, box.stacks) : createCalleeBoxes(box);
  let start = box.start;
  for (const child of box.children.sort((a, b) => b.weight - a.weight)) {
    child.start = start;
    start += child.weight;
  }
  return box.children;
}

/** @type {(path: string) => number[]} */
const parsePath = path => (path ? path.split(".").map(Number) : []);

/** @type {(box: Box) => string} */
function formatPath(box) {
  const ids = [];
  for (; box.parent; box = box.parent) ids.push(box.name.id);
  return ids.reverse().join(".");
}

/** @returns {Box} The stacks that pass through state.zoom, merged from their leaves. */
function createInvertedRoot() {
  let top = 0;
  for (const id of parsePath(state.zoom))
    top = getChildNodes(top).find(node => tree.name[node] === id) ?? top;
  const root = createRootBox(top ? `all under ${names[tree.name[top]].label}` : "all");
  root.stacks = [];
  for (let node = top; node < tree.end[top]; node++)
    if (sums.leaf[node]) root.stacks.push(node, getSelfNode(node));
  return Object.assign(root, { weight: sums.total[top], before: sums.before.total[top] ?? 0 });
}

function buildGraph() {
  graph.root = state.inverted
    ? createInvertedRoot()
    : Object.assign(createRootBox("all"), {
        weight: sums.total[0],
        before: sums.before.total[0] ?? 0,
      });
  graph.verdicts.clear();
  // A function that has several rows takes the verdict of its largest change, which comes first.
  for (const { event, nameId, verdict } of profile.diff?.rows.toReversed() ?? [])
    if (event === +state.event && verdict in VERDICT_COLORS)
      graph.verdicts.set(names[nameId].text, verdict);
  getElement("graph").scrollTop = 0;
}

/** If the selection lacks the end of the path, this zooms as far as the path goes. */
function applyZoom() {
  const element = getElement("graph");
  graph.zoomed = graph.root;
  for (const id of parsePath(state.inverted ? state.invertedZoom : state.zoom)) {
    const child = getChildren(graph.zoomed).find(box => box.name.id === id);
    if (!child) break;
    graph.zoomed = child;
  }
  layOutGraph();
  // The callees are below the box, and must be in view.
  if (graph.zoomed.row * ROW_HEIGHT - element.scrollTop > element.clientHeight / 2)
    element.scrollTop = (graph.zoomed.row - 2) * ROW_HEIGHT;
  moveCursor(graph.zoomed);
}

/**
 * In an inverted graph, callers share the verdict on their leaf's Self.
 * @type {(box: Box) => string}
 */
function getVerdict(box) {
  if (profile.diff?.isInclusive) return graph.verdicts.get(box.name.text) ?? "";
  while (box.stacks && box.parent?.parent) box = box.parent;
  return isInlined(box.name) ? "" : (graph.verdicts.get(box.name.text) ?? "");
}

/** @type {(node: number) => number} After less before, with what is inlined into `node`. */
function computeSelfChange(node) {
  let change = 0;
  for (let member = node; member < tree.end[node];) {
    const isOwned = tree.owner[member] === node;
    if (isOwned) change += sums.leaf[member] - 2 * sums.before.leaf[member];
    member = isOwned ? member + 1 : tree.end[member];
  }
  return change;
}

/**
 * The size of the box's change, if it has the direction of its verdict.
 * @type {(box: Box) => number}
 */
function getShownChange(box) {
  const verdict = getVerdict(box);
  if (!verdict) return 0;
  box.change ??=
    box.stacks || profile.diff?.isInclusive
      ? box.weight - 2 * box.before
      : computeSelfChange(box.node);
  return Math.max(0, verdict === "more" || verdict === "new" ? box.change : -box.change);
}

function layOutGraph() {
  const { zoomed } = graph,
    width = getElement("extent").clientWidth,
    scale = width / (zoomed.weight || 1);
  graph.rows = [];
  graph.largestChange = 0;
  for (let box = /** @type {?Box} */ (zoomed); box; box = box.parent)
    graph.rows[box.row] = [Object.assign(box, { x: 0, width })];
  for (let row = graph.rows[zoomed.row]; row.length;) {
    row = row.flatMap(box =>
      getChildren(box).filter(child => child.weight * scale >= MIN_BOX_WIDTH),
    );
    for (const box of row) {
      box.x = (box.start - zoomed.start) * scale;
      box.width = box.weight * scale;
    }
    if (row.length) graph.rows.push(row);
  }
  if (profile.diff)
    graph.largestChange = graph.rows
      .flat()
      .reduce((max, box) => Math.max(max, getShownChange(box)), 0);
  getElement("extent").style.height =
    `max(100%, ${graph.rows.length * ROW_HEIGHT + 2 * TOP_MARGIN}px)`;
}

/** @type {(box: Box) => string} */
function getMark(box) {
  const verdict = profile.diff && (!box.stacks || box.row === 1) ? getVerdict(box) : "";
  return verdict === "new" || verdict === "gone" ? `[${verdict}] ` : "";
}

/** @type {(box: Box) => string} */
function getBoxColor(box) {
  if (box.name.isMatch) return formatColor(MATCH_COLOR);
  if (!profile.diff) return getNameColor(box.name);
  const verdict = getVerdict(box);
  if (verdict === "new" || verdict === "gone") return formatColor(VERDICT_COLORS[verdict]);
  const strength = Math.sqrt(getShownChange(box) / (graph.largestChange || 1));
  return formatFadedColor(VERDICT_COLORS[verdict] ?? UNCHANGED_COLOR, strength);
}

/** @type {(box: Box, columnCount: number) => string} */
function fitLabel(box, columnCount) {
  const { label, lastPart } = box.name,
    mark = getMark(box);
  return (
    [mark + label, mark + lastPart, lastPart].find(text => text.length <= columnCount) ??
    `${lastPart.slice(0, columnCount - 1)}…`
  );
}

/**
 * @type {(context: CanvasRenderingContext2D, box: Box, y: number, characterWidth: number) => void}
 */
function drawBox(context, box, y, characterWidth) {
  context.globalAlpha = box.row < graph.zoomed.row ? 0.5 : 1;
  context.fillStyle = getBoxColor(box);
  context.fillRect(box.x, y, box.width > 3 ? box.width - 1 : box.width, ROW_HEIGHT - 1);
  context.globalAlpha = 1;
  if (box.width <= 3 && box !== graph.cursor) return;
  context.fillStyle = context.strokeStyle;
  if (box.width > 28)
    context.fillText(
      fitLabel(box, Math.floor((box.width - 8) / characterWidth)),
      box.x + 4,
      y + 12.5,
      box.width - 6,
    );
  const isCursor =
    box === graph.cursor && (box.row || document.activeElement === getElement("graph"));
  context.lineWidth = isCursor ? 2 : 1;
  if (isCursor || box.name === tables.selectedName)
    context.strokeRect(box.x + 0.5, y + 0.5, box.width - 2, ROW_HEIGHT - 2);
}

/** The canvas is only as tall as the viewport: a deep stack would exceed a browser's limit. */
function drawGraph() {
  const canvas = getElement("canvas"),
    { clientHeight, scrollTop } = getElement("graph");
  canvas.style.height = `${clientHeight}px`;
  const context = resetCanvas(canvas, getElement("extent").clientWidth, clientHeight);
  const characterWidth = context.measureText("m").width;
  graph.rows.forEach((boxes, row) => {
    const y = TOP_MARGIN + row * ROW_HEIGHT - scrollTop;
    if (y > -ROW_HEIGHT && y < clientHeight)
      for (const box of boxes) drawBox(context, box, y, characterWidth);
  });
}

/** @param {Box} box */
function renderStatus(box) {
  const { name, weight, before } = box,
    after = weight - before;
  const origin = [name.kind === KIND.THREAD ? "" : KIND_COLORS[name.kind].label, name.binary]
    .filter(Boolean)
    .join(", ");
  const cost = profile.diff
    ? `total ${formatWeight(before)} → ${formatWeight(after)}  ${formatChange(before, after)}`
    : `${formatPercent(weight)}  ${formatWeight(weight)}`;
  getElement("status").textContent =
    `${cost}  ${getMark(box)}${name.text}${origin && `  (${origin})`}`;
}

/** @param {?Box} [box] */
function moveCursor(box) {
  if (!box) return;
  const element = getElement("graph"),
    top = box.row * ROW_HEIGHT;
  const minScrollTop = top + ROW_HEIGHT + 2 * TOP_MARGIN - element.clientHeight;
  element.scrollTop = Math.max(Math.min(element.scrollTop, top), minScrollTop);
  graph.cursor = box;
  renderStatus(box);
  drawGraph();
}

/** @type {(box: Box) => Partial<State>} */
const getZoomChanges = box =>
  state.inverted ? { invertedZoom: formatPath(box) } : { zoom: formatPath(box), invertedZoom: "" };

/** @param {?Box} [box] */
function openBox(box) {
  if (box)
    setState({
      ...getZoomChanges(box),
      selected: box.name.kind === KIND.THREAD ? state.selected : `${box.name.id}`,
    });
}

/** @type {(event: MouseEvent) => Box | undefined} */
function findBox({ offsetX, offsetY }) {
  const row = Math.floor((offsetY + getElement("graph").scrollTop - TOP_MARGIN) / ROW_HEIGHT);
  return graph.rows[row]?.find(box => offsetX >= box.x && offsetX < box.x + box.width);
}

/** @type {(offset: number) => Box | undefined} */
function findAdjacentBox(offset) {
  const row = graph.rows[graph.cursor.row] ?? [];
  return row[row.indexOf(graph.cursor) + offset];
}

/** @type {KeyHandlers} */
const GRAPH_KEYS = {
  ArrowUp: () => moveCursor(graph.cursor.parent),
  ArrowDown: () =>
    moveCursor(graph.rows[graph.cursor.row + 1]?.find(box => box.parent === graph.cursor)),
  ArrowLeft: () => moveCursor(findAdjacentBox(-1)),
  ArrowRight: () => moveCursor(findAdjacentBox(1)),
  Enter: () => openBox(graph.cursor),
  Backspace: () => setState(getZoomChanges(graph.zoomed.parent ?? graph.root)),
};

const GRAPH_STAGES = [
  memoize(
    () => [sums, state.inverted, state.inverted && `${state.zoom} ${state.inline}`],
    buildGraph,
  ),
  memoize(() => [graph.root, state.zoom, state.invertedZoom], applyZoom),
  memoize(
    () => [state.relative],
    () => renderStatus(graph.cursor),
  ),
  memoize(() => [searcher.result, tables.selectedName, isDark()], drawGraph),
];

function initGraph() {
  const element = getElement("graph"),
    canvas = /** @type {HTMLCanvasElement} */ (getElement("canvas"));
  element.onscroll = element.onfocus = element.onblur = drawGraph;
  canvas.onclick = event => openBox(findBox(event));
  canvas.onmouseleave = () => renderStatus(graph.cursor);
  canvas.onmousemove = event => {
    const box = findBox(event);
    renderStatus(box ?? graph.cursor);
    canvas.title = box ? getElement("status").textContent : "";
  };
  new ResizeObserver(() => {
    layOutGraph();
    drawGraph();
  }).observe(element);
}
