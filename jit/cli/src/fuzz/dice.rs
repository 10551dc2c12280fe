//! Random choices, which are the same for a seed on every machine.

use std::ops::RangeInclusive;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.0.u32(..limit)
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.u32(range)
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.below(times) == 0
    }

    pub fn bits(&mut self) -> u128 {
        self.0.u128(..)
    }

    pub fn bytes(&mut self, count: u32) -> Box<[u8]> {
        (0..count).map(|_| self.0.u8(..)).collect()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn pick_where<T: Copy>(&mut self, choices: &[T], is_fit: impl Fn(&T) -> bool) -> Option<T> {
        let fit = || choices.iter().copied().filter(&is_fit);
        fit().nth(self.below(fit().count().max(1) as u32) as usize)
    }

    /// Each choice comes with its weight.
    pub fn weigh<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        let mut ticket = self.below(choices.iter().map(|&(weight, _)| weight).sum());
        for &(weight, choice) in choices {
            match ticket.checked_sub(weight) {
                Some(rest) => ticket = rest,
                None => return choice,
            }
        }
        unreachable!("the ticket is below the sum of the weights")
    }

    /// About half of the choices, and the first in any case.
    pub fn some_of<T: Copy>(&mut self, choices: &[T]) -> Vec<T> {
        let others = choices[1..].iter().copied().filter(|_| self.one_in(2));
        choices[..1].iter().copied().chain(others).collect()
    }
}
