//! Runs a target's intrinsics, whose meanings only that target knows.

use super::{Datum, Int, Lane};
use crate::{ByteOrder, IntrinsicName, Type};

/// An operand of an intrinsic. A vector is the integer that is stored as it is.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicOperand {
    pub width: u32,
    pub bits: u128,
    pub is_constant: bool,
}

/// Takes the operands and the width of each result. Gives the results, or `None` if the target has no such thing.
pub type Intrinsics = fn(&IntrinsicName, &[IntrinsicOperand], &[u32]) -> Option<Vec<u128>>;

/// Each operand says whether it is a constant. One unspecified bit leaves all of the results unspecified.
pub(super) fn run(
    meaning: Intrinsics,
    name: &IntrinsicName,
    operands: &[(Datum, bool)],
    results: &[Type],
    order: ByteOrder,
) -> Option<Vec<Datum>> {
    let is_exact = operands.iter().all(|(operand, _)| operand.is_exact());
    let pack = |&(ref operand, is_constant): &(Datum, bool)| {
        let packed = operand.pack(order);
        IntrinsicOperand { width: packed.width(), bits: packed.bits.low_u128(), is_constant }
    };
    let operands: Vec<_> = operands.iter().map(pack).collect();
    let widths: Vec<_> = results.iter().map(|ty| ty.bits()).collect();
    let unpack = |(bits, &ty): (u128, &Type)| {
        Datum::unpack(Lane::exact(Int::new(ty.bits(), bits)).only_if(is_exact), ty, order)
    };
    Some(meaning(name, &operands, &widths)?.into_iter().zip(results).map(unpack).collect())
}
