//! Loads and stores of words below their alignment. `None` asks for two halfwords.

use sedge_ir::{Access, Align, BinaryOp, SymbolKind, Type};

use crate::Routine;
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val};
use crate::xcore::WORD_BYTES;
use crate::xcore::abi::WORD_ACCESS;
use crate::xcore::data::near;

pub fn load(lowerer: &mut Lowerer<'_>, address: Val, access: Access) -> Option<Val> {
    match lowerer.view(address) {
        Node::Address { base, offset } if access.is_plain() && is_made_aligned(lowerer, base) => {
            Some(from_aligned_words(lowerer, base, offset))
        }
        _ if access.align > Align::BYTE => None,
        _ => Some(lowerer.call_routine(Routine::MisalignedLoad, &[address], Type::I32)),
    }
}

pub fn store(lowerer: &mut Lowerer<'_>, address: Val, value: Val, access: Access) -> Option<Val> {
    (access.align == Align::BYTE).then(|| {
        lowerer.call_procedure(Routine::MisalignedStore, &[address, value]);
        value
    })
}

/// Whether a base is aligned to a word. A slot is made so.
fn is_made_aligned(lowerer: &mut Lowerer<'_>, base: Base) -> bool {
    match base {
        Base::Slot(slot) => {
            let (_, align) = &mut lowerer.frame.slots[slot];
            *align = WORD_ACCESS.align.max(*align);
            true
        }
        Base::Defined(symbol) => match &lowerer.module.symbols[symbol].kind {
            SymbolKind::Data(Some(data)) => {
                data.align >= WORD_ACCESS.align || near(lowerer.module, symbol).is_some()
            }
            _ => false,
        },
        _ => false,
    }
}

fn from_aligned_words(lowerer: &mut Lowerer<'_>, base: Base, offset: i32) -> Val {
    let skew = offset.rem_euclid(WORD_BYTES);
    let start = lowerer.address(base, offset - skew);
    let low = lowerer.load(Type::I32, start, WORD_ACCESS);
    if skew == 0 {
        return low;
    }
    let high = lowerer.load_at(Type::I32, start, WORD_BYTES as u32, WORD_ACCESS);
    let skew_bits = u64::from(skew as u32 * u8::BITS);
    let low = lowerer.binary_with(BinaryOp::LShr, low, skew_bits);
    let high = lowerer.binary_with(BinaryOp::Shl, high, u64::from(u32::BITS) - skew_bits);
    lowerer.binary(BinaryOp::Or, low, high)
}
