//! Arguments and results, which move through the `.param` space a few pieces at a time.
//!
//! A call is a scope that declares its parameters. All that they hold is worked out before it opens.

use sedge_ir::{Access, Align, Convention, Param, Passing, SymbolKind, Type};

use super::spaces::known_global;
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Prototype, Val, Vals};
use crate::ptx::Ptx;
use crate::ptx::node::{self, Operation};
use crate::ptx::params::{
    ADDRESS, Buffer, Layout, Piece, layouts, natural, pieces_of, pieces_of_struct, runs,
};
use crate::target::OwnCalls;

/// A struct is copied by an instruction for every few bytes.
const LARGEST_STRUCT: u32 = 1 << 16;

/// One parameter.
#[derive(Clone, Copy)]
struct Place {
    buffer: Buffer,
    number: usize,
    layout: Layout,
}

/// What goes in one.
struct Contents {
    pieces: Vec<Piece>,
    values: Vals,
}

impl OwnCalls for Ptx {
    fn enter(&self, lowerer: &mut Lowerer<'_>) -> Vals {
        let signature = lowerer.definition.signature;
        let is_kernel = signature.convention == Convention::Kernel;
        let argument = |(&param, number): (&Param, usize)| {
            let place =
                Place { buffer: Buffer::Incoming, number, layout: Layout::of_param(param, is_kernel) };
            if let Passing::ByValue { size, align } = supported(lowerer, param.passing) {
                return receive_struct(lowerer, place, size, align);
            }
            let value = receive(lowerer, place, &[param])[0];
            // The host can point at nothing else.
            if is_kernel && param.ty == Type::PTR { known_global(lowerer, value) } else { value }
        };
        signature.params.iter().zip(0..).map(argument).collect()
    }

    fn leave(&self, lowerer: &mut Lowerer<'_>, values: &[Val]) {
        let results = &lowerer.definition.signature.results;
        let place = Place { buffer: Buffer::Result, number: 0, layout: Layout::of_values(results) };
        let contents = contents(lowerer, results, values, place.layout);
        send(lowerer, place, &contents);
    }

    fn call(&self, lowerer: &mut Lowerer<'_>, callee: Val, prototype: Prototype<'_>, args: &[Val]) -> Vals {
        let (params, result) = layouts(prototype, false);
        let named = prototype.variadic_after.map_or(args.len(), |count| count as usize);
        let mut arguments = Vec::new();
        for ((&param, &arg), &layout) in prototype.params[..named].iter().zip(args).zip(&params) {
            arguments.push(match supported(lowerer, param.passing) {
                Passing::ByValue { size, align } => contents_of_struct(lowerer, arg, size, align),
                _ => contents(lowerer, &[param], &[arg], layout),
            });
        }
        if prototype.variadic_after.is_some() {
            let buffer = pack_extras(lowerer, &prototype.params[named..], &args[named..]);
            arguments.push(contents(lowerer, &[Param::new(Type::PTR)], &[buffer], ADDRESS));
        }
        let is_direct = is_declared_as(lowerer, callee, &params, result);

        lowerer.add(Node::CallStart { bytes: 0 }, Type::UNIT);
        for ((contents, layout), number) in arguments.iter().zip(params).zip(0..) {
            let place = declare(lowerer, Place { buffer: Buffer::Argument, number, layout });
            send(lowerer, place, contents);
        }
        let returned =
            result.map(|layout| declare(lowerer, Place { buffer: Buffer::Returned, number: 0, layout }));
        node::add(lowerer, Operation::Call { is_direct }, &[callee], Type::UNIT);
        let results = returned.map(|place| receive(lowerer, place, prototype.results));
        lowerer.add(Node::CallEnd { bytes: 0 }, Type::UNIT);
        results.unwrap_or_default()
    }
}

pub fn start_list(lowerer: &mut Lowerer<'_>, list: Val) -> Val {
    let place = Place {
        buffer: Buffer::Incoming,
        number: lowerer.definition.signature.params.len(),
        layout: ADDRESS,
    };
    let buffer = receive(lowerer, place, &[Param::new(Type::PTR)])[0];
    lowerer.store(list, buffer, Access::plain(ADDRESS.alignment()))
}

fn supported(lowerer: &mut Lowerer<'_>, passing: Passing) -> Passing {
    match passing {
        Passing::StaticChain => lowerer.refuse("this target has no static chain"),
        Passing::ByValue { size, .. } if size > LARGEST_STRUCT => {
            lowerer.refuse(format!(
                "a struct of {size} bytes is passed by value, and the limit is {LARGEST_STRUCT}"
            ));
        }
        _ => return passing,
    }
    Passing::Plain
}

/// A direct call must match its callee's declaration exactly. Any other goes through a register.
fn is_declared_as(lowerer: &Lowerer<'_>, callee: Val, params: &[Layout], result: Option<Layout>) -> bool {
    match lowerer.dag[callee.node] {
        Node::Address { base: Base::Defined(symbol) | Base::Imported(symbol), offset: 0 }
            if let SymbolKind::Function { signature, .. } = lowerer.module.symbols[symbol].kind =>
        {
            let declared = layouts(lowerer.module.signature(signature).into(), false);
            declared.0 == params && declared.1 == result
        }
        node => matches!(node, Node::Address { base: Base::Routine(_), offset: 0 }),
    }
}

fn pack_extras(lowerer: &mut Lowerer<'_>, params: &[Param], args: &[Val]) -> Val {
    let (mut places, mut end, mut most_aligned) = (Vec::new(), 0_u32, ADDRESS.alignment());
    for param in params {
        let passing = supported(lowerer, param.passing);
        let (size, align) =
            if let Passing::ByValue { size, align } = passing { (size, align) } else { natural(param.ty) };
        places.push((end.next_multiple_of(align.bytes()), passing, Access::plain(align)));
        (end, most_aligned) =
            (end.next_multiple_of(align.bytes()).saturating_add(size), most_aligned.max(align));
    }
    let buffer = lowerer.temporary(end, most_aligned);
    for ((offset, passing, access), &arg) in places.into_iter().zip(args) {
        let (address, _) = lowerer.at_offset(buffer, offset, access);
        match passing {
            Passing::ByValue { size, align } => lowerer.copy_bytes(address, arg, size, align),
            _ => _ = lowerer.store(address, arg, access),
        }
    }
    buffer
}

fn contents(lowerer: &mut Lowerer<'_>, params: &[Param], values: &[Val], layout: Layout) -> Contents {
    if let ([param], &[value], None) = (params, values, layout.align)
        && value.ty.is_int()
    {
        let (ty, passed) = (Type::int(layout.size * u8::BITS), lowerer.as_passed(*param, value));
        let whole = lowerer.resize(lowerer.whole(passed), ty);
        return Contents { pieces: vec![Piece { offset: 0, ty }], values: Vals::from_elem(whole, 1) };
    }
    let mut parts = Vals::new();
    for &value in values {
        lowerer.take_apart(value, &mut parts);
    }
    // C reads a truth value as a whole byte.
    for part in parts.iter_mut().filter(|part| part.ty == Type::I1) {
        *part = lowerer.zero_extended(*part);
    }
    Contents { pieces: pieces_of(params), values: parts }
}

fn contents_of_struct(lowerer: &mut Lowerer<'_>, address: Val, size: u32, align: Align) -> Contents {
    let (pieces, mut values) = (pieces_of_struct(size, align), Vals::new());
    for run in runs(&pieces, align) {
        let Piece { offset, ty } = pieces[run.start];
        let vector = lowerer.load_at(ty.by(run.len() as u32), address, offset, Access::plain(align));
        values.extend(lowerer.lanes(vector));
    }
    Contents { pieces, values }
}

/// A parameter cannot be written, so the function works on a copy.
fn receive_struct(lowerer: &mut Lowerer<'_>, place: Place, size: u32, align: Align) -> Val {
    let (pieces, copy) = (pieces_of_struct(size, align), lowerer.temporary(size, align));
    for run in runs(&pieces, align) {
        let lanes = load(lowerer, place, &pieces[run.clone()]);
        let vector = lowerer.build_vector(&lanes);
        lowerer.store_at(copy, pieces[run.start].offset, vector, Access::plain(align));
    }
    copy
}

fn receive(lowerer: &mut Lowerer<'_>, place: Place, params: &[Param]) -> Vals {
    let pieces = pieces_of(params);
    let parts: Vals =
        runs(&pieces, place.layout.alignment()).flat_map(|run| load(lowerer, place, &pieces[run])).collect();
    let mut parts = parts.into_iter();
    let mut next = |_: &mut Lowerer<'_>, ty| parts.next().expect("a piece for each part").retyped(ty);
    params.iter().map(|param| lowerer.assemble(lowerer.shape.layout.resolve(param.ty), &mut next)).collect()
}

fn declare(lowerer: &mut Lowerer<'_>, place: Place) -> Place {
    let operands = [place.number as u64, place.layout.size.into()].map(|it| lowerer.int(Type::I32, it));
    node::add(
        lowerer,
        Operation::DeclareParam { buffer: place.buffer, align: place.layout.align },
        &operands,
        Type::UNIT,
    );
    place
}

fn load(lowerer: &mut Lowerer<'_>, place: Place, run: &[Piece]) -> Vals {
    let Piece { offset, ty } = run[0];
    let operands = [place.number as u64, offset.into()].map(|it| lowerer.int(Type::I32, it));
    node::add(
        lowerer,
        Operation::LoadParam { buffer: place.buffer, bytes: ty.bytes() as u8 },
        &operands,
        Type::UNIT,
    );
    node::loaded_lanes(lowerer, ty, run.len())
}

fn send(lowerer: &mut Lowerer<'_>, place: Place, Contents { pieces, values }: &Contents) {
    for run in runs(pieces, place.layout.alignment()) {
        let Piece { offset, ty } = pieces[run.start];
        let start = [place.number as u64, offset.into()].map(|it| lowerer.int(Type::I32, it));
        let store = Operation::StoreParam { buffer: place.buffer, bytes: ty.bytes() as u8 };
        node::add(lowerer, store, &[&start, &values[run]].concat(), Type::UNIT);
    }
}
