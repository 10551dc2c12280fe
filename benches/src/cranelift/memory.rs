//! Addresses, loads and stores, copies and fills.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use cranelift_module::Module as _;
use sedge_ir::{Access, BulkOp, InstData, Type, Value, ValueDef};

use super::function::Translation;
use super::{POINTER, Refusal, value_type};
use crate::LAYOUT;

const NEVER_TRAPS: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translation<'_> {
    /// Another pointer and the bytes from there to this one, if that is a constant.
    pub fn constant_step(&self, pointer: Value) -> Option<(Value, i64)> {
        let ValueDef::Result(inst) = self.body.values[pointer].def else { return None };
        let InstData::PointerAdd { base, index, scale } = *self.body.inst(inst) else { return None };
        let bits = self.bits(index)?;
        let spare = u64::BITS.checked_sub(self.body.ty(index).bits())?;
        let signed = (bits << spare) as i64 >> spare;
        Some((base, signed.wrapping_mul(scale.into())))
    }

    pub fn pointer_add(&mut self, base: Value, index: Value, scale: u32) -> Result<clif::Value, Refusal> {
        let (base, index) = (self.value(base)?, self.number(index)?);
        let index = self.resize(index, POINTER, true);
        let bytes = match scale {
            1 => index,
            _ if scale.is_power_of_two() => self.builder.ins().ishl_imm_u(index, i64::from(scale.ilog2())),
            _ => self.builder.ins().imul_imm_u(index, i64::from(scale)),
        };
        Ok(self.builder.ins().iadd(base, bytes))
    }

    /// A base, and as much of a constant offset as fits in an access.
    fn address(&mut self, mut pointer: Value) -> Result<(clif::Value, i32), Refusal> {
        let mut offset = 0;
        while let Some((base, step)) = self.constant_step(pointer)
            && let Ok(total) = i32::try_from(step.saturating_add(offset.into()))
        {
            (pointer, offset) = (base, total);
        }
        Ok((self.value(pointer)?, offset))
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Result<clif::Value, Refusal> {
        let (base, offset) = self.address(address)?;
        let loaded = self.builder.ins().load(value_type(ty)?, flags(ty, access)?, base, offset);
        Ok(if ty == Type::I1 { self.builder.ins().band_imm_u(loaded, 1) } else { loaded })
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Result<(), Refusal> {
        let flags = flags(self.body.ty(value), access)?;
        let (value, (base, offset)) = (self.value(value)?, self.address(address)?);
        self.builder.ins().store(flags, value, base, offset);
        Ok(())
    }

    pub fn bulk(
        &mut self,
        op: BulkOp,
        destination: Value,
        source: Value,
        size: Value,
    ) -> Result<(), Refusal> {
        let (config, to) = (self.jit.target_config(), self.value(destination)?);
        match (op, self.bits(size)) {
            (BulkOp::Copy | BulkOp::Move, Some(size)) => {
                let (from, is_disjoint) = (self.value(source)?, op == BulkOp::Copy);
                self.builder.emit_small_memory_copy(config, to, from, size, 1, 1, is_disjoint, NEVER_TRAPS);
            }
            (BulkOp::Fill, Some(size)) if let Some(byte) = self.bits(source) => {
                self.builder.emit_small_memset(config, to, byte as u8, size, 1, NEVER_TRAPS);
            }
            _ => {
                let (source, size) = (self.value(source)?, self.value(size)?);
                let size = self.resize(size, POINTER, false);
                match op {
                    BulkOp::Copy => self.builder.call_memcpy(config, to, source, size),
                    BulkOp::Move => self.builder.call_memmove(config, to, source, size),
                    BulkOp::Fill => self.builder.call_memset(config, to, source, size),
                }
            }
        }
        Ok(())
    }
}

/// Cranelift has no volatile accesses, so those become plain ones.
fn flags(ty: Type, access: Access) -> Result<MemFlagsData, Refusal> {
    if access.ordering.is_some() {
        return Err(Refusal("atomic access"));
    }
    Ok(if access.align >= LAYOUT.natural_align(ty) { NEVER_TRAPS.with_aligned() } else { NEVER_TRAPS })
}
