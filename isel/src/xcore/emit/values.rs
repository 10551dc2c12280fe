//! Writes constants and addresses, and the accesses to words of the frame.

use rustc_hash::FxHashMap;
use sedge_isa::xcore::Opcode::{self, *};
use sedge_isa::xcore::{Instruction, LR, Relocation, SP};

use super::encoding::{Jump, XCoreEncoding};
use super::writer::{SCRATCH, Writer};
use crate::Callee;
use crate::emit::{Encoding, Label};
use crate::mir::op::Region;
use crate::xcore::inst::Value;
use crate::xcore::select::{addition_of, fits, mask_width};
use crate::xcore::{DataPlace, WORD_BYTES};

/// A register, and an offset from it in bytes.
pub type Address = (u8, i32);

/// A number, or a symbol plus that number.
type Word = (Option<Callee>, i32);

/// The words after a function's text.
#[derive(Default)]
pub struct Pool {
    labels: FxHashMap<Word, Label>,
    in_order: Vec<(Word, Label)>,
}

impl Writer<'_> {
    pub fn make(&mut self, dst: i32, value: Value) {
        match value {
            Value::Number(number) => self.number(dst, number),
            Value::Symbol(DataPlace::Far, callee, offset) => self.load_from_pool(dst, (Some(callee), offset)),
            Value::Symbol(place, callee, offset) => {
                let (instruction, base) = match place {
                    DataPlace::Dp => (Instruction::new(LdawDp, [dst]), dst),
                    _ => (Instruction::new(LdawCp, []), SCRATCH),
                };
                self.write_linked(instruction, callee, offset - offset % WORD_BYTES);
                self.add_to(dst, base, offset % WORD_BYTES);
            }
            Value::Frame(region, offset) => self.frame_address(dst, region, offset),
            Value::Block(block, offset) => {
                // An offset may be odd, and `ldap` counts halfwords.
                let start = |writer: &mut Self| writer.buffer.jump(Jump::Point, Label::of_block(block));
                self.offset_from_scratch(dst, start, offset);
            }
            Value::Thread => {
                self.put(GetId, []);
                self.copy(dst, SCRATCH);
            }
            Value::FrameAddress => self.address(dst, (self.frame.locals.0, 0)),
            Value::ReturnAddress if self.frame.words == 0 => {
                self.put(StwSp, [LR.into(), 0]);
                self.put(LdwSp, [dst, 0]);
            }
            Value::ReturnAddress => {
                self.frame_address(
                    dst,
                    Region::Incoming,
                    (self.frame.link_register - self.frame.words) * WORD_BYTES,
                );
                self.put(LdwImm, [dst, dst, 0]);
            }
        }
    }

    pub fn number(&mut self, dst: i32, number: u32) {
        let is_short = |number: u32| u16::try_from(number).is_ok();
        if let Some(width) = mask_width(number) {
            self.put(MkmskImm, [dst, width]);
        } else if is_short(number) {
            self.put(Ldc, [dst, number as i32]);
        } else if is_short(!number) {
            self.put(Ldc, [dst, !number as i32]);
            self.put(Not, [dst, dst]);
        } else {
            self.load_from_pool(dst, (None, number as i32));
        }
    }

    fn load_from_pool(&mut self, dst: i32, word: Word) {
        let label = *self.pool.labels.entry(word).or_insert_with(|| {
            let label = self.buffer.new_label();
            self.pool.in_order.push((word, label));
            label
        });
        self.buffer.jump(Jump::Point, label);
        self.put(LdwImm, [dst, SCRATCH, 0]);
    }

    pub fn write_pool(&mut self) {
        self.buffer.end_text();
        for ((symbol, number), label) in std::mem::take(&mut self.pool.in_order) {
            self.buffer.align(XCoreEncoding::FUNCTION_ALIGN);
            self.buffer.bind(label);
            if let Some(symbol) = symbol {
                self.relocate(Relocation::Data32, symbol, number);
            }
            self.buffer.bytes.extend(if symbol.is_some() { 0 } else { number }.to_le_bytes());
        }
    }

    /// `amount` fits an immediate.
    fn add_to(&mut self, dst: i32, base: i32, amount: i32) {
        let (opcode, operand) = addition_of(amount).expect("the amount is small");
        if dst != base || amount != 0 {
            self.put(opcode, [dst, base, operand]);
        }
    }

    /// Adds any offset to the address that `start` puts in r11.
    fn offset_from_scratch(&mut self, dst: i32, start: impl FnOnce(&mut Self), offset: i32) {
        if addition_of(offset).is_some() {
            start(self);
            return self.add_to(dst, SCRATCH, offset);
        }
        self.number(dst, offset as u32);
        start(self);
        self.put(Add, [dst, dst, SCRATCH]);
    }

    fn address(&mut self, dst: i32, (base, offset): Address) {
        let from_sp = Instruction::new(LdawSp, [dst, offset.div_euclid(WORD_BYTES)]);
        match base {
            SP if from_sp.bad_operand().is_none() => {
                self.write(from_sp);
                self.add_to(dst, dst, offset % WORD_BYTES);
            }
            SP => self.offset_from_scratch(dst, |writer| writer.put(LdawSp, [SCRATCH, 0]), offset),
            _ if addition_of(offset).is_some() => self.add_to(dst, base.into(), offset),
            _ => {
                self.number(dst, offset as u32);
                self.put(Add, [dst, dst, base.into()]);
            }
        }
    }

    fn frame_address(&mut self, dst: i32, region: Region, offset: i32) {
        let (base, offset) = self.in_frame(region, offset);
        match self.frame.lower {
            Some(_) if region == Region::Incoming => {
                self.offset_from_scratch(dst, |writer| writer.load_link(SCRATCH), offset);
            }
            _ => self.address(dst, (base, offset)),
        }
    }

    /// Loads the stack pointer of the upper level.
    pub fn load_link(&mut self, dst: i32) {
        let link = self.frame.lower.expect("the frame has two levels").link;
        self.load_word(dst, (self.frame.locals.0, link * WORD_BYTES));
    }

    pub fn local(&self, offset: i32) -> Address {
        (self.frame.locals.0, self.frame.locals.1.wrapping_add(offset))
    }

    /// In a frame of two levels, the incoming arguments count from the upper one's stack pointer.
    pub fn in_frame(&self, region: Region, offset: i32) -> Address {
        match region {
            Region::Slot(slot) => self.local(self.locals.slot(slot).wrapping_add(offset)),
            Region::Incoming => (SP, (self.frame.words * WORD_BYTES).wrapping_add(offset)),
            Region::Outgoing => (SP, offset),
        }
    }

    pub fn load_word(&mut self, dst: i32, address: Address) {
        self.access_word([LdwSp, LdwImm, Ldw], dst, address);
    }

    pub fn store_word(&mut self, src: i32, address: Address) {
        self.access_word([StwSp, StwImm, Stw], src, address);
    }

    fn access_word(
        &mut self,
        [from_sp, by_offset, by_index]: [Opcode; 3],
        reg: i32,
        (base, offset): Address,
    ) {
        let index = offset / WORD_BYTES;
        if base == SP {
            self.put(from_sp, [reg, index]);
        } else if fits(by_offset, index) {
            self.put(by_offset, [reg, base.into(), index]);
        } else {
            self.number(SCRATCH, index as u32);
            self.put(by_index, [reg, base.into(), SCRATCH]);
        }
    }
}
