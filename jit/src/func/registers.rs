//! Which registers of the host a typed call's values take.

use sedge_ir::Type;
use sedge_runtime::Arguments;

use crate::typed::sealed::Results as _;
use crate::{FnType, Param};

#[derive(Clone, Copy)]
pub enum Register {
    Integer(usize),
    Float(usize),
}

/// Where a signature's values go. It is worked out at compile time, so a typed call has no loop left.
#[derive(Clone, Copy)]
pub struct Registers {
    pub params: [Register; Arguments::INTEGERS + Arguments::FLOATS],
    pub result: Register,
}

impl Registers {
    /// `None` unless each argument has a register to itself, and there is at most one such result.
    pub const fn of<S: FnType>() -> Option<Registers> {
        match (Registers::assign(S::PARAMS), Registers::assign(S::Results::PARAMS)) {
            (Some(params), Some([result, ..])) if S::Results::PARAMS.len() <= 1 && !S::HAS_STRUCTS => {
                Some(Registers { params, result })
            }
            _ => None,
        }
    }

    const fn assign(params: &[Param]) -> Option<[Register; Arguments::INTEGERS + Arguments::FLOATS]> {
        let mut registers = [Register::Integer(0); _];
        let (mut integers, mut floats) = (0, 0);
        while integers + floats < params.len() {
            let index = integers + floats;
            match params[index].0.ty {
                Type::F32 | Type::F64 if floats < Arguments::FLOATS => {
                    registers[index] = Register::Float(floats);
                    floats += 1;
                }
                Type::F32 | Type::F64 | Type::I128 => return None,
                _ if integers < Arguments::INTEGERS => {
                    registers[index] = Register::Integer(integers);
                    integers += 1;
                }
                _ => return None,
            }
        }
        Some(registers)
    }
}
