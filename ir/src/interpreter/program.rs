//! Runs a C program: the built-in library as a host, and `main` with its constructors and destructors.

use std::io::Write;
use std::slice;

use super::libc::{self, Guest, Returned, Streams};
use super::stop::fault;
use super::{Datum, Host, Import, Int, Interpreter, Lane, Memory, Reason, Stop, float};
use crate::{Align, Module, Signature, Symbol, Type};

/// A host that offers [`libc`], `setjmp` and `longjmp`.
pub struct LibcHost<O, E> {
    pub stdout: O,
    pub stderr: E,
    /// The functions that have been imported, by their numbers.
    functions: Vec<libc::Function>,
}

impl<O: Write, E: Write> LibcHost<O, E> {
    pub fn new(stdout: O, stderr: E) -> LibcHost<O, E> {
        LibcHost { stdout, stderr, functions: Vec::new() }
    }
}

impl<O: Write, E: Write> Host for LibcHost<O, E> {
    fn resolve(&mut self, name: &str, memory: &mut Memory) -> Option<Import> {
        match name {
            _ if libc::is_set_jump(name) => Some(Import::SetJump),
            _ if libc::is_long_jump(name) => Some(Import::LongJump),
            _ if let Some(value) = libc::variable(name) => {
                allocate_pointers(memory, &[value]).ok().map(Import::Data)
            }
            _ => {
                self.functions.push(libc::Function::named(name)?);
                Some(Import::Function(self.functions.len() as u32 - 1))
            }
        }
    }

    fn call(
        &mut self,
        function: u32,
        signature: &Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        let Some(function) = self.functions.get(function as usize) else {
            fault!("the library has no function {function}");
        };
        let layout = interpreter.memory().layout();
        let mut streams = Streams { stdout: &mut self.stdout, stderr: &mut self.stderr };
        let returned = function.call(&mut LibraryCall { interpreter, args: args.iter() }, &mut streams)?;
        let Some(ty) = signature.results.first().map(|result| layout.resolve(result.ty)) else {
            return Ok(Vec::new());
        };
        match returned {
            Returned::Int(bits) if ty.is_int() => Ok(vec![Datum::scalar(ty.element_bits(), bits.into())]),
            Returned::Float(number) if ty.is_float() => {
                Ok(vec![Datum::Scalar(float::rounded(ty.element_bits(), number))])
            }
            _ => fault!("the library function does not return {ty}"),
        }
    }
}

struct LibraryCall<'c> {
    interpreter: &'c mut Interpreter,
    args: slice::Iter<'c, Datum>,
}

impl<'c> LibraryCall<'c> {
    fn next_lane(&mut self, bits: u32) -> Result<Lane, Reason> {
        let lane = match self.args.next() {
            Some(Datum::Scalar(lane)) if lane.width() >= bits => lane.resize(bits),
            _ => fault!("a library function needs another argument, of {bits} bits"),
        };
        if !lane.is_exact() {
            self.interpreter.note_unspecified_output();
        }
        Ok(lane)
    }

    fn memory(&mut self) -> &mut Memory {
        self.interpreter.memory_mut()
    }
}

impl Guest for LibraryCall<'_> {
    fn pointer_bits(&self) -> u32 {
        self.interpreter.memory().layout().pointer_bits
    }

    fn next_int(&mut self, bits: u32) -> Result<u64, Reason> {
        Ok(self.next_lane(bits)?.bits.low_u64())
    }

    fn next_float(&mut self, bits: u32) -> Result<f64, Reason> {
        Ok(float::value(&self.next_lane(bits)?))
    }

    fn read(&mut self, address: u64, size: u64) -> Result<&[u8], Reason> {
        if self.memory().unspecified_bits(address, size)?.iter().any(|&mask| mask != 0) {
            self.interpreter.note_unspecified_output();
        }
        self.memory().read(address, size)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason> {
        self.memory().write(address, bytes)
    }

    fn write_int(&mut self, address: u64, bits: u32, value: u64) -> Result<(), Reason> {
        self.memory().store(address, &Datum::scalar(bits, value.into()))
    }

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Reason> {
        self.memory().copy(destination, source, size)
    }

    fn fill(&mut self, address: u64, byte: u8, size: u64) -> Result<(), Reason> {
        self.memory().fill(address, &Lane::exact(Int::new(u8::BITS, byte.into())), size)
    }

    fn allocate(&mut self, size: u64, align: Align) -> Option<u64> {
        self.memory().allocate(size, align)
    }

    fn allocation_size(&self, address: u64) -> Result<u64, Reason> {
        self.interpreter.memory().allocation_size(address)
    }

    fn free(&mut self, address: u64) -> Result<(), Reason> {
        self.memory().free(address)
    }
}

impl Interpreter {
    /// Runs the constructors of the module loaded last, its `main` and its destructors, and gives the
    /// exit status. `argv` starts with the program's name.
    pub fn run_main(&mut self, module: &Module, argv: &[&[u8]], host: &mut dyn Host) -> Result<i32, Stop> {
        let ran = self.run_all(module, &module.constructors, host).and_then(|()| self.call_main(argv, host));
        let status = status_after_exit(ran)?;
        status_after_exit(self.run_all(module, &module.destructors, host).map(|()| status))
    }

    /// Calls a loaded module's constructors or destructors.
    pub fn run_all(
        &mut self,
        module: &Module,
        functions: &[Symbol],
        host: &mut dyn Host,
    ) -> Result<(), Stop> {
        for &function in functions {
            self.call(self.defined(&module.symbols[function].name)?, &[], host)?;
        }
        Ok(())
    }

    fn defined(&self, name: &str) -> Result<u64, Reason> {
        self.address_of(name).ok_or_else(|| Reason::Fault(format!("@{name} is not defined")))
    }

    fn call_main(&mut self, argv: &[&[u8]], host: &mut dyn Host) -> Result<i32, Stop> {
        let (main, layout) = (self.defined("main")?, self.memory.layout());
        let mut strings = Vec::new();
        for arg in argv {
            let address = allocate(&mut self.memory, arg.len() as u64 + 1, Align::BYTE)?;
            self.memory.write(address, &[arg, &[0][..]].concat())?;
            strings.push(address);
        }
        strings.push(0);
        let args = [
            Datum::scalar(u32::BITS, argv.len() as u128),
            Datum::pointer(layout, allocate_pointers(&mut self.memory, &strings)?),
            // The environment is empty.
            Datum::pointer(layout, allocate_pointers(&mut self.memory, &[0])?),
        ];
        let taken = self.signature_at(main).map_or(0, |signature| signature.params.len()).min(args.len());
        let results = self.call(main, &args[..taken], host)?;
        if !results.iter().all(Datum::is_exact) {
            self.note_unspecified_output();
        }
        Ok(results.first().map_or(0, |status| status.low_u64() as i32))
    }
}

fn status_after_exit(outcome: Result<i32, Stop>) -> Result<i32, Stop> {
    match outcome {
        Err(Stop { reason: Reason::Exit(status), .. }) => Ok(status),
        other => other,
    }
}

fn allocate(memory: &mut Memory, size: u64, align: Align) -> Result<u64, Reason> {
    memory.allocate(size, align).ok_or_else(|| Reason::Fault("guest memory is full".into()))
}

fn allocate_pointers(memory: &mut Memory, pointers: &[u64]) -> Result<u64, Reason> {
    let layout = memory.layout();
    let stride = u64::from(layout.size_of(Type::PTR));
    let array = allocate(memory, stride * pointers.len() as u64, layout.natural_align(Type::PTR))?;
    for (index, &pointer) in (0..).zip(pointers) {
        memory.store(array + index * stride, &Datum::pointer(layout, pointer))?;
    }
    Ok(array)
}
