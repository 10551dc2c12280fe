//! Mangled text is refused or runs within its budget, and never panics.

use sedge_emulators::ptx::{Device, Launch};

use crate::random::Random;
use crate::{WARP, program};

const DECLARATIONS: &str = ".global .align 16 .u64 table[4] = {generic(table) + 8, helper}; \
    .shared .align 16 .b8 tile[512];
    .extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b); \
    .extern .func (.param .b64 p) malloc(.param .b64 n);
    .func (.param .align 8 .b8 out[8]) helper(.param .align 8 .b8 in[8]) .noreturn {
        .reg .b64 x; mov.u64 x, in; ld.local.u64 x, [x]; st.param.b64 [out], x; ret; }";

/// Those that the table of instructions lacks.
const STATEMENTS: [&str; 12] = [
    "{ .param .b64 x, y; st.param.b64 [x], d; call (y), helper, (x); ld.param.v2.b32 {a, b}, [y+0]; }",
    "mov.u64 d, table; call (r), vprintf, (d, d); call (d), malloc, (16); st.v4.u32 [d], {a, b, c, r};",
    "ld.global.u64 d, [table+8]; setp.lt.u32 p, %t, 3; @p call (e), d, (e);",
    "again: atom.global.cas.b32 r, [%own], 0, 1; setp.eq.u32 p, r, 0; @p bra again;",
    "mov.u64 d, table; atom.global.add.v2.f32 {a, b}, [d], {a, b}; red.max.s64 [table], e;",
    "bar.red.popc.u32 r, 1, 64, p; bar.arrive 2, 32; bar.warp.sync -1; membar.gl;",
    "shfl.sync.up.b32 r|p, %t, 1, 0, -1; vote.sync.ballot.b32 r, !p, -1; match.all.sync.b64 r|p, d, -1;",
    "redux.sync.min.s32 r, %t, -1; activemask.b32 r; mov.u64 d, %clock64;",
    "cp.async.ca.shared.global [tile], [table], 16, %t; \
     ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {a, b}, [tile];",
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {a, b, c, r}, {a, b}, {c}, {a, b, c, r};",
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d, e}, {f}, {f}, {d, e};",
    "stacksave.u64 f; alloca.u64 d, 8, 8; st.local.u64 [d], d; stackrestore.u64 f; exit;",
];

const EXTREMES: [&str; 14] = [
    "0",
    "-1",
    "4294967295",
    "0x8000000000000000",
    "1e400",
    ".b128",
    ".v8",
    ".pred",
    ".u8",
    ".s8",
    ".e4m3",
    ".m16n8k32",
    "é",
    "\0",
];

/// A token starts at a dot or after punctuation.
fn tokens(text: &str) -> Vec<String> {
    let spaced = text.chars().flat_map(|character| match character {
        '.' => vec![' ', '.'],
        _ if "{}[](),;|+=@!<>".contains(character) => vec![' ', character, ' '],
        _ => vec![character],
    });
    spaced.collect::<String>().split_whitespace().map(str::to_owned).collect()
}

/// Mostly puts a token of the same kind in another's place, so that much of what comes out still loads.
fn mangle(random: &mut Random, text: &str, vocabulary: &[String]) -> String {
    let mut tokens = tokens(text);
    for _ in 0..=random.below(2) {
        let at = random.below(tokens.len() as u32) as usize;
        let kind = |token: &str| {
            (
                token.starts_with('.'),
                token.starts_with(char::is_numeric),
                token.contains(char::is_alphanumeric),
            )
        };
        let is_alike = |other: &&String| kind(other) == kind(&tokens[at]);
        let start = random.below(vocabulary.len() as u32) as usize;
        let alike = vocabulary[start..].iter().find(is_alike).cloned().unwrap_or_default();
        tokens[at] = match random.below(8) {
            0 => String::new(),
            1 => random.pick(&EXTREMES).to_owned(),
            2 => format!("{} {}", tokens[at], vocabulary[start]),
            _ => alike,
        };
    }
    tokens.join(" ")
}

/// Returns whether it ran.
fn attempt(random: &mut Random, text: &str) -> bool {
    const BUDGET: u64 = 200;
    let device = Device::default();
    device.memory().set_limit(1 << 20);
    let module = match device.load(text, &mut |_| None) {
        Ok(module) => module,
        Err(error) => return text.get(error.span).map(|_| false).expect("the span is in the text"),
    };
    let buffer = device.memory().allocate(256).unwrap().to_le_bytes();
    let (block, check) = ([random.pick(&[1, WARP + 2]), 1, 1], random.one_in(4));
    let mut trace = std::io::sink();
    let trace = random.one_in(16).then_some(&mut trace as _);
    let launch = Launch {
        block,
        check,
        trace,
        arguments: &[&buffer],
        budget: BUDGET,
        stack_bytes: 1 << 16,
        ..Launch::default()
    };
    let outcome = module.function("k").and_then(|kernel| device.launch(kernel, launch).ok());
    outcome.inspect(|outcome| assert!(outcome.counts.warp_instructions <= BUDGET)).is_some()
}

#[test]
fn mangled_text() {
    const ROUNDS: usize = 2000;
    let rows: Vec<_> =
        include_str!("instructions.txt").lines().filter_map(|row| Some(row.split_once(" => ")?.0)).collect();
    let vocabulary = tokens(&[&rows.concat(), &STATEMENTS.concat(), DECLARATIONS].concat());
    let mut random = Random::new();
    let ran = (0..ROUNDS).filter(|round| {
        let body = if round % 2 == 0 { random.pick(&rows) } else { random.pick(&STATEMENTS) };
        let text = match random.below(4) {
            0 => program(&mangle(&mut random, DECLARATIONS, &vocabulary), body),
            _ => program(DECLARATIONS, &mangle(&mut random, body, &vocabulary)),
        };
        attempt(&mut random, &text)
    });
    assert!(ran.count() > ROUNDS / 20);
}

#[test]
fn text_that_is_cut_short() {
    let (mut random, text) = (Random::new(), program(DECLARATIONS, STATEMENTS[0]));
    assert!((0..text.len()).all(|length| !attempt(&mut random, &text[..length])));
    assert!(attempt(&mut random, &text));
}
