//! One function for the host, from its first IR instruction to executable memory.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};

use sedge_ir::builder::Builder;
use sedge_ir::verify::Verifier;
use sedge_ir::{
    Access, Align, BinaryOp, Constant, ConvertOp, Edge, InstData, IntCond, Linkage, Module, Signature,
    SlotData, SymbolData, SymbolKind, Type, Value, ValueDef,
};
use sedge_isel::{Compiler, Environment, Machine};
use sedge_runtime::{Contents, Image, Linker, fork};
use smallvec::SmallVec;

/// Enough for any guest's access, and for three quadwords.
const SCRATCH_BYTES: u32 = 64;

thread_local! {
    /// Kept for its buffers. Translated code checks nothing of the host's stack and has no traps, as in an object file.
    static COMPILER: RefCell<Option<Compiler>> =
        Machine::host().map(|host| Compiler::new(host, Environment::Object)).into();
}

pub struct Draft {
    builder: Builder,
    module: Module,
    signature: Signature,
    kept: Vec<Box<dyn Send + Sync>>,
    scratch: Option<Value>,
}

/// A compiled function, which is freed on drop.
pub struct Function {
    image: Image,
    /// What its code points to.
    _kept: Vec<Box<dyn Send + Sync>>,
}

impl Function {
    pub fn address(&self) -> usize {
        self.image.addresses().start
    }

    pub fn bytes(&self) -> usize {
        self.image.addresses().len()
    }
}

impl Draft {
    pub fn new(signature: Signature) -> Draft {
        Draft {
            builder: Builder::new(&signature),
            module: Module::default(),
            signature,
            kept: Vec::new(),
            scratch: None,
        }
    }

    /// `None` if the host lacks an instruction that it needs, or gives no executable memory.
    pub fn compile(self) -> Option<Function> {
        let Draft { builder, mut module, signature, kept, .. } = self;
        let body = builder.finish().expect("a translation is well formed");
        let kind = SymbolKind::Function { signature: module.intern(&signature), body: Some(body.into()) };
        let name = "translation".into();
        let symbol =
            module.symbols.push(SymbolData { name, linkage: Linkage::Local, kind, space: 0, text_offset: 0 });
        let definition = module.definition(symbol).expect("it has a body");
        if cfg!(debug_assertions) {
            let verified = Verifier::default().verify(&module, Machine::host()?.layout(), definition);
            verified.expect("a translation is valid");
        }
        let code =
            COMPILER.with_borrow_mut(|compiler| compiler.as_mut()?.compile(&module, definition).ok())?;
        // Only a call of a routine, in place of such an instruction, would need linking.
        if !code.relocations.is_empty() {
            return None;
        }
        let (_fork, mut linker) = (fork::postpone(), Linker::default());
        let place = linker.reserve_function(code.bytes.len(), code.align.bytes(), 0, None);
        let fill =
            |contents: &mut Contents| contents.bytes(place, code.bytes.len()).copy_from_slice(&code.bytes);
        Some(Function { image: linker.finish(fill).ok()?, _kept: kept })
    }

    pub fn address<T>(&mut self, pointer: *const T) -> Value {
        self.bits(Type::PTR, pointer.expose_provenance() as u64)
    }

    /// The address of a value that lives as long as the function.
    pub fn keep<T: Send + Sync + 'static>(&mut self, value: T) -> Value {
        let boxed = Box::new(value);
        let address = self.address(&raw const *boxed);
        self.kept.push(boxed);
        address
    }

    /// The address of a few bytes of the frame, which hold nothing for long.
    pub fn scratch(&mut self) -> Value {
        let slot = SlotData { element: Type::I8, count: SCRATCH_BYTES, align: Align::BYTE };
        *self.scratch.get_or_insert_with(|| self.builder.slot(slot))
    }

    /// The bits of a scalar constant.
    pub fn known(&self, value: Value) -> Option<u64> {
        if let Some(Constant::Bits(bits)) = self.function().constant(value) { Some(bits) } else { None }
    }

    /// Gives a scalar constant other bits, wherever it has been used.
    pub fn revise(&mut self, constant: Value, bits: u64) {
        self.function_mut().values[constant].def = ValueDef::Constant(Constant::Bits(bits));
    }

    pub fn binary_with(&mut self, op: BinaryOp, lhs: Value, rhs: impl Into<i128>) -> Value {
        let rhs = self.like(lhs, rhs);
        self.binary(op, lhs, rhs)
    }

    pub fn compare_with(&mut self, cond: IntCond, lhs: Value, rhs: impl Into<i128>) -> Value {
        let rhs = self.like(lhs, rhs);
        self.int_compare(cond, lhs, rhs)
    }

    /// A constant with the type of a value.
    pub fn like(&mut self, value: Value, number: impl Into<i128>) -> Value {
        match self.ty(value) {
            Type::PTR => self.bits(Type::PTR, number.into() as u64),
            ty => self.int(ty, number.into()),
        }
    }

    /// Truncates or extends integers to elements of another type.
    pub fn resize(&mut self, value: Value, element: Type, is_signed: bool) -> Value {
        let from = self.ty(value);
        let op = match element.bits().cmp(&from.element_bits()) {
            Ordering::Equal => return value,
            Ordering::Less => ConvertOp::Truncate,
            Ordering::Greater if is_signed => ConvertOp::SignExtend,
            Ordering::Greater => ConvertOp::ZeroExtend,
        };
        self.convert(op, value, from.with_element(element))
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.convert(ConvertOp::Bitcast, value, ty) }
    }

    /// The address so many elements past a base, where the index has no sign.
    pub fn element(&mut self, base: Value, index: Value, size: u32) -> Value {
        let index = self.resize(index, Type::I64, false);
        self.pointer_add(base, index, size)
    }

    pub fn load_at(&mut self, ty: Type, base: Value, offset: u32) -> Value {
        let address = self.pointer_offset(base, offset.cast_signed());
        self.load(ty, address, Access::plain(Align::BYTE))
    }

    pub fn store_at(&mut self, value: Value, base: Value, offset: u32) {
        let address = self.pointer_offset(base, offset.cast_signed());
        self.store(value, address, Access::plain(Align::BYTE));
    }

    /// Takes the edge if the condition holds, and otherwise goes on in a new block.
    pub fn branch_off(&mut self, cond: Value, edge: Edge, likely: Option<bool>) {
        let rest = self.add_block();
        self.append(InstData::Branch { cond, if_true: edge, if_false: rest.into(), likely }, &[]);
        self.enter(rest);
    }

    /// Calls a C function.
    pub fn call_address(&mut self, callee: Value, args: &[Value], results: &[Type]) -> SmallVec<[Value; 2]> {
        let signature = Signature::new(args.iter().map(|&arg| self.ty(arg)), results.iter().copied());
        let call = self.builder.call(callee, self.module.intern(&signature), &signature, args);
        self.function().results(call).collect()
    }

    /// Jumps to a function that has this one's signature.
    pub fn tail_call_address(&mut self, callee: Value, args: &[Value]) {
        self.builder.tail_call(callee, self.module.intern(&self.signature), args);
    }
}

impl Deref for Draft {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Draft {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

/// Without the instruction, `fma` is a call of a routine.
pub fn has_fused_multiply_add() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("fma"),
        _ => true,
    }
}
