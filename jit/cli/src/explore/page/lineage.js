// Finds what an item came from, and what it became.

/** @type {Stage[]} */
const STAGES = ["source", "ir", "built", "lowered", "selected", "code"];

/**
 * @param {Stages} stages
 * @param {Stage} stage
 * @param {number[]} indices
 * @returns {Lineage}
 */
function lineageOf(stages, stage, indices) {
  const lineage = /** @type {Lineage} */ (Object.fromEntries(STAGES.map((name) => [name, new Set()])));
  const start = STAGES.indexOf(stage);
  lineage[stage] = new Set(indices);
  for (let at = start; at > 0; at--) {
    const sources = [...lineage[STAGES[at]]].flatMap((index) => stages[STAGES[at]][index].from ?? []);
    lineage[STAGES[at - 1]] = new Set(sources);
  }
  for (let at = start + 1; at < STAGES.length; at++) {
    const before = lineage[STAGES[at - 1]];
    stages[STAGES[at]].forEach((item, index) => {
      if (item.from?.some((source) => before.has(source))) lineage[STAGES[at]].add(index);
    });
  }
  return lineage;
}

/**
 * What the same IR became on another target. LLVM's text may import to different IR, and then the lines decide.
 * @param {Stages} other
 * @param {Stages} stages
 * @param {Lineage} lineage
 */
function counterpart(other, stages, lineage) {
  if (other.ir.length === stages.ir.length) return lineageOf(other, "ir", [...lineage.ir]);
  const lines = new Set([...lineage.source].map((index) => stages.source[index].label));
  const same = [...other.source.keys()].filter((index) => lines.has(other.source[index].label));
  return lineageOf(other, "source", same);
}

/**
 * @param {Item} item
 * @param {Scope} scope
 */
function isInScope(item, scope) {
  return scope === "all" || (item.block ?? "after") === scope;
}

/** @param {Scope} scope */
function scopeName(scope) {
  if (typeof scope === "number") return `block${scope}`;
  return scope === "all" ? "all blocks" : "stubs and constants";
}
