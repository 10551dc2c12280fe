//! Translated stretches of a kernel do what the interpreter does.

use std::num::NonZero;

use sedge::{Engine, Error, Language, Module, Options, Ptr, Target, Translation};

/// Each thread adds up its window of four numbers, so many times.
const KERNELS: &str = "
.version 7.8
.target sm_80
.address_size 64

.entry windows(.param .u64 numbers, .param .u64 sums, .param .u32 rounds) {
    .reg .pred %again;
    .reg .b32 %a, %b, %c, %d, %sum, %left, %thread;
    .reg .b64 %from, %to;
    mov.u32 %thread, %tid.x;
    mov.u32 %sum, 0;
    ld.param.u64 %from, [numbers];
    ld.param.u64 %to, [sums];
    ld.param.u32 %left, [rounds];
    mad.wide.u32 %from, %thread, 4, %from;
    mad.wide.u32 %to, %thread, 4, %to;
round:
    ld.global.u32 %a, [%from];
    ld.global.u32 %b, [%from+4];
    ld.global.u32 %c, [%from+8];
    ld.global.u32 %d, [%from+12];
    add.u32 %a, %a, %b;
    add.u32 %c, %c, %d;
    add.u32 %sum, %sum, %a;
    add.u32 %sum, %sum, %c;
    sub.u32 %left, %left, 1;
    setp.ne.u32 %again, %left, 0;
    @%again bra round;
    st.global.u32 [%to], %sum;
}";

fn load(translation: Translation) -> Result<(Engine, Module), Error> {
    let options = Options::default().translation(translation).threads(NonZero::<usize>::MIN);
    let engine = Engine::with_options(Target::Ptx, options)?;
    let module = engine.parse(Language::Assembly, "kernels.ptx", KERNELS)?.define()?;
    Ok((engine, module))
}

fn add_windows(engine: &Engine, module: &Module, count: u32, rounds: u32) -> Result<Vec<u32>, Error> {
    let (mut numbers, mut sums) = (engine.buffer(&Vec::from_iter(0..count))?, engine.buffer(&[0; 40])?);
    let kernel = module.kernel::<fn(Ptr<u32>, Ptr<u32>, u32)>("windows")?;
    kernel.grid(1).block(40).launch(&mut numbers, &mut sums, rounds).map(|()| sums.read())
}

#[test]
fn only_a_long_launch_is_translated_and_only_if_that_is_on() -> Result<(), Error> {
    for (translation, rounds, is_translated) in
        [(Translation::Hot, 100, false), (Translation::Hot, 60_000, true), (Translation::Off, 3000, false)]
    {
        let (engine, module) = load(translation)?;
        let expected: Vec<_> = (0..40).map(|thread| (4 * thread + 6) * rounds).collect();
        assert_eq!(add_windows(&engine, &module, 43, rounds)?, expected);
        assert_eq!(engine.stats().executed_instructions, 2 * (7 + 11 * u64::from(rounds) + 2));
        assert_eq!(engine.stats().translated_instructions > 0, is_translated);
    }
    Ok(())
}

#[test]
fn a_fault_is_that_of_the_first_instruction_and_then_of_the_lowest_lane() -> Result<(), Error> {
    let [plain, translated] = [Translation::Off, Translation::Eager].map(|translation| {
        let (engine, module) = load(translation).unwrap();
        add_windows(&engine, &module, 43, 3).unwrap();
        // Thread 17 is the first to have a bad load, but the first load is bad in thread 20.
        (add_windows(&engine, &module, 20, 3).unwrap_err().to_string(), engine.stats().executed_instructions)
    });
    assert!(
        translated.0.contains("thread (20,0,0)") && translated.0.contains("[%from];"),
        "{}",
        translated.0
    );
    assert_eq!(plain, translated);
    Ok(())
}
