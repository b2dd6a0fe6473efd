// SPDX-License-Identifier: GPL-2.0-only
// Numbers, colors and elements. Names reach the document only as text nodes and canvas text.

/**
 * Lightness is for the light theme, and then for the dark one.
 * @typedef {{label: string, hue: number, saturation: number, lightness: number[]}} Color
 */

/** @type {Color[]} By KIND. */
const KIND_COLORS = [
  { label: "user", hue: 30, saturation: 88, lightness: [68, 33] },
  { label: "inlined", hue: 44, saturation: 70, lightness: [80, 24] },
  { label: "kernel", hue: 212, saturation: 70, lightness: [73, 38] },
  { label: "inlined in the kernel", hue: 198, saturation: 58, lightness: [84, 26] },
  { label: "JIT", hue: 135, saturation: 48, lightness: [67, 29] },
  { label: "unknown", hue: 0, saturation: 0, lightness: [79, 32] },
  { label: "thread", hue: 260, saturation: 26, lightness: [86, 32] },
];
/** @type {Record<string, Color>} The verdicts that are beyond noise. */
const VERDICT_COLORS = {
  more: { label: "more", hue: 4, saturation: 84, lightness: [66, 40] },
  less: { label: "less", hue: 214, saturation: 78, lightness: [66, 42] },
  new: { label: "new", hue: 28, saturation: 96, lightness: [60, 34] },
  gone: { label: "gone", hue: 172, saturation: 56, lightness: [56, 26] },
};
const UNCHANGED_COLOR = {
  label: "no change beyond noise",
  hue: 220,
  saturation: 0,
  lightness: [89, 23],
};
const MATCH_COLOR = { label: "match", hue: 312, saturation: 76, lightness: [74, 42] };

const integerFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const darkThemeQuery = matchMedia("(prefers-color-scheme: dark)");

const isDark = () => (state.theme ? state.theme === "dark" : darkThemeQuery.matches);

/** @type {(count: number, noun: string) => string} */
const formatCount = (count, noun) =>
  `${integerFormat.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(weight: number, basis?: number) => string} */
const formatPercent = (weight, basis = getPercentBasis()) =>
  `${((100 * weight) / (basis || 1)).toFixed(2)}%`;

/** @type {(number: number, units: string[]) => string} Each unit is 1000 times the one before. */
function formatScaled(number, units) {
  let index = 0;
  for (; number >= 999.5 && index < units.length - 1; index++) number /= 1000;
  return `${index && number < 99.95 ? number.toPrecision(3) : Math.round(number)}${units[index]}`;
}

/** @type {(ns: number) => string} */
const formatDuration = ns => formatScaled(ns, [" ns", " µs", " ms", " s"]);

const isWeightedByTime = () => !isWeightedBySamples() && getEvent().unit === "ns";

/** @type {(weight: number) => string} */
function formatWeight(weight) {
  if (isWeightedByTime()) return formatDuration(weight);
  return weight < 1e6
    ? integerFormat.format(weight)
    : formatScaled(weight, ["", " k", " M", " G", " T", " P"]);
}

/** @type {(before: number, after: number) => string} */
const formatChange = (before, after) =>
  before ? `${after >= before ? "+" : ""}${(100 * (after / before - 1)).toFixed(1)}%` : "-";

/** @type {(color: Color, hueShift?: number, lightnessShift?: number) => string} */
const formatColor = ({ hue, saturation, lightness }, hueShift = 0, lightnessShift = 0) =>
  `hsl(${hue + hueShift} ${saturation}% ${lightness[+isDark()] + lightnessShift}%)`;

/**
 * At a `strength` of 0 it is UNCHANGED_COLOR.
 * @type {(color: Color, strength: number) => string}
 */
function formatFadedColor(color, strength) {
  const lightness = color.lightness.map(
    (value, index) => value * strength + UNCHANGED_COLOR.lightness[index] * (1 - strength),
  );
  return formatColor({
    ...color,
    saturation: color.saturation * Math.min(1, 3 * strength),
    lightness,
  });
}

/**
 * A function has one shade everywhere, unlike most adjacent ones.
 * @type {(name: Name) => string}
 */
function getNameColor({ kind, lastPart }) {
  let hash = 0;
  for (let index = 0; index < Math.min(lastPart.length, 32); index++)
    hash = (hash * 31 + lastPart.charCodeAt(index)) >>> 0;
  return formatColor(KIND_COLORS[kind], (hash % 17) - 8, ((hash >>> 8) % 7) - 3);
}

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** @type {(color: Color) => HTMLElement} */
function createSwatch(color) {
  const swatch = createElement("span", "swatch");
  swatch.style.background = formatColor(color);
  swatch.title = color.label;
  return swatch;
}

/**
 * Clears `canvas`, and gives it one pixel for each of the screen's.
 * @type {(canvas: HTMLCanvasElement, width: number, height: number) => CanvasRenderingContext2D}
 */
function resetCanvas(canvas, width, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const [pixelWidth, pixelHeight] = [width, height].map(size =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight)
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `${style.fontSize} ${style.fontFamily}`;
  context.fillStyle = context.strokeStyle = style.color;
  return context;
}
