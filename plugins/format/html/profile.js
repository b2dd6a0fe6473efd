// SPDX-License-Identifier: GPL-2.0-only
// The first script of the page: decodes the profile, whose layout numbers.c describes.
"use strict";

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} filters The options that filtered the samples, or "".
 * @property {string} trust perfx's warnings about the inputs.
 * @property {{name: string, duration?: number}[]} inputs
 * @property {ProfileEvent[]} events
 * @property {number} mainEvent
 * @property {Thread[]} threads
 * @property {[string, string, number, string?, string?][]} names As in decodeNames().
 * @property {string[]} lines Each is "file:line". The first is "", for an unknown line.
 * @property {{count: number, widthMs: number, startMs: number}} [buckets] Of the heat map.
 * @property {{isInclusive: number, basis: string, rows: DiffRow[]}} [diff]
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {string} unit
 * @property {number} hasSamples
 * @property {number} [hasSampleCounts]
 * @property {number} [lostCount]
 * @property {number} [sampleNs] The CPU time that one sample stands for, or 0.
 * @property {string} [summary] In a diff: the totals of both sides.
 *
 * @typedef {{input: number, pid: number, tid: number, process: ?string, comm: ?string}} Thread
 *
 * @typedef {object} DiffRow
 * @property {number} event
 * @property {number} nameId
 * @property {string} otherKeys The cells of the sort keys other than the function.
 * @property {string} verdict
 * @property {Record<string, string>} texts By column.
 * @property {Record<string, ?number>} values By column; null is infinite.
 *
 * @typedef {object} Name
 * @property {number} id
 * @property {string} text
 * @property {string} binary
 * @property {number} kind
 * @property {string} label Without return type, template arguments and parameters.
 * @property {string} lastPart The end of the label, after its scopes.
 * @property {string} qualifier What follows the label in a table, to make it unique.
 * @property {boolean} isMatch
 */

/** @type {(id: string) => any} */
const getElement = id => document.getElementById(id);

// The values of enum name_kind.
const KIND = { USER: 0, INLINED: 1, KERNEL: 2, KERNEL_INLINED: 3, JIT: 4, OTHER: 5, THREAD: 6 };
const NO_NAME = -1;
const QUALIFIER_LENGTH = 32;

/** @type {Profile} */
const profile = JSON.parse(getElement("profile").textContent);

/** @type {(name: Name) => boolean} */
const isInlined = name => name.kind === KIND.INLINED || name.kind === KIND.KERNEL_INLINED;

/** @type {(a: string | number, b: string | number) => number} */
const compareValues = (a, b) => +(a > b) - +(a < b);

/** @type {(a: string, b?: string) => number} */
function getCommonPrefixLength(a, b = "") {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/**
 * Gives each of `overloads`, which have one label, the part of its text where it differs.
 * @param {Name[]} overloads
 */
function addQualifiers(overloads) {
  const useCounts = new Map();
  overloads
    .sort((a, b) => compareValues(a.text, b.text))
    .forEach((name, index) => {
      const { text } = name;
      const lengths = [index - 1, index + 1].map(other =>
        getCommonPrefixLength(text, overloads[other]?.text),
      );
      const difference = Math.max(...lengths);
      // Start at the word that differs, with the bracket before it.
      let start = difference;
      while (start > difference - QUALIFIER_LENGTH / 2 && /[\w<(]/.test(text[start - 1] ?? ""))
        start--;
      const end = start + QUALIFIER_LENGTH;
      const excerpt = (start ? "…" : "") + text.slice(start, end) + (end < text.length ? "…" : "");
      const useCount = (useCounts.get(excerpt) ?? 0) + 1;
      useCounts.set(excerpt, useCount);
      if (text !== name.label && difference < text.length)
        name.qualifier += ` ${excerpt}${useCount > 1 ? ` #${useCount}` : ""}`;
    });
}

/** @returns {Name[]} */
function decodeNames() {
  /** @type {Map<string, Name[]>} */
  const overloadsByKey = new Map();
  const decoded = profile.names.map(([text, binary, kind, label = text, lastPart = text], id) => ({
    id,
    text,
    binary,
    kind,
    label,
    lastPart,
    qualifier: "",
    isMatch: false,
  }));
  for (const name of decoded) {
    const key = `${name.kind}\0${name.binary}\0${name.label}`;
    if (!overloadsByKey.get(key)?.push(name)) overloadsByKey.set(key, [name]);
    if (isInlined(name)) name.qualifier = " (inlined)";
  }
  for (const overloads of overloadsByKey.values())
    if (overloads.length > 1) addQualifiers(overloads);
  return decoded;
}

const names = decodeNames();

/** @type {(text: string) => () => number} */
function createNumberReader(text) {
  const bytes = new TextEncoder().encode(text);
  let offset = 0;
  return () => {
    let digit = bytes[offset++] - 63,
      number = digit & 31;
    for (let scale = 32; digit >= 32; scale *= 32) {
      digit = bytes[offset++] - 63;
      number += (digit & 31) * scale;
    }
    return number;
  };
}

/** @type {(count: number, size: number) => Int32Array[]} */
const createColumns = (count, size) => Array.from({ length: count }, () => new Int32Array(size));

/**
 * Nodes are in preorder, so a node's descendants are those from it up to its `end`. Its `owner` is
 * the node of the function that it is inlined into, or else itself.
 * @param {number} size
 */
function createTree(size) {
  const [name, parent, owner, end] = createColumns(4, size);
  name[0] = NO_NAME;
  return { size, name, parent, owner, end };
}

/**
 * The slices of a cell are those from its `firstSlice` up to that of the next cell.
 * @param {number} count
 */
function createCells(count) {
  const [node, thread, event, line, firstSlice] = createColumns(5, count + 1);
  return { count, node, thread, event, line, firstSlice };
}

/** @param {number} count */
const createSlices = count => ({
  bucket: new Int32Array(count),
  samples: new Float64Array(count),
  period: new Float64Array(count),
});

const [pathNumbers, sizeNumbers] = getElement("numbers").textContent.split("\n");
const readSize = createNumberReader(sizeNumbers);
const tree = createTree(readSize());
const cells = createCells(readSize());
const slices = createSlices(readSize());

/** @param {() => number} readNumber */
function decodePaths(readNumber) {
  const { name, parent, owner, end } = tree;
  const inlinedFlags = Uint8Array.from(names, each => +isInlined(each));
  const branch = [0];
  let meanPeriod = 0;

  /** @param {number} cell */
  function decodeSlices(cell) {
    let slice = cells.firstSlice[cell];
    for (let length = readNumber(), bucket = 0; length; length--, slice++) {
      slices.bucket[slice] = bucket += readNumber();
      const number = readNumber();
      const samples = (slices.samples[slice] = Math.floor(number / 2));
      slices.period[slice] = number % 2 ? readNumber() : samples * meanPeriod;
      if (number % 2) meanPeriod = Math.floor(slices.period[slice] / samples);
    }
    cells.firstSlice[cell + 1] = slice;
  }

  for (let node = 1, cell = 0; cell < cells.count; ) {
    let depth = readNumber();
    for (let length = readNumber(); length; length--, node++) {
      name[node] = readNumber();
      parent[node] = branch[depth];
      owner[node] = inlinedFlags[name[node]] && depth ? owner[parent[node]] : node;
      branch[++depth] = node;
    }
    for (let length = readNumber(); length; length--, cell++) {
      cells.node[cell] = branch[depth];
      cells.thread[cell] = readNumber();
      cells.event[cell] = readNumber();
      cells.line[cell] = readNumber();
      decodeSlices(cell);
    }
  }
  for (let node = tree.size - 1; node >= 0; node--) {
    end[node] ||= node + 1;
    end[parent[node]] ||= end[node];
  }
}

decodePaths(createNumberReader(pathNumbers));
