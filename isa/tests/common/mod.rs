//! What the tests of every dialect need.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_isa::assembler::assemble;
use sedge_isa::object::{Architecture, Object};
use std::io::{Seek, Write};
use std::process::{Command, Output};

/// Seeded choices.
pub struct Random(TestRng);

impl Random {
    pub fn new() -> Random {
        Random(TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]))
    }

    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.word() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

#[track_caller]
pub fn assemble_for(architecture: Architecture, text: &str) -> Object {
    assemble(architecture, text)
        .unwrap_or_else(|error| panic!("{error}, at {:?} in {text:.200}", &text[error.span.clone()]))
}

/// Checks that the text is refused for the cause, at what `«` and `»` mark.
#[track_caller]
pub fn assert_refused(architecture: Architecture, marked: &str, cause: &str) {
    let error = assemble(architecture, &marked.replace(['«', '»'], "")).expect_err(marked);
    let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
    assert!(error.message.contains(cause) && error.span == span, "{marked:.200}: {error:?}");
}

/// The example of assembly on an architecture's page of the manual.
pub fn manual_example(architecture: Architecture) -> &'static str {
    let page = match architecture {
        Architecture::Hexagon => include_str!("../../../docs/targets/hexagon.md"),
        Architecture::XCore => include_str!("../../../docs/targets/xcore.md"),
        Architecture::Spu => include_str!("../../../docs/targets/spu.md"),
        _ => panic!("{architecture} has no assembler"),
    };
    page.split("```").find_map(|block| block.strip_prefix("asm\n")).expect("the page has an example")
}

/// Changes a few letters of the manual's example, in many ways. An error must have a place in the text.
pub fn damage_example(architecture: Architecture) {
    let sound: Vec<char> = manual_example(architecture).chars().collect();
    let letters: Vec<char> = sound.iter().copied().chain("é\0'\\/*@-".chars()).collect();
    let (mut random, mut refused) = (Random::new(), 0);
    for _ in 0..2000 {
        let mut damaged = sound.clone();
        let (start, length) = (random.below(damaged.len() - 3), random.below(4));
        damaged.splice(start..start + length, [random.pick(&letters)]);
        let damaged: String = damaged.into_iter().collect();
        if let Err(error) = assemble(architecture, &damaged) {
            assert!(damaged.get(error.span).is_some(), "{damaged}");
            refused += 1;
        }
    }
    assert!(refused > 500, "only {refused} were refused");
}

/// Runs a tool with some text as its standard input.
pub fn run(command: &[&str], input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(command[0]).args(&command[1..]).stdin(file).output();
    output.unwrap_or_else(|error| panic!("cannot run {}: {error}", command[0]))
}

#[track_caller]
pub fn output_of(command: &[&str], input: &str) -> Vec<u8> {
    let output = run(command, input);
    assert!(output.status.success(), "{command:?}: {:.2000}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
