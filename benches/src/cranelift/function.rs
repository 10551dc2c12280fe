//! Walks one function's blocks, and maps its values.
//!
//! Constants, and pointers at a constant offset from another, are made only in the blocks that need them as
//! values. So Cranelift gets no dead instruction where a load or a store has taken the offset.

use std::collections::HashMap;

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlotData, StackSlotKind, types};
use cranelift_frontend::FunctionBuilder;
use cranelift_jit::JITModule;
use cranelift_module::{FuncOrDataId, Module as _};
use sedge_ir::graph::{DepthFirst, Graph};
use sedge_ir::{Block, Constant, Function, Inst, InstData, Module, Sig, Slot, Symbol, Value};

use super::control::trap_code;
use super::{POINTER, Refusal, value_type};
use crate::LAYOUT;

pub struct Translation<'a> {
    pub module: &'a Module,
    pub body: &'a Function,
    pub jit: &'a mut JITModule,
    pub builder: FunctionBuilder<'a>,
    pub blocks: HashMap<Block, clif::Block>,
    pub predecessors: Graph,
    pub signatures: HashMap<Sig, clif::SigRef>,
    ids: &'a [Result<FuncOrDataId, Refusal>],
    values: HashMap<Value, clif::Value>,
    made_in_block: HashMap<Value, clif::Value>,
    slots: HashMap<Slot, clif::StackSlot>,
    functions: HashMap<Symbol, clif::FuncRef>,
    globals: HashMap<Symbol, clif::GlobalValue>,
}

pub fn translate<'a>(
    module: &'a Module,
    jit: &'a mut JITModule,
    ids: &'a [Result<FuncOrDataId, Refusal>],
    body: &'a Function,
    builder: FunctionBuilder<'a>,
) -> Result<(), Refusal> {
    let (order, predecessors) = order_blocks(body);
    let (blocks, signatures, values, made_in_block, slots, functions, globals) = Default::default();
    let mut translation = Translation {
        module,
        body,
        jit,
        builder,
        blocks,
        predecessors,
        signatures,
        ids,
        values,
        made_in_block,
        slots,
        functions,
        globals,
    };
    translation.declare_slots();
    order.iter().try_for_each(|&block| translation.declare_block(block))?;
    order.iter().try_for_each(|&block| translation.fill_block(block))?;
    translation.builder.seal_all_blocks();
    translation.builder.finalize(translation.jit.target_config());
    Ok(())
}

/// The reachable blocks, each after those that dominate it, and every block's predecessors.
fn order_blocks(body: &Function) -> (Vec<Block>, Graph) {
    let (mut successors, mut predecessors) = (Graph::default(), Graph::default());
    for block in body.blocks() {
        let terminator = body.terminator(block).expect("the function is verified");
        successors.push(body.edges(terminator).map(|edge| edge.block.as_u32()));
    }
    predecessors.reverse_of(&successors);
    let mut search = DepthFirst::default();
    search.compute(&successors);
    (search.reverse_postorder().map(Block::from_u32).collect(), predecessors)
}

impl Translation<'_> {
    fn declare_slots(&mut self) {
        for (slot, data) in &self.body.slots {
            let size = LAYOUT.size_of(data.element) * data.count;
            let data =
                StackSlotData::new(StackSlotKind::ExplicitSlot, size, data.align.bytes().ilog2() as u8);
            self.slots.insert(slot, self.builder.create_sized_stack_slot(data));
        }
    }

    fn declare_block(&mut self, block: Block) -> Result<(), Refusal> {
        let translated = self.builder.create_block();
        self.blocks.insert(block, translated);
        for &param in self.body.params(block) {
            let ty = value_type(self.body.ty(param))?;
            self.values.insert(param, self.builder.append_block_param(translated, ty));
        }
        Ok(())
    }

    fn fill_block(&mut self, block: Block) -> Result<(), Refusal> {
        self.builder.switch_to_block(self.blocks[&block]);
        self.made_in_block.clear();
        for &inst in self.body.insts(block) {
            let results = self.instruction(inst)?;
            self.values.extend(self.body.results(inst).zip(results));
        }
        Ok(())
    }

    /// Gives the results that it has made.
    fn instruction(&mut self, inst: Inst) -> Result<Vec<clif::Value>, Refusal> {
        let body = self.body;
        let result_type = || body.ty(body.result(inst));
        let result = match *body.inst(inst) {
            InstData::Unary { op, operand } => self.unary(op, operand)?,
            InstData::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs)?,
            InstData::Ternary { op, operands } => self.ternary(op, operands)?,
            InstData::Overflow { op, lhs, rhs } => return Ok(self.overflow(op, lhs, rhs)?.into()),
            InstData::IntCompare { cond, lhs, rhs } => self.int_compare(cond, lhs, rhs)?,
            InstData::FloatCompare { cond, lhs, rhs } => self.float_compare(cond, lhs, rhs)?,
            InstData::Convert { op, operand } => self.convert(op, operand, result_type())?,
            InstData::Select { cond, if_true, if_false } => {
                let (cond, a, b) = (self.value(cond)?, self.value(if_true)?, self.value(if_false)?);
                self.builder.ins().select(cond, a, b)
            }
            InstData::PointerAdd { .. } if self.constant_step(body.result(inst)).is_some() => {
                return Ok(Vec::new());
            }
            InstData::PointerAdd { base, index, scale } => self.pointer_add(base, index, scale)?,
            InstData::Load { address, access } => self.load(result_type(), address, access)?,
            InstData::Call { callee, signature, args, hints } => {
                return self.call(callee, signature, args, hints);
            }
            statement => return self.statement(statement).map(|()| Vec::new()),
        };
        Ok(vec![result])
    }

    fn statement(&mut self, statement: InstData) -> Result<(), Refusal> {
        match statement {
            InstData::Store { address, value, access } => self.store(address, value, access)?,
            InstData::Bulk { op, destination, source, size, .. } => {
                self.bulk(op, destination, source, size)?
            }
            InstData::TrapIf { cond, code } => {
                let cond = self.value(cond)?;
                self.builder.ins().trapnz(cond, trap_code(code));
            }
            InstData::Trap { code } => {
                self.mark_cold();
                self.builder.ins().trap(trap_code(code));
            }
            InstData::Jump { edge } => {
                let args = self.edge_args(edge)?;
                self.builder.ins().jump(self.blocks[&edge.block], &args);
            }
            InstData::Branch { cond, if_true, if_false, likely } => {
                self.branch(cond, if_true, if_false, likely)?;
            }
            InstData::Switch { value, table } => self.switch(value, table)?,
            InstData::Return { values } => {
                let values = self.values(self.body.list(values))?;
                self.builder.ins().return_(&values);
            }
            InstData::IndirectJump { .. } => return Err(Refusal("indirect jump")),
            InstData::VaStart { .. } | InstData::VaCopy { .. } | InstData::VaArg { .. } => {
                return Err(Refusal("va_list"));
            }
            _ => return Err(Refusal("other instruction")),
        }
        Ok(())
    }

    pub fn values(&mut self, values: &[Value]) -> Result<Vec<clif::Value>, Refusal> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn value(&mut self, value: Value) -> Result<clif::Value, Refusal> {
        if let Some(&known) = self.values.get(&value).or(self.made_in_block.get(&value)) {
            return Ok(known);
        }
        let made = match self.body.constant(value) {
            Some(constant) => self.constant(value_type(self.body.ty(value))?, constant)?,
            None => {
                let (base, step) = self.constant_step(value).expect("a definition comes before its uses");
                let base = self.value(base)?;
                self.builder.ins().iadd_imm_s(base, step)
            }
        };
        self.made_in_block.insert(value, made);
        Ok(made)
    }

    /// The bits of a scalar constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.body.constant(value)? {
            Constant::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    fn constant(&mut self, ty: clif::Type, constant: Constant) -> Result<clif::Value, Refusal> {
        Ok(match constant {
            Constant::Bits(bits) => self.scalar(ty, bits),
            Constant::Unspecified => self.scalar(ty, 0),
            Constant::SizeOf(measured) => self.scalar(ty, LAYOUT.size_of(measured).into()),
            Constant::Slot(slot) => self.builder.ins().stack_addr(POINTER, self.slots[&slot], 0),
            Constant::Symbol { symbol, offset: 0 } => self.symbol_address(symbol)?,
            Constant::Symbol { symbol, offset } => {
                let start = self.symbol_address(symbol)?;
                self.builder.ins().iadd_imm_s(start, i64::from(offset))
            }
            Constant::BlockAddress(_) => return Err(Refusal("indirect jump")),
            Constant::Wide(_) | Constant::Vector(_) => unreachable!("their types are refused"),
        })
    }

    fn scalar(&mut self, ty: clif::Type, bits: u64) -> clif::Value {
        match ty {
            types::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.builder.ins().iconst(ty, bits as i64),
        }
    }

    fn symbol_address(&mut self, symbol: Symbol) -> Result<clif::Value, Refusal> {
        if let FuncOrDataId::Data(id) = self.ids[symbol.as_u32() as usize]? {
            let declare = || self.jit.declare_data_in_func(id, self.builder.func);
            let global = *self.globals.entry(symbol).or_insert_with(declare);
            return Ok(self.builder.ins().symbol_value(POINTER, global));
        }
        let function = self.function(symbol)?;
        Ok(self.builder.ins().func_addr(POINTER, function))
    }

    pub fn function(&mut self, symbol: Symbol) -> Result<clif::FuncRef, Refusal> {
        let FuncOrDataId::Func(id) = self.ids[symbol.as_u32() as usize]? else {
            unreachable!("the symbol is a function");
        };
        let declare = || self.jit.declare_func_in_func(id, self.builder.func);
        Ok(*self.functions.entry(symbol).or_insert_with(declare))
    }

    /// Widens or narrows an integer, if it is not of that type already.
    pub fn resize(&mut self, value: clif::Value, to: clif::Type, is_signed: bool) -> clif::Value {
        let from = self.builder.func.dfg.value_type(value);
        match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(to, value),
            std::cmp::Ordering::Less if is_signed => self.builder.ins().sextend(to, value),
            std::cmp::Ordering::Less => self.builder.ins().uextend(to, value),
        }
    }
}
