//! What the checks for an interrupt add to run time.

use std::sync::Arc;

use sedge::Options;
use sedge_benches::{Loaded, SCRIPTS, read_llvm, read_sir};
use sedge_ir::Module;

use crate::harness::{Harness, Table, time};
use crate::programs::Programs;

const TABLE: Table = &["Interrupt checks", "With", "Without", "With / without"];
const LUA_SCRIPT: &str = concat!(include_str!("../../scripts/mixture.lua"), "\0");

pub fn benchmark(harness: &mut Harness, programs: &Programs) {
    if let Some(text) = programs.text("lua") {
        compare(harness, "lua", read_llvm(&text), run_lua);
    }
    for script in SCRIPTS {
        // SAFETY: a script is safe to call with its own argument.
        let run = |loaded: &Loaded| _ = unsafe { loaded.call("run", &[script.argument]) };
        compare(harness, script.name, read_sir(script.text), run);
    }
}

fn compare(harness: &mut Harness, name: &str, verified: Module, work: impl Fn(&Loaded)) {
    let module = Arc::new(verified);
    // SAFETY: reading a module verifies it, and the user vouches for the programs.
    let sides = [true, false]
        .map(|checks| unsafe { Loaded::in_sedge(Options::default().interruptible(checks), &module) });
    let routine = |side: usize, iterations| time(iterations, || work(&sides[side]));
    if let Some(pair) = harness.measure_pair(&format!("interrupts/{name}"), ["with", "without"], routine) {
        harness.add_row(TABLE, pair.row(name));
    }
}

fn run_lua(lua: &Loaded) {
    let script = LUA_SCRIPT.as_ptr().expose_provenance() as u64;
    // SAFETY: these are the signatures of Lua 5.4's API, and the script ends in a zero byte.
    unsafe {
        let state = lua.call("luaL_newstate", &[]);
        lua.call("luaL_openlibs", &[state]);
        assert_eq!(lua.call("luaL_loadstring", &[state, script]) as i32, 0, "the script compiles");
        assert_eq!(lua.call("lua_pcallk", &[state, 0, 0, 0, 0, 0]) as i32, 0, "the script runs");
        lua.call("lua_close", &[state]);
    }
}
