//! What clang writes, assembled, decoded again, and compared with its text line by line.

use crate::common::output_of;
use crate::llvm::as_llvm_prints;
use crate::{assemble, instructions, offset_of, relocated};
use sedge_isa::object::Object;
use sedge_isa::xcore::Instruction;
use std::collections::BTreeMap;

/// Padding, which has no line.
const NOP: &str = "mov r0, r0";

struct Checker {
    object: Object,
    /// The instructions that no line has accounted for yet, by their offsets.
    remaining: BTreeMap<u32, Instruction>,
}

impl Checker {
    fn table(&mut self, labels: &str) {
        for label in labels.split(',').map(|label| offset_of(&self.object, label)) {
            let (offset, entry) = self.remaining.pop_first().unwrap();
            let target = entry.target(offset).unwrap();
            if target != label {
                let stub = self.remaining.remove(&target).unwrap();
                assert_eq!(stub.target(target), Some(label));
            }
        }
    }

    fn instruction(&mut self, line: &str) {
        let (offset, instruction) = self.remaining.pop_first().unwrap();
        let last_operand = line.trim_end_matches(']').rsplit([' ', '[']).next().unwrap();
        let is_linked = self.object.sections[0].relocations.iter().any(|it| it.offset == offset.into());
        let target = instruction.target(offset).filter(|_| !is_linked);
        assert!(target.is_none_or(|target| target == offset_of(&self.object, last_operand)), "{line}");
        let name = (is_linked || target.is_some()).then_some(last_operand);
        let spellings = [instruction.display_with(name).to_string(), as_llvm_prints(&instruction)];
        assert!(spellings.contains(&line.into()), "{line} became {instruction}");
    }
}

fn check_listing(text: &str) {
    // Labels then stay in the object.
    let text = text.replace(".L", "local.");
    let object = assemble(&text);
    let mut remaining = BTreeMap::from_iter(instructions(&relocated(&object, 0, 0, |_| 0)));
    remaining.retain(|_, instruction| instruction.to_string() != NOP);
    let mut checker = Checker { object, remaining };
    for line in text.lines().filter(|line| line.starts_with('\t')) {
        let line = line.split('#').next().unwrap().trim();
        match line.split_once(' ') {
            Some((".jmptable" | ".jmptable32", labels)) => checker.table(labels),
            _ if line.starts_with(char::is_alphabetic) && line != NOP => checker.instruction(line),
            _ => {}
        }
    }
    assert!(checker.remaining.is_empty());
}

#[test]
#[ignore = "needs clang-19"]
fn what_clang_writes_becomes_those_instructions() {
    let mut source = include_str!("../common/program.c").to_owned();
    for count in [32, 40] {
        let cases: String =
            (0..count).map(|key| format!("case {key}: return imported(0, x * {key});")).collect();
        source += &format!("int table{count}(int key, int x) {{ switch (key) {{ {cases} }} return 0; }}");
    }
    for level in ["-O0", "-O2", "-Os"] {
        let clang = ["clang-19", "--target=xcore", level, "-g", "-S", "-o-", "-w", "-xc", "-"];
        let text = String::from_utf8(output_of(&clang, &source)).unwrap();
        assert!(text.contains(".jmptable ") && text.contains(".jmptable32 "));
        check_listing(&text);
    }
}
