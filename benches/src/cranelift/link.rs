//! Defines a whole module in Cranelift's JIT, so that it can run.

use cranelift_codegen::ir::{InstBuilder, TrapCode};
use cranelift_frontend::FunctionBuilder;
use cranelift_jit::{ArenaMemoryProvider, JITModule};
use cranelift_module::{DataDescription, DataId, FuncId, FuncOrDataId, Module as _};
use sedge_ir::{Address, Data, DataItem, Definition, Module, SymbolKind};

use super::{Refusal, Translator, jit_builder};
use crate::LAYOUT;

/// One reservation keeps code and data within a 32-bit distance of each other.
const ARENA_BYTES: usize = 64 << 20;

/// A module that is ready to run. A function that Cranelift cannot take traps if it is called.
pub struct Linked(JITModule);

impl Linked {
    pub fn new(module: &Module) -> Linked {
        let arena = ArenaMemoryProvider::new_with_size(ARENA_BYTES).expect("there is address space");
        let mut builder = jit_builder();
        builder.memory_provider(Box::new(arena));
        let mut translator = Translator::new(module, builder);
        for (symbol, declared) in &module.symbols {
            match (translator.ids[symbol.as_u32() as usize], &declared.kind) {
                (Ok(FuncOrDataId::Func(id)), _) if let Some(definition) = module.definition(symbol) => {
                    translator.define_function(id, definition);
                }
                (Ok(FuncOrDataId::Data(id)), SymbolKind::Data(Some(data))) => {
                    translator.define_data(id, data)
                }
                _ => {}
            }
        }
        translator.jit.finalize_definitions().expect("the module links");
        Linked(translator.jit)
    }

    pub fn address(&self, name: &str) -> *const u8 {
        let Some(FuncOrDataId::Func(id)) = self.0.get_name(name) else {
            panic!("the module has no function @{name}");
        };
        self.0.get_finalized_function(id)
    }
}

impl Translator<'_> {
    fn define_function(&mut self, id: FuncId, definition: Definition) {
        if let Err(Refusal(cause)) = self.translate(definition) {
            eprintln!("Cranelift cannot take @{} ({cause}), so it traps if it is called", definition.name);
            self.build_trap();
        }
        self.verify();
        self.jit.define_function(id, &mut self.context).expect("Cranelift compiles the function");
    }

    fn build_trap(&mut self) {
        self.jit.clear_context(&mut self.context);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let entry = builder.create_block();
        builder.switch_to_block(entry);
        builder.ins().trap(TrapCode::unwrap_user(1));
        builder.seal_all_blocks();
        builder.finalize(self.jit.target_config());
    }

    fn define_data(&mut self, id: DataId, data: &Data) {
        let mut bytes = vec![0; data.size(LAYOUT) as usize];
        data.write_constants(LAYOUT, &mut bytes);
        let mut description = DataDescription::new();
        description.define(bytes.into());
        description.set_align(data.align.bytes().into());
        for (place, item) in data.placed_items(LAYOUT) {
            match *item {
                DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => {}
                DataItem::Pointer(Address::Symbol { symbol, offset }) => {
                    let target = self.ids[symbol.as_u32() as usize].expect("the target is declared");
                    self.write_address(&mut description, place as u32, target, offset);
                }
                _ => panic!("Cranelift's data cannot hold {item:?}"),
            }
        }
        self.jit.define_data(id, &description).expect("Cranelift defines the data");
    }

    fn write_address(&self, data: &mut DataDescription, place: u32, target: FuncOrDataId, offset: i32) {
        match target {
            FuncOrDataId::Func(id) => {
                assert_eq!(offset, 0, "Cranelift's data cannot point into a function");
                let function = self.jit.declare_func_in_data(id, data);
                data.write_function_addr(place, function);
            }
            FuncOrDataId::Data(id) => {
                let global = self.jit.declare_data_in_data(id, data);
                data.write_data_addr(place, global, offset.into());
            }
        }
    }
}
