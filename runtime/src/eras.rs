//! Says when no thread can be in replaced code any more. Calls take no lock and no fence for it.
//!
//! Each change to a [`Slot`] starts an era. While a thread is in compiled code it publishes
//! two: the oldest, in which it came in, and the newest whose code it may enter. Before it enters any
//! that is newer, it publishes the present one. So a thread holds only the code that lived in its range
//! of eras, and one that is stuck holds a bounded amount.
//!
//! A thread that keeps running would hold ever more. When asked, it searches its own stack for addresses of
//! code, and from then on holds only those and what is live. The search needs no frame rules, so foreign
//! frames do not stop it.
//!
//! A thread publishes by plain stores. Whoever reads them first has the system order every thread's memory.
//! `runtime/tests/model` compiles this file against stand-ins for its imports, and tries every interleaving.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::thread::{self, PRESENT_ERA, Thread};
use crate::{Slot, heap, host, system};

/// The birth of what an empty slot holds. No thread may enter that.
pub(crate) const NEVER: u64 = u64::MAX;

/// The eras in which a slot led to some code.
pub type Life = Range<u64>;

#[inline]
pub fn present() -> u64 {
    PRESENT_ERA.load(Acquire)
}

impl Slot {
    /// Sends later calls to this address, or empties the slot. Gives the life of what it held.
    /// A thread that sees the new era also sees the change.
    pub fn set(&self, address: Option<usize>) -> Life {
        let _turn = thread::all();
        let era = PRESENT_ERA.load(Relaxed) + 1;
        let birth = self.birth.swap(address.map_or(NEVER, |_| era), Release);
        address.inspect(|&address| self.target.store(address, Release));
        PRESENT_ERA.store(era, Release);
        birth..era
    }

    #[inline]
    pub(crate) fn target_within(&self, newest: u64) -> Option<usize> {
        let target = self.target.load(Acquire);
        (self.birth.load(Acquire) <= newest).then_some(target)
    }
}

/// What a thread found on its stack.
#[derive(Default)]
pub(crate) struct Report {
    /// It holds only while this is the thread's oldest era.
    era: u64,
    /// When the call began, or a bound on that.
    entered: u64,
    /// In order.
    addresses: Vec<usize>,
}

impl Thread {
    #[inline]
    pub(crate) fn come_in(&self) -> u64 {
        let era = present();
        // Whoever sees this era may free what an earlier call ran, so that call must be seen to have ended.
        self.shared.oldest.store(era, Release);
        self.shared.newest.store(era, Release);
        system::order_this_thread();
        era
    }

    /// Also gives the newest era whose code the call may enter.
    #[inline(always)]
    pub(crate) fn begin_visit(&self) -> (u64, Visit) {
        if self.owns(thread::stack_position()) && self.shared.newest.load(Relaxed) == 0 {
            return (self.come_in(), Visit::Outermost);
        }
        Thread::registered().begin_rare_visit()
    }

    #[cold]
    fn begin_rare_visit(&self) -> (u64, Visit) {
        match self.shared.newest.load(Relaxed) {
            _ if !self.owns(thread::stack_position()) => {
                let (mut threads, era) = (thread::all(), present());
                threads.elsewhere.push(era);
                (era, Visit::Elsewhere(era))
            }
            0 => (self.come_in(), Visit::Outermost),
            newest => (newest, Visit::Nested),
        }
    }

    /// Lets it enter all the code that is live, and gives the newest era. One that came in through a bare address stays in for good.
    pub(crate) fn catch_up(&self) -> u64 {
        if self.shared.newest.load(Relaxed) == 0 {
            self.come_in();
        } else if self.owns(thread::stack_position()) && self.shared.is_asked.swap(false, Relaxed) {
            self.report();
        } else {
            self.shared.newest.store(present(), Release);
            system::order_this_thread();
        }
        self.shared.newest.load(Relaxed)
    }

    fn report(&self) {
        let stack = thread::stack_position()..self.floor.get() + self.size.get();
        // SAFETY: this is the part of the thread's own stack that is in use.
        let words = stack.step_by(size_of::<usize>()).map(|address| unsafe { host::peek(address) });
        let mut addresses = heap::addresses_of_code(words);
        addresses.sort_unstable();
        addresses.dedup();

        let mut threads = thread::all();
        let report = &mut threads.member(self).report;
        let entered = report.entered_before(self.shared.oldest.load(Relaxed));
        *report = Report { era: self.come_in(), entered, addresses };
    }
}

impl Report {
    fn entered_before(&self, oldest: u64) -> u64 {
        if self.era == oldest { self.entered } else { oldest }
    }
}

/// A call from Rust that is under way.
#[must_use]
pub(crate) enum Visit {
    Outermost,
    Nested,
    /// On a stack that is not its thread's own, since this era. No search would find it, so it holds all that follows.
    Elsewhere(u64),
}

impl Visit {
    #[inline(always)]
    pub fn end(self) {
        match self {
            Visit::Outermost => Thread::current().shared.newest.store(0, Release),
            Visit::Nested => {}
            Visit::Elsewhere(era) => end_elsewhere(era),
        }
    }
}

#[cold]
fn end_elsewhere(era: u64) {
    let calls = &mut thread::all().elsewhere;
    calls.iter().position(|&began| began == era).map(|index| calls.swap_remove(index));
}

/// Where the threads may be, as far as that concerns code which was replaced before it was taken.
pub struct Census(Vec<Whereabouts>);

struct Whereabouts {
    entered: u64,
    oldest: u64,
    newest: u64,
    addresses: Vec<usize>,
}

impl Whereabouts {
    fn since(era: u64) -> Whereabouts {
        Whereabouts { entered: era, oldest: era, newest: u64::MAX, addresses: Vec::new() }
    }
}

impl Census {
    /// With `asks`, the threads that are in compiled code will search their stacks before they enter new code.
    pub fn take(asks: bool) -> Census {
        let own = Thread::current();
        if asks && own.shared.newest.load(Relaxed) != 0 && own.owns(thread::stack_position()) {
            own.report();
        }
        let threads = thread::all();
        let is_alone = threads.members.iter().all(|member| member.is(own));
        if !is_alone && system::order_all_threads().is_err() {
            return Census(vec![Whereabouts::since(0)]);
        }
        let mut found: Vec<_> = threads.elsewhere.iter().copied().map(Whereabouts::since).collect();
        for member in &threads.members {
            let (shared, report) = (member.shared(), &member.report);
            let (oldest, newest) = (shared.oldest.load(Acquire), shared.newest.load(Acquire));
            if newest != 0 {
                shared.is_asked.fetch_or(asks, Relaxed);
                let addresses = if report.era == oldest { report.addresses.clone() } else { Vec::new() };
                found.push(Whereabouts { entered: report.entered_before(oldest), oldest, newest, addresses });
            }
        }
        Census(found)
    }

    /// Whether a thread may be in the code at these addresses, or return to it.
    pub fn holds(&self, life: &Life, code: &Range<usize>) -> bool {
        self.0.iter().any(|thread| {
            let first = thread.addresses.partition_point(|&address| address < code.start);
            // A call can be a function's last instruction.
            let is_on_stack = thread.addresses.get(first).is_some_and(|&address| address <= code.end);
            is_on_stack || life.start <= thread.newest && thread.oldest < life.end
        })
    }

    /// Whether a call that began before an era may still be under way.
    pub fn has_call_from_before(&self, era: u64) -> bool {
        self.0.iter().any(|thread| thread.entered < era)
    }
}
