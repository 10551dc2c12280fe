//! Writes a compiled module for the GNU assembler or LLVM's.

use std::fmt::{self, Write};

use sedge_ir::{Address, Data, DataItem, DataLayout, Linkage, Module, Symbol, SymbolData, SymbolKind};
use sedge_isa::object::Architecture;
use sedge_isel::assembly::{block_label, symbol as quoted};
use sedge_isel::{Callee, Code, Machine, listing};

use super::sections::Placement;
use crate::compile::{BlockOffsets, Compiled, link_name};

const BYTES_PER_LINE: usize = 64;

pub fn write(module: &Module, compiled: &Compiled, machine: Machine) -> String {
    let (layout, blocks) = (machine.layout(), compiled.block_offsets());
    let mut writer = Writer { out: String::new(), module, machine, layout, blocks };
    writer.module(compiled).expect("a string takes any text");
    writer.out
}

struct Writer<'m> {
    out: String,
    module: &'m Module,
    machine: Machine,
    layout: DataLayout,
    blocks: BlockOffsets,
}

impl Writer<'_> {
    fn module(&mut self, compiled: &Compiled) -> fmt::Result {
        writeln!(self.out, ".text")?;
        compiled.functions.iter().try_for_each(|(callee, code)| self.function(*callee, code))?;
        for (symbol, declared) in &self.module.symbols {
            match declared.kind {
                SymbolKind::Data(Some(ref data)) => self.data(symbol, data)?,
                SymbolKind::Alias { target, offset } => {
                    self.linkage(declared)?;
                    let target = self.address(Address::Symbol { symbol: target, offset });
                    writeln!(self.out, ".set {}, {target}", quoted(&declared.name))?;
                }
                _ if declared.is_import() && declared.linkage == Linkage::Weak => self.linkage(declared)?,
                _ => {}
            }
        }
        self.array(".init_array", self.module.constructors.iter())?;
        // The loader runs this array backwards.
        self.array(".fini_array", self.module.destructors.iter().rev())?;
        writeln!(self.out, "\n.section .note.GNU-stack, \"\", @progbits")
    }

    fn function(&mut self, callee: Callee, code: &Code) -> fmt::Result {
        let name = link_name(self.module, callee);
        writeln!(self.out)?;
        if let Callee::Symbol(symbol) = callee {
            self.linkage(&self.module.symbols[symbol])?;
        }
        writeln!(self.out, ".type {}, @function", quoted(&name))?;
        let lines = listing(self.machine, code, &name, &|callee| link_name(self.module, callee));
        write!(self.out, "{lines}")?;
        if self.machine.architecture() == Some(Architecture::X86_64) {
            // In Intel syntax, a symbol named like a register could not be mentioned.
            writeln!(self.out, ".att_syntax")?;
        }
        writeln!(self.out, ".size {0}, .-{0}", quoted(&name))
    }

    fn data(&mut self, symbol: Symbol, data: &Data) -> fmt::Result {
        let declared = &self.module.symbols[symbol];
        let Placement { section, flags, align, .. } = Placement::of(self.machine, self.module, symbol, data);
        let (name, size) = (quoted(&declared.name), data.size(self.layout));
        writeln!(self.out, "\n.section {section}{flags}")?;
        self.linkage(declared)?;
        writeln!(self.out, ".type {name}, @object\n.size {name}, {size}\n.balign {align}\n{name}:")?;
        if size == 0 {
            // Empty data still has an address of its own.
            return self.item(&DataItem::Zeros(1));
        }
        data.items.iter().try_for_each(|item| self.item(item))
    }

    fn item(&mut self, item: &DataItem) -> fmt::Result {
        let size = item.size(self.layout);
        let value = match *item {
            _ if size == 0 => return Ok(()),
            DataItem::Zeros(_) | DataItem::Scalar { bits: 0, .. } => {
                return writeln!(self.out, "    .zero {size}");
            }
            DataItem::Bytes(ref bytes) => return self.bytes(bytes),
            DataItem::Scalar { bits, .. } if !size.is_power_of_two() => {
                let mut bytes = vec![0; size as usize];
                self.layout.byte_order.write(bits, &mut bytes);
                return self.bytes(&bytes);
            }
            DataItem::Scalar { bits, .. } => format!("{bits:#x}"),
            DataItem::Pointer(address) => self.address(address),
            DataItem::Difference { to, from, .. } => format!("{}-({})", self.address(to), self.address(from)),
        };
        match size {
            1 => writeln!(self.out, "    .byte {value}"),
            _ => writeln!(self.out, "    .{size}byte {value}"),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        for line in bytes.chunks(BYTES_PER_LINE) {
            self.out += "    .ascii \"";
            for &byte in line {
                match byte {
                    b' '..=b'~' if byte != b'"' && byte != b'\\' => self.out.push(byte.into()),
                    // A hexadecimal escape would swallow the digits after it.
                    _ => write!(self.out, "\\{byte:03o}")?,
                }
            }
            self.out += "\"\n";
        }
        Ok(())
    }

    fn array<'s>(&mut self, section: &str, functions: impl Iterator<Item = &'s Symbol>) -> fmt::Result {
        for (index, &symbol) in functions.enumerate() {
            let pointer = DataItem::Pointer(Address::Symbol { symbol, offset: 0 });
            if index == 0 {
                writeln!(self.out, "\n.section {section}, \"aw\"\n.balign {}", pointer.size(self.layout))?;
            }
            self.item(&pointer)?;
        }
        Ok(())
    }

    fn linkage(&mut self, declared: &SymbolData) -> fmt::Result {
        match declared.linkage {
            Linkage::Local => Ok(()),
            Linkage::Global => writeln!(self.out, ".globl {}", quoted(&declared.name)),
            Linkage::Weak => writeln!(self.out, ".weak {}", quoted(&declared.name)),
        }
    }

    fn address(&self, address: Address) -> String {
        let (symbol, offset) = self.blocks.resolve(address);
        let name = &self.module.symbols[symbol].name;
        match address {
            _ if offset == 0 => quoted(name),
            Address::Block { .. } => block_label(name, offset as u32),
            Address::Symbol { .. } => format!("{}{offset:+}", quoted(name)),
        }
    }
}
