// Makes elements. Text only ever becomes a text node, so no name is taken for markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * For lists that may be too long to be arguments.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Node[]} children
 */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Something that stands for an item, and can be chosen.
 * @param {Choice} choice
 * @param {string} className
 * @param {...(Node | string)} children
 */
function makeItem({ target, stage, index }, className, ...children) {
  const button = make("button", `item ${className}`, ...children);
  Object.assign(button.dataset, { target, stage, index });
  return button;
}

/**
 * @param {HTMLElement} item
 * @returns {Choice}
 */
function choiceOf({ dataset }) {
  const stage = /** @type {Stage} */ (dataset.stage);
  return { target: Number(dataset.target), stage, index: Number(dataset.index) };
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
