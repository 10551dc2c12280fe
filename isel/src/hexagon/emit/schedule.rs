//! Orders each straight run of the stream into packets.
//!
//! A packet takes, of the steps that are ready, those with the longest chains behind them. A run's
//! branch goes in its last packet.
//!
//! Whether a jump needs an extender decides what else fits its packet, so we settle that first, from
//! the most room that the items between it and its label could take.

use std::cmp::Reverse;
use std::ops::Range;

use sedge_ir::graph::refill;
use sedge_isa::hexagon::{MAX_WORDS, Marks, WORD_BYTES};

use super::dependences::{self, LONGEST_RUN, Set, Task, members};
use super::packet::{OpenPacket, Output};
use super::stream::{Item, Step, Stream};

const WORD: i32 = WORD_BYTES as i32;
const LONGEST_PACKET: i32 = MAX_WORDS as i32 * WORD;

#[derive(Default)]
pub struct Scheduler {
    /// For each label, how far into the function it could be.
    label_bounds: Vec<i32>,
    tasks: Vec<Task>,
    /// The indices of the tasks, the most urgent first.
    order: Vec<usize>,
    /// The last packet so far, which the end of a loop or a second jump may yet join.
    packet: OpenPacket,
}

fn most_bytes(item: &Item) -> i32 {
    match item {
        Item::Label(_) => 0,
        Item::Step(step) if step.link.is_some() || step.instruction.needs_extender() => 2 * WORD,
        Item::Step(_) => WORD,
        Item::EndLoop(_) => LONGEST_PACKET,
    }
}

impl Scheduler {
    pub fn schedule(&mut self, stream: &Stream, output: &mut Output<'_>) {
        self.find_label_bounds(stream);
        let mut run = 0..0;
        for item in stream.items.iter().filter(|item| !stream.is_idle(item)) {
            run.end += most_bytes(item);
            if let Item::Step(step) = *item {
                dependences::append(&mut self.tasks, step);
                if !step.instruction.row().branches() && self.tasks.len() < LONGEST_RUN {
                    continue;
                }
            }
            self.finish_run(run.clone(), output);
            run.start = run.end;
            match *item {
                Item::Label(label) => {
                    self.packet.close(output);
                    output.buffer.bind(label);
                }
                Item::EndLoop(level) => {
                    self.packet.close_loop(
                        Marks { ends_loop0: level == 0, ends_loop1: level == 1, ..Marks::NONE },
                        output,
                    );
                }
                Item::Step(_) => {}
            }
        }
        self.finish_run(run, output);
        self.packet.close(output);
    }

    fn find_label_bounds(&mut self, stream: &Stream) {
        refill(&mut self.label_bounds, stream.references.len(), 0);
        let mut bound = 0;
        for item in &stream.items {
            bound += most_bytes(item);
            if let Item::Label(label) = item {
                self.label_bounds[label.index()] = bound;
            }
        }
    }

    /// Gives a step's label the greatest distance that it could have. A jump back is hinted as likely.
    fn bound_distance(&self, step: &mut Step, run: &Range<i32>) {
        let (Some(label), Some((operand, _))) = (step.label(), step.instruction.row().extendable()) else {
            return;
        };
        let earliest =
            if step.instruction.row().branches() { run.end - 2 * LONGEST_PACKET } else { run.start };
        let target = self.label_bounds[label.index()];
        let goes_back = target <= run.start;
        step.instruction.operands[operand] = target - if goes_back { run.end } else { earliest };
        if goes_back && let Some(likely) = step.instruction.opcode.with_hint(true) {
            step.instruction.opcode = likely;
        }
    }

    fn finish_run(&mut self, run: Range<i32>, output: &mut Output<'_>) {
        let mut tasks = std::mem::take(&mut self.tasks);
        tasks.iter_mut().for_each(|task| self.bound_distance(&mut task.step, &run));
        match &tasks[..] {
            [] => {}
            [only] if only.step.plain_jump().is_some() && self.packet.try_append(only.step) => {}
            _ => {
                dependences::find_heights(&mut tasks);
                self.order.clear();
                self.order.extend(0..tasks.len());
                self.order.sort_by_key(|&index| Reverse(tasks[index].height));
                let mut waiting = Set::MAX >> (LONGEST_RUN - tasks.len());
                while waiting != 0 {
                    self.packet.close(output);
                    waiting = self.fill_packet(&tasks, waiting);
                }
            }
        }
        tasks.clear();
        self.tasks = tasks;
    }

    /// Returns the tasks that still wait.
    fn fill_packet(&mut self, tasks: &[Task], all: Set) -> Set {
        let (mut waiting, mut untried) = (all, all);
        let is_ready = |task: &Task, waiting: Set| {
            task.before & all == 0 && (task.producers | task.not_after) & waiting == 0
        };
        while !self.packet.is_full()
            && let Some(&index) =
                self.order.iter().find(|&&it| untried >> it & 1 != 0 && is_ready(&tasks[it], waiting))
        {
            untried &= !(1 << index);
            if self.packet.try_add(tasks, index) {
                waiting &= !(1 << index);
            }
        }
        assert_ne!(waiting, all, "a step fits no packet");

        // A jump can do the comparison that waits for this packet, or share a word with one that is in it.
        let mut rest = members(waiting);
        let is_done = match (rest.next(), rest.next(), rest.next()) {
            (Some(jump), None, _) => is_ready(&tasks[jump], waiting) && self.packet.try_compound(tasks, jump),
            (Some(compare), Some(jump), None) => self.packet.try_new_value_jump(tasks, compare, jump),
            _ => false,
        };
        if is_done { 0 } else { waiting }
    }
}
