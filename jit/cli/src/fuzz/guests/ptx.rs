//! Random kernels. Each loops over a few instructions, which may diverge, fault, and read what other lanes have stored.

use std::fmt::Write;
use std::num::NonZero;
use std::ops::RangeInclusive;

use sedge::{Engine, Error, Language, Options, Ptr, Target, Translation};

use super::processors::word;
use super::{Difference, Twins};
use crate::fuzz::dice::Dice;

const INSTRUCTIONS: RangeInclusive<u32> = 2..=10;
const THREADS: [u32; 6] = [1, 7, 32, 32, 40, 64];
/// Each thread has so many bytes of the input, the output and shared memory, as the prologue says.
const THREAD_BYTES: u32 = 64;
const BUFFER_WORDS: u32 = 64 * THREAD_BYTES / u32::BITS * u8::BITS;

/// A kind of register, by its letter and its bits. There are three of each.
const KINDS: [(char, u32); 3] = [('h', 16), ('w', 32), ('d', 64)];
const REGISTERS: u32 = 3;

/// In a form, a capital stands for a register of that kind, and a small letter for one or a literal. `f` and `g` are
/// floats of 32 and 64 bits, `P` is a predicate and `A` an address. One of each `{...|...}` is chosen.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "{add|sub|mul.lo|min|max|div|rem|mul.hi}.{s16|u16} H, h, h",
    "{add|sub|mul.lo|min|max|div|rem|mul.hi}.{s32|u32} W, w, w",
    "{add|sub|mul.lo|min|max|mul.hi}.{s64|u64} D, d, d",
    "mad.lo.{s16 H, h, h, h|u32 W, w, w, w|s64 D, d, d, d}",
    "mul.wide.{s16 W, h, h|u16 W, h, h|s32 D, w, w|u32 D, w, w}",
    "mad.wide.{s16 W, h, h, w|u16 W, h, h, w|s32 D, w, w, d|u32 D, w, w, d}",
    "{and|or|xor}.{b16 H, h, h|b32 W, w, w|b64 D, d, d|pred P, P, P}",
    "{not.b32 W, w|not.b64 D, d|not.pred P, P|neg.s32 W, w|neg.s64 D, d|abs.s16 H, h|popc.b64 W, d}",
    "shl.{b16 H, h|b32 W, w|b64 D, d}, w",
    "shr.{s16 H, h|u16 H, h|s32 W, w|u32 W, w|s64 D, d|u64 D, d}, w",
    "mov.{b16 H, h|b32 W, w|b64 D, d|b64 D, <W, W>|b64 <W, W>, D|b32 <H, H>, W|b32 W, <H, H>|u32 W, %laneid}",
    "selp.{b16 H, h, h|b32 W, w, w|b64 D, d, d}, P",
    "setp.{eq|ne|lt|le|gt|ge}.{s16 P, h, h|u16 P, h, h|s32 P, w, w|u32 P, w, w|s64 P, d, d|u64 P, d, d}",
    "setp.{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}.{f32 P, f, f|f64 P, g, g}",
    "{setp.lt.and.s32 P, w, w, !P|set.gt.u32.f32 W, f, f|slct.b32.s32 W, w, w, w}",
    "cvt.{s16 H|u8 H|s8 W|u16 W|s32 W|u32 D|s64 D|u64 D}",
    "{add|sub|mul|div}.rn.{f32 W, f, f|f64 D, g, g|ftz.f32 W, f, f}",
    "{fma.rn.f32 W, f, f, f|fma.rn.f64 D, g, g, g|neg.f32 W, f|abs.f32 W, f|neg.f64 D, g|abs.f64 D, g}",
    "cvt.rn.{f32.s32 W|f32.u32 W|f64.s32 D|f64.u32 D}, W",
    "{add.cc.u32 W, w, w|addc.u32 W, w, w|bfe.u32 W, w, w, w|mad.hi.s32 W, w, w, w}",
    "ld.{u8 H|s8 W|u16 W|s16 D|u32 W|s32 D|u64 D|v2.u32 <W, W>|v2.u64 <D, D>|v2.u16 <H, H>}, A",
    "ld.{u32 W|u32 W|u64 D}, A",
    "st.{u8 A, H|u32 A, W|u64 A, D}",
    "{shfl.sync.bfly.b32 W, W, 1, 31, %mask|vote.sync.ballot.b32 W, P, %mask|activemask.b32 W}",
];

/// Each is the space that an access names, and a register that points there.
const PLACES: [(&str, &str); 6] = [
    (".global", "%in"),
    (".global", "%in"),
    ("", "%in"),
    (".shared", "%near"),
    ("", "%far"),
    (".global", "%far"),
];

const PROLOGUE: &str = "
.version 7.8
.target sm_80
.address_size 64
.entry k(.param .u64 input, .param .u64 output) {
.reg .pred %p<3>, %again;
.reg .b16 %h<3>;
.reg .b32 %w<3>, %near, %trips, %mask;
.reg .b64 %d<3>, %in, %out, %far;
.shared .align 16 .b8 tile[4096];
mov.u32 %trips, %tid.x;
ld.param.u64 %in, [input];
ld.param.u64 %out, [output];
mad.wide.u32 %in, %trips, 64, %in;
mad.wide.u32 %out, %trips, 64, %out;
mov.u32 %near, tile;
mad.lo.u32 %near, %trips, 64, %near;
cvt.u64.u32 %far, %near;
cvta.shared.u64 %far, %far;
";

pub struct Devices([Engine; 2]);

impl Devices {
    pub fn new() -> Devices {
        Devices([Translation::Off, Translation::Eager].map(|translation| {
            let options = Options::default().translation(translation).threads(NonZero::<usize>::MIN);
            Engine::with_options(Target::Ptx, options).expect("it runs anywhere")
        }))
    }
}

impl Twins for Devices {
    fn listing(&mut self, dice: &mut Dice) -> String {
        kernel(dice)
    }

    fn compare(&mut self, dice: &mut Dice) -> Result<bool, Difference> {
        let (text, threads) = (kernel(dice), dice.pick(&THREADS));
        let input: Vec<_> = (0..BUFFER_WORDS).map(|_| word(dice, &[f32::NAN.to_bits()])).collect();
        let before = self.0[1].stats().translated_instructions;
        let [plain, translated] = self.0.each_ref().map(|engine| observe(engine, &text, threads, &input));
        let (plain, translated) =
            (plain.map_err(|it| it.to_string())?, translated.map_err(|it| it.to_string())?);
        if plain.0 != translated.0 {
            return Err(format!(
                "the interpreter ends with {}, and translation with {}",
                plain.0, translated.0
            ));
        }
        match plain.1.iter().zip(&translated.1).position(|(plain, translated)| plain != translated) {
            Some(index) => Err(format!("word {index} of the buffers differs, with {threads} threads")),
            None => Ok(self.0[1].stats().translated_instructions > before),
        }
    }
}

/// How a launch ends, with what has been executed, and then the words of its two buffers.
fn observe(engine: &Engine, text: &str, threads: u32, input: &[u32]) -> Result<(String, Vec<u32>), Error> {
    let module = engine.parse(Language::Assembly, "k.ptx", text)?.define()?;
    let kernel = module.kernel::<fn(Ptr<u32>, Ptr<u32>)>("k")?;
    let (mut input, mut output) = (engine.buffer(input)?, engine.buffer(&[0; BUFFER_WORDS as usize])?);
    let ending = kernel.grid(1).block(threads).launch(&mut input, &mut output).map_err(|it| it.to_string());
    let counts = (engine.stats().executed_instructions, engine.stats().thread_instructions);
    Ok((format!("{ending:?} after {counts:?}"), [input.read(), output.read()].concat()))
}

fn kernel(dice: &mut Dice) -> String {
    let mut text = PROLOGUE.to_owned();
    let mut line = |line: String| writeln!(text, "{line}").expect("a string takes any text");
    let registers = || KINDS.into_iter().flat_map(|kind| (0..REGISTERS).map(move |number| (kind, number)));
    // Each kind lies at multiples of its size. Volatile loads keep the prologue quick, by keeping it from translation.
    let offset = |bits: u32, number: u32| (REGISTERS + number) * bits / u8::BITS;
    for ((letter, bits), number) in registers() {
        line(format!("ld.volatile.global.b{bits} %{letter}{number}, [%in+{}];", offset(bits, number)));
    }
    line("setp.lt.u32 %p0, %w0, 4096;\nsetp.lt.u32 %p1, %trips, 33;\nsetp.lt.s16 %p2, %h0, 0;".into());
    line("add.cc.u32 %trips, 3, 0;\nagain:\nactivemask.b32 %mask;".into());

    let count = dice.between(INSTRUCTIONS);
    let skipped =
        dice.one_in(3).then(|| dice.below(count)).map(|start| start..dice.between(start + 1..=count));
    for index in 0..=count {
        match &skipped {
            Some(skipped) if skipped.start == index => {
                line(expand(dice, "@P bra skip;\nactivemask.b32 %mask;"))
            }
            Some(skipped) if skipped.end == index => line("skip:\nactivemask.b32 %mask;".into()),
            _ => {}
        }
        if index < count {
            line(instruction(dice));
        }
    }
    line("sub.u32 %trips, %trips, 1;\nsetp.ne.u32 %again, %trips, 0;\n@%again bra again;".into());
    for ((letter, bits), number) in registers().filter(|_| !dice.one_in(4)) {
        line(format!("st.global.b{bits} [%out+{}], %{letter}{number};", offset(bits, number)));
    }
    (0..REGISTERS).for_each(|number| line(format!("@%p{number} st.global.u8 [%out+{number}], 1;")));
    text + "}\n"
}

fn instruction(dice: &mut Dice) -> String {
    let mut form = dice.pick(FORMS).to_owned();
    while let Some((before, rest)) = form.split_once('{')
        && let Some((choices, after)) = rest.split_once('}')
    {
        form = [before, dice.pick(&choices.split('|').collect::<Vec<_>>()), after].concat();
    }
    let (opcode, operands) = form.split_once(' ').expect("each has operands");
    let (mut opcode, mut operands) = (opcode.to_owned(), operands.to_owned());
    if opcode.starts_with("cvt") && !operands.contains(',') {
        let (from, source) =
            dice.pick(&[("s8", 'H'), ("u16", 'H'), ("s16", 'W'), ("s32", 'W'), ("u32", 'W'), ("s64", 'D')]);
        (opcode, operands) = (format!("{opcode}.{from}"), format!("{operands}, {source}"));
    }
    if operands.contains('A') {
        let (space, base) =
            dice.weigh(&PLACES.map(|place| (if place == PLACES[PLACES.len() - 1] { 1 } else { 8 }, place)));
        let offset = dice.weigh(&[(8, 0), (8, 16), (4, 32), (4, 8), (2, 4), (2, 64), (1, 1), (1, -16)]);
        opcode.insert_str(opcode.find('.').expect("it has a type"), space);
        operands = operands.replace('A', &format!("[{base}+{offset}]"));
    }
    let guard = if opcode.contains(".sync") { "" } else { dice.weigh(&[(6, ""), (1, "@P "), (1, "@!P ")]) };
    format!("{}{opcode} {};", expand(dice, guard), expand(dice, &operands))
}

/// Replaces each letter that stands alone.
fn expand(dice: &mut Dice, operands: &str) -> String {
    let mut expand_piece = |piece: &str| {
        let name = piece.trim_end_matches(|last: char| !last.is_ascii_alphanumeric());
        let (number, is_literal) = (dice.below(REGISTERS), dice.one_in(4));
        let [low, high] = [(); 2].map(|()| word(dice, &[0]));
        let wide = u64::from(high) << u32::BITS | u64::from(low);
        let operand = match name {
            "h" if is_literal => (low as u16).to_string(),
            "w" if is_literal => low.to_string(),
            "d" if is_literal => format!("{wide:#x}"),
            "f" if is_literal => format!("0f{low:08x}"),
            "g" if is_literal => format!("0d{wide:016x}"),
            "f" => format!("%w{number}"),
            "g" => format!("%d{number}"),
            "H" | "W" | "D" | "P" | "h" | "w" | "d" => format!("%{}{number}", name.to_lowercase()),
            _ => name.to_owned(),
        };
        operand + &piece[name.len()..].replace('<', "{").replace('>', "}")
    };
    operands.split_inclusive([' ', ',', '@', '!', '<', '>']).map(&mut expand_piece).collect()
}
