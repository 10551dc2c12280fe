//! Mutable variables, globals and data.

use std::sync::Arc;

use sedge_ir::{self as ir, InstData};

use super::{Builder, Operand, Value};
use crate::types::{F32, F64, I32, I64, PTR};
use crate::{Data, Global, Scalar, Type};

/// A mutable variable of one function. It lives in registers where it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    builder: u64,
    variable: ir::builder::Variable,
    ty: Type,
}

mod sealed {
    use super::*;

    pub(crate) trait Variable {
        fn read(self, builder: &Builder) -> Value;
        fn write(self, builder: &Builder, value: Operand);
    }
}

/// What a builder can get and set: a [`Var`], or a reference to a [`Global`].
pub trait Variable: sealed::Variable {}

impl Variable for Var {}
impl<T: Scalar> Variable for &Global<T> {}

/// Variables.
impl Builder {
    /// A new variable, set to a value of its type.
    pub fn var(&self, initial: Value) -> Var {
        let var = self.declare_var(self.ty(initial));
        self.set(var, initial);
        var
    }

    /// A new variable, which is zero until it is set.
    pub fn declare_var(&self, ty: Type) -> Var {
        self.with(|s| Var { builder: s.id, variable: s.ir.declare(ty.0), ty })
    }

    /// The value that a variable has here.
    pub fn get(&self, variable: impl Variable) -> Value {
        variable.read(self)
    }

    /// Gives a variable a new value.
    pub fn set(&self, variable: impl Variable, value: impl Into<Operand>) {
        variable.write(self, value.into());
    }

    /// A pointer to the first byte of some data, which this definition then keeps alive.
    pub fn data_address(&self, data: &Data) -> Value {
        self.value(|s| {
            s.import(&data.callable);
            s.ir.bits(PTR.0, data.address())
        })
    }
}

const FOREIGN_VARIABLE: &str = "a variable belongs to another builder";

impl sealed::Variable for Var {
    fn read(self, builder: &Builder) -> Value {
        builder.value(|s| {
            if self.builder == s.id { s.ir.get(self.variable) } else { s.mistake(FOREIGN_VARIABLE) }
        })
    }

    fn write(self, builder: &Builder, value: Operand) {
        builder.with(|s| {
            let value = s.typed(value, self.ty.0);
            if self.builder == s.id { s.ir.set(self.variable, value) } else { s.ir.fail(FOREIGN_VARIABLE) }
        });
    }
}

const GLOBAL_ACCESS: ir::Access = ir::Access {
    align: ir::Align::dividing(size_of::<u64>() as u64),
    volatile: false,
    ordering: Some(ir::Ordering::Sequential),
    hint: ir::LoadHint::None,
};

impl<T: Scalar> sealed::Variable for &Global<T> {
    fn read(self, b: &Builder) -> Value {
        let word = match &self.accessors {
            Some(accessors) => b.call(&accessors.get, ())[0],
            None => b.value(|s| {
                let address = s.global_address(self);
                let load = s.ir.append(InstData::Load { address, access: GLOBAL_ACCESS }, &[I64.0]);
                s.trusted.insert(load);
                s.ir.function().result(load)
            }),
        };
        match Type(T::PARAM.0.ty) {
            I64 => word,
            F64 => b.bitcast(F64, word),
            F32 => b.bitcast(F32, b.trunc(I32, word)),
            PTR => b.inttoptr(PTR, word),
            narrow => b.trunc(narrow, word),
        }
    }

    fn write(self, b: &Builder, value: Operand) {
        let ty = Type(T::PARAM.0.ty);
        let value = b.value(|s| s.exactly(value, ty.0, format_args!("@{}", self.name())));
        let word = match ty {
            I64 => value,
            F64 => b.bitcast(I64, value),
            F32 => b.zext(I64, b.bitcast(I32, value)),
            PTR => b.ptrtoint(I64, value),
            _ => b.zext(I64, value),
        };
        match &self.accessors {
            Some(accessors) => drop(b.call(&accessors.set, word)),
            None => b.with(|s| {
                let store = InstData::Store {
                    address: s.global_address(self),
                    value: word.value,
                    access: GLOBAL_ACCESS,
                };
                let store = s.ir.append(store, &[]);
                s.trusted.insert(store);
            }),
        }
    }
}

impl super::State {
    fn global_address<T: Scalar>(&mut self, global: &Global<T>) -> ir::Value {
        if !global.engine.is(&self.function.engine) {
            self.ir.fail(format!("@{} belongs to another engine", global.name()));
        }
        self.globals.push(Arc::clone(&global.word));
        self.ir.bits(PTR.0, global.word.as_ptr().expose_provenance() as u64)
    }
}
