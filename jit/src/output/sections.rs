//! Chooses the section that some data belongs in.

use sedge_ir::{Data, DataItem, Module, Symbol};
use sedge_isa::object::Architecture;
use sedge_isa::object::SectionKind::{self, Constant, Variable, Zeroed};
use sedge_isel::Machine;
#[cfg(feature = "xcore")]
use sedge_isel::xcore::{DataPlace, data_place};

const XCORE_WORD: u32 = 4;
/// SPU code takes each datum to start a quadword, as GCC's does.
const SPU_QUADWORD: u32 = 16;

pub struct Placement {
    pub section: &'static str,
    pub kind: SectionKind,
    /// What follows the name in a `.section` directive, where an assembler does not know it.
    pub flags: &'static str,
    pub align: u32,
}

#[derive(Clone, Copy)]
enum Contents {
    Constant,
    /// Constant once the loader has written its pointers.
    Relocated,
    Variable,
    Zeroed,
}

impl Placement {
    #[cfg_attr(not(feature = "xcore"), expect(unused_variables))]
    pub fn of(machine: Machine, module: &Module, symbol: Symbol, data: &Data) -> Placement {
        let (contents, align) = (Contents::of(data), data.align.bytes());
        #[cfg(feature = "xcore")]
        if machine == Machine::XCore {
            let (section, kind) = contents.xcore_section(data_place(module, symbol));
            let flags = match kind {
                Constant => r#", "ac", @progbits"#,
                Zeroed => r#", "awd", @nobits"#,
                _ => r#", "awd", @progbits"#,
            };
            return Placement { section, kind, flags, align: align.max(XCORE_WORD) };
        }
        let (section, kind) = contents.section();
        let is_spu = machine.architecture() == Some(Architecture::Spu);
        let align = if is_spu { align.max(SPU_QUADWORD) } else { align };
        Placement { section, kind, flags: "", align }
    }
}

impl Contents {
    fn of(data: &Data) -> Contents {
        let is_zero = |item: &DataItem| matches!(item, DataItem::Zeros(_) | DataItem::Scalar { bits: 0, .. });
        match data.mutable {
            true if data.items.iter().all(is_zero) => Contents::Zeroed,
            true => Contents::Variable,
            false if data.items.iter().any(|item| matches!(item, DataItem::Pointer(_))) => {
                Contents::Relocated
            }
            false => Contents::Constant,
        }
    }

    fn section(self) -> (&'static str, SectionKind) {
        match self {
            Contents::Constant => (".rodata", Constant),
            Contents::Relocated => (".data.rel.ro", Variable),
            Contents::Variable => (".data", Variable),
            Contents::Zeroed => (".bss", Zeroed),
        }
    }

    #[cfg(feature = "xcore")]
    fn xcore_section(self, place: DataPlace) -> (&'static str, SectionKind) {
        match (place, self) {
            (DataPlace::Cp, _) => (".cp.rodata", Constant),
            (DataPlace::Dp, Contents::Constant | Contents::Relocated) => (".dp.rodata", Variable),
            (DataPlace::Dp, Contents::Variable) => (".dp.data", Variable),
            (DataPlace::Dp, Contents::Zeroed) => (".dp.bss", Zeroed),
            (DataPlace::Far, Contents::Constant | Contents::Relocated) => (".cp.rodata.large", Constant),
            (DataPlace::Far, Contents::Variable) => (".dp.data.large", Variable),
            (DataPlace::Far, Contents::Zeroed) => (".dp.bss.large", Zeroed),
        }
    }
}
