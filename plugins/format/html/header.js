// SPDX-License-Identifier: GPL-2.0-only
// The text that says what the page shows: the totals, the basis of percentages, and the warnings.

/** @returns {string} */
function describeTotals() {
  const { name, unit, summary, hasSampleCounts, lostCount } = getEvent(),
    [weight] = sums.total;
  if (summary) return `${name}: ${summary}`;
  const parts = [
    hasSampleCounts ? `${formatCount(sums.sampleCount, "sample")}${name && ` of ${name}`}` : name,
  ];
  if (weight !== sums.sampleCount || !hasSampleCounts)
    parts.push(
      isWeightedByTime() ? formatDuration(weight) : `${integerFormat.format(weight)} ${unit}`,
    );
  if (!lostCount) return parts.join(", ");
  return `${parts.join(", ")}; the recording lost ${integerFormat.format(lostCount)}, not shown`;
}

/** @returns {string} */
function describeBasis() {
  if (profile.diff)
    return (
      profile.diff.basis.replaceAll("\n", ". ") + (profile.filters && `Only ${profile.filters}.`)
    );
  const hasTask = state.process || state.thread,
    task = `the selected ${state.thread ? "thread" : "process"}`;
  const sentences = [
    `Percentages are of ${hasTask && state.relative ? task : "all samples"}` +
      (state.range && " in the time range") +
      `${profile.filters && ` that ${profile.filters} keeps`}.`,
  ];
  if (hasTask && !state.relative)
    sentences.push(`Of those, ${task} has ${formatPercent(sums.total[0])}.`);
  if (names.some(isInlined))
    sentences.push(
      state.inline
        ? "Self excludes inlined code, unlike in perfx report."
        : "Self includes inlined code.",
    );
  return sentences.join(" ");
}

function renderHeader() {
  const hasSamples = profile.events.some(event => event.hasSamples);
  getElement("summary").textContent = getElement("summary").title = describeTotals();
  getElement("basis").textContent = describeBasis();
  getElement("empty").hidden = sums.total[0] > 0;
  getElement("empty").textContent = hasSamples
    ? `The selected process, thread and time range have no samples of ${getEvent().name}.`
    : profile.trust || "The input has no samples.";
}

function renderTheme() {
  const usedKinds = new Set(names.map(name => name.kind));
  const colors = profile.diff
    ? [...Object.values(VERDICT_COLORS), UNCHANGED_COLOR]
    : KIND_COLORS.filter((_, kind) => kind !== KIND.THREAD && usedKinds.has(kind));
  document.documentElement.classList.toggle("dark", isDark());
  getElement("theme").textContent = isDark() ? "Light" : "Dark";
  getElement("legend").replaceChildren(
    ...colors.map(color => createElement("span", "", createSwatch(color), color.label)),
  );
}

const HEADER_STAGES = [
  memoize(() => [isDark()], renderTheme),
  memoize(() => [sums, state.relative, state.inline], renderHeader),
];

/** @param {string} id */
function togglePanel(id) {
  getElement(`show-${id}`).ariaExpanded = getElement(id).hidden;
  getElement(id).hidden = !getElement(id).hidden;
}

function initHeader() {
  const warningCount = profile.trust
    .split("\n")
    .filter(line => line && !/^(hint:|\s)/.test(line)).length;
  document.title = getElement("title").textContent = getElement("title").title = profile.title;
  document.body.classList.toggle("diff", !!profile.diff);
  for (const input of profile.inputs)
    for (const [key, value] of Object.entries({
      ...input,
      duration: input.duration && formatDuration(input.duration),
    }))
      if (value)
        getElement("facts").append(createElement("dt", "", key), createElement("dd", "", value));
  getElement("trust").textContent = profile.trust || "perfx has no warning about this profile.";
  if (warningCount)
    Object.assign(getElement("show-about"), {
      textContent: `⚠ ${formatCount(warningCount, "warning")}`,
      className: "warns",
    });
  for (const id of ["about", "keys"]) getElement(`show-${id}`).onclick = () => togglePanel(id);
  getElement("theme").onclick = () => setState({ theme: isDark() ? "light" : "dark" });
}
