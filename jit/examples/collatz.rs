//! Code to look at with gdb or perf, as `docs/embedding.md` shows. With `--perf` it leaves its names for perf.

use sedge::types::I64;
use sedge::{Engine, Error, Func, Options, Target};

type Count = fn(u64) -> u64;

fn main() -> Result<(), Error> {
    run(Options::default().gdb(true).perf(std::env::args().any(|arg| arg == "--perf")))
}

/// Counts the steps that take each number up to a million down to 1.
pub fn run(options: Options) -> Result<(), Error> {
    let engine = Engine::with_options(Target::HOST, options)?;
    let total = define_total(&engine, &define_steps(&engine)?)?;
    println!("{} steps", total.call(1_000_000)?);
    Ok(())
}

fn define_steps(engine: &Engine) -> Result<Func<Count>, Error> {
    let steps = engine.declare("steps");
    let b = steps.builder();
    b.source_file("collatz.toy");
    let (n, count) = (b.var(b.param(0)), b.declare_var(I64));
    let [test, step, done] = b.blocks();
    b.position(2);
    b.jump(test);
    b.enter(test);
    b.branch(b.eq(b.get(n), 1), done, step);
    b.enter(step);
    b.position(3);
    let is_even = b.eq(b.and(b.get(n), 1), 0);
    b.set(n, b.select(is_even, b.udiv(b.get(n), 2), b.add(b.mul(b.get(n), 3), 1)));
    b.set(count, b.add(b.get(count), 1));
    b.jump(test);
    b.enter(done);
    b.position(4);
    b.ret(b.get(count));
    b.define()?;
    Ok(steps)
}

fn define_total(engine: &Engine, steps: &Func<Count>) -> Result<Func<Count>, Error> {
    let total = engine.declare("total");
    let b = total.builder();
    b.source_file("collatz.toy");
    let (n, sum) = (b.var(b.param(0)), b.declare_var(I64));
    let [test, step, done] = b.blocks();
    b.position(7);
    b.jump(test);
    b.enter(test);
    b.branch(b.eq(b.get(n), 0), done, step);
    b.enter(step);
    b.position(8);
    b.set(sum, b.add(b.get(sum), b.call(steps, [b.get(n)])[0]));
    b.set(n, b.sub(b.get(n), 1));
    b.jump(test);
    b.enter(done);
    b.position(9);
    b.ret(b.get(sum));
    b.define()?;
    Ok(total)
}
