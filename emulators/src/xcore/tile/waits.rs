//! What a thread can wait for, whether it still must, and how to say so.

use super::resources::Resource;
use super::{Status, Tile};
use crate::xcore::registers::{ID, PC};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// It stands at its first instruction.
    Start,
    /// At `ssync`.
    Master,
    /// At `msync` or `mjoin`.
    Slaves {
        synchroniser: usize,
        joins: bool,
    },
    Lock {
        lock: usize,
        register: usize,
    },
    Timer(usize),
    Input {
        end: usize,
        tokens: usize,
    },
    Output {
        end: usize,
        tokens: usize,
    },
    Event,
}

impl Tile {
    /// With the number of each thread.
    pub(super) fn waits(&self) -> impl Iterator<Item = (usize, Wait)> {
        self.threads.iter().enumerate().filter_map(|(number, thread)| match thread.status {
            Status::Waiting(wait) => Some((number, wait)),
            Status::Free | Status::Running => None,
        })
    }

    /// The first thread in the queue for something, with what `wants` made of its wait.
    pub(super) fn longest_waiting<T>(&self, wants: impl Fn(Wait) -> Option<T>) -> Option<(usize, T)> {
        let queue = self.waits().filter_map(|(thread, wait)| Some((thread, wants(wait)?)));
        queue.min_by_key(|&(thread, _)| self.threads[thread].waits_since)
    }

    /// Whether to try the instruction again. If its resource has been freed, that raises an exception.
    pub(super) fn is_over(&self, wait: Wait) -> bool {
        match wait {
            Wait::Start | Wait::Master | Wait::Slaves { .. } | Wait::Event => false,
            Wait::Lock { lock, .. } => self.locks.get(lock).is_none(),
            Wait::Timer(timer) => {
                self.timers.get(timer).is_none_or(|it| it.ticks_until_ready(self.time) == 0)
            }
            Wait::Input { end, tokens } => self.channel_ends.get(end).is_none_or(|end| end.has(tokens)),
            Wait::Output { end, tokens } => {
                self.channel_ends.get(end).is_none() || self.can_send(end, tokens)
            }
        }
    }

    pub fn describe_waits(&self) -> String {
        let describe = |(thread, wait)| {
            let pc = self.register_of(thread, PC);
            format!("thread {thread} waits at {pc:#010x} for {}", self.describe(thread, wait))
        };
        let waits: Vec<String> = self.waits().map(describe).collect();
        if waits.is_empty() { "every thread has ended".into() } else { waits.join("; ") }
    }

    fn describe(&self, thread: usize, wait: Wait) -> String {
        let amount = |tokens| if tokens == 1 { "a token" } else { "a word" };
        match wait {
            Wait::Start => "its start".into(),
            Wait::Master => match self.threads[thread].synchroniser {
                Some(number) => format!("the master of {}", name(Resource::Synchroniser(number))),
                None => "a master that it does not have".into(),
            },
            Wait::Slaves { synchroniser, .. } => {
                let late = self.slaves(synchroniser).filter(|slave| !slave.is_paused());
                let late: Vec<String> = late.map(|slave| format!("thread {}", slave.registers[ID])).collect();
                format!("{} to reach {}", late.join(" and "), name(Resource::Synchroniser(synchroniser)))
            }
            Wait::Lock { lock, .. } => match self.locks.get(lock).and_then(|lock| lock.holder) {
                Some(holder) => format!("{}, which thread {holder} holds", name(Resource::Lock(lock))),
                None => name(Resource::Lock(lock)),
            },
            Wait::Timer(timer) => name(Resource::Timer(timer)),
            Wait::Input { end, tokens } => {
                format!("{} on {}", amount(tokens), name(Resource::ChannelEnd(end)))
            }
            Wait::Output { end, tokens } => {
                format!("room to send {} from {}", amount(tokens), name(Resource::ChannelEnd(end)))
            }
            Wait::Event => {
                let own = self.armed_triggers().filter(|(_, trigger, _)| trigger.owner == thread);
                let sources: Vec<String> = own.map(|(resource, ..)| name(resource)).collect();
                match sources[..] {
                    [] => "an event, with none enabled".into(),
                    _ => format!("an event from {}", sources.join(" or ")),
                }
            }
        }
    }
}

fn name(resource: Resource) -> String {
    let kind = match resource {
        Resource::Timer(_) => "timer",
        Resource::ChannelEnd(_) => "channel end",
        Resource::Synchroniser(_) => "synchroniser",
        Resource::Thread(_) => "thread",
        Resource::Lock(_) => "lock",
    };
    format!("{kind} {:#x}", resource.id())
}
