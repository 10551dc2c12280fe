//! Tells the run time how to walk through a function's frame.

use sedge_ir::Module;
use sedge_isel::{Callee, Code, FrameShape};
use sedge_runtime::{CallSite, Description, FrameRule};

use super::Part;

/// `None` for a function that no walk can meet.
pub fn describe(part: &Part<'_>, callee: Callee, code: &Code) -> Option<Description> {
    if !code.has_calls() {
        return None;
    }
    let placed = code.sites.iter().filter(|site| site.position != 0);
    Some(Description {
        rule: frame_rule(code.frame),
        name: name_of(part.module, callee).filter(|_| !part.is_bridge).map(Into::into),
        sites: placed.map(|site| CallSite { return_offset: site.return_offset, position: site.position }).collect(),
        roots: Box::default(),
    })
}

fn name_of(module: &Module, callee: Callee) -> Option<&str> {
    if let Callee::Symbol(symbol) = callee { Some(&module.symbols[symbol].name) } else { None }
}

fn frame_rule(shape: FrameShape) -> FrameRule {
    match shape {
        FrameShape::Linked => FrameRule::Linked,
        FrameShape::Unknown => unreachable!("a host's frames can be walked"),
        FrameShape::Fixed { return_address, frame_pointer } => FrameRule::Fixed { return_address, frame_pointer },
    }
}
