//! The ways to compile for a target, each of which is checked.

use std::fmt;

use crate::{Cpu, Engine, Error, Floats, Options, Target, Translation};

/// One way to compile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Setting {
    /// What to compile for.
    pub target: Target,
    /// `None` if the target has only one.
    pub cpu: Option<Cpu>,
    /// See [`Options::floats`].
    pub floats: Floats,
    /// See [`Options::optimize`].
    pub optimizes: bool,
}

impl Setting {
    /// With the default CPU, and not optimized.
    pub fn plain(target: Target, floats: Floats) -> Setting {
        Setting { target, cpu: None, floats, optimizes: false }
    }

    /// All those for a target that this machine can run, first those that do not optimize.
    pub fn all(target: Target, floats: Floats) -> Vec<Setting> {
        let cpus: &[_] = match target {
            _ if !target.can_run() || target == Target::Interpreter => &[],
            Target::X86_64 => &[Some(Cpu::Host), Some(Cpu::Baseline), Some(Cpu::X86_64V2)],
            Target::AArch64 => &[Some(Cpu::Host), Some(Cpu::Baseline)],
            _ => &[None],
        };
        let with_each_cpu =
            |optimizes| cpus.iter().map(move |&cpu| Setting { target, cpu, floats, optimizes });
        [false, true].into_iter().flat_map(with_each_cpu).collect()
    }

    /// Changes only the options that a setting has.
    pub fn apply_to(self, base: Options) -> Options {
        Options { cpu: self.cpu, ..base.floats(self.floats).optimize(self.optimizes) }
    }

    /// For verdicts, so it does not translate. The other options have their defaults.
    pub fn engine(self) -> Result<Engine, Error> {
        Engine::with_options(self.target, self.apply_to(Options::default().translation(Translation::Off)))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.target)?;
        self.cpu.iter().try_for_each(|cpu| write!(f, ", {cpu}"))?;
        f.write_str(if self.optimizes { ", optimized" } else { "" })
    }
}
