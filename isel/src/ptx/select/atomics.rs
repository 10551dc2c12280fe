//! Atomics, with the whole system as their scope. What `atom` lacks is a loop round its compare-and-swap.

use sedge_ir::{AtomicOp, Ordering};

use super::{Selector, holes, sign_of};
use crate::dag::{Node, NodeId};

fn semantics(ordering: Ordering) -> &'static str {
    if ordering == Ordering::Sequential { Ordering::AcquireRelease.name() } else { ordering.name() }
}

/// The instruction that `atom` is named after, and the kind of its type.
fn operation(op: AtomicOp) -> (&'static str, char) {
    match op {
        AtomicOp::Exchange => ("exch", 'b'),
        AtomicOp::Add => ("add", 'u'),
        AtomicOp::And | AtomicOp::Nand => ("and", 'b'),
        AtomicOp::Or | AtomicOp::Xor => (op.name(), 'b'),
        AtomicOp::SMin | AtomicOp::UMin => ("min", sign_of(op == AtomicOp::SMin)),
        AtomicOp::SMax | AtomicOp::UMax => ("max", sign_of(op == AtomicOp::SMax)),
        AtomicOp::Sub => unreachable!("it is lowered to an addition"),
    }
}

/// The lines that turn `%cell` into its new value.
fn change(op: Option<AtomicOp>, width: u32) -> String {
    match op {
        None => "setp.eq.b32 %again, %cell, %value0;\nselp.b32 %cell, %value1, %cell, %again;".into(),
        Some(AtomicOp::Exchange) => "mov.b32 %cell, %value0;".into(),
        Some(AtomicOp::Nand) => format!("and.b{width} %cell, %cell, %value0;\nnot.b{width} %cell, %cell;"),
        Some(op) => {
            let (name, kind) = operation(op);
            format!("{name}.{kind}32 %cell, %cell, %value0;")
        }
    }
}

/// A loop on the word that holds the cell. `$0` is the address, `$1` the old value, and the values follow.
fn retrying(op: Option<AtomicOp>, bits: u32, semantics: &str, space: &str) -> String {
    let (width, values) = (bits.max(u32::BITS), if op.is_some() { 1 } else { 2 });
    let kind = sign_of(matches!(op, Some(AtomicOp::SMin | AtomicOp::SMax)));
    let mut lines = vec![
        format!(".reg .b{width} %old, %seen, %cell, %value<{values}>;"),
        ".reg .b64 %word;\n.reg .b32 %shift;\n.reg .pred %again;".into(),
        format!("and.b64 %word, $0, -{};", width / u8::BITS),
        "sub.s64 %word, $0, %word;\ncvt.u32.u64 %shift, %word;\nsub.s64 %word, $0, %word;".into(),
        "shl.b32 %shift, %shift, 3;".into(),
    ];
    lines.extend(
        (0..values).map(|index| format!("cvt.{kind}{width}.{kind}{bits} %value{index}, ${};", index + 2)),
    );
    lines.extend([
        format!("ld.relaxed.sys{space}.b{width} %seen, [%word];"),
        format!("$$retry:\nmov.b{width} %old, %seen;"),
        format!("bfe.{kind}{width} %cell, %old, %shift, {bits};"),
        format!("cvt.u{}.u{width} $1, %cell;", bits.max(u16::BITS)),
        change(op, width),
        format!("bfi.b{width} %cell, %cell, %old, %shift, {bits};"),
        format!("atom.{semantics}.sys{space}.cas.b{width} %seen, [%word], %old, %cell;"),
        format!("setp.ne.b{width} %again, %seen, %old;\n@%again bra $$retry;"),
    ]);
    lines.join("\n")
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, id: NodeId) {
        match self.dag[id] {
            Node::AtomicUpdate { op, address, value, bytes, ordering } => {
                self.update(id, Some(op), address, &[value], bytes, ordering);
            }
            Node::CompareExchange { address, expected, replacement, bytes, ordering } => {
                self.update(id, None, address, &[expected, replacement], bytes, ordering);
            }
            Node::Fence { ordering: None | Some(Ordering::Relaxed) } => {}
            Node::Fence { ordering: Some(Ordering::Sequential) } => {
                self.fence_if_sequential(Ordering::Sequential)
            }
            _ => self.put("fence.acq_rel.sys", []),
        }
    }

    /// PTX's memory model has a sequentially consistent access as this fence and then the access.
    pub(super) fn fence_if_sequential(&mut self, ordering: Ordering) {
        if ordering == Ordering::Sequential {
            self.put("fence.sc.sys", []);
        }
    }

    /// With no `op`, it is a compare-and-swap.
    fn update(
        &mut self,
        id: NodeId,
        op: Option<AtomicOp>,
        address: NodeId,
        values: &[NodeId],
        bytes: u8,
        ordering: Ordering,
    ) {
        let (bits, semantics) = (u32::from(bytes) * u8::BITS, semantics(ordering));
        let mut operands = vec![self.result(id)];
        operands.extend(values.iter().map(|&value| self.register(value)));
        self.fence_if_sequential(ordering);
        if bits < u32::BITS || op == Some(AtomicOp::Nand) {
            let (space, own) = self.within_space(address);
            operands.insert(0, self.register(own));
            return self.in_scope(|s| s.put_text(retrying(op, bits, semantics, space), operands));
        }
        let (place, (name, kind)) = (self.place(address), op.map_or(("cas", 'b'), operation));
        let inputs = holes(2, values.len());
        let text = format!(
            "atom.{semantics}.sys{}.{name}.{kind}{bits} $1, {}, {inputs};",
            place.space,
            place.syntax()
        );
        self.put_text(text, [place.base].into_iter().chain(operands));
    }
}
