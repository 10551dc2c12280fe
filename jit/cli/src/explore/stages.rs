//! Turns the back end's explanation of one function into the page's model.

use std::collections::{BTreeMap, HashMap};

use sedge::internals::explain::{self, CodeLine, DagNode, IrLine, NodeKind, Site};
use sedge::internals::{Explored, Explorer};

use super::layout;
use super::model::{Drawings, Item, Quotation, Rule, Stages};

/// A line of the source, or the bytes of a table, are cut after so many.
const MOST_LETTERS: usize = 400;
const MOST_BYTES: usize = 16;

/// The places of the rules that any function on the page has used.
#[derive(Default)]
pub struct Sites {
    pub quotations: Vec<Quotation>,
    numbers: HashMap<Site, Option<usize>>,
}

/// The uses of rules in one function. Several items may share one.
struct Rules<'s> {
    list: Vec<Rule>,
    numbers: HashMap<explain::Rule, usize>,
    sites: &'s mut Sites,
}

/// `counts` has one for each line of the code.
pub fn describe(
    explorer: &Explorer,
    explored: Explored,
    counts: Option<Vec<u64>>,
    sites: &mut Sites,
) -> Stages {
    let Explored { explanation, code, in_ptx } = explored;
    let mut rules = Rules { list: Vec::new(), numbers: HashMap::new(), sites };
    let (source, ir) = source_and_ir(explorer, explanation.ir, &mut rules);
    let drawings =
        Drawings { built: layout::draw(&explanation.built), lowered: layout::draw(&explanation.lowered) };
    let bytes = in_ptx.is_none().then_some(&explanation.code.bytes[..]);
    let mut code = rules.items(code, |line| code_line(line, bytes));
    code.iter_mut().zip(counts.into_iter().flatten()).for_each(|(line, count)| line.count = Some(count));
    Stages {
        source,
        ir,
        built: rules.items(explanation.built, node),
        lowered: rules.items(explanation.lowered, node),
        selected: rules
            .items(explanation.selected, |it| Item { dag_block: Some(it.dag_block), ..Item::default() }),
        code,
        drawings,
        rules: rules.list,
        code_bytes: bytes.map(<[u8]>::len),
    }
}

fn source_and_ir(
    explorer: &Explorer,
    mut ir: Vec<explain::Item<IrLine>>,
    rules: &mut Rules,
) -> (Vec<Item>, Vec<Item>) {
    // What the optimiser has made is at offset 0.
    let line_of =
        |item: &explain::Item<IrLine>| explorer.line_at(item.detail.text_offset.filter(|&at| at > 0)?);
    let lines: BTreeMap<_, _> = ir.iter().filter_map(line_of).collect();
    let numbers: Vec<_> = lines.keys().copied().collect();
    for item in &mut ir {
        item.from.extend(line_of(item).and_then(|(number, _)| numbers.binary_search(&number).ok()));
    }
    let source = lines.into_iter().map(|(number, text)| Item {
        text: text.chars().take(MOST_LETTERS).collect(),
        label: number.to_string(),
        ..Item::default()
    });
    (source.collect(), rules.items(ir, |_| Item::default()))
}

fn node(node: DagNode) -> Item {
    let kind = match node.kind {
        NodeKind::Value => "value",
        NodeKind::Effect => "effect",
        NodeKind::Target => "target",
        NodeKind::Exit => "exit",
    };
    Item { label: node.name, kind: Some(kind), ..Item::default() }
}

/// Code that is text has no `bytes`.
fn code_line(line: CodeLine, bytes: Option<&[u8]>) -> Item {
    let Some(bytes) = bytes else { return Item { kind: line.remark, ..Item::default() } };
    let own = &bytes[line.bytes.start as usize..line.bytes.end as usize];
    let digits = own.iter().take(MOST_BYTES).map(|byte| format!("{byte:02x}"));
    let bytes = digits.chain((own.len() > MOST_BYTES).then(|| "…".into())).collect();
    Item { label: format!("{:x}", line.bytes.start), kind: line.remark, bytes, ..Item::default() }
}

impl Rules<'_> {
    fn items<D>(&mut self, items: Vec<explain::Item<D>>, of_detail: impl Fn(D) -> Item) -> Vec<Item> {
        let item = |item: explain::Item<D>| Item {
            text: item.text,
            block: item.block.map(|block| block.as_u32()),
            from: item.from,
            rules: item.rules.into_iter().map(|rule| self.number(rule)).collect(),
            ..of_detail(item.detail)
        };
        items.into_iter().map(item).collect()
    }

    fn number(&mut self, rule: explain::Rule) -> usize {
        *self.numbers.entry(rule).or_insert_with_key(|rule| {
            let site = rule.site.and_then(|site| self.sites.number(site));
            self.list.push(Rule { action: rule.action, subject: rule.subject.clone(), site });
            self.list.len() - 1
        })
    }
}

impl Sites {
    fn number(&mut self, site: Site) -> Option<usize> {
        *self.numbers.entry(site).or_insert_with(|| {
            let explain::Quotation { function, path, line, lines, first_line } = site.quote()?;
            self.quotations.push(Quotation { function, path, line, lines, first_line });
            Some(self.quotations.len() - 1)
        })
    }
}
