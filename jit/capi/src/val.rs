//! Arguments and results, as C holds them.

use sedge::types::{F32, F64, I1, I8, I16, I32, I64, PTR};
use sedge::{Type, Val};

use crate::error::{Result, misuse};
use crate::types::TypeCode;

/// A `sedge_val`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CVal {
    ty: TypeCode,
    contents: Contents,
}

#[derive(Clone, Copy)]
#[repr(C)]
union Contents {
    int: i64,
    f32: f32,
    f64: f64,
    ptr: u64,
    reserved: [u64; 2],
}

impl CVal {
    pub fn zero(ty: Type) -> Result<CVal> {
        match TypeCode::of(ty) {
            Some(code) if matches!(ty, I1 | I8 | I16 | I32 | I64 | F32 | F64 | PTR) => {
                Ok(CVal { ty: code, contents: Contents { reserved: [0; 2] } })
            }
            _ => Err(misuse(format!("a sedge_val cannot hold a value of type {ty}"))),
        }
    }

    pub fn of(value: &Val) -> Result<CVal> {
        let (ty, contents) = match *value {
            Val::I1(value) => (I1, Contents { int: value.into() }),
            Val::I8(value) => (I8, Contents { int: value.into() }),
            Val::I16(value) => (I16, Contents { int: value.into() }),
            Val::I32(value) => (I32, Contents { int: value.into() }),
            Val::I64(int) => (I64, Contents { int }),
            Val::F32(f32) => (F32, Contents { f32 }),
            Val::F64(f64) => (F64, Contents { f64 }),
            Val::Ptr(ptr) => (PTR, Contents { ptr }),
            _ => return Err(misuse(format!("a sedge_val cannot hold {value}"))),
        };
        Ok(CVal { contents, ..CVal::zero(ty)? })
    }

    pub fn get(&self) -> Result<Val> {
        let ty = self.ty.get()?;
        CVal::zero(ty)?;
        // SAFETY: C promises to have set the member that goes with the type, and any bits are a number.
        Ok(unsafe {
            match ty {
                F32 => Val::F32(self.contents.f32),
                F64 => Val::F64(self.contents.f64),
                PTR => Val::Ptr(self.contents.ptr),
                _ => Val::int(ty, &self.contents.int.to_le_bytes()).expect("the other types are integers"),
            }
        })
    }
}
