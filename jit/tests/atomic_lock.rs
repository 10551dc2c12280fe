//! Atomic accesses on XCore, whose eight threads have only loads and stores to agree by.

use sedge::{Engine, Language, Options, Ptr, Target};

const THREADS: u32 = 8;
const ROUNDS: u32 = 12;
const QUANTA: [u32; 6] = [1, 2, 3, 7, 29, 100];
const BUDGET: u64 = 2_000_000;

/// Calls `work(counter, thread)` on every thread at once. Each gets 1 KiB of the first one's stack.
const START_THREADS: &str = "
    .globl on_all_threads
on_all_threads:
    entsp 2048
    stw r4, sp[1]
    getr r4, 3
    ldc r1, 7
.Lanother:
    getst r2, res[r4]
    set t[r2]:r0, r0
    set t[r2]:r1, r1
    ldap r11, work
    init t[r2]:pc, r11
    ldap r11, .Lfinish
    init t[r2]:lr, r11
    ldaw r11, cp[0]
    init t[r2]:cp, r11
    ldaw r11, dp[0]
    init t[r2]:dp, r11
    ldaw r11, sp[256]
    shl r3, r1, 8
    ldaw r11, r11[r3]
    sub r11, r11, 4
    init t[r2]:sp, r11
    sub r1, r1, 1
    bt r1, .Lanother
    msync res[r4]
    bl work
    mjoin res[r4]
    freer res[r4]
    ldw r4, sp[1]
    retsp 2048
.Lfinish:
    ssync
";

/// Each thread runs the step `ROUNDS` times. It may call `@add_one`, which has its own copy of the lock.
fn count(step: &str, quantum: u32) -> u32 {
    let engine = Engine::with_options(Target::XCore, Options::default().budget(BUDGET)).unwrap();
    let add_one = "func @add_one(%counter: ptr) {\n atomic add i32 %counter, 1, relaxed\n ret\n}";
    let module = engine.parse(Language::Sir, "add.sir", add_one).unwrap().define().unwrap();
    let add_one = module.func::<fn(Ptr<u32>)>("add_one").unwrap();
    let work = format!(
        "import func @add_one(ptr)
        func @work(%counter: ptr, %thread: i32) {{
            jump step(0)
        step(%round: i32):
            {step}
            %next = add i32 %round, 1
            %is_done = icmp eq i32 %next, {ROUNDS}
            branch %is_done, done, step(%next)
        done:
            ret
        }}"
    );
    let mut source = engine.parse(Language::Sir, "work.sir", &work).unwrap();
    let work = source.import(&add_one).define().unwrap().func::<fn(Ptr<u32>, u32)>("work").unwrap();
    let mut source = engine.parse(Language::Assembly, "start.s", START_THREADS).unwrap();
    let start = source.import(&work).define().unwrap().func::<fn(Ptr<u32>)>("on_all_threads").unwrap();

    let mut counter = engine.buffer(&[0_u32]).unwrap();
    engine.with_machine(|machine| machine.set_quantum(quantum.try_into().unwrap())).unwrap();
    start.call(&mut counter).unwrap();
    counter.read()[0]
}

#[test]
fn plain_updates_are_lost() {
    let step = "%old = load i32 %counter, volatile
        %new = add i32 %old, 1
        store i32 %new, %counter, volatile";
    assert!(count(step, 1) < THREADS * ROUNDS);
}

#[test]
fn modules_share_one_lock() {
    let step = "atomic add i32 %counter, 1, relaxed
        call @add_one(%counter)";
    for quantum in QUANTA {
        assert_eq!(count(step, quantum), 2 * THREADS * ROUNDS, "quantum {quantum}");
    }
}

#[test]
fn threads_that_spin_do_not_starve_the_one_whose_turn_it_is() {
    let step = format!(
        "%first = mul i32 %round, {THREADS}
            %turn = add i32 %first, %thread
            %after = add i32 %turn, 1
            jump wait
        wait:
            %old, %has_passed = cmpxchg i32 %counter, %turn, %after, seq_cst
            branch %has_passed, passed, wait
        passed:"
    );
    for quantum in QUANTA {
        assert_eq!(count(&step, quantum), THREADS * ROUNDS, "quantum {quantum}");
    }
}
