//! Runs a module as a C program.

use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{fmt, mem, ptr};

use sedge_ir::{Convention, Passing, Symbol, Type};
use sedge_runtime::{Arguments, Slot};

use crate::emulated::Process;
use crate::interpreted::Interpreted;
use crate::locks::Mutex;
use crate::native::Linked;
use crate::source::Imports;
use crate::{Error, Source, Target, simulated};

/// What `main` may take: `argc`, `argv` and `envp`, or the first few of them.
pub(crate) const MAIN_PARAMS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];

/// A module that has a `main`, compiled and linked, of which nothing has run yet.
pub struct Program {
    source: Source,
    imports: Imports,
    code: Code,
}

enum Code {
    Native { linked: Linked, main: Main },
    Interpreted(Box<Interpreted>),
    Emulated(Box<Process>),
    Simulated(Box<simulated::Process>),
}

#[derive(Clone, Copy)]
pub(crate) struct Main {
    pub symbol: Symbol,
    pub gives_status: bool,
}

impl Source {
    /// Compiles and links the module as a C program. Machine code that defines `_start` starts there.
    /// On PTX the program is one thread of the engine's GPU.
    pub fn program(&self) -> Result<Program, Error> {
        let imports = self.resolve()?;
        let code = match self.engine.target() {
            Target::Ptx => Code::Simulated(Box::new(simulated::Process::new(self, &imports)?)),
            target if target.is_emulated() => Code::Emulated(Box::new(Process::new(self, &imports)?)),
            Target::Interpreter => {
                let guest = Box::new(Interpreted::new()?);
                self.main()?;
                self.as_unit(0, &imports, |unit| guest.load_with_id(unit, None))?;
                Code::Interpreted(guest)
            }
            _ => Code::Native { main: self.main()?, linked: self.link(&imports)? },
        };
        Ok(Program { source: self.clone(), imports, code })
    }

    pub(crate) fn main(&self) -> Result<Main, Error> {
        let Some(main) = self.module.definitions().find(|definition| definition.name == "main") else {
            return Err(self.explain(sedge_ir::Error::at(0, "the module does not define @main")));
        };
        let (params, results) = (&main.signature.params, &main.signature.results);
        let is_start_of = |given: &[sedge_ir::Param], allowed: &[Type]| {
            let fits = |(given, ty): (&sedge_ir::Param, &Type)| {
                given.ty == *ty && !matches!(given.passing, Passing::ByValue { .. })
            };
            given.len() <= allowed.len() && given.iter().zip(allowed).all(fits)
        };
        if is_start_of(params, &MAIN_PARAMS)
            && is_start_of(results, &[Type::I32])
            && main.signature.convention == Convention::C
        {
            return Ok(Main { symbol: main.symbol, gives_status: !results.is_empty() });
        }
        let cause = "must take (), (i32, ptr) or (i32, ptr, ptr), and give an i32 or nothing";
        Err(self.refuse(&self.module.symbols[main.symbol], cause))
    }
}

impl Program {
    /// Runs the constructors and `main`, and gives the exit status. `argv` starts with the program's name.
    ///
    /// On the host the program is part of this process. It is never freed, its `exit` ends the process, and
    /// its destructors and `atexit` functions run when the process exits.
    ///
    /// # Safety
    /// On the host, the program must have no undefined behaviour.
    pub unsafe fn run(self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<i32, Error> {
        let argv = c_strings(argv)?;
        let Program { source, imports, code } = self;
        match code {
            Code::Interpreted(guest) => guest.run_main(&source, &bytes_of(&argv)),
            Code::Emulated(process) => process.run(&bytes_of(&argv)),
            Code::Simulated(process) => process.run(&bytes_of(&argv)),
            Code::Native { linked, main } => {
                mem::forget(imports);
                // SAFETY: the caller promises it.
                unsafe { run_natively(&source, Box::leak(Box::new(linked)), main, argv) }
            }
        }
    }

    /// A machine that stands at the program's first instruction, to be run, traced or debugged. Its output is
    /// this process's. It is an error unless the target is an emulated processor.
    #[cfg(feature = "emulators")]
    pub fn into_machine(
        self,
        argv: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<crate::machine::Machine, Error> {
        match self.code {
            Code::Emulated(process) => process.into_machine(&bytes_of(&c_strings(argv)?)),
            _ => Err(self.source.engine.target().not_emulated()),
        }
    }
}

pub(crate) fn c_strings(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<CString>, Error> {
    let argv: Result<_, _> = argv.into_iter().map(|arg| CString::new(arg.as_ref().as_bytes())).collect();
    argv.map_err(|_| Error::invalid("an argument holds a zero byte"))
}

pub(crate) fn bytes_of(argv: &[CString]) -> Vec<&[u8]> {
    argv.iter().map(CString::as_bytes).collect()
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.source).finish()
    }
}

/// For each program that has started, the addresses of its destructors.
static DESTRUCTORS: Mutex<Vec<Vec<usize>>> = Mutex::new(Vec::new());

/// # Safety
/// The program must have no undefined behaviour.
unsafe fn run_natively(
    source: &Source,
    linked: &'static Linked,
    main: Main,
    argv: Vec<CString>,
) -> Result<i32, Error> {
    let module = &source.module;
    // Registered before the program can register anything, so that its `atexit` functions run first.
    DESTRUCTORS
        .lock()
        .push(module.destructors.iter().map(|&destructor| linked.address(destructor)).collect());
    sedge_runtime::at_exit(run_destructors).map_err(Error::Memory)?;

    let argc = argv.len();
    let argv: Vec<*mut c_char> = argv.into_iter().map(CString::into_raw).chain([ptr::null_mut()]).collect();
    let words = [argc, argv.leak().as_mut_ptr().expose_provenance(), sedge_runtime::environment()];
    let arguments = Arguments::new(&words.map(|word| word as u64));

    let call = |function| {
        let slot = Slot::fixed(linked.address(function));
        // SAFETY: the function takes the first few of these arguments, and the caller promises the rest.
        unsafe { slot.call(&arguments) }.map_err(Error::from_stopped)
    };
    module.constructors.iter().try_for_each(|&constructor| call(constructor).map(drop))?;
    let status = call(main.symbol)?.integer as i32;
    Ok(if main.gives_status { status } else { 0 })
}

extern "C" fn run_destructors() {
    let destructors = DESTRUCTORS.lock().pop();
    for address in destructors.into_iter().flatten() {
        // SAFETY: this is a function of no arguments, in a program that was vouched for and is never freed.
        let destructor: extern "C" fn() =
            unsafe { mem::transmute(ptr::with_exposed_provenance::<()>(address)) };
        destructor();
    }
}
