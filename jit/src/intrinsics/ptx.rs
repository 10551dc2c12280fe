//! What PTX asks of intrinsics, assembly and pointers, and what its intrinsics mean to a thread that runs alone.

use sedge_ir::interpreter::IntrinsicOperand;
use sedge_ir::{Constant, Function, Inst, InstData, IntrinsicName, Type, Value, space};
use sedge_isa::ptx::{IntrinsicType, intrinsic};

const WARP_SIZE: u128 = 32;
/// The mask of the first lane, which is the only one.
const OWN_LANE: u128 = 1;

/// The error names the instruction, and says what is wrong with it.
pub fn check(body: &Function, inst: Inst) -> Result<(), String> {
    let mut values: Vec<_> = body.results(inst).collect();
    let result_count = values.len();
    body.visit_operands(inst, |operand| values.push(operand));
    let (data, types) = (body.inst(inst), || values.iter().map(|&value| body.ty(value)));
    if let Some(ty) = types().find(|ty| ty.address_space().is_some_and(|space| !space::ALL.contains(&space)))
    {
        return Err(format!("`{}` uses {ty}, and ptx has no such address space", data.mnemonic()));
    }
    match *data {
        InstData::Intrinsic { name, .. } => {
            let (name, (results, operands)) = (&body.intrinsics[name], values.split_at(result_count));
            check_intrinsic(body, name, results, operands).map_err(|cause| format!("`{name}` {cause}"))
        }
        InstData::Assembly { text, .. } if !body.assembly_texts[text].is_ascii() => {
            Err("`asm` has text that is not ASCII, which PTX forbids".into())
        }
        InstData::Assembly { .. } if let Some(ty) = types().find(|&ty| register_type(ty).is_none()) => {
            Err(format!("`asm` uses {ty}, which no register of PTX holds"))
        }
        _ => Ok(()),
    }
}

fn check_intrinsic(
    body: &Function,
    name: &IntrinsicName,
    results: &[Value],
    operands: &[Value],
) -> Result<(), String> {
    let wanted = intrinsic(name.operation()).ok_or("is not one of the intrinsics of PTX for sm_80")?;
    let fits = |(&wanted, &value): (&IntrinsicType, &Value)| match wanted {
        IntrinsicType::Immediate => {
            body.ty(value) == Type::I32 && matches!(body.constant(value), Some(Constant::Bits(_)))
        }
        IntrinsicType::Pointer => body.ty(value).is_pointer() && !body.ty(value).is_vector(),
        _ => register_type(body.ty(value)) == Some(wanted),
    };
    for (verb, wanted, found) in [("takes", &wanted.operands, operands), ("gives", &wanted.results, results)]
    {
        if wanted.len() != found.len() || !wanted.iter().zip(found).all(fits) {
            let wanted: Vec<_> = wanted.iter().map(IntrinsicType::to_string).collect();
            return Err(format!("{verb} ({})", wanted.join(", ")));
        }
    }
    Ok(())
}

fn register_type(ty: Type) -> Option<IntrinsicType> {
    Some(match ty {
        Type::I1 => IntrinsicType::I1,
        Type::I16 => IntrinsicType::I16,
        Type::I32 => IntrinsicType::I32,
        Type::I64 => IntrinsicType::I64,
        Type::F32 => IntrinsicType::F32,
        Type::F64 => IntrinsicType::F64,
        _ if ty.is_pointer() && !ty.is_vector() => IntrinsicType::Pointer,
        _ => return None,
    })
}

/// The results in a launch of one block of one thread. Arithmetic and memory are left to the simulator.
pub fn evaluate(name: &IntrinsicName, operands: &[IntrinsicOperand], results: &[u32]) -> Option<Vec<u128>> {
    let words: Vec<_> = name.operation().split('.').collect();
    let operands: Vec<_> = operands.iter().map(|operand| operand.bits).collect();
    let mut values = match (&words[..], &operands[..]) {
        (["tid" | "ctaid" | "laneid" | "warpid" | "lanemask_lt", ..], []) => vec![0],
        (["ntid" | "nctaid", _], []) => vec![1],
        (["lanemask_eq" | "lanemask_le" | "activemask", ..], []) => vec![OWN_LANE],
        (["lanemask_ge"], []) => vec![u32::MAX.into()],
        (["lanemask_gt"], []) => vec![u128::from(u32::MAX) - OWN_LANE],
        (
            ["bar" | "barrier", "sync"] | ["bar", "warp", "sync"] | ["membar" | "fence" | "nanosleep", ..],
            _,
        ) => vec![],
        (["bar" | "barrier", "red", ..], &[_, vote]) => vec![vote],
        (["vote", "sync", "uni", _], _) => vec![true.into()],
        (["vote" | "redux", ..], &[value, _]) => vec![value],
        (["match", ..], _) => vec![OWN_LANE, true.into()],
        (["shfl", "sync", mode, ..], &[value, lane, limits, _]) => {
            vec![value, reads_own_lane(mode, lane, limits)?.into()]
        }
        _ => return None,
    };
    values.truncate(results.len());
    Some(values)
}

/// False if a shuffle's source is out of range, so that the thread keeps its value. `None` if the source is absent.
fn reads_own_lane(mode: &str, lane: u128, limits: u128) -> Option<bool> {
    let [edge, segment, lane] = [limits, limits >> u8::BITS, lane].map(|field| field % WARP_SIZE);
    let (edge, source) = (edge & !segment, if mode == "idx" { lane & !segment } else { lane });
    match source {
        _ if mode == "up" => Some(source == 0 && edge == 0),
        0 => Some(true),
        _ => (source > edge).then_some(false),
    }
}
