//! Places the nodes of each block, with operands above their users, and finds ways for the long edges.

use std::collections::BTreeMap;

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use sedge::internals::explain::{DagNode, Item, Link};
use unicode_width::UnicodeWidthStr;

use super::model::{Drawing, Edge};

/// A layout takes more than linear time, and nobody can read a large one, so a long block is drawn in parts.
const MOST_NODES: usize = 32;

// In pixels, to suit `.node` in `page/page.css`, which cuts a longer text.
const LETTER_WIDTH: f64 = 6.7;
const MOST_LETTERS: usize = 30;
const PADDING: f64 = 16.0;
const NODE_HEIGHT: f64 = 30.0;
const GAP: Point = Point { x: 16.0, y: 22.0 };
const MARGIN: f64 = 6.0;

pub fn draw(nodes: &[Item<DagNode>]) -> Vec<Drawing> {
    let blocks = nodes.chunk_by(|a, b| a.detail.dag_block == b.detail.dag_block);
    let parts = blocks.flat_map(|block| block.chunks(block.len().div_ceil(block.len().div_ceil(MOST_NODES))));
    let mut next = 0;
    parts
        .map(|part| {
            next += part.len();
            draw_part(part, next - part.len())
        })
        .collect()
}

/// `first` is the index of the part's first node. An operand outside the part is only named, in its user's text.
fn draw_part(nodes: &[Item<DagNode>], first: usize) -> Drawing {
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    graph.dag.set_validate(false);
    let handles: Vec<_> = nodes.iter().map(|node| graph.add_node(element(node))).collect();

    // In the order of their users, or the library's search for cycles would take exponential time.
    let mut links: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (user, node) in (first..).zip(nodes) {
        for &(input, link) in node.detail.inputs.iter().filter(|(input, _)| (first..user).contains(input)) {
            links.entry((user, input)).or_default().push(link_name(link));
        }
    }
    for &(user, input) in links.keys() {
        graph.add_edge(Arrow::simple(""), handles[input - first], handles[user - first]);
    }
    let mut routes = Routes::default();
    graph.do_it(false, false, false, &mut routes);

    let corners = graph.iter_nodes().map(|node| graph.pos(node).bbox(false));
    let (least, most) = corners.reduce(enclosing).expect("a part has a node");
    let pixel = |point: Point| [point.x - least.x, point.y - least.y].map(|it| (it + MARGIN).round() as i32);
    let boxes = handles.iter().map(|&node| {
        let (corner, size) = (pixel(graph.pos(node).bbox(false).0), graph.pos(node).size(false));
        [corner[0], corner[1], size.x as i32, size.y as i32]
    });
    let edges = links.into_iter().zip(routes.0).map(|(((user, input), links), via)| Edge {
        ends: [input, user],
        links,
        via: via.into_iter().map(|point| pixel(point)[0]).collect(),
    });
    let size = pixel(most.add(Point::splat(MARGIN)));
    Drawing {
        dag_block: nodes[0].detail.dag_block,
        first,
        size,
        boxes: boxes.collect(),
        edges: edges.collect(),
    }
}

fn enclosing(a: (Point, Point), b: (Point, Point)) -> (Point, Point) {
    (Point::new(a.0.x.min(b.0.x), a.0.y.min(b.0.y)), Point::new(a.1.x.max(b.1.x), a.1.y.max(b.1.y)))
}

fn element(node: &Item<DagNode>) -> Element {
    let letters = node.text.width().max(node.detail.name.width()).min(MOST_LETTERS);
    let size = Point::new((letters as f64 * LETTER_WIDTH + PADDING).ceil(), NODE_HEIGHT);
    let plain = Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::TopToBottom, size);
    Element { pos: Position::new(Point::zero(), size, Point::zero(), GAP), ..plain }
}

fn link_name(link: Link) -> &'static str {
    match link {
        Link::Operand => "operand",
        Link::Chain => "chain",
        Link::Glue => "glue",
    }
}

/// Keeps only where each edge crosses the rows between its ends, in the order in which the edges were added.
#[derive(Default)]
struct Routes(Vec<Vec<Point>>);

impl RenderBackend for Routes {
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        self.0.push(path[1..path.len() - 1].iter().map(|&(_control, point)| point).collect());
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
