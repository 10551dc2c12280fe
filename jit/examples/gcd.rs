use sedge::{Engine, Error, Target};

fn main() -> Result<(), Error> {
    let engine = Engine::new(Target::HOST)?;
    let gcd = engine.declare::<fn(u64, u64) -> u64>("gcd");
    let b = gcd.builder();
    let (x, y) = (b.var(b.param(0)), b.var(b.param(1)));
    let [test, step, done] = b.blocks();
    b.jump(test);
    b.enter(test);
    b.branch(b.eq(b.get(y), 0), done, step);
    b.enter(step);
    let rest = b.urem(b.get(x), b.get(y));
    b.set(x, b.get(y));
    b.set(y, rest);
    b.jump(test);
    b.enter(done);
    b.ret([b.get(x)]);
    b.define()?;
    println!("gcd(84, 120) = {}", gcd.call(84, 120)?);
    Ok(())
}
