//! The instructions that leave the interpreter. Operands are numbered in the order of the syntax.

use sedge_isa::xcore::{self, HALFWORD_BYTES, Instruction, MAX_OPERANDS, Opcode, Opcode::*};

use super::channels::{Token, WORD_TOKENS};
use super::events::Trigger;
use super::resources::{NO_CLOCK_BLOCKS, NO_PORTS, Resource, kind};
use super::{Halt, Outcome, Status, Tile, Wait};
use crate::Memory;
use crate::processor::Exception;
use crate::xcore::decode;
use crate::xcore::exceptions::Kind;
use crate::xcore::registers::{self, CP, DP, LR, ORIGIN, PC, R11, SP, SR, sr};

/// Some values of `setc`.
mod control {
    pub const NO_CONDITION: u32 = 0x1;
    pub const AFTER: u32 = 0x9;
    pub const EVENTS: u32 = 0x2;
    pub const INTERRUPTS: u32 = 0xa;
    pub const TURN_ON: u32 = 0x8;
    pub const START: u32 = 0xf;
}

/// The id of clock block 0.
const REFERENCE_CLOCK: u32 = kind::CLOCK_BLOCK as u32;

impl Tile {
    /// Does the instruction that the current thread has just passed.
    pub fn serve(&mut self, memory: &Memory) -> Result<(), Exception> {
        let [address, next] = [ORIGIN, PC].map(|index| self.registers()[index]);
        let decoded = decode(address, |address| {
            let mut halfword = [0; HALFWORD_BYTES];
            memory.read(address, &mut halfword)?;
            Ok(halfword)
        });
        let outcome = decoded.map_err(Halt::from).and_then(|(instruction, _)| self.execute(instruction));
        let Err(halt) = outcome else { return Ok(()) };
        self.registers()[PC] = address;
        match halt {
            Halt::Wait(wait) => {
                let thread = &mut self.threads[self.current];
                (thread.status, thread.waits_since) = (Status::Waiting(wait), self.time);
                Ok(())
            }
            Halt::Exception(exception) => {
                let is_call = matches!(Kind::of(exception), Some((Kind::Kcall, _)));
                self.handle(memory, exception, if is_call { next } else { address })
            }
        }
    }

    fn execute(&mut self, instruction: Instruction) -> Outcome {
        let mut values = [0; MAX_OPERANDS];
        for (value, (operand, field)) in values.iter_mut().zip(instruction.values()) {
            let is_register = operand.kind == xcore::Kind::Register;
            *value = if is_register { self.registers()[field as usize] } else { field as u32 };
        }
        let [first, second, third, ..] = values;
        let [first_register, second_register, ..] = instruction.operands.map(|field| field as usize);
        let r11 = self.registers()[R11];
        match instruction.opcode {
            InitPc => self.initialise(first, PC, second)?,
            InitDp => self.initialise(first, DP, second)?,
            InitSp => self.initialise(first, SP, second)?,
            InitCp => self.initialise(first, CP, second)?,
            InitLr => self.initialise(first, LR, second)?,
            SetThreadRegister => self.thread(first)?.registers[second_register] = third,
            SetMasterRegister => self.master().registers[first_register] = second,
            Start => self.start(first)?,
            Freet => self.free_own_thread()?,
            Ssync => return Err(Halt::Wait(Wait::Master)),
            opcode @ (Msync | Mjoin) => {
                let synchroniser = self.synchroniser(first)?;
                return Err(Halt::Wait(Wait::Slaves { synchroniser, joins: opcode == Mjoin }));
            }

            Freer => self.resource(first).and_then(|resource| self.free(resource))?,
            // XMOS's start-up code does this in every program, and only a port could tell.
            Setc | SetcImm
                if first == REFERENCE_CLOCK && matches!(second, control::TURN_ON | control::START) => {}
            Setc | SetcImm => self.set_control(first, second)?,
            Setd => self.set_data(first, second)?,
            Out => self.output(first, second)?,
            opcode @ (Setn | Outt | Outct | OutctImm | Chkct | ChkctImm) => {
                let end = self.channel_end(first)?;
                match opcode {
                    Setn => self.channel_ends[end].network = second,
                    Outt => self.send(end, &[Token::Data(second as u8)])?,
                    Outct | OutctImm => self.send(end, &[Token::Control(second as u8)])?,
                    _ => drop(self.receive_control(end, Some(second))?),
                }
            }

            Setv => self.trigger_of(first)?.vector = r11,
            Setev => self.trigger_of(first)?.environment = Some(r11 as u16),
            Eeu => self.trigger_of(first)?.is_enabled = true,
            Edu => self.trigger_of(first)?.is_enabled = false,
            Eet => self.trigger_of(second)?.is_enabled = first != 0,
            Eef => self.trigger_of(second)?.is_enabled = first == 0,
            Clre => self.clear_events(),
            Waitet if first == 0 => {}
            Waitef if first != 0 => {}
            Waiteu | Waitet | Waitef => {
                self.registers()[SR] |= sr::EVENTS_ENABLED;
                return Err(Halt::Wait(Wait::Event));
            }

            Setsr => self.registers()[SR] |= first & registers::writable_bits(SR),
            Clrsr => self.registers()[SR] &= !first,
            Kcall | KcallImm => return Err(Kind::Kcall.because("there is no kernel for call", first).into()),
            Kret => self.leave_kernel(),
            SetPs => self.set_state_register(first, second)?,

            Setclk | Setrdy if first as u8 == kind::CLOCK_BLOCK => return Err(NO_CLOCK_BLOCKS.into()),
            Inshr | Outshr | Inpw | Outpw | Peek | Endin | Getts | Setpt | Clrpt | Setpsc | Setclk
            | Settw | Setrdy | Syncr => return Err(NO_PORTS.into()),
            Dcall | Dret | Dentsp | Drestsp | Dgetreg => {
                return Err(Exception::Unsupported("debug mode").into());
            }
            opcode => self.registers()[first_register] = self.result(opcode, first_register, second)?,
        }
        Ok(())
    }

    /// What an instruction puts in the register that is its first operand, given its second.
    fn result(&mut self, opcode: Opcode, register: usize, id: u32) -> Outcome<u32> {
        match opcode {
            Getr => Ok(self.allocate(id as u8)),
            Getst => {
                let synchroniser = self.synchroniser(id)?;
                Ok(self.allocate_thread(Some(synchroniser)).map_or(0, Resource::id))
            }
            GetPs => self.state_register(id),
            In => match self.resource(id)? {
                Resource::Timer(timer) => self.read_timer(timer),
                Resource::ChannelEnd(end) => self.receive_data(end, WORD_TOKENS),
                Resource::Lock(lock) => self.acquire(lock, register),
                other => Err(other.unsuitable()),
            },
            Getd => match self.resource(id)? {
                Resource::Timer(timer) => Ok(self.timers[timer].data),
                Resource::ChannelEnd(end) => Ok(self.channel_ends[end].destination),
                other => Err(other.unsuitable()),
            },
            Getn => self.channel_end(id).map(|end| self.channel_ends[end].network),
            Testlcl => self.channel_end(id).map(|end| self.channel_ends[end].is_local().into()),
            Int => self.channel_end(id).and_then(|end| self.receive_data(end, 1)),
            Inct => self.channel_end(id).and_then(|end| self.receive_control(end, None)),
            Testct => self.channel_end(id).and_then(|end| self.find_control_token(end, 1)),
            Testwct => self.channel_end(id).and_then(|end| self.find_control_token(end, WORD_TOKENS)),
            // The rest have meanings, so this one has replaced the instruction that the interpreter saw.
            _ => Err(Exception::Illegal("the instruction changed as it ran").into()),
        }
    }

    fn trigger_of(&mut self, id: u32) -> Outcome<&mut Trigger> {
        let resource = self.resource(id)?;
        self.trigger(resource)
    }

    fn output(&mut self, id: u32, word: u32) -> Outcome {
        match self.resource(id)? {
            Resource::ChannelEnd(end) => self.send(end, &word.to_be_bytes().map(Token::Data))?,
            Resource::Lock(lock) => self.release(lock),
            other => return Err(other.unsuitable()),
        }
        Ok(())
    }

    fn set_data(&mut self, id: u32, data: u32) -> Outcome {
        match self.resource(id)? {
            Resource::ChannelEnd(end) => self.aim(end, data)?,
            Resource::Timer(timer) => self.timers[timer].data = data,
            other => return Err(other.unsuitable()),
        }
        Ok(())
    }

    fn set_control(&mut self, id: u32, value: u32) -> Outcome {
        match (self.resource(id)?, value) {
            (resource, control::EVENTS | control::INTERRUPTS) => {
                self.trigger(resource)?.interrupts = value == control::INTERRUPTS;
            }
            (Resource::Timer(timer), control::NO_CONDITION | control::AFTER) => {
                self.timers[timer].has_condition = value == control::AFTER;
            }
            (resource, _) => return Err(resource.refuse("that setting does not apply to resource")),
        }
        Ok(())
    }
}
