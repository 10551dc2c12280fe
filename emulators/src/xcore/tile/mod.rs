//! The threads of a tile, the resources that they share, and the instructions that use those.
//!
//! An instruction that cannot finish leaves its thread *waiting* at it, with a note of what for. After each
//! instruction that is served here, the scheduler looks at every note, and lets the threads that can go on
//! try again. So no resource needs to know who waits for it.

mod channels;
mod events;
mod kernel;
mod locks;
mod resources;
mod schedule;
mod serve;
mod threads;
mod timers;
mod waits;

use self::channels::ChannelEnd;
use self::locks::Lock;
use self::resources::Pool;
use self::threads::{Status, Synchroniser, Thread};
use self::timers::Timer;
use self::waits::Wait;
use super::registers::Registers;
use crate::processor::Exception;

const THREADS: usize = 8;

#[derive(Clone)]
pub struct Tile {
    /// The thread that runs next. It is running, unless none is.
    pub current: usize,
    /// In ticks of the timers. Each instruction, of whichever thread, takes one.
    pub time: u64,
    /// When the current thread must let another run, if another can.
    turn_ends: Option<u64>,
    /// When a timer will next wake or interrupt a thread.
    alarm: Option<u64>,
    threads: [Thread; THREADS],
    synchronisers: Pool<Synchroniser, 7>,
    locks: Pool<Lock, 4>,
    timers: Pool<Timer, 10>,
    channel_ends: Pool<ChannelEnd, 32>,
    vector_base: u32,
    boot_status: u32,
}

/// Why an instruction did not finish.
enum Halt {
    Wait(Wait),
    Exception(Exception),
}

type Outcome<T = ()> = Result<T, Halt>;

impl From<Exception> for Halt {
    fn from(exception: Exception) -> Halt {
        Halt::Exception(exception)
    }
}

impl Tile {
    /// Thread 0 runs, and all else is free.
    pub fn new() -> Tile {
        let mut threads = std::array::from_fn(Thread::new);
        threads[0].status = Status::Running;
        let (synchronisers, locks, timers, channel_ends) = Default::default();
        Tile {
            current: 0,
            time: 0,
            turn_ends: None,
            alarm: None,
            threads,
            synchronisers,
            locks,
            timers,
            channel_ends,
            vector_base: super::RAM_BASE,
            boot_status: 0,
        }
    }

    /// Those of the current thread.
    pub fn registers(&mut self) -> &mut Registers {
        &mut self.threads[self.current].registers
    }

    pub fn register_of(&self, thread: usize, index: usize) -> u32 {
        self.threads[thread].registers[index]
    }
}
