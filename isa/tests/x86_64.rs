//! Checks every row of the x86-64 table against the decoder of iced-x86, with seeded operands.

use iced_x86::{
    Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, Mnemonic, OpKind, Register,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sedge_isa::x86_64::*;

/// The suffixes of the conditions, in the order of `Cond::ALL`.
const SUFFIXES: [&str; 16] =
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

#[derive(Clone, Copy, Debug)]
struct Operands {
    regs: [Reg; 4],
    memory: Memory,
    prefers_memory: bool,
    immediate: i64,
    cond: Cond,
}

/// An operand, as the encoder is told it and as the decoder should find it.
#[derive(Debug, PartialEq)]
enum Operand {
    Register(Register),
    Memory { segment: Register, base: Register, index: Register, scale: u32, displacement: i32 },
    Number(i64),
}

fn operands() -> impl Strategy<Value = Operands> {
    let reg = || (0..16u8).prop_map(Reg);
    let number = || prop_oneof![-2..3i64, -130..130i64, any::<i32>().prop_map(i64::from), any::<i64>()];
    let base =
        prop_oneof![6 => reg().prop_map(Base::Reg), 3 => select(&[Base::None, Base::Rip, Base::Thread])];
    let index = proptest::option::of((reg(), select(&Scale::ALL)));
    let memory = (base, index, number()).prop_map(|(base, index, displacement)| Memory {
        base,
        index: index.filter(|&(index, _)| index != Reg::RSP && base != Base::Rip),
        displacement: displacement as i32,
    });
    ([reg(), reg(), reg(), reg()], memory, any::<bool>(), number(), select(&Cond::ALL)).prop_map(
        |(regs, memory, prefers_memory, immediate, cond)| Operands {
            regs,
            memory,
            prefers_memory,
            immediate,
            cond,
        },
    )
}

fn for_seeded_operands(check: impl Fn(Operands)) {
    let config = Config { cases: 256, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&operands(), |operands| {
        check(operands);
        Ok(())
    });
    result.unwrap();
}

fn register(kind: Kind, size: Size, Reg(number): Reg) -> Register {
    let first = match kind {
        Kind::Xmm => Register::XMM0,
        Kind::Sized => return register(Kind::General(size), size, Reg(number)),
        // The decoder lists ah to bh between bl and spl.
        Kind::General(Size::Byte) if number >= 4 => Register::AH,
        Kind::General(Size::Byte) => Register::AL,
        Kind::General(Size::Word) => Register::AX,
        Kind::General(Size::Dword) => Register::EAX,
        Kind::General(Size::Qword) => Register::RAX,
    };
    first + u32::from(number)
}

fn memory_operand(memory: Memory) -> Operand {
    let general = |reg| register(Kind::Sized, Size::Qword, reg);
    Operand::Memory {
        segment: if memory.base == Base::Thread { Register::FS } else { Register::None },
        base: match memory.base {
            Base::Reg(base) => general(base),
            Base::Rip => Register::RIP,
            Base::None | Base::Thread => Register::None,
        },
        index: memory.index.map_or(Register::None, |(index, _)| general(index)),
        scale: memory.index.map_or(1, |(_, scale)| scale.factor()),
        displacement: memory.displacement,
    }
}

fn sign_extend(value: i64, size: Size) -> i64 {
    value << (64 - size.bits()) >> (64 - size.bits())
}

fn immediate_size(row: &Row, size: Size) -> Size {
    match row.immediate {
        Immediate::Word => Size::Word,
        Immediate::Relative32 => Size::Dword,
        Immediate::Sized | Immediate::Shrinking => size.min(Size::Dword),
        Immediate::Full => size,
        _ => Size::Byte,
    }
}

/// Gives the instruction its operands, and lists them.
fn complete(
    start: Instruction,
    row: &Row,
    size: Size,
    is_vex: bool,
    given: Operands,
) -> (Instruction, Vec<Operand>) {
    let [reg, vvvv, rm, last] = given.regs;
    let (rm, rm_operand) = match row.rm {
        Some(kind) if !given.prefers_memory || row.memory_bytes.is_none() => {
            (Rm::Reg(rm), Operand::Register(register(kind, size, rm)))
        }
        _ => (Rm::Memory(given.memory), memory_operand(given.memory)),
    };
    let named = |reg| Operand::Register(register(row.reg, size, reg));
    let cl = Operand::Register(Register::CL);
    let both = start.reg(reg).rm(rm);
    let (mut instruction, mut listed) = match row.form {
        Form::Bare => (start, vec![]),
        Form::Reg => (start.reg(reg), vec![named(reg)]),
        Form::Rm => (start.rm(rm), vec![rm_operand]),
        Form::RmCl => (start.rm(rm), vec![rm_operand, cl]),
        Form::RegRm => (both, vec![named(reg), rm_operand]),
        Form::RmReg => (both, vec![rm_operand, named(reg)]),
        Form::RmRegCl => (both, vec![rm_operand, named(reg), cl]),
        Form::RegVvvvRm if is_vex => (both.vvvv(vvvv), vec![named(reg), named(vvvv), rm_operand]),
        Form::RegVvvvRm => (both.vvvv(vvvv), vec![named(reg), rm_operand]),
        Form::RegRmVvvv => (both.vvvv(vvvv), vec![named(reg), rm_operand, named(vvvv)]),
        Form::VvvvRm if is_vex => (start.rm(rm).vvvv(vvvv), vec![named(vvvv), rm_operand]),
        Form::VvvvRm => (start.rm(rm).vvvv(vvvv), vec![rm_operand]),
    };
    match row.immediate {
        Immediate::None => {}
        Immediate::Register => {
            instruction = instruction.imm(last.0);
            listed.push(named(last));
        }
        _ => {
            instruction = instruction.imm(given.immediate);
            listed.push(Operand::Number(sign_extend(given.immediate, immediate_size(row, size))));
        }
    }
    (if row.is_conditional { instruction.cond(given.cond) } else { instruction }, listed)
}

fn decoded_operand(decoded: &iced_x86::Instruction, index: u32, immediate_size: Size) -> Operand {
    let end = decoded.next_ip();
    match decoded.op_kind(index) {
        OpKind::Register => Operand::Register(decoded.op_register(index)),
        OpKind::Memory => {
            let origin = if decoded.memory_base() == Register::RIP { end } else { 0 };
            Operand::Memory {
                segment: decoded.segment_prefix(),
                base: decoded.memory_base(),
                index: decoded.memory_index(),
                scale: decoded.memory_index_scale(),
                displacement: decoded.memory_displacement64().wrapping_sub(origin) as i32,
            }
        }
        OpKind::NearBranch64 => Operand::Number(decoded.near_branch64().wrapping_sub(end) as i64),
        _ => Operand::Number(sign_extend(decoded.immediate(index) as i64, immediate_size)),
    }
}

fn check(start: Instruction, row: &Row, size: Size, is_vex: bool, given: Operands) {
    let (instruction, wanted) = complete(start, row, size, is_vex, given);
    let mut bytes = Vec::new();
    let rip_field = instruction.encode(&mut bytes);
    let mut decoder = Decoder::new(64, &bytes, DecoderOptions::NONE);
    let decoded = decoder.decode();
    let context = format!("{} at {size:?}: {bytes:02x?}", row.mnemonic);

    let prefix = if is_vex && (row.reg == Kind::Xmm || row.rm == Some(Kind::Xmm)) { "v" } else { "" };
    let suffix = if row.is_conditional { SUFFIXES[given.cond as usize] } else { "" };
    let mnemonic = format!("{:?}", decoded.mnemonic()).to_lowercase();
    assert_eq!(mnemonic, format!("{prefix}{}{suffix}", row.mnemonic), "{context}");
    assert_eq!(decoded.len(), bytes.len(), "{context}");

    let found =
        (0..decoded.op_count()).map(|index| decoded_operand(&decoded, index, immediate_size(row, size)));
    assert_eq!(found.collect::<Vec<_>>(), wanted, "{context}");
    let field = decoder.get_constant_offsets(&decoded).displacement_offset();
    assert_eq!(rip_field, decoded.is_ip_rel_memory_operand().then_some(field), "{context}");
    if decoded.op_kinds().any(|kind| kind == OpKind::Memory) && decoded.mnemonic() != Mnemonic::Lea {
        check_access(row, size, &decoded, &context);
    }
}

fn check_access(row: &Row, size: Size, decoded: &iced_x86::Instruction, context: &str) {
    let stated = match row.memory_bytes.expect("only such rows are given memory") {
        0 => size.bytes() as usize,
        bytes => bytes.into(),
    };
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_memory_size_options(MemorySizeOptions::Always);
    let mut text = String::new();
    formatter.format(decoded, &mut text);
    let width = ["byte", "word", "dword", "qword", "xmmword"][stated.ilog2() as usize];
    assert!(text.replace(',', " ").contains(&format!(" {width} ptr")), "{context} is {text}");
}

#[test]
fn every_integer_row_decodes_as_written() {
    for_seeded_operands(|given| {
        for &op in Op::ALL {
            let row = op.row();
            for size in Size::ALL.into_iter().filter(|size| (row.sizes.0..=row.sizes.1).contains(size)) {
                check(op.sized(size), row, size, row.encodings == Encodings::Vex, given);
            }
        }
    });
}

#[test]
fn every_sse_row_decodes_as_written_in_each_encoding() {
    for_seeded_operands(|given| {
        for &op in Sse::ALL {
            let row = op.row();
            check(op.form(false), row, row.sizes.1, row.encodings == Encodings::Vex, given);
            check(op.form(true), row, row.sizes.1, row.encodings != Encodings::Legacy, given);
        }
    });
}

/// The bytes are the GNU assembler's.
#[test]
fn the_shortest_form_is_chosen() {
    let cases: [(Instruction, &[u8]); 8] = [
        (Op::AddImm.sized(Size::Dword).rm(Reg::RCX).imm(-128), &[0x83, 0xc1, 0x80]),
        (Op::AndImm.sized(Size::Word).rm(Reg::RCX).imm(0xfff0), &[0x66, 0x83, 0xe1, 0xf0]),
        (Op::ShrImm.sized(Size::Dword).rm(Reg::RDI).imm(1), &[0xd1, 0xef]),
        (Op::ShrImm.sized(Size::Byte).rm(Reg::RAX).imm(2), &[0xc0, 0xe8, 0x02]),
        (Op::Mov.sized(Size::Dword).reg(Reg::RAX).rm(Memory::at(Reg::RDI, 0)), &[0x8b, 0x07]),
        (Op::Mov.sized(Size::Dword).reg(Reg::RAX).rm(Memory::at(Reg::RSP, 127)), &[0x8b, 0x44, 0x24, 0x7f]),
        (Sse::Addsd.form(true).reg(Reg(9)).vvvv(Reg(1)).rm(Reg(2)), &[0xc5, 0x73, 0x58, 0xca]),
        (
            Op::Xadd.sized(Size::Qword).rm(Memory::at(Reg::RDI, 0)).reg(Reg::RAX).locked(true),
            &[0xf0, 0x48, 0x0f, 0xc1, 0x07],
        ),
    ];
    for (instruction, wanted) in cases {
        let mut bytes = Vec::new();
        instruction.encode(&mut bytes);
        assert_eq!(bytes, wanted);
    }
}

#[test]
fn padding_is_no_ops_of_the_length_asked() {
    for len in 0..32 {
        let mut bytes = Vec::new();
        nops(&mut bytes, len);
        assert_eq!(bytes.len(), len);
        let decoder = Decoder::new(64, &bytes, DecoderOptions::NONE);
        assert!(decoder.into_iter().all(|decoded| decoded.mnemonic() == Mnemonic::Nop), "{bytes:02x?}");
    }
}
