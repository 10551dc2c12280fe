//! Emits hand-made machine functions, and reads the result with iced-x86's decoder.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sedge_ir::Align;
use sedge_isa::x86_64::nops;

use super::Emitter;
use super::encoding::X86Encoding;
use crate::emit::Buffer;
use crate::mir::{Allocation, BlockId, ClobberSet, InstShape, MachineBlock, MachineFunction};
use crate::x86_64::features::Features;
use crate::x86_64::inst::{Address, Base, Call, CallTarget, Cond, Inst, RegImm, Size, Test};
use crate::x86_64::listing::listing;
use crate::{Callee, Code, Environment, Unsupported};

/// A block that stores its own number so many times, and goes on to at most two successors.
#[derive(Clone, Debug)]
struct Sketch {
    marks: usize,
    successors: Vec<BlockId>,
    frequency: f32,
    loop_header: Option<BlockId>,
}

fn block(marks: usize, successors: &[BlockId], frequency: f32) -> Sketch {
    Sketch { marks, successors: successors.to_vec(), frequency, loop_header: None }
}

fn in_loop(header: BlockId, sketch: Sketch) -> Sketch {
    Sketch { loop_header: Some(header), ..sketch }
}

fn function(sketches: &[Sketch]) -> MachineFunction<Inst> {
    let mut function = MachineFunction::default();
    for (number, sketch) in (0..).zip(sketches) {
        let start = function.insts.len() as u32;
        let mark =
            Inst::Store { size: Size::Byte, address: Address::new(Base::None, number), src: RegImm::Imm(0) };
        function.insts.extend(std::iter::repeat_n(mark, sketch.marks));
        function.insts.push(match sketch.successors[..] {
            [] => Inst::Return { results: Default::default() },
            [target] => Inst::Jump { target },
            [if_true, if_false, ..] => Inst::Branch { test: Test::Flags(Cond::Equal), if_true, if_false },
        });
        let (insts, frequency, loop_header) =
            (start..function.insts.len() as u32, sketch.frequency, sketch.loop_header);
        function.body.blocks.push(MachineBlock { insts, frequency, loop_header, ..MachineBlock::default() });
        function.body.successors.push(sketch.successors.iter().copied());
    }
    function.body.insts =
        vec![InstShape { operands: 0..0, clobbers: ClobberSet::NONE }; function.insts.len()];
    function
}

fn emit(function: &MachineFunction<Inst>) -> Result<Code, Unsupported> {
    let allocation = Allocation { omitted: vec![false; function.insts.len()], ..Allocation::default() };
    Emitter::default().emit(function, &allocation, Features::BASELINE, Environment::Object)
}

fn decode(sketches: &[Sketch]) -> Vec<Instruction> {
    let code = emit(&function(sketches)).unwrap();
    Decoder::new(64, &code.bytes, DecoderOptions::NONE).into_iter().collect()
}

/// The marks by their numbers and the rest by their mnemonics, without padding.
fn outline(sketches: &[Sketch]) -> String {
    let word = |instruction: &Instruction| match instruction.mnemonic() {
        Mnemonic::Nop => None,
        Mnemonic::Mov => Some(instruction.memory_displacement32().to_string()),
        other => Some(format!("{other:?}").to_lowercase()),
    };
    decode(sketches).iter().filter_map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_loop_that_tests_at_its_top_is_rotated() {
    let (head, body) = (in_loop(1, block(1, &[2, 3], 10.0)), in_loop(1, block(1, &[1], 9.0)));
    assert_eq!(outline(&[block(1, &[1], 1.0), head, body, block(1, &[], 1.0)]), "0 jmp 2 1 je 3 ret");
}

#[test]
fn an_empty_block_on_a_back_edge_costs_no_jump() {
    let (head, edge) = (in_loop(1, block(1, &[2, 3], 10.0)), in_loop(1, block(0, &[1], 9.0)));
    assert_eq!(outline(&[block(1, &[1], 1.0), head, edge, block(1, &[], 1.0)]), "0 1 je 3 ret");
}

#[test]
fn a_cold_block_comes_last() {
    let sketches = [block(1, &[1, 2], 1.0), block(1, &[3], 0.001), block(1, &[3], 0.999), block(1, &[], 1.0)];
    assert_eq!(outline(&sketches), "0 je 2 3 ret 1 jmp");
}

#[test]
fn a_short_return_is_copied_in_place_of_a_jump() {
    let sketches = [block(1, &[1, 2], 1.0), block(1, &[3], 0.7), block(1, &[3], 0.3), block(1, &[], 1.0)];
    assert_eq!(outline(&sketches), "0 jne 1 3 ret 2 3 ret");
}

/// How many marks of a run are compared.
const RUN_LENGTH: usize = 300;

/// The marks of a run in which every branch goes as the last mark and `choices` decide.
fn intended_run(sketches: &[Sketch], choices: u64) -> Vec<u32> {
    let (mut marks, mut block) = (Vec::new(), 0);
    for _ in 0..RUN_LENGTH {
        let sketch = &sketches[block as usize];
        marks.extend(std::iter::repeat_n(block, sketch.marks));
        block = match sketch.successors[..] {
            [] => break,
            [_, if_false] if !is_equal(&marks, choices) => if_false,
            [first, ..] => first,
        };
    }
    marks
}

fn is_equal(marks: &[u32], choices: u64) -> bool {
    choices.rotate_right(marks.len() as u32) & 1 != 0
}

fn actual_run(instructions: &[Instruction], choices: u64, length: usize) -> Vec<u32> {
    let (mut marks, mut ip) = (Vec::new(), 0);
    for _ in 0..100 * RUN_LENGTH {
        let index = instructions
            .binary_search_by_key(&ip, Instruction::ip)
            .expect("a jump lands between instructions");
        let instruction = &instructions[index];
        if marks.len() == length || instruction.mnemonic() == Mnemonic::Ret {
            break;
        }
        marks.extend((instruction.op0_kind() == OpKind::Memory).then(|| instruction.memory_displacement32()));
        let is_taken = match instruction.mnemonic() {
            Mnemonic::Je => is_equal(&marks, choices),
            Mnemonic::Jne => !is_equal(&marks, choices),
            other => other == Mnemonic::Jmp,
        };
        ip = if is_taken { instruction.near_branch64() } else { instruction.next_ip() };
    }
    marks
}

#[test]
fn any_graph_runs_as_its_edges_say() {
    const BLOCKS: BlockId = 24;
    let marks = prop_oneof![Just(0), 0..20usize];
    let successors = prop_oneof![1 => Just(Vec::new()), 9 => prop::collection::vec(1..BLOCKS, 1..=2)];
    let sketch =
        (marks, successors, 0..12).prop_map(|(marks, next, rarity)| block(marks, &next, 0.5f32.powi(rarity)));
    let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result =
        runner.run(&(prop::collection::vec(sketch, BLOCKS as usize), any::<u64>()), |(sketches, choices)| {
            let intended = intended_run(&sketches, choices);
            prop_assert_eq!(actual_run(&decode(&sketches), choices, intended.len()), intended);
            Ok(())
        });
    result.unwrap();
}

/// Each jump just reaches over the next one until that grows, so a pass settles only one of them.
#[test]
fn a_long_cascade_of_growing_jumps_still_lands() {
    const JUMPS: usize = 40;
    let (function, mut buffer) = (function(&[block(0, &[], 1.0)]), Buffer::<X86Encoding>::default());
    buffer.start(&function);
    let labels: Vec<_> = (0..JUMPS).map(|_| buffer.new_label()).collect();
    for index in 0..=JUMPS {
        match labels.get(index) {
            Some(&label) => buffer.jump(None, label),
            None => nops(&mut buffer.bytes, 3),
        }
        if let Some(before) = index.checked_sub(1) {
            buffer.bind(labels[before]);
        }
        nops(&mut buffer.bytes, 125);
    }
    let code = buffer.finish(&function, crate::FrameShape::Linked);
    let decoder = Decoder::new(64, &code.bytes, DecoderOptions::NONE);
    let jumps: Vec<_> = decoder.into_iter().filter(|decoded| decoded.mnemonic() == Mnemonic::Jmp).collect();
    assert_eq!(jumps.len(), JUMPS);
    for [jump, next] in jumps.array_windows() {
        assert_eq!(jump.near_branch64(), next.next_ip());
    }
}

#[test]
fn a_frame_past_the_limit_is_refused() {
    let mut function = function(&[block(0, &[], 1.0)]);
    function.frame.slots.push((1 << 30, Align::BYTE));
    assert!(emit(&function).is_ok());
    function.frame.slots.push((u32::MAX, Align::BYTE));
    assert!(emit(&function).unwrap_err().cause.contains("the limit is 1 GiB"));
}

#[test]
fn a_listing_keeps_any_name_as_a_name() {
    let code = emit(&function(&[block(0, &[1], 1.0), block(0, &[1], 1.0)])).unwrap();
    let text = listing(&code, "a \"b\"\n", &|_| unreachable!()).to_string();
    assert!(text.contains(r#"    jmp ".La \"b\"\012.0""#), "{text}");
}

#[test]
fn a_listing_does_not_take_a_callee_for_a_register() {
    let mut function = function(&[block(0, &[], 1.0)]);
    let target = CallTarget::Direct(Callee::TrapHandler);
    let call = Call {
        target,
        args: Default::default(),
        results: Default::default(),
        stack_bytes: 0,
        callee_pops: false,
        origin: None,
        position: 0,
    };
    function.insts[0] = Inst::TailCall(Box::new(call));
    let text = listing(&emit(&function).unwrap(), "f", &|_| "RAX".into()).to_string();
    assert!(
        text.contains(".set .Lsymbol.RAX, RAX\n.intel_syntax") && text.contains("jmp .Lsymbol.RAX"),
        "{text}"
    );
}
