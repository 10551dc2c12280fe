//! What code is compiled for.

use std::fmt;
use std::str::FromStr;

#[cfg(feature = "emulators")]
use sedge_emulators::Platform;
use sedge_ir::{DataLayout, VaList};
#[cfg(feature = "emulators")]
use sedge_isa::object::Architecture;
use sedge_isel::Machine;

use crate::Error;

/// Where code runs. It parses from and displays as its name on the command line.
///
/// Each needs the Cargo feature of that name, unless it is the host's own processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// x86-64 with the System V ABI. Any host compiles for it, and an x86-64 host runs it.
    X86_64,
    /// AArch64 with the AAPCS64 ABI, as Linux has it. Any host compiles for it, and an AArch64 host runs it.
    AArch64,
    /// The reference interpreter. It is slow, runs on any host, and cannot reach the host's memory.
    Interpreter,
    /// Qualcomm's Hexagon V67, without its vector unit. It runs in an emulator.
    Hexagon,
    /// One tile of XMOS's XCore XS1. It runs in an emulator.
    XCore,
    /// A Synergistic Processor Unit of the Cell. It runs in an emulator.
    Spu,
    /// NVIDIA's PTX, for `sm_80`. It runs on a simulated GPU.
    Ptx,
}

impl Target {
    /// This machine's own processor, or the interpreter if there is no back end for it.
    pub const HOST: Target = cfg_select! {
        target_arch = "x86_64" => { Target::X86_64 }
        target_arch = "aarch64" => { Target::AArch64 }
        _ => { Target::Interpreter }
    };

    /// Every target.
    pub const ALL: &[Target] = &[
        Target::X86_64,
        Target::AArch64,
        Target::Interpreter,
        Target::Hexagon,
        Target::XCore,
        Target::Spu,
        Target::Ptx,
    ];

    /// Whether this machine can run the target's code, and not only compile it.
    pub fn can_run(self) -> bool {
        match self {
            Target::X86_64 | Target::AArch64 => self == Target::HOST,
            _ => self.is_built(),
        }
    }

    pub(crate) fn is_built(self) -> bool {
        match self {
            Target::X86_64 => cfg!(any(feature = "x86_64", target_arch = "x86_64")),
            Target::AArch64 => cfg!(any(feature = "aarch64", target_arch = "aarch64")),
            Target::Interpreter => cfg!(feature = "interpreter"),
            Target::Hexagon => cfg!(feature = "hexagon"),
            Target::XCore => cfg!(feature = "xcore"),
            Target::Spu => cfg!(feature = "spu"),
            Target::Ptx => cfg!(feature = "ptx"),
        }
    }

    /// Whether its code runs in an emulator or on the simulated GPU, whatever the host.
    pub fn is_emulated(self) -> bool {
        !matches!(self, Target::X86_64 | Target::AArch64 | Target::Interpreter)
    }

    /// The bytes that a pointer takes in its memory.
    pub fn pointer_size(self) -> usize {
        self.layout().address_type().bytes() as usize
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Target::X86_64 => "x86_64",
            Target::AArch64 => "aarch64",
            Target::Interpreter => "interpreter",
            Target::Hexagon => "hexagon",
            Target::XCore => "xcore",
            Target::Spu => "spu",
            Target::Ptx => "ptx",
        }
    }

    #[cfg(feature = "emulators")]
    pub(crate) fn platform(self) -> Option<&'static Platform> {
        let architecture = match self {
            Target::X86_64 | Target::AArch64 | Target::Interpreter | Target::Ptx => return None,
            Target::Hexagon => Architecture::Hexagon,
            Target::XCore => Architecture::XCore,
            Target::Spu => Architecture::Spu,
        };
        Platform::of(architecture).filter(|_| self.can_run())
    }

    /// The error of something that needs this target's emulator.
    pub(crate) fn not_emulated(self) -> Error {
        match self {
            Target::Ptx => {
                Error::invalid("ptx is only text: it has no object files, executables or `Machine`")
            }
            _ if self.is_emulated() => Error::Unavailable(self),
            _ => Error::invalid(format!("there is no emulator for the target {self}")),
        }
    }

    #[cfg(feature = "emulators")]
    pub(crate) fn of_platform(platform: &Platform) -> Target {
        match platform.architecture {
            Architecture::X86_64 => Target::X86_64,
            Architecture::AArch64 => Target::AArch64,
            Architecture::Hexagon => Target::Hexagon,
            Architecture::XCore => Target::XCore,
            Architecture::Spu => Target::Spu,
        }
    }

    pub(crate) fn layout(self) -> DataLayout {
        match self {
            Target::X86_64 | Target::AArch64 | Target::Interpreter | Target::Ptx => DataLayout::LITTLE_64,
            Target::Hexagon | Target::XCore => DataLayout::LITTLE_32,
            Target::Spu => DataLayout::BIG_32,
        }
    }

    /// The interpreter takes the host's, so that it runs what the host's C compiler writes.
    pub(crate) fn va_list(self) -> VaList {
        match self {
            Target::Interpreter if cfg!(target_arch = "aarch64") => VaList::AArch64,
            Target::Interpreter | Target::X86_64 => VaList::X86_64SystemV,
            Target::AArch64 => VaList::AArch64,
            Target::Hexagon => VaList::Pointer,
            Target::Spu => VaList::Spu,
            Target::Ptx => VaList::Ptx,
            Target::XCore => VaList::XCore,
        }
    }

    /// `None` for the interpreter, for the host's CPU if that is of another kind, and if its feature is off.
    pub(crate) fn machine(self, cpu: Cpu, floats: Floats) -> Option<Machine> {
        match (self, cpu, floats) {
            (Target::X86_64 | Target::AArch64, Cpu::Host, _) => {
                Machine::host().filter(|_| self == Target::HOST)
            }
            #[cfg(any(feature = "x86_64", target_arch = "x86_64"))]
            (Target::X86_64, ..) => Some(Machine::X86_64(match cpu {
                Cpu::X86_64V2 => sedge_isel::x86_64::Features::level(2),
                Cpu::X86_64V3 => sedge_isel::x86_64::Features::level(3),
                _ => sedge_isel::x86_64::Features::BASELINE,
            })),
            #[cfg(any(feature = "aarch64", target_arch = "aarch64"))]
            (Target::AArch64, ..) => Some(Machine::AArch64(match cpu {
                Cpu::Armv8_1 => sedge_isel::aarch64::Features::ARMV8_1,
                _ => sedge_isel::aarch64::Features::BASELINE,
            })),
            #[cfg(feature = "hexagon")]
            (Target::Hexagon, ..) => Some(Machine::Hexagon),
            #[cfg(feature = "xcore")]
            (Target::XCore, ..) => Some(Machine::XCore),
            #[cfg(feature = "spu")]
            (Target::Spu, ..) => Some(Machine::Spu(match floats {
                Floats::Ieee => sedge_isel::spu::Floats::Ieee,
                Floats::Native => sedge_isel::spu::Floats::Native,
            })),
            #[cfg(feature = "ptx")]
            (Target::Ptx, ..) => Some(Machine::Ptx),
            _ => None,
        }
    }

    /// Its CPUs above the baseline, the lowest first.
    #[cfg(feature = "internals")]
    pub(crate) fn levels(self) -> &'static [Cpu] {
        match self {
            Target::X86_64 => &[Cpu::X86_64V2, Cpu::X86_64V3],
            Target::AArch64 => &[Cpu::Armv8_1],
            _ => &[],
        }
    }

    /// The machine, if this host has every instruction that it may use.
    pub(crate) fn runnable_machine(self, cpu: Cpu) -> Option<Machine> {
        let host = Machine::host()?;
        self.machine(cpu, Floats::Ieee).filter(|&wanted| host.includes(wanted))
    }
}

/// Which of a target's optional instructions the code may use. A target ignores the levels of another.
/// It parses from and displays as its name on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cpu {
    /// All that this machine has.
    Host,
    /// None, so the code runs on every processor of its kind.
    Baseline,
    /// Level 2 of x86-64, which adds SSE4.2 and POPCNT.
    X86_64V2,
    /// Level 3 of x86-64, which adds BMI and LZCNT.
    X86_64V3,
    /// Armv8.1, which adds the atomic instructions of LSE to AArch64.
    Armv8_1,
}

impl Cpu {
    pub(crate) const ALL: &[Cpu] = &[Cpu::Host, Cpu::Baseline, Cpu::X86_64V2, Cpu::X86_64V3, Cpu::Armv8_1];

    fn name(self) -> &'static str {
        match self {
            Cpu::Host => "host",
            Cpu::Baseline => "baseline",
            Cpu::X86_64V2 => "x86-64-v2",
            Cpu::X86_64V3 => "x86-64-v3",
            Cpu::Armv8_1 => "armv8.1-a",
        }
    }
}

/// What float operations do on the SPU, whose instructions are not quite IEEE 754's. Other targets ignore it.
/// It parses from and displays as its name on the command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Floats {
    /// They give IEEE's results, as on every other target.
    #[default]
    Ieee,
    /// They are the bare instructions, which are much faster. An `f32` is then rounded towards zero, and is never
    /// infinite, subnormal or NaN.
    Native,
}

impl Floats {
    pub(crate) const ALL: &[Floats] = &[Floats::Ieee, Floats::Native];

    fn name(self) -> &'static str {
        match self {
            Floats::Ieee => "ieee",
            Floats::Native => "native",
        }
    }
}

macro_rules! named {
    ($type:ident, $noun:literal) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<$type, Error> {
                $type::ALL.iter().copied().find(|known| known.name() == name).ok_or_else(|| {
                    let known: Vec<_> = $type::ALL.iter().map(|known| known.name()).collect();
                    Error::invalid(format!(
                        "there is no {} `{name}`: choose from {}",
                        $noun,
                        known.join(", ")
                    ))
                })
            }
        }
    };
}

named!(Target, "target");
named!(Cpu, "CPU");
named!(Floats, "kind of floats");

#[test]
fn each_layout_is_that_of_the_back_end() {
    for &target in Target::ALL.iter().filter(|&&target| target.is_built() && target != Target::Interpreter) {
        assert_eq!(target.machine(Cpu::Baseline, Floats::Ieee).map(Machine::layout), Some(target.layout()));
    }
}
