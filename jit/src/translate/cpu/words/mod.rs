//! Emits the packets of any instruction set whose meanings are written in `Operations`.

mod values;

use sedge_emulators::memory::{Access, Memory};
use sedge_emulators::operations::graph::{Effect, Graph, Node, Recorder};
use sedge_emulators::operations::{Describe, Described, Handle, MAX_REGISTERS, Place};
use sedge_ir::{Type, Value};
use smallvec::SmallVec;

use self::values::Values;
use super::path::{InstructionSet, Jump, Jumps, Path, Purpose};
use super::registers::Layout;

const WORD_BYTES: u32 = size_of::<u32>() as u32;

pub struct Words<'a> {
    pub registers: &'a [i64; MAX_REGISTERS],
    pub describe: Describe<'a>,
    /// The register that holds a return address.
    pub link: u8,
}

pub struct Packet {
    graph: Graph,
    next: u32,
}

impl InstructionSet for Words<'_> {
    type Packet = Packet;

    const REGISTERS: Layout =
        Layout { ty: Type::I32, stride: size_of::<i64>() as u32, most_held: 9, most_carried: 7 };

    fn decode(&self, memory: &mut Memory, address: u32) -> Option<(Packet, Described)> {
        let recorder = Recorder::default();
        let size = (self.describe)(memory, address, &recorder).ok()?;
        Some((Packet { graph: recorder.0.into_inner(), next: address.wrapping_add(size.bytes) }, size))
    }

    fn emit(&self, path: Path<'_>, packet: &Packet) -> Option<Jumps> {
        let graph = &packet.graph;
        let always_raises =
            |effect: &Effect| matches!(*effect, Effect::Raise { guard, .. } if graph.always_holds(guard));
        if graph.calls_system || graph.effects.iter().any(always_raises) {
            return None;
        }
        let mut emitter = Emitter { values: Values::new(path, graph), checked: SmallVec::new() };
        graph.effects.iter().for_each(|&effect| emitter.effect(effect));
        let mut values = emitter.values;
        let jump = |&(guard, target): &(Handle, Handle)| Jump {
            guard: values.guard(guard),
            target: values.word(target),
            purpose: self.purpose(packet, target),
        };
        let jumps = graph.jumps.iter().map(jump).collect();
        let words: SmallVec<[_; 8]> = graph.writes.iter().map(|&(_, word)| values.word(word)).collect();
        graph.writes.iter().zip(words).for_each(|(&(register, _), word)| values.path.write(register, word));
        Some(jumps)
    }

    fn target_in(&self, register: u8) -> Option<u32> {
        Some(self.registers[usize::from(register)] as u32)
    }
}

impl Words<'_> {
    fn purpose(&self, Packet { graph, next }: &Packet, target: Handle) -> Purpose {
        let is_next = |value| graph.known(value) == Some(next.cast_signed().into());
        let link = graph.writes.iter().find(|&&(register, _)| register == self.link).map(|&(_, value)| value);
        let links = link.is_some_and(|link| match graph[link] {
            Node::Select(_, then, otherwise) => is_next(then) || is_next(otherwise),
            _ => is_next(link),
        });
        match graph[target] {
            _ if links => Purpose::Call,
            Node::Constant(_) => Purpose::Branch,
            Node::Register(register) if register == self.link => Purpose::Return,
            Node::Register(register) => Purpose::BranchThrough(register),
            _ if link.is_some() => Purpose::Return,
            _ => Purpose::Branch,
        }
    }
}

struct Emitter<'a> {
    values: Values<'a>,
    /// The places that have been found already, so that nothing stops a packet after it has stored.
    checked: SmallVec<[(Place, Access, Value); 2]>,
}

impl Emitter<'_> {
    fn effect(&mut self, effect: Effect) {
        match effect {
            Effect::Load { place, is_signed, words } => {
                let (bytes, ty) = (self.locate(place, Access::Load), type_of(place));
                for (word, offset) in words.into_iter().flatten().zip([0, WORD_BYTES]) {
                    let draft = &mut *self.values.path.draft;
                    let loaded = draft.load_at(ty, bytes, offset);
                    let extended = draft.resize(loaded, Type::I32, is_signed);
                    self.values.set_word(word, extended);
                }
            }
            Effect::Store { place, words } => {
                let (bytes, ty) = (self.locate(place, Access::Store), type_of(place));
                for (word, offset) in words.into_iter().flatten().zip([0, WORD_BYTES]) {
                    let (word, draft) = (self.values.word(word), &mut *self.values.path.draft);
                    let stored = draft.resize(word, ty, false);
                    draft.store_at(stored, bytes, offset);
                }
            }
            Effect::Check { place, access } => _ = self.locate(place, access),
            Effect::Raise { guard, .. } => {
                let raises = self.values.truth(guard);
                self.values.path.stop_if(raises);
            }
        }
    }

    fn locate(&mut self, place: Place, access: Access) -> Value {
        if let Some(&(.., bytes)) = self.checked.iter().find(|it| (it.0, it.1) == (place, access)) {
            return bytes;
        }
        let (address, guard) = (self.values.word(place.address), self.values.guard(place.guard));
        let bytes = self.values.path.locate(access, address, place.bytes.into(), guard);
        self.checked.push((place, access, bytes));
        bytes
    }
}

/// That of each word that is moved.
fn type_of(place: Place) -> Type {
    Type::int(u32::from(place.bytes).min(WORD_BYTES) * u8::BITS)
}
