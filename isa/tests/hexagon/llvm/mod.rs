//! Comparisons with LLVM 19's assembler, disassembler and compiler.

mod aliases;
mod intrinsics;
mod packets;
mod programs;
mod rows;
mod words;

use crate::common::{output_of, run};
use crate::words_of;
use sedge_isa::hexagon::Packet;
use std::collections::{BTreeMap, HashMap};

const MC: [&str; 4] = ["llvm-mc-19", "-triple=hexagon", "-mcpu=hexagonv67", "-mattr=+audio"];
const CLANG: [&str; 9] = ["clang-19", "-mcpu=hexagonv67", "-G0", "-fno-pic", "-S", "-o-", "-w", "-xc", "-"];

fn compile(source: &str, flags: &[&str]) -> String {
    String::from_utf8(output_of(&[&CLANG[..], flags].concat(), source)).unwrap()
}

/// LLVM's disassembler takes the `#-1` of a fused jump for the operand that an extender completes.
fn is_misread(packet: &Packet) -> bool {
    packet.instructions().iter().any(|it| it.needs_extender() && it.row().syntax().contains("#-1"))
}

/// What llvm-mc prints for each line, from its `{` on, or else its complaint.
fn mc_lines(flag: &str, lines: &[String]) -> Vec<Result<String, String>> {
    let output = run(&[&MC[..], &[flag]].concat(), &(lines.join("\n") + "\n"));
    let (printed, messages) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.code().is_some(),
        "llvm-mc crashed: {:.2000}",
        &messages[messages.len().saturating_sub(2000)..]
    );
    let refusals = messages.lines().filter(|line| line.contains("error:") || line.contains("invalid"));
    let refusals = refusals.filter_map(|line| line.strip_prefix("<stdin>:")?.split_once(':'));
    let refusals: HashMap<usize, &str> =
        refusals.map(|(number, cause)| (number.parse().unwrap(), cause)).collect();
    let mut packets = printed.split('{').skip(1);
    let result = |number| match refusals.get(&number) {
        Some(cause) => Err(cause.split_once(": ").unwrap().1.to_owned()),
        None => Ok(format!("{{{}", packets.next().expect("each line is printed or refused"))),
    };
    let results = (1..=lines.len()).map(result).collect();
    assert_eq!(packets.next(), None);
    results
}

fn assemble_each(packets: &[String]) -> Vec<Result<Vec<u32>, String>> {
    let encoding = |printed: String| {
        let (_, list) = printed.split_once("encoding: [").unwrap();
        let list = list.split_once(']').unwrap().0.split(',');
        words_of(&list.map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect::<Vec<_>>())
    };
    mc_lines("-show-encoding", packets).into_iter().map(|result| result.map(encoding)).collect()
}

fn disassemble_each(packets: &[Vec<u32>]) -> Vec<Result<String, String>> {
    let line = |words: &Vec<u32>| {
        format!("{:?}", words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    };
    let on_one_line = |text: String| {
        let lines =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("immext"));
        lines.collect::<Vec<_>>().join("; ")
    };
    let results = mc_lines("--disassemble", &packets.iter().map(line).collect::<Vec<_>>());
    results.into_iter().map(|result| result.map(on_one_line)).collect()
}

/// Gathers differences, so that one run shows each kind with an example.
#[derive(Default)]
struct Differences(BTreeMap<String, (usize, String)>);

impl Differences {
    fn add(&mut self, kind: impl Into<String>, example: String) {
        let (count, shortest) = self.0.entry(kind.into()).or_insert((0, example.clone()));
        *count += 1;
        if example.len() < shortest.len() {
            *shortest = example;
        }
    }

    #[track_caller]
    fn assert_none(self) {
        let lines = self.0.iter().map(|(kind, (count, example))| format!("{count} x {kind}: {example}\n"));
        assert!(self.0.is_empty(), "{} kinds of difference:\n{}", self.0.len(), lines.collect::<String>());
    }
}
