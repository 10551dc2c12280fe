// Lists the rules behind a selection, each of which opens to its own source.

const MOST_RULES = 200;

/**
 * @param {Stages} stages
 * @param {Lineage | null} lineage
 * @param {Quotation[]} sites
 * @param {Scope} scope
 * @returns {Node[]}
 */
function makeRules(stages, lineage, sites, scope) {
  if (!lineage)
    return [make("p", "hint", "Select a line or a node, to see what it came from and what it became.")];
  const items = STAGES.slice(1).flatMap((stage) => [...lineage[stage]].map((index) => stages[stage][index]));
  const used = items.flatMap((item) => item.rules ?? []).map((number) => stages.rules[number]);

  const byUse = Map.groupBy(used, ({ action, subject }) => `${action} ${subject}`);
  const rows = [...byUse.values()].slice(0, MOST_RULES).map((rules) => makeRule(rules, sites));
  const notes = lineage.code.size ? [] : [make("p", "hint", "It takes no code of its own.")];
  return [...makeWaysOut(items, scope), ...rows, ...notes];
}

/**
 * Leads to the other blocks that hold a part of the selection.
 * @param {Item[]} items
 * @param {Scope} scope
 */
function makeWaysOut(items, scope) {
  /** @type {Set<Scope>} */
  const others = new Set(
    items.filter((item) => !isInScope(item, scope)).map((item) => item.block ?? "after"),
  );
  const buttons = [...others].map((other) => {
    const button = make("button", "way-out", scopeName(other));
    button.dataset.scope = String(other);
    return button;
  });
  return buttons.length ? [make("p", "hint", "Also in ", ...buttons)] : [];
}

/**
 * One rule may ask for nodes or instructions from several functions.
 * @param {Rule[]} rules All have the same action and subject.
 * @param {Quotation[]} sites
 */
function makeRule(rules, sites) {
  const quotations = rules.flatMap(({ site }) => (site === undefined ? [] : [sites[site]]));
  const byFunction = Map.groupBy(quotations, (site) => `${site.path} ${site.function}`);
  const names = [...byFunction.values()].map(makeQuotation);
  const [{ action, subject }] = rules;
  return make("div", "rule", make("span", "action", action), make("span", "", subject), ...names);
}

/** @param {Quotation[]} sites All are in the same function. */
function makeQuotation(sites) {
  const [site] = sites;
  const lines = site.lines.map((line, at) => {
    const isSite = sites.some((other) => other.line === site.firstLine + at);
    return make(isSite ? "mark" : "span", "", `${line}\n`);
  });
  const modules = site.path.replace(/(\/mod)?\.rs$/, "").replaceAll("/", "::");
  const name = make("summary", "", `${modules}::`, make("b", "", site.function));
  const source = make("pre", "", make("small", "", `isel/src/${site.path}:${site.line}\n`), ...lines);
  const details = make("details", "", name, source);
  details.ontoggle = () => details.open && source.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  return details;
}
