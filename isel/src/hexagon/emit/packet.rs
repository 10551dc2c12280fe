//! The packet that is being filled, and its way into the code buffer.
//!
//! A step may join the packet of one that makes its operand, in one of these forms:
//!
//! | The operand is | The step |
//! |---|---|
//! | Its predicate | Reads `p0.new` |
//! | The value that it stores | Stores `r0.new` |
//! | What a jump's comparison reads | Is a jump that compares `r0.new` itself |
//! | A copy | Reads the original |
//! | What it copies | Does the same operation |
//! | An address that has moved by a constant | Adds that to its offset |

use sedge_isa::hexagon::Opcode::{A2_addi, A2_tfr, S2_allocframe};
use sedge_isa::hexagon::{
    Access, Address, Class, Guard, Instruction, Kind, MAX_INSTRUCTIONS, Marks, Operand, Packet, Registers,
    SP, Transfer,
};
use smallvec::SmallVec;

use super::dependences::Task;
use super::encoding::HexagonEncoding;
use super::stream::{Link, Step};
use crate::RelocationKind;
use crate::emit::{Buffer, Cause, Notes};
use crate::hexagon::frame::PAIR_BYTES;

/// Where packets go.
pub struct Output<'a> {
    pub buffer: &'a mut Buffer<HexagonEncoding>,
    pub notes: &'a mut Notes,
    pub causes: &'a [Option<Cause>],
}

#[derive(Clone, Copy)]
struct Member {
    /// Its task in the run.
    index: usize,
    step: Step,
}

#[derive(Clone, Default)]
pub struct OpenPacket {
    /// In program order.
    members: SmallVec<[Member; MAX_INSTRUCTIONS + 1]>,
    /// The causes of the steps that have become part of a jump. A packet has at most two jumps.
    fused_causes: [u32; 2],
}

impl OpenPacket {
    pub fn is_full(&self) -> bool {
        self.members.len() == MAX_INSTRUCTIONS
    }

    fn instructions(&self) -> SmallVec<[Instruction; MAX_INSTRUCTIONS + 1]> {
        self.members.iter().map(|member| member.step.instruction).collect()
    }

    fn try_insert(&mut self, index: usize, step: Step) -> bool {
        let place = self.members.partition_point(|member| member.index < index);
        self.members.insert(place, Member { index, step });
        let is_legal = self.members.len() == 1 || Packet::check(&self.instructions(), Marks::NONE).is_ok();
        if !is_legal {
            self.members.remove(place);
        }
        is_legal
    }

    /// Adds a step from the next run, which depends on nothing.
    pub fn try_append(&mut self, step: Step) -> bool {
        self.try_insert(usize::MAX, step)
    }

    /// Adds a task whose producers are all in this packet or before it.
    pub fn try_add(&mut self, tasks: &[Task], index: usize) -> bool {
        let task = &tasks[index];
        task.step.instruction.row().branches() && self.try_compound(tasks, index)
            || self
                .adapted(tasks, task)
                .is_some_and(|instruction| self.try_insert(index, Step { instruction, ..task.step }))
    }

    /// The members that make some registers for a task.
    fn producers(&self, tasks: &[Task], task: &Task, registers: Registers) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| {
            task.producers >> member.index & 1 != 0 && tasks[member.index].writes.overlaps(registers)
        })
    }

    /// The form of a task's instruction that gets the right operands in this packet.
    fn adapted(&self, tasks: &[Task], task: &Task) -> Option<Instruction> {
        let original = task.step.instruction;
        if self.producers(tasks, task, original.row().implicit_reads).next().is_some() {
            return None;
        }
        let mut adapted = original;
        for (index, (operand, value)) in original.values().enumerate().filter(|(_, (it, _))| it.is_read) {
            let mut producers = self.producers(tasks, task, operand.kind.registers(value));
            match (producers.next(), producers.next()) {
                (None, _) => {}
                (Some(producer), None) if !operand.is_written => {
                    adapted =
                        take_operand(Step { instruction: adapted, ..task.step }, index, &producer.step)?;
                }
                _ => return None,
            }
        }
        Some(adapted).filter(|adapted| original.needs_extender() || !adapted.needs_extender())
    }

    /// Adds a jump, in one word with a comparison or a move that is here already.
    pub fn try_compound(&mut self, tasks: &[Task], index: usize) -> bool {
        let step = tasks[index].step;
        let Some(jump) = self.adapted(tasks, &tasks[index]).filter(|_| step.label().is_some()) else {
            return false;
        };
        (0..self.members.len()).any(|place| {
            let first = &self.members[place].step.instruction;
            let compound = Instruction::compound(first, &jump).filter(|compound| !compound.needs_extender());
            compound.is_some_and(|instruction| {
                let mut trial = self.clone();
                let first = trial.members.remove(place);
                trial.note_fused(&first.step);
                let fits = trial.try_insert(index, Step { instruction, ..step });
                if fits {
                    *self = trial;
                }
                fits
            })
        })
    }

    /// Adds the last two tasks of a run as one, if they are a comparison and the jump that reads it.
    pub fn try_new_value_jump(&mut self, tasks: &[Task], compare: usize, jump: usize) -> bool {
        let (comparison, step) = (&tasks[compare].step.instruction, tasks[jump].step);
        if !step.is_sole_use || tasks[jump].producers >> compare & 1 == 0 {
            return false;
        }
        let fused = {
            let mut fresh = comparison.values().filter(|&(operand, value)| {
                operand.is_read
                    && self.producers(tasks, &tasks[compare], operand.kind.registers(value)).next().is_some()
            });
            match (fresh.next(), fresh.next()) {
                (Some((_, register)), None) => {
                    Instruction::new_value_jump(comparison, &step.instruction, register as u8)
                }
                _ => None,
            }
        };
        let fits = fused.is_some_and(|instruction| self.try_insert(jump, Step { instruction, ..step }));
        if fits {
            self.note_fused(&tasks[compare].step);
        }
        fits
    }

    fn note_fused(&mut self, step: &Step) {
        self.fused_causes = [step.cause, self.fused_causes[0]];
    }

    pub fn close(&mut self, output: &mut Output<'_>) {
        if !self.members.is_empty() {
            self.write(Marks::NONE, output);
        }
    }

    /// Ends a hardware loop with this packet if it may, and otherwise with an empty one.
    pub fn close_loop(&mut self, marks: Marks, output: &mut Output<'_>) {
        if Packet::check(&self.instructions(), marks).is_err() {
            self.close(output);
        }
        self.write(marks, output);
    }

    fn write(&mut self, marks: Marks, Output { buffer, notes, causes }: &mut Output<'_>) {
        let packet = Packet::new(&self.instructions(), marks).expect("only legal packets are made");
        let (encoded, start) = (packet.encode(), buffer.bytes.len());
        let before = buffer.here();
        buffer.bytes.extend(encoded.bytes());
        if !causes.is_empty() {
            let counts = self.members.iter().map(|member| member.step.cause).chain(self.fused_causes);
            let own = counts.filter_map(|count| *causes[..count as usize].last()?);
            own.for_each(|cause| notes.share(before..buffer.here(), cause));
        }
        self.fused_causes = Default::default();
        if let Some(position) = self.members.iter().find_map(|member| member.step.site) {
            notes.emulated_call(buffer.here(), position, 0);
        }
        for (index, member) in self.members.drain(..).enumerate() {
            let Some(link) = member.step.link else { continue };
            for fixup in encoded.fixups(index) {
                let offset = start + fixup.offset as usize;
                match link {
                    Link::Label(label, addend) => {
                        buffer.refer(offset, fixup.kind, label, addend + fixup.addend)
                    }
                    Link::Symbol(target, addend) => buffer.relocate(crate::Relocation {
                        offset: offset as u32,
                        kind: RelocationKind::Elf(fixup.kind as u32),
                        target,
                        addend: addend.wrapping_add(fixup.addend),
                    }),
                }
            }
        }
    }
}

/// The form of a step that takes one operand from a producer in its own packet.
fn take_operand(
    Step { mut instruction, link, .. }: Step,
    index: usize,
    producer: &Step,
) -> Option<Instruction> {
    let (row, made) = (instruction.row(), producer.instruction);
    let is = |operand: u8| usize::from(operand) == index;
    match (row.guard, row.access()) {
        _ if instruction.opcode == A2_tfr && is_repeatable(producer) => {
            let mut again = made;
            again.operands[0] = instruction.operands[0];
            return Some(again);
        }
        (Some(guard), _) if index == 0 => {
            instruction.opcode = instruction.opcode.with_guard(Some(Guard { is_new: true, ..guard }))?;
        }
        _ if made.opcode == A2_tfr && row.operands()[index].kind == Kind::Register => {
            instruction.operands[index] = made.operands[1];
        }
        (_, Some(Access { address: Address::Offset { base, offset }, .. })) if is(base) && link.is_none() => {
            let (source, amount) = displacement(producer, instruction.operands[index])?;
            let offset = &mut instruction.operands[usize::from(offset)];
            *offset = offset.wrapping_add(amount);
            instruction.operands[index] = source;
        }
        (guard, Some(Access { transfer: Transfer::Store { from }, .. })) if is(from) => {
            // The packet's own rules see to the predicate and its sense, but not to when it is read.
            if made.row().guard.is_some_and(|own| Some(own) != guard) {
                return None;
            }
            instruction.opcode = instruction.opcode.with_new_value()?;
        }
        _ => return None,
    }
    Some(instruction)
}

/// Whether a step can as well be done twice in its packet, the second time into another register.
fn is_repeatable(Step { instruction, link, .. }: &Step) -> bool {
    let row = instruction.row();
    let is_plain = |result: &Operand| result.kind == Kind::Register && !result.is_read;
    row.class == Class::Alu32 && link.is_none() && row.operands().first().is_some_and(is_plain)
}

/// The register and the constant whose sum a step writes to `register`.
fn displacement(step: &Step, register: i32) -> Option<(i32, i32)> {
    match (step.instruction.opcode, step.instruction.operands) {
        (A2_addi, [_, source, amount, ..]) if step.link.is_none() => Some((source, amount)),
        (S2_allocframe, [_, size, ..]) if register == SP.into() => Some((register, -size - PAIR_BYTES)),
        (S2_allocframe, _) => Some((SP.into(), -PAIR_BYTES)),
        _ => None,
    }
}
