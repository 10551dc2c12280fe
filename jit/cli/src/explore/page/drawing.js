// Draws a part of a DAG: buttons for its nodes, over a picture of its edges.

/** How far apart two links between the same nodes are. */
const LINK_SPACING = 9;
const HEAD_LENGTH = 6;
/** No edge meets a node so near to its side. */
const CORNER = 12;
/** A wide drawing shrinks to fit, but no more than this. */
const LEAST_ZOOM = 0.7;

/**
 * @param {Drawing} drawing
 * @param {Item[]} items
 * @param {number} target
 * @param {DagStage} stage
 */
function makeDrawing(drawing, items, target, stage) {
  const nodes = drawing.boxes.map(([left, top, width, height], offset) => {
    const index = drawing.first + offset;
    const { label, text, kind } = items[index];
    const name = label ? [make("small", "", label)] : [];
    const node = makeItem({ target, stage, index }, `node ${kind}`, ...name, make("span", "", text));
    node.title = text;
    node.style.cssText = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
    return node;
  });
  const element = make("div", "drawing", makeEdges(drawing), ...nodes);
  const [width, height] = drawing.size;
  element.style.cssText = `width: ${width}px; height: ${height}px`;
  return element;
}

/** @param {Drawing} drawing */
function makeEdges(drawing) {
  const template = byId("edges", HTMLTemplateElement).content;
  const blank = /** @type {SVGPathElement} */ (template.querySelector("path"));
  const paths = drawing.edges.flatMap((edge) =>
    edge.links.map((link, place) => {
      const path = /** @type {SVGPathElement} */ (blank.cloneNode());
      const shift = (place - (edge.links.length - 1) / 2) * LINK_SPACING;
      path.setAttribute("d", route(edge, drawing));
      path.setAttribute("transform", `translate(${shift})`);
      path.classList.add(link);
      return path;
    }),
  );
  return fill(/** @type {SVGElement} */ (template.children[0].cloneNode()), paths);
}

/**
 * An edge goes straight down through each row, and bends only between rows, so it passes under no node.
 * @param {Edge} edge
 * @param {Drawing} drawing
 */
function route({ ends, via }, { boxes, first }) {
  const [input, user] = ends.map((end) => boxes[end - first]);
  const [, inputTop, , height] = input;
  const start = [port(input, via.at(0) ?? middleOf(user)), inputTop + height];
  const end = [port(user, via.at(-1) ?? middleOf(input)), user[1] - HEAD_LENGTH];
  const pitch = (user[1] - inputTop) / (via.length + 1);
  const crossings = via.map((x, row) => [x, inputTop + (row + 1) * pitch, height]);

  let [x, y] = start;
  let path = `M${x},${y}`;
  for (const [nextX, top, length] of [...crossings, [...end, HEAD_LENGTH]]) {
    const bend = (y + top) / 2;
    path += ` C${x},${bend} ${nextX},${bend} ${nextX},${top} v${length}`;
    [x, y] = [nextX, top + length];
  }
  return path;
}

/** @param {Box} box */
function middleOf([left, , width]) {
  return left + width / 2;
}

/**
 * Where an edge meets a node. It leans towards its other end, so that several edges stay apart.
 * @param {Box} box
 * @param {number} otherEnd
 */
function port(box, otherEnd) {
  const [, , width] = box;
  const reach = Math.max(0, width / 2 - CORNER);
  return middleOf(box) + reach * Math.tanh((otherEnd - middleOf(box)) / width);
}

function fitDrawings() {
  const drawings = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".drawing"))];
  // All are measured before any is changed, so that the browser lays out the page only once.
  const rooms = drawings.map((drawing) => drawing.parentElement?.clientWidth ?? 0);
  drawings.forEach((drawing, at) => {
    const fitting = (rooms[at] - 1) / Number.parseFloat(drawing.style.width);
    drawing.style.zoom = String(Math.max(LEAST_ZOOM, Math.min(1, fitting)));
  });
}

/** @param {Element} column */
function widestDrawing(column) {
  const drawings = /** @type {NodeListOf<HTMLElement>} */ (column.querySelectorAll(".drawing"));
  return [...drawings].reduce((most, { style }) => Math.max(most, Number.parseFloat(style.width)), 0);
}
