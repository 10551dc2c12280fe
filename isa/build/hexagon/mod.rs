//! Compiles Hexagon's table. `src/hexagon/table/mod.rs` describes the rows.

mod attributes;
mod emit;
mod rows;
mod syntax;

use std::fs;
use std::path::Path;

const FILES: [&str; 13] = [
    "alu32",
    "xtype",
    "shift",
    "multiply",
    "vector",
    "float",
    "loads",
    "stores",
    "jumps",
    "compare_jumps",
    "control",
    "system",
    "duplex",
];

pub fn compile(folder: &Path) -> Result<String, String> {
    let mut all = Vec::new();
    for name in FILES {
        let path = folder.join(name).with_extension("rows");
        let text = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        all.extend(rows::read(&path.display().to_string(), &text)?);
    }
    rows::refuse_overlaps(&all)?;
    let (subs, full): (Vec<_>, Vec<_>) = all.into_iter().partition(|row| row.duplex_group().is_some());
    emit::table(&full, &subs)
}
