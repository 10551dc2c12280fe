// Uses a page for the tests in `browser.rs`.

/**
 * Replaces the page by what some steps give, and the errors on the way.
 * @param {() => unknown} steps
 */
function report(steps) {
  /** @type {string[]} */
  const errors = [];
  window.addEventListener("error", ({ message }) => errors.push(message));
  let value = null;
  try {
    value = steps();
  } catch (error) {
    errors.push(String(error));
  }
  const output = document.createElement("output");
  const asEscape = (/** @type {string} */ letter) => `\\u00${letter.charCodeAt(0).toString(16)}`;
  output.textContent = JSON.stringify({ value, errors }).replace(/[<>&]/g, asEscape);
  document.documentElement.replaceChildren(output);
}

/**
 * @param {string} selector
 * @param {number} [target] Limits the search to one column.
 */
function find(selector, target) {
  const root = target === undefined ? document : document.querySelectorAll(".column")[target];
  return [...root.querySelectorAll(selector)];
}

/**
 * @param {string} selector
 * @param {number} [target]
 */
function visible(selector, target) {
  return find(selector, target).map(({ textContent }) => textContent);
}

/**
 * @param {string} selector
 * @param {number} [target]
 */
function related(selector, target) {
  return find(selector, target).flatMap((it) => (it.closest(".related") ? [it.textContent] : []));
}

/**
 * Clicks the first button that has some text.
 * @param {string} within
 * @param {string} text
 */
function click(within, text) {
  const button = find(`${within} button`).find(({ textContent }) => textContent?.includes(text));
  if (!(button instanceof HTMLElement)) throw new Error(`${within} has no button with ${text}`);
  button.click();
}

/** @param {string} key */
function press(key) {
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
}

/**
 * @param {string} id
 * @param {number} option
 */
function pick(id, option) {
  const menu = byId(id, HTMLSelectElement);
  menu.selectedIndex = option;
  menu.dispatchEvent(new Event("change"));
}

/** @param {string} link */
function strokeOf(link) {
  return getComputedStyle(find(`.drawing .${link}`)[0]).stroke;
}

function overlappingNodes() {
  const overlaps = find(".drawing").flatMap((drawing) => {
    const boxes = [...drawing.querySelectorAll(".node")].map((node) => node.getBoundingClientRect());
    return boxes.filter((a) =>
      boxes.some(
        (b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
      ),
    );
  });
  return overlaps.length;
}
