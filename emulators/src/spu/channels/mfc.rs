//! The memory flow controller: its queue of DMA commands, their tags, and the reservation for atomic updates.
//!
//! A command runs as soon as it is issued. So the queue holds only lists that have stalled, and the commands that
//! a fence or a barrier keeps behind them.

use super::dma::{Command, Direction, Order, Parameters, Storage, error};
use super::events::{Event, Events};
use crate::processor::Exception;

const QUEUE_CAPACITY: usize = 16;

const GET_AND_RESERVE: u16 = 0xd0;
const PUT_IF_RESERVED: u16 = 0xb4;
const PUT_UNCONDITIONALLY: u16 = 0xb0;

/// What `MFC_RdAtomicStat` says after each of those.
const RESERVED: u32 = 4;
const PUT_FAILED: u32 = 1;
const PUT_DONE_UNCONDITIONALLY: u32 = 2;

#[derive(Clone, Default)]
pub struct Mfc {
    pub parameters: Parameters,
    pub tag_mask: u32,
    /// These three wait to be read.
    pub tag_status: Option<u32>,
    pub stalled_tags: Option<u32>,
    pub atomic_status: Option<u32>,
    queue: Vec<Command>,
    awaited: Option<Awaited>,
    reservation: Option<Reservation>,
}

/// Which of the tags in the mask must be idle before there is a status to read.
#[derive(Clone, Copy)]
enum Awaited {
    None,
    Any,
    All,
}

/// It is lost once its line of main memory holds anything else.
#[derive(Clone)]
struct Reservation {
    start: usize,
    line: Vec<u8>,
}

impl Mfc {
    pub fn room(&self) -> u32 {
        (QUEUE_CAPACITY - self.queue.len()) as u32
    }

    pub fn issue(&mut self, word: u32, storage: &mut Storage, events: &mut Events) -> Result<(), Exception> {
        // The high half only chooses classes of service.
        match word as u16 {
            GET_AND_RESERVE => self.reserve(storage, events)?,
            PUT_IF_RESERVED => {
                let start = self.parameters.line().range_in(storage.main)?.start;
                let is_reserved = self.reservation.take().is_some_and(|it| it.start == start);
                if is_reserved {
                    storage.transfer(Direction::Put, self.parameters.line())?;
                }
                self.atomic_status = Some(if is_reserved { 0 } else { PUT_FAILED });
            }
            PUT_UNCONDITIONALLY => {
                storage.transfer(Direction::Put, self.parameters.line())?;
                let start = self.parameters.line().range_in(storage.main)?.start;
                self.reservation.take_if(|it| it.start == start);
                self.atomic_status = Some(PUT_DONE_UNCONDITIONALLY);
            }
            opcode => {
                tag_bit(self.parameters.tag)?;
                self.queue.push(Command::new(opcode, self.parameters)?);
                self.run_queue(storage, events)?;
            }
        }
        // A program need not write the high word of an address, which is then zero.
        self.parameters.high = 0;
        Ok(())
    }

    /// Lets the stalled lists with a tag go on.
    pub fn resume(&mut self, tag: u32, storage: &mut Storage, events: &mut Events) -> Result<(), Exception> {
        tag_bit(tag)?;
        self.queue.iter_mut().filter(|it| it.parameters.tag == tag).for_each(|it| it.is_stalled = false);
        self.run_queue(storage, events)
    }

    pub fn request_tag_status(&mut self, condition: u32, events: &mut Events) -> Result<(), Exception> {
        let awaited = [Awaited::None, Awaited::Any, Awaited::All].get(condition as usize).copied();
        self.awaited = Some(awaited.ok_or(error("unknown condition for the status of DMA tags", condition))?);
        self.tag_status = None;
        self.update_tag_status(events);
        Ok(())
    }

    pub fn check_reservation(&mut self, main: &[u8], events: &mut Events) {
        let is_lost = |it: &mut Reservation| main.get(it.start..it.start + it.line.len()) != Some(&it.line);
        if self.reservation.take_if(is_lost).is_some() {
            events.raise(Event::ReservationLost);
        }
    }

    fn reserve(&mut self, storage: &mut Storage, events: &mut Events) -> Result<(), Exception> {
        storage.transfer(Direction::Get, self.parameters.line())?;
        let range = self.parameters.line().range_in(storage.main)?;
        let reservation = Reservation { start: range.start, line: storage.main[range.clone()].to_vec() };
        if self.reservation.replace(reservation).is_some_and(|old| old.start != range.start) {
            events.raise(Event::ReservationLost);
        }
        self.atomic_status = Some(RESERVED);
        Ok(())
    }

    fn run_queue(&mut self, storage: &mut Storage, events: &mut Events) -> Result<(), Exception> {
        let was_full = self.room() == 0;
        for mut command in std::mem::take(&mut self.queue) {
            if !command.is_stalled && !self.must_wait(&command) {
                command.run(storage)?;
                if !command.is_stalled {
                    continue;
                }
                *self.stalled_tags.get_or_insert(0) |= tag_bit(command.parameters.tag)?;
                events.raise(Event::ListStall);
            }
            self.queue.push(command);
        }
        if was_full && self.room() > 0 {
            events.raise(Event::QueueHasRoom);
        }
        self.update_tag_status(events);
        self.check_reservation(storage.main, events);
        Ok(())
    }

    /// Whether a command has to stay behind any of those in the queue.
    fn must_wait(&self, command: &Command) -> bool {
        self.queue.iter().any(|earlier| {
            // A barrier that has started has nothing before it to wait for.
            let is_barrier = earlier.order == Order::Barrier && !earlier.is_stalled;
            let shares_tag = earlier.parameters.tag == command.parameters.tag;
            [earlier.order, command.order].contains(&Order::Total)
                || shares_tag && (is_barrier || command.order != Order::None)
        })
    }

    fn update_tag_status(&mut self, events: &mut Events) {
        let idle =
            self.queue.iter().fold(self.tag_mask, |idle, command| idle & !(1 << command.parameters.tag));
        let is_met = |awaited: &mut Awaited| match awaited {
            Awaited::None => true,
            Awaited::Any => idle != 0,
            Awaited::All => idle == self.tag_mask,
        };
        if self.awaited.take_if(is_met).is_some() {
            self.tag_status = Some(idle);
            events.raise(Event::TagStatus);
        }
    }
}

fn tag_bit(tag: u32) -> Result<u32, Exception> {
    1_u32.checked_shl(tag).ok_or(error("DMA with the bad tag", tag))
}
