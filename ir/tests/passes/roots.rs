//! Runs programs under a collector that moves every object at every call of `@collect`, and spoils the old copies.

use std::collections::HashMap;

use sedge_ir::builder::Variable;
use sedge_ir::interpreter::{Datum, Host, Import, Interpreter, Memory, Stop};
use sedge_ir::passes::{Roots, spill_references};
use sedge_ir::{
    Access, Align, BinaryOp, Constant, ConvertOp, DataLayout, InstData, Module, Signature, Type, Value,
};

use crate::machine::{Ending, Machine, resolve};
use crate::random::{Random, Writer};
use crate::{LAYOUT, LAYOUTS, bodies, body, count, load, symbol, verified};

/// `@new` gives an object of four `i64` that count up from its argument. The test fills in the arguments of
/// `@collect`, which are the slot and a mask of the words that are roots.
const IMPORTS: &str = "
    import func @new(i64) -> ptr64
    import func @collect(ptr, i64)
    import func @setjmp(ptr) -> i32
    import func @longjmp(ptr, i32)
    data @buffer = [i32 0]
";
const FIELDS: u64 = 4;
const OBJECT_BYTES: u64 = 8 * FIELDS;
/// Marks a small integer.
const TAG: u64 = 1;

#[derive(Default)]
struct Heap {
    objects: Vec<u64>,
}

impl Heap {
    fn allocate(&mut self, memory: &mut Memory) -> u64 {
        let object = memory.allocate(OBJECT_BYTES, Align::dividing(8)).unwrap();
        self.objects.push(object);
        object
    }

    fn collect(&mut self, memory: &mut Memory, slot: u64, mask: u64) {
        let (old, layout) = (std::mem::take(&mut self.objects), memory.layout());
        let mut moved = HashMap::new();
        for word in (0..u64::BITS).filter(|word| mask >> word & 1 == 1) {
            let place = slot + u64::from(word * layout.size_of(Type::PTR));
            let root = memory.load(place, layout.address_type()).unwrap();
            assert!(root.is_exact(), "word {word} was never set");
            let from = root.low_u64();
            if from != 0 && from & TAG == 0 {
                assert!(old.contains(&from), "word {word} is not the address of an object");
                let to = *moved.entry(from).or_insert_with(|| self.allocate(memory));
                memory.copy(to, from, OBJECT_BYTES).unwrap();
                memory.store(place, &Datum::pointer(layout, to)).unwrap();
            }
        }
        old.into_iter().for_each(|object| memory.write(object, &[0xdd; OBJECT_BYTES as usize]).unwrap());
    }
}

impl Host for Heap {
    fn resolve(&mut self, name: &str, _: &mut Memory) -> Option<Import> {
        resolve(name, &["new", "collect"])
    }

    fn call(
        &mut self,
        _: u32,
        _: &Signature,
        args: &[Datum],
        guest: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        let memory = guest.memory_mut();
        match *args.iter().map(Datum::low_u64).collect::<Vec<_>>() {
            [first] => {
                let object = self.allocate(memory);
                for field in 0..FIELDS {
                    memory.store(object + 8 * field, &Datum::scalar(64, first.wrapping_add(field).into()))?;
                }
                return Ok(vec![Datum::pointer(memory.layout(), object)]);
            }
            [slot, mask] if slot != 0 => self.collect(memory, slot, mask),
            _ => {}
        }
        Ok(Vec::new())
    }
}

fn function(statements: &str) -> Module {
    load(&format!("{IMPORTS}\nfunc @f() -> i64 {{\n{statements}\n}}"))
}

/// Runs the pass, and gives each call of `@collect` its stack map.
fn spilled(module: &Module, layout: DataLayout) -> (Module, Option<Roots>) {
    let mut module = module.clone();
    let collect = Constant::Symbol { symbol: symbol(&module, "collect"), offset: 0 };
    let f = bodies(&mut module).next().unwrap();
    let roots = spill_references(f, layout).unwrap();
    for inst in f.all_insts() {
        if let (Some(roots), InstData::Call { callee, signature, hints, .. }) = (&roots, *f.inst(inst))
            && f.constant(callee) == Some(collect)
        {
            let slot = f.add_constant(Type::PTR, Constant::Slot(roots.slot));
            let mask =
                f.add_constant(Type::I64, Constant::Bits(roots.words_at(inst).map(|word| 1 << word).sum()));
            *f.inst_mut(inst) = InstData::Call { callee, signature, hints, args: f.add_list(&[slot, mask]) };
        }
    }
    (verified(module, layout), roots)
}

fn run(module: &Module, layout: DataLayout, args: &[u64]) -> Ending {
    Machine::new(layout).run_with(module, args, &mut Heap::default())
}

#[track_caller]
fn assert_gives(wanted: u64, statements: &str) {
    for layout in LAYOUTS {
        assert_eq!(run(&spilled(&function(statements), layout).0, layout, &[]), Ok(vec![wanted]));
    }
}

#[test]
fn a_map_lists_only_what_is_needed_after_its_call() {
    let source = function(
        "%a = call @new(1)
        %b = call @new(10)
        call @collect(null, 0)
        %x = load i64 %a
        call @collect(null, 0)
        %y = load i64 %b
        %c = call @new(100)
        call @collect(null, 0)
        %z = load i64 %c
        ret %z",
    );
    let (module, Some(roots)) = spilled(&source, LAYOUT) else { panic!("no roots") };
    let f = body(&module, "f");
    let calls = f.all_insts().filter(|&inst| f.inst(inst).mnemonic() == "call");
    assert_eq!(calls.map(|call| roots.words_at(call).count()).collect::<Vec<_>>(), [0, 1, 2, 1, 0, 1]);
    assert_eq!(f.slots[roots.slot].count, 2, "the third reference takes a word of the others");
    assert_eq!(count(&module, "store"), 3);
}

#[test]
fn a_reference_that_crosses_no_call_needs_no_slot() {
    let (module, roots) = spilled(&function("%a = call @new(1)\n%x = load i64 %a\nret %x"), LAYOUT);
    assert!(roots.is_none() && body(&module, "f").slots.is_empty());
}

#[test]
fn a_cursor_follows_its_object() {
    assert_gives(
        5 + 6 + 7 + 8,
        "%object = call @new(5)
        %end = ptradd ptr64 %object, 32
        jump next(%object, 0)
    next(%cursor: ptr64, %sum: i64):
        call @collect(null, 0)
        %field = load i64 %cursor
        %more = add i64 %sum, %field
        %after = ptradd ptr64 %cursor, 8
        %done = icmp eq ptr64 %after, %end
        branch %done, exit, next(%after, %more)
    exit:
        ret %more",
    );
}

#[test]
fn a_pointer_in_another_space_follows_its_object() {
    assert_gives(
        7,
        "%object = call @new(5)
        %raw = spacecast ptr64 %object to ptr
        %inner = ptradd %raw, 16
        %global = spacecast ptr %inner to ptr1
        call @collect(null, 0)
        %field = load i64 %global
        ret %field",
    );
}

#[test]
fn tagged_and_unspecified_references_are_harmless() {
    assert_gives(
        43,
        "%small = inttoptr i64 43 to ptr64
        jump next(unspecified)
    next(%unset: ptr64):
        call @collect(null, 0)
        %either = select ptr64 true, %small, %unset
        %word = ptrtoint ptr64 %either to i64
        ret %word",
    );
}

#[test]
fn a_second_return_finds_what_only_it_needs() {
    assert_gives(
        6,
        "call @collect(null, 0)
        %object = call @new(5)
        %field = ptradd ptr64 %object, 8
        %status = call returns_twice @setjmp(@buffer)
        %again = icmp ne i32 %status, 0
        branch %again, clean_up, work
    work:
        %other = call @new(50)
        call @collect(null, 0)
        store i64 0, %other
        call @longjmp(@buffer, 1)
        trap unreachable
    clean_up:
        %r = load i64 %field
        ret %r",
    );
}

#[test]
fn what_cannot_be_updated_is_refused_at_its_call() {
    let cases = [
        ("%p = ptradd ptr64 %a, 8\n%q = select ptr64 %c, %p, %b", "the same reference"),
        ("%p = ptradd ptr64 %a, 8\nbranch %c, join(%p), join(null)\njoin(%q: ptr64):", "the same reference"),
        ("%v = splat <2 x ptr64> %a\ncall @collect(null, 0) !9\n%q = extract <2 x ptr64> %v, 0", "a vector"),
    ];
    for (statements, cause) in cases {
        let mut module = load(&format!(
            "{IMPORTS}\nfunc @f(%a: ptr64, %b: ptr64, %c: i1) -> ptr64 {{
                {statements}
                call @collect(null, 0) !9
                ret %q
            }}"
        ));
        let error = spill_references(bodies(&mut module).next().unwrap(), LAYOUT).unwrap_err();
        assert!(error.cause.contains(cause) && error.position == 9, "{error:?}");
    }
}

#[test]
fn random_programs_do_not_notice_the_collector() {
    for (seed, layout) in (0..150).zip(LAYOUTS.into_iter().cycle()) {
        let module = random_program(seed, layout);
        let wanted = run(&module, layout, &[seed, 9]);
        assert_eq!(run(&spilled(&module, layout).0, layout, &[seed, 9]), wanted, "seed {seed}");
    }
}

fn random_program(seed: u64, layout: DataLayout) -> Module {
    let mut module = load(&format!("{IMPORTS}\nimport func @f(i64, i64) -> i64"));
    let mut random = Random::new(seed);
    let mut w = Writer::new(&mut random, &mut module, "f");
    let objects = [(); 3].map(|()| new_object(&mut w));
    let references = objects.map(|object| w.b.declare_with(object));
    let scope = Scope { references, anchor: objects[0], cursor: w.b.declare_with(objects[0]) };
    w.write(
        |w| scope.statement(w),
        |w| {
            let digest = w.digest();
            w.b.ret(&[digest]);
        },
    );
    verified(module, layout)
}

fn new_object(w: &mut Writer<'_>) -> Value {
    let first = w.digest();
    w.call_for_value("new", &[first])
}

struct Scope {
    references: [Variable; 3],
    anchor: Value,
    /// Always points into the anchor.
    cursor: Variable,
}

impl Scope {
    fn statement(&self, w: &mut Writer<'_>) {
        let object = w.b.get(w.random.pick(&self.references));
        match w.random.below(8) {
            0 => {
                let (cond, other) = (w.condition(), new_object(w));
                let chosen = w.b.select(cond, object, other);
                w.b.set(w.random.pick(&self.references), chosen);
            }
            1 => w.b.set(w.random.pick(&self.references), object),
            2 => {
                let field = field_of(w, self.anchor);
                w.b.set(self.cursor, field);
            }
            3 => {
                let cursor = w.b.get(self.cursor);
                update(w, cursor);
            }
            4 => {
                let field = field_of(w, object);
                let raw = w.b.convert(ConvertOp::CastSpace, field, Type::PTR);
                collect(w);
                update(w, raw);
            }
            5 => update(w, object),
            _ => collect(w),
        }
    }
}

fn field_of(w: &mut Writer<'_>, object: Value) -> Value {
    let index = w.number_below(FIELDS);
    w.b.pointer_add(object, index, 8)
}

fn update(w: &mut Writer<'_>, field: Value) {
    let access = Access::plain(Align::dividing(8));
    let (old, digest) = (w.b.load(Type::I64, field, access), w.digest());
    let new = w.b.binary(BinaryOp::Xor, old, digest);
    w.b.store(new, field, access);
    w.assign(new);
}

fn collect(w: &mut Writer<'_>) {
    let args = [w.b.bits(Type::PTR, 0), w.b.bits(Type::I64, 0)];
    w.call("collect", &args);
}
