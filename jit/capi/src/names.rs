//! Modules from text, and scopes.

use sedge::types::I64;
use sedge::{Data, Engine, Func, Item, Language, Module, Scope, Source};

use crate::boundary::{Array, Count, NewHandle, Text, attempt, create, frees, given};
use crate::error::{Outcome, Result, misuse};
use crate::global::AnyGlobal;

const LLVM: u32 = 1;
const IMPORT_PROCESS: u32 = 2;
const SHADOW: u32 = 4;

struct Names {
    engine: Engine,
    scope: Scope,
}

fn parse(engine: &Engine, name: &Text, text: &[u8], flags: u32) -> Result<Source> {
    if flags & !(LLVM | IMPORT_PROCESS) != 0 {
        return Err(misuse(format!("`flags` cannot have {:#x}", flags & !(LLVM | IMPORT_PROCESS))));
    }
    let text = str::from_utf8(text).map_err(|cause| misuse(format!("`text` has {cause}")))?;
    let language = if flags & LLVM == 0 { Language::Sir } else { Language::Llvm };
    let mut source = engine.parse(language, name.get("name")?, text)?;
    if flags & IMPORT_PROCESS != 0 {
        source.import_process();
    }
    Ok(source)
}

fn scope_of(names: Option<&Names>) -> Result<&Scope> {
    given(names, "scope").map(|names| &names.scope)
}

frees!(sedge_module_free: Module, sedge_scope_free: Names);

#[unsafe(no_mangle)]
extern "C" fn sedge_module_new(
    engine: Option<&Engine>,
    name: Text,
    text: Array<u8>,
    size: Count,
    flags: u32,
    imports: Array<Option<&Func>>,
    import_count: Count,
    out: NewHandle<'_, Module>,
) -> Outcome {
    create(out, || {
        let mut source = parse(given(engine, "engine")?, &name, text.get(size, "text")?, flags)?;
        for import in imports.handles(import_count, "imports")? {
            source.import(import);
        }
        // SAFETY: C vouches for its code.
        Ok(unsafe { source.define_unchecked() }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_module_func(module: Option<&Module>, name: Text, out: NewHandle<'_, Func>) -> Outcome {
    create(out, || Ok(given(module, "module")?.func_dyn(name.get("name")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_new(engine: Option<&Engine>, out: NewHandle<'_, Names>) -> Outcome {
    create(out, || {
        given(engine, "engine").map(|engine| Names { engine: engine.clone(), scope: engine.scope() })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_define(
    scope: Option<&Names>,
    name: Text,
    text: Array<u8>,
    size: Count,
    flags: u32,
) -> Outcome {
    attempt(|| {
        let Names { engine, scope } = given(scope, "scope")?;
        let source = parse(engine, &name, text.get(size, "text")?, flags & !SHADOW)?;
        // SAFETY: C vouches for its code.
        Ok(unsafe {
            match flags & SHADOW {
                0 => scope.define_unchecked(&source),
                _ => scope.define_shadowing_unchecked(&source).map(drop),
            }
        }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_insert_func(scope: Option<&Names>, func: Option<&Func>) -> Outcome {
    attempt(|| Ok(scope_of(scope)?.insert_func(given(func, "func")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_insert_global(scope: Option<&Names>, global: Option<&AnyGlobal>) -> Outcome {
    attempt(|| given(global, "global")?.insert_in(scope_of(scope)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_insert_data(scope: Option<&Names>, data: Option<&Data>) -> Outcome {
    attempt(|| Ok(scope_of(scope)?.insert_data(given(data, "data")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_func(scope: Option<&Names>, name: Text, out: NewHandle<'_, Func>) -> Outcome {
    create(out, || Ok(scope_of(scope)?.func_dyn(name.get("name")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_global(
    scope: Option<&Names>,
    name: Text,
    out: NewHandle<'_, AnyGlobal>,
) -> Outcome {
    create(out, || {
        let (scope, name) = (scope_of(scope)?, name.get("name")?);
        // If it is no global, a lookup with any type says what it is.
        let ty = if let Some(Item::Global(ty)) = scope.item(name) { ty } else { I64 };
        AnyGlobal::look_up(scope, name, ty)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_data(scope: Option<&Names>, name: Text, out: NewHandle<'_, Data>) -> Outcome {
    create(out, || Ok(scope_of(scope)?.data(name.get("name")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_scope_remove(scope: Option<&Names>, name: Text) -> Outcome {
    attempt(|| {
        scope_of(scope)?.remove(name.get("name")?);
        Ok(())
    })
}
