// Keeps what the reader has chosen, and shows it.

/** A function with more lines of IR is shown a block at a time. */
const MOST_LINES_AT_ONCE = 80;
/** Widths in pixels. */
const LEAST_COLUMN = 300;
const USUAL_COLUMN = 440;
/** @type {Stage[]} */
const TARGET_STAGES = ["built", "lowered", "selected", "code"];

/** @type {Index} */
const index = JSON.parse(byId("index", HTMLScriptElement).text);
const functionMenu = byId("function", HTMLSelectElement);
const blockMenu = byId("block", HTMLSelectElement);

const view = {
  /** @type {(Stages | null)[]} The function on each target. */
  stages: [],
  targets: new Set(index.targets.keys()),
  panels: new Set(TARGET_STAGES),
  /** @type {Choice | null} */
  choice: null,
};

/** @returns {Scope} */
function currentScope() {
  const { value } = blockMenu;
  return value === "all" || value === "after" ? value : Number(value);
}

/** The target whose IR is shown. */
function leadingTarget() {
  return [...view.targets].sort((a, b) => a - b).find((target) => view.stages[target]) ?? 0;
}

function showFunction() {
  view.stages = index.targets.map((_, target) => {
    const data = document.getElementById(`stages-${functionMenu.selectedIndex}-${target}`);
    return data && JSON.parse(data.textContent ?? "");
  });
  view.choice = null;
  document.title = `@${index.functions[functionMenu.selectedIndex].name} · ${index.file} · Sedge`;
  listBlocks();
  showScope();
}

/** Each block says how much of a run was spent in it, on the first target that counted. */
function listBlocks() {
  const { ir } = /** @type {Stages} */ (view.stages[leadingTarget()]);
  const code = view.stages.flatMap((stages) => stages?.code ?? []);
  const counting = view.stages.find((stages) => stages?.code.some(({ count }) => count));
  /** @type {Map<Scope, number>} */
  const executed = new Map();
  for (const { block, count = 0 } of counting?.code ?? []) {
    executed.set(block ?? "after", (executed.get(block ?? "after") ?? 0) + count);
  }

  /** @type {Scope[]} */
  const scopes = [...new Set(ir.map(({ block }) => block ?? 0))];
  if (code.some(({ block }) => block === null)) scopes.push("after");
  if (ir.length <= MOST_LINES_AT_ONCE) scopes.unshift("all");
  const options = scopes.map((scope) => {
    const count = executed.get(scope);
    return new Option(
      scopeName(scope) + (count ? ` · ${count.toLocaleString("en")} run` : ""),
      String(scope),
    );
  });
  fill(blockMenu, options);
}

function showScope() {
  const [scope, lead] = [currentScope(), leadingTarget()];
  const leading = /** @type {Stages} */ (view.stages[lead]);
  fill(byId("program", HTMLElement), [
    makePanel(leading, lead, "source", scope),
    makePanel(leading, lead, "ir", scope),
  ]);

  const panels = TARGET_STAGES.filter((stage) => view.panels.has(stage));
  const targets = [...index.targets.keys()].filter((target) => view.targets.has(target));
  const grid = byId("targets", HTMLElement);
  fill(
    grid,
    targets.map((target) => makeColumn(target, panels, scope)),
  );
  grid.className = targets.length > 1 ? "several" : "single";
  grid.style.setProperty("--panels", String(panels.length));
  grid.style.setProperty("--columns", [...grid.children].map(columnWidth).join(" "));
  fitDrawings();
  showChoice();
}

/**
 * A target with wide graphs gets more of the room.
 * @param {Element} column
 */
function columnWidth(column) {
  const share = Math.min(2, Math.max(1, widestDrawing(column) / USUAL_COLUMN));
  return `minmax(${LEAST_COLUMN}px, ${share}fr)`;
}

/**
 * @param {number} target
 * @param {Stage[]} panels
 * @param {Scope} scope
 */
function makeColumn(target, panels, scope) {
  const stages = view.stages[target];
  const column = make("article", "column", makeHeading(index.targets[target], stages));
  if (!stages)
    return fill(column, [...column.children, make("p", "hint", "It is not compiled for this target.")]);
  const rules = make("section", "panel rules", make("h3", "", "Rules"), make("div", "body"));
  rules.dataset.target = String(target);
  column.append(...panels.map((stage) => makePanel(stages, target, stage, scope)), rules);
  for (const [row, child] of [...column.children].entries()) child.setAttribute("style", `--row: ${row + 1}`);
  return column;
}

/** @returns {(Lineage | null)[]} */
function chosenLineages() {
  const { choice, stages } = view;
  const own = choice && stages[choice.target];
  if (!choice || !own) return [];
  const lineage = lineageOf(own, choice.stage, [choice.index]);
  return stages.map((other) => (other === own ? lineage : other && counterpart(other, own, lineage)));
}

function showChoice() {
  const lineages = chosenLineages();
  for (const item of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".item"))) {
    const choice = choiceOf(item);
    item.classList.toggle("related", lineages[choice.target]?.[choice.stage].has(choice.index) ?? false);
    item.ariaPressed = String(isChosen(choice));
  }
  for (const panel of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".rules"))) {
    const target = Number(panel.dataset.target);
    const stages = /** @type {Stages} */ (view.stages[target]);
    fill(panel.children[1], makeRules(stages, lineages[target], index.sites, currentScope()));
  }
  document.querySelectorAll(".panel > .body").forEach(revealRelated);
}

/** @param {Choice} choice */
function isChosen({ target, stage, index }) {
  return view.choice?.target === target && view.choice.stage === stage && view.choice.index === index;
}

/**
 * Scrolls a panel, and not the page, unless some of the selection can be seen in it.
 * @param {Element} body
 */
function revealRelated(body) {
  const frame = body.getBoundingClientRect();
  const related = [...body.querySelectorAll(".related")].map((item) => item.getBoundingClientRect());
  /** @param {DOMRect} box */
  const isSeen = (box) =>
    box.top >= frame.top && box.bottom <= frame.bottom && box.right > frame.left && box.left < frame.right;
  if (!related.length || related.some(isSeen)) return;
  const [{ left, top }] = related;
  body.scrollBy(left - frame.left - frame.width / 3, top - frame.top - frame.height / 3);
}

/** @param {Choice | null} choice */
function choose(choice) {
  view.choice = choice;
  showChoice();
}

/** @param {number} steps */
function stepBlocks(steps) {
  blockMenu.selectedIndex = (blockMenu.selectedIndex + steps + blockMenu.length) % blockMenu.length;
  showScope();
}

/**
 * Buttons that each show or hide one member of a set. The last one stays.
 * @template Member
 * @param {string} id
 * @param {Set<Member>} shown
 * @param {(member: Member) => string} nameOf
 */
function addSwitches(id, shown, nameOf) {
  const switches = [...shown].map((member) => {
    const button = make("button", "switch", nameOf(member));
    button.ariaPressed = "true";
    button.onclick = () => {
      if (!shown.has(member)) shown.add(member);
      else if (shown.size > 1) shown.delete(member);
      button.ariaPressed = String(shown.has(member));
      showScope();
    };
    return button;
  });
  fill(byId(id, HTMLElement), switches.length > 1 ? switches : []);
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  if (button.matches(".item")) choose(isChosen(choiceOf(button)) ? null : choiceOf(button));
  if (button.dataset.scope) {
    blockMenu.value = button.dataset.scope;
    showScope();
  }
}

/** @param {KeyboardEvent} event */
function onKey({ key }) {
  if (key === "Escape") choose(null);
  if (key === "[" || key === "]") stepBlocks(key === "]" ? 1 : -1);
}

function start() {
  byId("file", HTMLElement).textContent = index.file;
  fill(
    functionMenu,
    index.functions.map(({ name }) => new Option(`@${name}`)),
  );
  addSwitches("target-switches", view.targets, (target) => index.targets[target].name);
  addSwitches("stage-switches", view.panels, (stage) => stage);
  functionMenu.onchange = showFunction;
  blockMenu.onchange = showScope;
  byId("previous", HTMLElement).onclick = () => stepBlocks(-1);
  byId("next", HTMLElement).onclick = () => stepBlocks(1);
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  window.addEventListener("resize", fitDrawings);
  showFunction();
}

start();
