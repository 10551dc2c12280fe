//! Globals whose types are known only at run time.

use sedge::types::{F32, F64, I1, I8, I16, I32, I64, PTR};
use sedge::{Builder, Engine, Global, Ptr, Scope, Type, Val, Value};

use crate::boundary::{NewHandle, Out, Text, answer, attempt, create, frees, given};
use crate::error::{Outcome, Result, misuse};
use crate::val::CVal;

/// Each row has a variant of `Val`, its type, the global's Rust type, and the ways from and to a `Val`'s contents.
macro_rules! any_global {
    ($($variant:ident $ty:ident $rust:ty, $from:expr, $into:expr;)*) => {
        pub enum AnyGlobal {
            $($variant(Global<$rust>),)*
        }

        impl AnyGlobal {
            fn new(engine: &Engine, name: &str, value: Val) -> Result<AnyGlobal> {
                match value {
                    $(Val::$variant(it) => Ok(AnyGlobal::$variant(engine.global(name, $from(it))?)),)*
                    _ => Err(misuse(format!("a global cannot hold {value}"))),
                }
            }

            pub fn look_up(scope: &Scope, name: &str, ty: Type) -> Result<AnyGlobal> {
                match ty {
                    $($ty => Ok(AnyGlobal::$variant(scope.global(name)?)),)*
                    _ => Err(misuse(format!("a global cannot have the type {ty}"))),
                }
            }

            pub fn insert_in(&self, scope: &Scope) -> Result {
                match self {
                    $(AnyGlobal::$variant(global) => Ok(scope.insert_global(global)?),)*
                }
            }

            pub fn build_get(&self, b: &Builder) -> Value {
                match self {
                    $(AnyGlobal::$variant(global) => b.get(global),)*
                }
            }

            pub fn build_set(&self, b: &Builder, value: Value) {
                match self {
                    $(AnyGlobal::$variant(global) => b.set(global, value),)*
                }
            }

            fn get(&self) -> Val {
                match self {
                    $(AnyGlobal::$variant(global) => Val::$variant($into(global.get())),)*
                }
            }

            fn set(&self, value: Val) -> Result {
                match (self, value) {
                    $((AnyGlobal::$variant(global), Val::$variant(it)) => global.set($from(it)),)*
                    $((AnyGlobal::$variant(global), _) => {
                        return Err(misuse(format!("@{} takes only a value of type {}", global.name(), $ty)));
                    })*
                }
                Ok(())
            }
        }
    };
}

any_global! {
    I1 I1 bool, bool::from, bool::from;
    I8 I8 i8, i8::from, i8::from;
    I16 I16 i16, i16::from, i16::from;
    I32 I32 i32, i32::from, i32::from;
    I64 I64 i64, i64::from, i64::from;
    F32 F32 f32, f32::from, f32::from;
    F64 F64 f64, f64::from, f64::from;
    Ptr PTR Ptr<()>, Ptr::new, Ptr::address;
}

frees!(sedge_global_free: AnyGlobal);

#[unsafe(no_mangle)]
extern "C" fn sedge_global_new(
    engine: Option<&Engine>,
    name: Text,
    value: Option<&CVal>,
    out: NewHandle<'_, AnyGlobal>,
) -> Outcome {
    create(out, || AnyGlobal::new(given(engine, "engine")?, name.get("name")?, given(value, "value")?.get()?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_global_get(global: Option<&AnyGlobal>, out: Out<'_, CVal>) -> Outcome {
    answer(out, || CVal::of(&given(global, "global")?.get()))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_global_set(global: Option<&AnyGlobal>, value: Option<&CVal>) -> Outcome {
    attempt(|| given(global, "global")?.set(given(value, "value")?.get()?))
}
