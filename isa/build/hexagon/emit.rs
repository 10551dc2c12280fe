//! Writes the table as Rust. Rows refer to shared pools by index, since a pointer would need
//! a dynamic relocation at every start of the program.

use super::attributes;
use super::rows::Row;
use super::syntax::{Operand, Syntax};
use std::collections::HashMap;

/// The decoder's index goes by so many of a word's top bits.
const INDEX_BITS: u32 = 11;

/// Lists laid end to end, each once.
#[derive(Default)]
struct Pool {
    items: Vec<String>,
    starts: HashMap<Vec<String>, usize>,
}

#[derive(Default)]
struct Pools {
    text: String,
    operands: Pool,
    opcodes: Pool,
    sources: Pool,
}

impl Pool {
    fn span(&mut self, list: impl IntoIterator<Item = String>) -> String {
        let list: Vec<String> = list.into_iter().collect();
        let length = list.len();
        let start = self.starts.entry(list).or_insert_with_key(|list| {
            self.items.extend_from_slice(list);
            self.items.len() - length
        });
        format!("Span({start}, {length})")
    }
}

impl Pools {
    fn text(&mut self, text: &str) -> String {
        self.text += text;
        format!("Span({}, {})", self.text.len() - text.len(), text.len())
    }

    fn operands(&mut self, syntax: &Syntax) -> String {
        self.operands.span(syntax.operands.iter().map(|Operand { kind, is_read, is_written, field, .. }| {
            format!("Operand {{ kind: Kind::{kind}, is_read: {is_read}, is_written: {is_written}, field: {field:#x} }}")
        }))
    }
}

pub fn table(rows: &[Row], subs: &[Row]) -> Result<String, String> {
    let mut pools = Pools::default();
    let mut expanded_subs = Vec::new();
    for sub in subs {
        let meaning = attributes::pattern(&sub.syntax.shape, &sub.syntax.arguments, rows);
        let (index, meaning) = meaning.map_err(|cause| format!("{}: {cause}", sub.place))?;
        expanded_subs.push((index, sub_row(sub, &meaning, &mut pools)));
    }
    expanded_subs.sort_by_key(|(index, _)| *index);

    let mut kin: HashMap<String, Vec<String>> = HashMap::new();
    for row in rows {
        kin.entry(attributes::kinship(&row.syntax)).or_default().push(opcode(row));
    }
    let mut full_rows = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let forms = pools.opcodes.span(kin[&attributes::kinship(&row.syntax)].clone());
        let first_sub = expanded_subs.partition_point(|sub| sub.0 < index);
        let sub_count = expanded_subs.partition_point(|sub| sub.0 <= index) - first_sub;
        let fields = fields(row, rows, &mut pools).map_err(|cause| format!("{}: {cause}", row.place))?;
        full_rows.push(format!("Row {{ {fields}, forms: {forms}, subs: Span({first_sub}, {sub_count}) }}"));
    }

    let mut by_name: Vec<String> = rows.iter().map(opcode).collect();
    by_name.sort();
    let is_fused = |row: &&Row| row.syntax.shape.contains("jump") && row.syntax.shape.contains([';', 'N']);
    let index = decoding_index(rows, &mut pools.opcodes);
    let spellings = spellings(rows, &mut pools);
    let variants = rows.iter().map(|row| format!("#[doc = \"`{}`\"] {},\n", row.syntax.text, row.name));
    Ok([
        "/// An instruction of the table, under the architecture's own tag.\n".into(),
        "#[allow(non_camel_case_types, reason = \"the tags are the architecture's\")]\n".into(),
        "#[derive(Clone, Copy, PartialEq, Eq, Hash)]\n".into(),
        format!("pub enum Opcode {{\n{}}}\n", variants.collect::<String>()),
        format!("const INDEX_BITS: u32 = {INDEX_BITS};\n"),
        format!("static TEXT: &str = {:?};\n", pools.text),
        array("ROWS", "Row", full_rows),
        array("SUB_ROWS", "SubRow", expanded_subs.into_iter().map(|(_, code)| code).collect()),
        array("OPERANDS", "Operand", pools.operands.items),
        array("OPCODES", "Opcode", pools.opcodes.items),
        array("BY_NAME", "Opcode", by_name),
        array("FUSED_JUMPS", "Opcode", rows.iter().filter(is_fused).map(opcode).collect()),
        array("SOURCES", "Source", pools.sources.items),
        array("SPELLINGS", "Spelling", spellings),
        array("BY_TOP_BITS", "Span", index),
    ]
    .concat())
}

fn fields(row: &Row, rows: &[Row], pools: &mut Pools) -> Result<String, String> {
    let Row { syntax, mask, bits, .. } = row;
    Ok(format!(
        "{}, guard: {}, accumulation: {}, family: {}, mask: {mask:#x}, bits: {bits:#x}, name: {}, syntax: {}, operands: {}",
        attributes::heading(&row.heading)?,
        attributes::guard(syntax),
        attributes::accumulation(syntax),
        attributes::family(row, rows)?,
        pools.text(&row.name),
        pools.text(&syntax.template),
        pools.operands(syntax),
    ))
}

fn sub_row(row: &Row, meaning: &str, pools: &mut Pools) -> String {
    let Row { syntax, mask, bits, .. } = row;
    let (group, operands) = (row.duplex_group().unwrap_or_default(), pools.operands(syntax));
    format!(
        "SubRow {{ group: Group::{group}, mask: {mask:#x}, bits: {bits:#x}, operands: {operands}, meaning: {meaning} }}"
    )
}

/// The rows in the order of their shapes, as the assembler writes those.
fn spellings(rows: &[Row], pools: &mut Pools) -> Vec<String> {
    let shape = |row: &Row| row.syntax.shape.replace(' ', "").replace('N', "R").replace('I', "i");
    let mut rows: Vec<&Row> = rows.iter().filter(|row| !row.syntax.shape.contains(';')).collect();
    rows.sort_by_cached_key(|row| shape(row));
    let spelling = |row: &Row| {
        let arguments = pools.sources.span(row.syntax.arguments.iter().map(attributes::source));
        format!(
            "Spelling {{ opcode: {}, shape: {}, arguments: {arguments} }}",
            opcode(row),
            pools.text(&shape(row))
        )
    };
    rows.into_iter().map(spelling).collect()
}

/// For each value of the top bits, the rows that may match.
fn decoding_index(rows: &[Row], opcodes: &mut Pool) -> Vec<String> {
    let shift = u32::BITS - INDEX_BITS;
    let candidates =
        |top: u32| rows.iter().filter(move |row| (top ^ row.bits >> shift) & row.mask >> shift == 0);
    (0..1 << INDEX_BITS).map(|top| opcodes.span(candidates(top).map(opcode))).collect()
}

fn opcode(row: &Row) -> String {
    format!("Opcode::{}", row.name)
}

fn array(name: &str, element: &str, items: Vec<String>) -> String {
    format!("static {name}: [{element}; {}] = [\n{},\n];\n", items.len(), items.join(",\n"))
}
