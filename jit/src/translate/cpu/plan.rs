//! Chooses the packets of a region, where it checks its fuel, and what its loops keep in the host's registers.
//!
//! A region is what can be reached from its entry without a call, through code that has run before. Each packet is
//! first emitted on its own, to see what it uses and where it leads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use sedge_emulators::memory::{Memory, Span, span};
use sedge_emulators::operations::Described;
use smallvec::SmallVec;

use super::linkage::MOST_UNPAID_INSTRUCTIONS;
use super::path::{Frame, InstructionSet, Jump, Path, Purpose, State};
use super::registers::RegisterSet;
use crate::translate::draft::Draft;

/// No further packet joins a region that has this many.
const MOST_INSTRUCTIONS: u64 = 300;
const _: () = assert!(MOST_INSTRUCTIONS + u8::BITS as u64 <= MOST_UNPAID_INSTRUCTIONS);

/// Roughly what the IR of an edge, and of a whole region, adds to that of the packets.
const SIZE_OF_JUMP: usize = 4;
const SIZE_OF_FRAME: usize = 30;

pub struct Plan<P> {
    pub entry: u32,
    pub packets: BTreeMap<u32, Planned<P>>,
    /// It covers the packets and the places that they jump to, on which a meaning may depend.
    pub code: Span,
    /// An estimate, in IR instructions.
    pub size: usize,
    /// The first and the last packet of each loop that makes no calls.
    loops: Vec<(u32, u32)>,
}

pub struct Planned<P> {
    pub packet: P,
    pub instructions: u8,
    pub next: u32,
    /// Where each jump is known or expected to go.
    pub targets: SmallVec<[Option<u32>; 2]>,
    pub predecessors: u32,
    /// Every cycle passes such a packet.
    pub checks_fuel: bool,
    /// The most instructions that can run from here until the next check.
    pub reach: u64,
    successors: SmallVec<[u32; 3]>,
    calls: bool,
    reads: RegisterSet,
    writes: RegisterSet,
}

impl<P> Plan<P> {
    /// `None` if the interpreter must run the packet at the entry.
    pub fn new<S: InstructionSet<Packet = P>>(
        set: &S,
        memory: &mut Memory,
        entry: u32,
        is_boundary: impl Fn(u32) -> bool,
    ) -> Option<Plan<P>> {
        let mut plan =
            Plan { entry, packets: BTreeMap::new(), code: span(entry, 1), size: 0, loops: Vec::new() };
        let (mut survey, mut waiting, mut instructions) = (Survey::new(set), VecDeque::from([entry]), 0);
        while let Some(address) = waiting.pop_front().filter(|_| instructions < MOST_INSTRUCTIONS) {
            if plan.packets.contains_key(&address) || !memory.is_code(address, 1) || is_boundary(address) {
                continue;
            }
            let Some(planned) = set.decode(memory, address).and_then(|it| survey.examine(address, it)) else {
                continue;
            };
            instructions += u64::from(planned.instructions);
            for place in planned.targets.iter().flatten().copied().chain([address, planned.next]) {
                plan.code = plan.code.start.min(place.into())..plan.code.end.max(span(place, 1).end);
            }
            // Straight code is finished first, and otherwise the search is by breadth.
            match planned.targets.is_empty() {
                true => waiting.push_front(planned.next),
                false => waiting.extend(planned.successors.iter().copied()),
            }
            plan.size += planned.targets.len() * SIZE_OF_JUMP;
            plan.packets.insert(address, planned);
        }
        plan.size += survey.draft.function().inst_count() + SIZE_OF_FRAME;
        let first = plan.packets.get_mut(&entry)?;
        (first.predecessors, first.checks_fuel) = (1, true);
        plan.follow_edges();
        plan.measure_reaches();
        Some(plan)
    }

    fn follow_edges(&mut self) {
        let edges_of = |(&from, planned): (&u32, &Planned<P>)| {
            let calls = planned.calls;
            planned.successors.clone().into_iter().map(move |to| (from, to, calls))
        };
        for (from, to, follows_call) in self.packets.iter().flat_map(edges_of).collect::<Vec<_>>() {
            let Some(successor) = self.packets.get_mut(&to) else { continue };
            successor.predecessors += 1;
            successor.checks_fuel |= follows_call || to <= from;
            if to <= from && !self.packets.range(to..=from).any(|(_, member)| member.calls) {
                self.loops.push((to, from));
            }
        }
    }

    /// An edge to a packet that makes no check leads forwards.
    fn measure_reaches(&mut self) {
        for address in self.packets.keys().rev().copied().collect::<Vec<_>>() {
            let successors = self.packets[&address].successors.iter().filter_map(|it| self.packets.get(it));
            let beyond = successors.filter(|it| !it.checks_fuel).map(|it| it.reach).max().unwrap_or(0);
            let planned = self.packets.get_mut(&address).expect("it is a key");
            planned.reach = u64::from(planned.instructions) + beyond;
        }
    }

    /// The registers that are worth holding at a packet where paths join: those that the innermost loop around it
    /// reads before it writes them. The ones that it changes come first, since a load of those would wait for a store.
    pub fn carried_at(&self, address: u32, most: usize) -> Vec<u8> {
        let around = self.loops.iter().filter(|&&(first, last)| (first..=last).contains(&address));
        let Some(&(first, last)) = around.min_by_key(|(first, last)| last - first) else { return Vec::new() };
        let members = || self.packets.range(address..=last).chain(self.packets.range(first..address));
        let (mut inputs, mut written): (RegisterSet, RegisterSet) = (0, 0);
        for (_, member) in members() {
            inputs |= member.reads & !written;
            written |= member.writes;
        }
        let has = |set: RegisterSet, register: u8| set >> register & 1 != 0;
        let readers = |register| members().filter(|(_, member)| has(member.reads, register)).count();
        let mut carried: Vec<_> = (0..RegisterSet::BITS as u8).filter(|&it| has(inputs, it)).collect();
        carried.sort_by_cached_key(|&register| Reverse((has(written, register), readers(register))));
        carried.truncate(most);
        carried
    }
}

/// Emits packets into a function that is thrown away.
struct Survey<'s, S> {
    set: &'s S,
    draft: Draft,
    frame: Frame,
    start: State,
    /// The constants that have been written to registers so far.
    constants: Vec<(u8, u32)>,
}

impl<'s, S: InstructionSet> Survey<'s, S> {
    fn new(set: &'s S) -> Self {
        let (draft, frame, start) = Frame::new(S::REGISTERS);
        Survey { set, draft, frame, start, constants: Vec::new() }
    }

    fn examine(
        &mut self,
        address: u32,
        (packet, size): (S::Packet, Described),
    ) -> Option<Planned<S::Packet>> {
        let mut state = self.start.clone();
        let path = Path {
            draft: &mut self.draft,
            frame: &self.frame,
            state: &mut state,
            address,
            shares_checks: true,
        };
        let jumps = self.set.emit(path, &packet)?;
        let mut writes = 0;
        for held in state.registers.held().iter().filter(|held| held.is_unsaved) {
            writes |= 1 << held.register;
            self.constants.extend(self.draft.known(held.value).map(|bits| (held.register, bits as u32)));
        }
        state.registers.save(&mut self.draft);

        let next = address.wrapping_add(size.bytes);
        let targets: SmallVec<_> = jumps.iter().map(|jump| self.expected_target(address, jump)).collect();
        let successor =
            |(jump, &target): (&Jump, _)| if jump.purpose == Purpose::Call { Some(next) } else { target };
        let falls_through = jumps.iter().all(|jump| jump.guard.is_some());
        Some(Planned {
            packet,
            instructions: size.instructions,
            next,
            successors: jumps
                .iter()
                .zip(&targets)
                .filter_map(successor)
                .chain(falls_through.then_some(next))
                .collect(),
            targets,
            predecessors: 0,
            checks_fuel: false,
            reach: 0,
            calls: jumps.iter().any(|jump| jump.purpose == Purpose::Call),
            reads: state.registers.loaded,
            writes,
        })
    }

    /// A hardware loop starts at the nearest address before its end that its register is known to be given.
    fn expected_target(&self, address: u32, jump: &Jump) -> Option<u32> {
        match jump.purpose {
            Purpose::BranchThrough(register) if jump.guard.is_some() => {
                let given = self.constants.iter().filter(|it| it.0 == register).map(|it| it.1);
                given.chain(self.set.target_in(register)).filter(|&start| start <= address).max()
            }
            Purpose::Return => None,
            _ => self.draft.known(jump.target).map(|bits| bits as u32),
        }
    }
}
