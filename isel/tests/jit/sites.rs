//! Call sites, and the places of slots during them.

use iced_x86::{Instruction, Mnemonic, Register};
use sedge_ir::Align;
use sedge_isel::{JitOptions, SlotPlace};

use crate::{compile, decode};

#[test]
fn each_call_of_a_function_or_a_routine_is_a_site() {
    let source = "
        import func @g(i128)
        func @f(%a: i128, %b: i128, %h: ptr) {
            call @g(%a) !10
            %q = udiv i128 %a, %b !20
            call @g(%q) !30
            ret
        }";
    let code = compile(source, JitOptions::default());
    let calls = decode(&code).into_iter().filter(|it| it.mnemonic() == Mnemonic::Call);
    // The handlers' calls come last.
    let expected: Vec<_> = calls.map(|call| call.next_ip32()).zip([(0, 10), (1, 20), (2, 30)]).collect();
    let sites =
        code.sites.iter().map(|site| (site.return_offset, (site.inst.unwrap().as_u32(), site.position)));
    assert_eq!(sites.collect::<Vec<_>>(), expected);
}

#[test]
fn a_leaf_has_calls_only_if_it_can_trap() {
    let leaf = |op| format!("func @f(%a: i32) -> i32 {{\n %r = {op} i32 7, %a\n ret %r\n}}");
    let [plain, trapping] = ["add", "udiv"].map(|op| compile(&leaf(op), JitOptions::default()));
    assert!(!plain.has_calls() && trapping.has_calls());
    assert!(trapping.sites.is_empty());
}

/// The place of a slot, and the instructions up to the one that stores a byte in it.
fn place_and_code(slot: &str, more: &str) -> (SlotPlace, Vec<Instruction>) {
    let source = format!(
        "import func @g(ptr)
        func @f(%n: i64) {{
            $other = slot i8
            $roots = slot {slot}
            store i8 1, $roots, volatile
            {more}
            call @g($other)
            ret
        }}"
    );
    let code = compile(&source, JitOptions::default());
    let mut instructions = decode(&code);
    let store = instructions.iter().position(|it| it.code() == iced_x86::Code::Mov_rm8_imm8).unwrap();
    instructions.truncate(store + 1);
    (code.slots[1], instructions)
}

fn last_address(instructions: &[Instruction]) -> (Register, i32) {
    let store = instructions.last().unwrap();
    (store.memory_base(), store.memory_displacement32().cast_signed())
}

const ALLOCA: &str = "%more = alloca %n\n call @g(%more)";

#[test]
fn a_slot_is_where_the_code_stores_to_it() {
    for (slot, more) in [("4 x i64", ""), ("4 x i64, align 64", ""), ("4 x i64", ALLOCA)] {
        let (place, code) = place_and_code(slot, more);
        let expected = match last_address(&code) {
            (Register::RBP, offset) => SlotPlace::FramePointer(offset),
            (base, offset) => {
                assert_eq!(base, Register::RSP);
                SlotPlace::StackPointer(offset)
            }
        };
        assert_eq!(place, expected, "{slot} {more}");
    }
}

#[test]
fn a_slot_of_a_realigned_dynamic_frame_follows_from_the_frame_pointer() {
    let (place, code) = place_and_code("4 x i64, align 64", ALLOCA);
    let with = |mnemonic| code.iter().filter(move |it| it.mnemonic() == mnemonic);
    let pushed = with(Mnemonic::Push).filter(|push| push.op0_register() != Register::RBP).count() as u32 * 8;
    let below = pushed + with(Mnemonic::Sub).next().unwrap().immediate(1) as u32;
    let (base, offset) = last_address(&code);
    assert_eq!(
        (base, place),
        (Register::RBX, SlotPlace::Realigned { below, align: Align::dividing(64), offset })
    );
}
