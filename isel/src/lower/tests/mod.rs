//! Compares the rewrites that all targets share with the interpreter.
//!
//! A [pattern](patterns) is lowered for a [made-up target](target) and [raised](raise) to IR again. The interpreter
//! then runs both functions, and the second must give every bit that the first specifies.

mod patterns;
mod raise;
mod target;

use std::collections::BTreeSet;
use std::sync::Arc;

use sedge_ir::interpreter::{Config, Datum, Int, Interpreter, Lane, NoHost, Reason};
use sedge_ir::verify::verify_module;
use sedge_ir::{DataLayout, Module, Type, VaList, text};

use target::{CALLS, MadeUp};

const LAYOUT: DataLayout = DataLayout::LITTLE_64;
const BYTES: MadeUp = MadeUp { widths: 8, is_rich: false };
const WORDS: MadeUp = MadeUp { widths: 32, is_rich: false };
const BARE: MadeUp = MadeUp { widths: 8 | 16 | 32 | 64, is_rich: false };
const RICH: MadeUp = MadeUp { is_rich: true, ..BARE };
const SIXTEEN_BYTES: Type = Type::I8.by(16);
#[rustfmt::skip]
const FLOAT_EDGES: [f64; 16] = [
    0.0, 0.5, 1.0, 127.5, 128.0, 255.5, 256.0, 2147483647.5, 2147483648.0, 4294967296.0, 9.3e18, 1.9e19, 2e38,
    1e-310, f64::INFINITY, f64::NAN,
];

#[derive(Clone, Copy, PartialEq)]
enum Inputs {
    Few,
    Edges,
    All,
}

struct Check {
    target: MadeUp,
    ty: Type,
    inputs: Inputs,
}

#[test]
fn rewrites_hold_on_a_few_values() {
    Check { target: BYTES, ty: Type::I8, inputs: Inputs::Few }.run(patterns::INTEGERS);
    Check { target: RICH, ty: Type::I32, inputs: Inputs::Few }.run(patterns::FLOATS);
    Check { target: BARE, ty: Type::I16, inputs: Inputs::Few }.run(patterns::FLOATS);
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn exhaustively_where_8_bits_are_legal() {
    for target in [BYTES, RICH] {
        Check { target, ty: Type::I8, inputs: Inputs::All }.run(patterns::INTEGERS);
    }
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn exhaustively_where_8_bits_are_promoted_or_in_vectors() {
    Check { target: WORDS, ty: Type::I8, inputs: Inputs::All }.run(patterns::INTEGERS);
    let lanewise: Vec<_> = patterns::INTEGERS.iter().copied().filter(|it| !it.contains("%z")).collect();
    Check { target: BARE, ty: SIXTEEN_BYTES, inputs: Inputs::Edges }
        .run(&[&lanewise, patterns::LANES].concat());
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn exhaustively_on_the_edges_of_other_widths() {
    let widths = [
        (BYTES, &[7, 16, 24][..]),
        (WORDS, &[16, 32, 33, 64]),
        (BARE, &[16, 64, 128]),
        (RICH, &[32, 40, 64]),
    ];
    for (target, widths) in widths {
        for &width in widths {
            Check { target, ty: Type::int(width), inputs: Inputs::Edges }.run(patterns::INTEGERS);
        }
    }
}

#[test]
#[ignore = "needs --release"]
fn exhaustively_with_floats() {
    Check { target: BARE, ty: Type::I8, inputs: Inputs::All }.run(patterns::FLOATS);
    for width in [7, 16, 32, 40, 64, 128] {
        Check { target: BARE, ty: Type::int(width), inputs: Inputs::Edges }.run(patterns::FLOATS);
    }
}

impl Check {
    fn run(&self, patterns: &[&str]) {
        let calls = |pattern: &str| -> usize {
            let bodies = self.instances(&pattern.replace(',', " ,").replace(';', " ;"));
            bodies.iter().map(|body| self.compare(body)).sum()
        };
        let untried: Vec<_> = patterns.iter().filter(|pattern| calls(pattern) == 0).collect();
        // Only a wide division is left to a routine, and a shift of an odd width may need one.
        assert!(untried.iter().all(|it| it.contains("div") || it.contains("%z")), "{untried:?}");
    }

    /// One for each choice of the words that stand for several. All of a pattern's `K` are the same, and all its `F`.
    fn instances(&self, pattern: &str) -> Vec<String> {
        let mut words = pattern.split(' ');
        let Some((word, choices)) = words.find_map(|word| Some((word, self.choices(word)?))) else {
            return vec![pattern.into()];
        };
        let times = if matches!(word, "K" | "F") { usize::MAX } else { 1 };
        let padded = format!(" {} ", pattern.trim());
        let with = |choice: String| padded.replacen(&format!(" {word} "), &format!(" {choice} "), times);
        choices.into_iter().flat_map(|choice| self.instances(&with(choice))).collect()
    }

    fn choices(&self, word: &str) -> Option<Vec<String>> {
        let numbers = |numbers: &[u128]| numbers.iter().map(u128::to_string).collect();
        let (width, ones) = (u128::from(self.ty.element_bits()), self.ones());
        let most = if self.inputs == Inputs::Few { 2 } else { usize::MAX };
        let masks = [ones >> 1, 15, 1, 0, ones, ones ^ 15, ones / 3, ones ^ ones >> 1];
        let counts = [width / 2, 1, 0, 3, width - 1, width];
        Some(match word {
            _ if word.contains('|') => word.split('|').map(str::to_owned).collect(),
            "K" => numbers(&self.numbers()),
            "MASK" => numbers(&masks[..most.min(masks.len())]),
            "COUNT" if self.inputs == Inputs::All => numbers(&Vec::from_iter(0..=width)),
            "COUNT" => numbers(&counts[..most.min(counts.len())]),
            "F" => vec!["f32".into(), "f64".into()],
            _ => patterns::operations(word)?.into_iter().map(str::to_owned).collect(),
        })
    }

    fn ones(&self) -> u128 {
        u128::MAX >> (u128::BITS - self.ty.element_bits())
    }

    fn numbers(&self) -> Vec<u128> {
        let (width, ones) = (self.ty.element_bits(), self.ones());
        let (least, half) = (1 << (width - 1), 1 << (width / 2));
        let few = [0, 1, 7, least, ones];
        let edges =
            [2, 3, 10, width.into(), half - 1, half, least - 1, least + 1, ones / 3, ones - 6, ones - 1];
        match self.inputs {
            Inputs::Few => few.into(),
            Inputs::Edges => BTreeSet::from_iter(few.into_iter().chain(edges)).into_iter().collect(),
            Inputs::All => (0..=ones).collect(),
        }
    }

    /// The lanes of a vector's values are all the numbers, from each in turn.
    fn values(&self, ty: Type) -> Vec<Datum> {
        let signed_floats = FLOAT_EDGES.into_iter().flat_map(|it| [it, -it]);
        let numbers = match ty {
            Type::F32 => signed_floats.map(|it| (it as f32).to_bits().into()).collect(),
            Type::F64 => signed_floats.map(|it| it.to_bits().into()).collect(),
            _ => self.numbers(),
        };
        let lane = |index: usize| Lane::exact(Int::new(ty.element_bits(), numbers[index % numbers.len()]));
        (0..numbers.len()).map(|first| Datum::from_lanes(ty, |index| lane(first + index))).collect()
    }

    /// `None` for a byte swap of a type that has no whole bytes.
    fn module(&self, body: &str) -> Option<Module> {
        if body.contains("bswap") && !self.ty.element_bits().is_multiple_of(u8::BITS) {
            return None;
        }
        let like = |width| self.ty.with_element(Type::int(width)).to_string();
        let float = if body.contains("f32") { "f32" } else { "f64" };
        let names = [("%x", "T"), ("%y", "T"), ("%z", "T"), ("%f", float), ("%g", float)];
        let params: Vec<_> =
            names.iter().filter(|it| body.contains(it.0)).map(|(name, ty)| format!("{name}: {ty}")).collect();
        let lines: Vec<_> = body
            .split(';')
            .zip(0..)
            .map(|(line, number)| match line.contains(".overflow") {
                true => format!("%{number}, %{number}.flag = {line}"),
                false => format!("%{number} = {line}"),
            })
            .collect();
        let last = lines.last().unwrap();
        let result = if last.contains(float) && !last.contains("fpto") { float } else { "T" };
        let text = format!(
            "func @f({}) -> {result} {{\n{}\nret %{}\n}}",
            params.join(", "),
            lines.join("\n"),
            lines.len() - 1
        );
        let text = text.replace("WIDE", &like(2 * self.ty.element_bits())).replace("FLAG", &like(1));
        let module = text::parse(&text.replace('T', &self.ty.to_string()), LAYOUT);
        Some(
            module
                .and_then(|it| verify_module(&it, LAYOUT).map(|()| it))
                .unwrap_or_else(|error| panic!("{error:?} in {text}")),
        )
    }

    /// Gives how many calls were compared. The routines have tests of their own.
    fn compare(&self, body: &str) -> usize {
        let Some(original) = self.module(body) else { return 0 };
        let dag = match self.target.lower_function(&original) {
            Ok(dag) => dag,
            Err(cause) if cause == CALLS => return 0,
            Err(cause) => panic!("{cause}, in `{body}` of {} on {:?}", self.ty, self.target),
        };
        let (definition, mut lowered) = (original.definitions().next().unwrap(), original.clone());
        *lowered.body_mut(definition.symbol).unwrap() = raise::raise(&dag, definition.signature);
        let shown = || format!("`{body}` of {} on {:?}:\n{}", self.ty, self.target, text::print(&lowered));
        verify_module(&lowered, LAYOUT).unwrap_or_else(|error| panic!("{error:?} in {}", shown()));

        let values: Vec<_> = definition.signature.params.iter().map(|param| self.values(param.ty)).collect();
        let (count, mut runners) = (values.iter().map(Vec::len).product(), [&original, &lowered].map(runner));
        for number in 0..count {
            let args = combination(&values, number);
            let [expected, found] = runners.each_mut().map(|run| run(&args));
            assert!(
                allows(&expected, &found),
                "{args:?} gives {found:?} and not {expected:?}, for {}",
                shown()
            );
        }
        count
    }
}

/// One value from each list. The number's digits say which.
fn combination(lists: &[Vec<Datum>], mut number: usize) -> Vec<Datum> {
    let pick = |list: &Vec<Datum>| {
        let digit = number % list.len();
        number /= list.len();
        list[digit].clone()
    };
    lists.iter().map(pick).collect()
}

fn runner(module: &Module) -> impl FnMut(&[Datum]) -> Result<Datum, String> + use<> {
    let mut interpreter = Interpreter::new(Config::new(LAYOUT, VaList::Pointer));
    interpreter.load(Arc::new(module.clone()), &mut NoHost).unwrap();
    let address = interpreter.address_of("f").unwrap();
    move |args| match interpreter.call(address, args, &mut NoHost) {
        Ok(mut results) => Ok(results.remove(0)),
        Err(stop) if let Reason::Trap(code) = stop.reason => Err(format!("{code:?}")),
        Err(stop) => panic!("{}", stop.reason),
    }
}

fn allows(expected: &Result<Datum, String>, found: &Result<Datum, String>) -> bool {
    let (Ok(expected), Ok(found)) = (expected, found) else { return expected == found };
    expected.lanes().iter().zip(found.lanes()).all(|(expected, found)| {
        let doubtful = &(&expected.bits ^ &found.bits) | &found.unspecified;
        (&doubtful & &!&expected.unspecified).is_zero()
    })
}
