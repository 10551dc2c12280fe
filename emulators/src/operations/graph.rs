//! Records the meaning of one packet.

use std::cell::RefCell;
use std::ops::Index;

use crate::memory::Access;
use crate::operations::{Binary, Field, Handle, Operations, Place, Routine, Unary};
use crate::processor::Exception;

/// Few packets have more. Starting with this much room saves a new processor from growing its vectors.
pub(super) const USUAL_NODES: usize = 64;

pub struct Recorder(pub RefCell<Graph>);

#[derive(Default)]
pub struct Graph {
    /// By handle, each with whether it is known to be a word.
    pub nodes: Vec<(Node, bool)>,
    pub effects: Vec<Effect>,
    pub writes: Vec<(u8, Handle)>,
    /// The guard and the target of each.
    pub jumps: Vec<(Handle, Handle)>,
    pub calls_system: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Node {
    Constant(i64),
    Register(u8),
    Unary(Unary, Handle),
    Binary(Binary, Handle, Handle),
    /// The same, wrapped to a word.
    Word(Binary, Handle, Handle),
    Field(Field, Handle),
    Select(Handle, Handle, Handle),
    Call(Routine, [Handle; 4]),
    /// The low word of a value.
    Split(Handle),
    /// The other result of the node before, which is a call or a split.
    Second,
    /// The result of an effect.
    Loaded,
}

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// Eight bytes are two words, since registers are.
    Load {
        place: Place,
        is_signed: bool,
        words: [Option<Handle>; 2],
    },
    Store {
        place: Place,
        words: [Option<Handle>; 2],
    },
    Check {
        place: Place,
        access: Access,
    },
    Raise {
        guard: Handle,
        exception: Exception,
    },
}

impl Default for Recorder {
    fn default() -> Recorder {
        Recorder(Graph { nodes: Vec::with_capacity(USUAL_NODES), ..Graph::default() }.into())
    }
}

impl Graph {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.effects.clear();
        self.writes.clear();
        self.jumps.clear();
        self.calls_system = false;
    }

    pub fn add(&mut self, node: Node, is_word: bool) -> Handle {
        self.nodes.push((node, is_word));
        Handle(self.nodes.len() as u32 - 1)
    }

    pub fn is_word(&self, handle: Handle) -> bool {
        self.nodes[handle.0 as usize].1
    }
}

impl Index<Handle> for Graph {
    type Output = Node;

    fn index(&self, handle: Handle) -> &Node {
        &self.nodes[handle.0 as usize].0
    }
}

impl Operations for Recorder {
    fn constant(&self, value: i64) -> Handle {
        self.0.borrow_mut().constant(value)
    }

    fn read(&self, register: usize) -> Handle {
        self.0.borrow_mut().add(Node::Register(register as u8), true)
    }

    fn write(&self, register: usize, value: Handle) {
        let mut graph = self.0.borrow_mut();
        let word = graph.field(Field::WORD, value);
        graph.writes.push((register as u8, word));
    }

    fn unary(&self, operation: Unary, value: Handle) -> Handle {
        let is_count = !matches!(operation, Unary::ReverseBits | Unary::SwapBytes);
        self.0.borrow_mut().add(Node::Unary(operation, value), is_count)
    }

    fn binary(&self, operation: Binary, lhs: Handle, rhs: Handle) -> Handle {
        self.0.borrow_mut().binary(operation, lhs, rhs)
    }

    fn field(&self, field: Field, value: Handle) -> Handle {
        self.0.borrow_mut().field(field, value)
    }

    fn split(&self, value: Handle) -> [Handle; 2] {
        self.0.borrow_mut().split(value)
    }

    fn select(&self, condition: Handle, then: Handle, otherwise: Handle) -> Handle {
        self.0.borrow_mut().select(condition, then, otherwise)
    }

    fn call(&self, routine: Routine, arguments: [Handle; 4]) -> [Handle; 2] {
        let mut graph = self.0.borrow_mut();
        [graph.add(Node::Call(routine, arguments), false), graph.add(Node::Second, true)]
    }

    fn load(&self, place: Place, is_signed: bool) -> Handle {
        let mut graph = self.0.borrow_mut();
        let low = graph.add(Node::Loaded, place.bytes != 4 || is_signed);
        let high = (place.bytes == 8).then(|| graph.add(Node::Loaded, true));
        graph.effects.push(Effect::Load { place, is_signed, words: [Some(low), high] });
        high.map_or(low, |high| graph.binary(Binary::Join, low, high))
    }

    fn store(&self, place: Place, value: Handle) {
        let mut graph = self.0.borrow_mut();
        let words = match place.bytes {
            8 => graph.split(value).map(Some),
            _ => [Some(value), None],
        };
        graph.effects.push(Effect::Store { place, words });
    }

    fn check(&self, place: Place, access: Access) {
        self.0.borrow_mut().effects.push(Effect::Check { place, access });
    }

    fn raise(&self, guard: Handle, exception: Exception) {
        self.0.borrow_mut().effects.push(Effect::Raise { guard, exception });
    }

    fn jump(&self, guard: Handle, target: Handle) {
        self.0.borrow_mut().jumps.push((guard, target));
    }

    fn system_call(&self) {
        self.0.borrow_mut().calls_system = true;
    }
}
