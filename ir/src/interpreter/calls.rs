//! The stack of frames: calls, returns, tail calls and `longjmp`.

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::activation::{Activation, Transfer};
use super::cleanup::Cleanup;
use super::link::{Callee, GuestFunction};
use super::memory::Contents;
use super::stop::fault;
use super::variadic::Cursor;
use super::{Datum, Host, Interpreter, Place, Reason, Stop};
use crate::{Block, DataLayout, Function, Inst, Param, Passing, Signature, Slot, TrapCode, Type};

/// How deeply host functions and the guest may call each other. Each level takes the host's own stack.
const MAX_ENTRIES: u32 = 64;
/// The guest stack that a frame and each of its values stand for, which bounds the memory they take.
const FRAME_BYTES: u64 = 64;
const VALUE_BYTES: u64 = 4;

pub(super) type Values = SmallVec<[Datum; 2]>;

pub(super) struct Frame {
    function: GuestFunction,
    pub(super) position: Position,
    /// Where this frame's values start among those of all frames.
    first_value: usize,
    pub(super) slots: PrimaryMap<Slot, u64>,
    pub(super) variadic: Option<Cursor>,
    /// The stack pointer before the call.
    stack_start: u64,
    /// The stack pointer before any `alloca`.
    pub(super) fixed_stack_end: u64,
    landings: Vec<Landing>,
    pub(super) cleanup: Cleanup,
    /// The blocks that it has jumped back to while an interrupt has waited.
    pub(super) revisited: Vec<Block>,
}

/// The running instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) block: Block,
    pub(super) index: usize,
}

/// A call to `setjmp`, which a `jmp_buf` names by its number.
#[derive(Clone, Copy)]
struct Landing {
    number: u32,
    position: Position,
    stack_pointer: u64,
}

/// An argument on its way. A struct is read before a tail call frees the frame that it may be in.
pub(super) enum Argument {
    Value(Datum),
    Struct(Contents),
}

impl Frame {
    fn inst(&self) -> Inst {
        self.function.definition().body.insts(self.position.block)[self.position.index]
    }

    pub(super) fn place(&self) -> Place {
        let definition = self.function.definition();
        Place { function: definition.name.into(), origin: definition.body.origin(self.inst()) }
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.function.instance.is_hidden
    }

    fn values_end(&self) -> usize {
        self.first_value + self.function.definition().body.values.len()
    }
}

impl Interpreter {
    pub(super) fn call_from_host(
        &mut self,
        address: u64,
        args: &[Datum],
        host: &mut dyn Host,
    ) -> Result<Vec<Datum>, Stop> {
        let Callee::Guest(function) = self.callee(address)? else {
            fault!("no module defines a function at {address:#x}");
        };
        let definition = function.definition();
        if !all_fit(args, &definition.signature.params, self.memory.layout()) {
            fault!("the arguments do not match the parameters of @{}", definition.name);
        }
        if self.entries == MAX_ENTRIES {
            return Err(Reason::Trap(TrapCode::StackOverflow).into());
        }

        let (depth, stack_pointer) = (self.frames.len(), self.memory.stack_pointer());
        self.entries += 1;
        let outcome = self.run(function, args, host).map_err(|mut stop| {
            stop.place = stop.place.or_else(|| self.frames.last().map(Frame::place));
            stop
        });
        self.entries -= 1;
        self.frames.truncate(depth);
        self.memory.set_stack_pointer(stack_pointer);
        outcome.map(Values::into_vec)
    }

    fn run(&mut self, function: GuestFunction, args: &[Datum], host: &mut dyn Host) -> Result<Values, Stop> {
        let depth = self.frames.len();
        let signature = function.definition().signature;
        let arguments = self.gather(signature, args.iter().cloned())?;
        self.enter(function.clone(), signature, arguments)?;
        loop {
            match self.run_frames(depth, host) {
                Ok(results) => return Ok(results),
                Err(stop) => self.unwind(stop, depth)?,
            }
        }
    }

    /// Runs until only `depth` frames are left.
    fn run_frames(&mut self, depth: usize, host: &mut dyn Host) -> Result<Values, Stop> {
        loop {
            let current = self.top().function.clone();
            let results = match self.run_top_frame(&current)? {
                Transfer::Return(values) => {
                    self.leave();
                    values
                }
                Transfer::Call(call) => match self.dispatch(call, depth, host)? {
                    Some(results) => results,
                    None => continue,
                },
            };
            if self.frames.len() == depth {
                return Ok(results);
            }
            self.resume(results);
        }
    }

    pub(super) fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is running")
    }

    fn run_top_frame<'f>(&mut self, function: &'f GuestFunction) -> Result<Transfer<'f>, Reason> {
        let frame = self.frames.last_mut().expect("a function is running");
        let mut activation = Activation {
            instance: &function.instance,
            body: function.definition().body,
            layout: self.memory.layout(),
            va_list: self.va_list,
            intrinsics: self.intrinsics,
            contracts: self.contracts,
            interrupts: self.interrupts,
            values: &mut self.values[frame.first_value..],
            frame,
            memory: &mut self.memory,
            linker: &self.linker,
            log: &mut self.log,
        };
        activation.run()
    }

    fn callee(&self, address: u64) -> Result<Callee, Reason> {
        match self.linker.callee_at(address) {
            Some(callee) => Ok(callee.clone()),
            None => fault!("a call to {address:#x}, where there is no function"),
        }
    }

    /// Starts a guest function, or runs another kind to its end and gives the results for the top frame.
    /// The frames below `depth` wait for a host function.
    fn dispatch(
        &mut self,
        call: Call<'_>,
        depth: usize,
        host: &mut dyn Host,
    ) -> Result<Option<Values>, Stop> {
        let Call { address, signature, args, is_tail } = call;
        let layout = self.memory.layout();
        let results = match self.callee(address)? {
            Callee::Guest(function) => {
                let definition = function.definition();
                if !can_call(signature, definition.signature, layout) {
                    fault!("@{} is called with a signature that is not its own", definition.name);
                }
                let arguments = self.gather(signature, args)?;
                if is_tail {
                    self.leave();
                }
                self.enter(function, signature, arguments)?;
                return Ok(None);
            }
            Callee::Host(number) => host.call(number, signature, &args, self)?.into(),
            Callee::SetJump if !is_tail => self.set_jump(&args)?,
            Callee::LongJump => return Ok(Some(self.long_jump(&args, depth)?)),
            Callee::Cleanup(step) => self.step_cleanup(step)?,
            Callee::SetJump => fault!("setjmp is called as a tail call"),
            Callee::Undefined(name) => fault!("@{name} is called but not defined"),
        };
        if !all_fit(&results, &signature.results, layout) {
            fault!("the results of a host function do not match the signature of the call");
        }
        if is_tail {
            self.leave();
        }
        Ok(Some(results))
    }

    fn gather(
        &self,
        signature: &Signature,
        args: impl IntoIterator<Item = Datum>,
    ) -> Result<Vec<Argument>, Reason> {
        let gather_one = |(param, value): (&Param, Datum)| match param.passing {
            Passing::ByValue { size, .. } => {
                self.memory.snapshot(value.low_u64(), size.into()).map(Argument::Struct)
            }
            _ => Ok(Argument::Value(value)),
        };
        signature.params.iter().zip(args).map(gather_one).collect()
    }

    fn enter(
        &mut self,
        function: GuestFunction,
        call: &Signature,
        arguments: Vec<Argument>,
    ) -> Result<(), Reason> {
        let layout = self.memory.layout();
        let (body, signature) = (function.definition().body, function.definition().signature);
        let stack_start = self.memory.stack_pointer();
        self.memory.grow_stack(FRAME_BYTES + VALUE_BYTES * body.values.len() as u64)?;

        let first_value = self.frames.last().map_or(0, Frame::values_end);
        if self.values.len() < first_value + body.values.len() {
            self.values.resize(first_value + body.values.len(), Datum::scalar(1, 0));
        }
        let mut arguments = call.params.iter().copied().zip(arguments);
        for (value, (param, argument)) in body.params(Function::ENTRY).iter().zip(&mut arguments) {
            self.values[first_value + value.index()] = self.receive(param, argument)?;
        }
        let variadic = match signature.variadic_after {
            Some(_) => Some(self.va_list.spill(&signature.params, arguments, &mut self.memory)?),
            None => None,
        };

        let slots = body.slots.values().map(|slot| self.memory.push_stack(slot.size(layout), slot.align));
        let slots = slots.collect::<Result<_, _>>()?;
        self.frames.push(Frame {
            function,
            position: Position { block: Function::ENTRY, index: 0 },
            first_value,
            slots,
            variadic,
            stack_start,
            fixed_stack_end: self.memory.stack_pointer(),
            landings: Vec::new(),
            cleanup: Cleanup::default(),
            revisited: Vec::new(),
        });
        Ok(())
    }

    fn receive(&mut self, param: Param, argument: Argument) -> Result<Datum, Reason> {
        match (argument, param.passing) {
            (Argument::Value(value), _) => Ok(value),
            (Argument::Struct(contents), Passing::ByValue { size, align }) => {
                let copy = self.memory.push_stack(size.into(), align)?;
                self.memory.restore(copy, &contents)?;
                Ok(Datum::pointer(self.memory.layout(), copy))
            }
            (Argument::Struct(_), _) => unreachable!("only a struct passed by value is read"),
        }
    }

    fn leave(&mut self) {
        let frame = self.frames.pop().expect("a function is running");
        self.memory.set_stack_pointer(frame.stack_start);
    }

    /// Ends the call at which the top frame waits.
    pub(super) fn resume(&mut self, results: Values) {
        let frame = self.frames.last_mut().expect("a function is running");
        for (value, result) in frame.function.definition().body.results(frame.inst()).zip(results) {
            self.values[frame.first_value + value.index()] = result;
        }
        frame.position.index += 1;
    }

    fn set_jump(&mut self, args: &[Datum]) -> Result<Values, Reason> {
        let [buffer, ..] = args else { fault!("setjmp needs a buffer") };
        let (position, stack_pointer) = (self.top().position, self.memory.stack_pointer());
        // A call in a loop keeps its landing, so that the list does not grow.
        let same =
            |landing: &&Landing| landing.position == position && landing.stack_pointer == stack_pointer;
        let number = match self.top().landings.iter().find(same) {
            Some(landing) => landing.number,
            None => {
                self.landings = self.landings.wrapping_add(1);
                let number = self.landings;
                self.top().landings.push(Landing { number, position, stack_pointer });
                number
            }
        };
        self.memory.store(buffer.low_u64(), &c_int(number))?;
        Ok(Values::from_iter([c_int(0)]))
    }

    /// Goes back to a call to `setjmp`, and gives its second result.
    fn long_jump(&mut self, args: &[Datum], depth: usize) -> Result<Values, Reason> {
        let [buffer, status] = args else { fault!("longjmp needs a buffer and a status") };
        let number = self.memory.load(buffer.low_u64(), Type::I32)?.low_u64() as u32;
        let found = self.frames.iter().enumerate().skip(depth).rev().find_map(|(index, frame)| {
            Some((index, *frame.landings.iter().find(|landing| landing.number == number)?))
        });
        let Some((index, landing)) = found else {
            fault!("longjmp to a function that has returned, or across a host function");
        };
        self.frames.truncate(index + 1);
        self.top().position = landing.position;
        self.memory.set_stack_pointer(landing.stack_pointer);
        Ok(Values::from_iter([c_int((status.low_u64() as u32).max(1))]))
    }
}

pub(super) struct Call<'f> {
    pub(super) address: u64,
    pub(super) signature: &'f Signature,
    pub(super) args: Values,
    pub(super) is_tail: bool,
}

pub(super) fn c_int(bits: u32) -> Datum {
    Datum::scalar(u32::BITS, bits.into())
}

fn all_fit(values: &[Datum], params: &[Param], layout: DataLayout) -> bool {
    values.len() == params.len()
        && values.iter().zip(params).all(|(value, param)| value.fits(param.ty, layout))
}

/// As in C without prototypes, a call may pass more than the callee takes, and ignore its results.
fn can_call(call: &Signature, callee: &Signature, layout: DataLayout) -> bool {
    let starts_with = |all: &[Param], some: &[Param]| {
        all.len() >= some.len()
            && all.iter().zip(some).all(|(a, b)| layout.resolve(a.ty) == layout.resolve(b.ty))
    };
    call.convention == callee.convention
        && starts_with(&call.params, &callee.params)
        && starts_with(&callee.results, &call.results)
}
