// Shows one stage of one function, and what a run gave.

/** @type {Record<Stage, string>} */
const TITLES = {
  source: "Source",
  ir: "IR",
  built: "DAG, built",
  lowered: "DAG, lowered",
  selected: "Selected",
  code: "Code",
};

/**
 * @param {Stages} stages
 * @param {number} target
 * @param {Stage} stage
 * @param {Scope} scope
 */
function makePanel(stages, target, stage, scope) {
  const isDag = stage === "built" || stage === "lowered";
  const contents = isDag
    ? makeDrawings(stages, target, stage, scope)
    : makeRows(stages, target, stage, scope);
  const body = fill(make("div", "body"), contents.length ? contents : [make("p", "hint", "Nothing here.")]);
  return make("section", `panel ${stage}`, make("h3", "", TITLES[stage]), body);
}

/**
 * @param {Stages} stages
 * @param {number} target
 * @param {DagStage} stage
 * @param {Scope} scope
 */
function makeDrawings(stages, target, stage, scope) {
  const items = stages[stage];
  const shown = stages.drawings[stage].filter(({ first }) => isInScope(items[first], scope));
  return shown.flatMap((drawing, at) => {
    const goesOn = shown[at - 1]?.dagBlock === drawing.dagBlock;
    const caption = make("h4", "", `block${drawing.dagBlock}${goesOn ? ", continued" : ""}`);
    const picture = makeDrawing(drawing, items, target, stage);
    return stages.drawings[stage].length === 1 ? [picture] : [caption, picture];
  });
}

/**
 * @param {Stages} stages
 * @param {number} target
 * @param {Stage} stage
 * @param {Scope} scope
 */
function makeRows(stages, target, stage, scope) {
  const items = stages[stage];
  const shown = shownIndices(stages, stage, scope);
  const hottest = shown.reduce((most, index) => Math.max(most, items[index].count ?? 0), 1);
  return shown.flatMap((index, at) => {
    const item = items[index];
    const row = makeItem({ target, stage, index }, "row", ...makeCells(item, hottest));
    const beginsBlock = Boolean(items.at(-1)?.dagBlock) && items[shown[at - 1]]?.dagBlock !== item.dagBlock;
    return beginsBlock ? [make("h4", "", `block${item.dagBlock}`), row] : [row];
  });
}

/**
 * @param {Stages} stages
 * @param {Stage} stage
 * @param {Scope} scope
 * @returns {number[]}
 */
function shownIndices(stages, stage, scope) {
  if (stage !== "source")
    return [...stages[stage].keys()].filter((it) => isInScope(stages[stage][it], scope));
  const lines = shownIndices(stages, "ir", scope).flatMap((index) => stages.ir[index].from ?? []);
  return [...new Set(lines)].sort((a, b) => a - b);
}

/**
 * @param {Item} item
 * @param {number} hottest
 */
function makeCells({ label, bytes, text, kind, count }, hottest) {
  const cells = [];
  if (count !== undefined) {
    const cell = make("span", "count", count ? `${count.toLocaleString("en")}×` : "");
    cell.style.setProperty("--share", `${(100 * count) / hottest}%`);
    cells.push(cell);
  }
  if (label) cells.push(make("span", "label", label));
  if (bytes) cells.push(make("span", "bytes", bytes.replace(/(.{8})(?=.)/g, "$1 ")));
  // A packet has a line for each of its instructions.
  cells.push(make("span", "text", text.startsWith("{ ") ? text.replaceAll("; ", ";\n  ") : text));
  if (kind) cells.push(make("span", "remark", kind));
  return cells;
}

/**
 * @param {Index["targets"][number]} target
 * @param {Stages | null} stages
 */
function makeHeading({ name, run }, stages) {
  const size = stages?.codeBytes == null ? "" : counted(stages.codeBytes, "byte");
  const title = make("h2", "", name, make("small", "", size));
  return make(
    "div",
    "heading",
    title,
    ...(run ? [makeRun(run, name === "hexagon" ? "packet" : "instruction")] : []),
  );
}

/**
 * @param {Run} run
 * @param {string} unit
 */
function makeRun({ results, output, executed }, unit) {
  const failures = results.filter(({ failed }) => failed).length;
  const lines = results.map(({ call, outcome, failed }) =>
    make("p", failed ? "failed" : "held", `${call} `, make("b", "", outcome)),
  );
  const verdict =
    results.length === 1
      ? `${results[0].call} ${results[0].outcome}`
      : `${results.length - failures} of ${results.length} tests hold`;
  const summary = make("summary", "", make("span", failures ? "failed" : "held", verdict));
  if (executed !== null) summary.append(make("span", "executed", `${counted(executed, unit)} run`));
  const body = fill(make("div", "body"), output ? [...lines, make("pre", "", output)] : lines);
  return make("details", "run", summary, body);
}
