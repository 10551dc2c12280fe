//! Finds which functions can reach a problem, by calling or by naming what has one.

use sedge_isa::ptx::Error;

/// The module's functions and variables are numbered together.
#[derive(Default)]
pub struct Problems {
    found: Vec<(usize, Error)>,
    /// For each, those that name it.
    users: Vec<Vec<usize>>,
}

impl Problems {
    pub fn add_item(&mut self) -> usize {
        self.users.push(Vec::new());
        self.users.len() - 1
    }

    /// Returns whether the use is new. Each user's uses come together.
    pub fn add_use(&mut self, user: usize, item: usize) -> bool {
        let is_new = self.users[item].last() != Some(&user);
        self.users[item].extend(is_new.then_some(user));
        is_new
    }

    pub fn add(&mut self, item: usize, problem: Error) {
        self.found.push((item, problem));
    }

    /// Returns all the problems, and for each item the index of the first that it can reach.
    pub fn spread(mut self) -> (Vec<Error>, Vec<Option<usize>>) {
        self.found.sort_by_key(|(_, problem)| problem.span.start);
        let mut reached = vec![None; self.users.len()];
        for (index, &(item, _)) in self.found.iter().enumerate() {
            let mut waiting = vec![item];
            while let Some(item) = waiting.pop() {
                if reached[item].is_none() {
                    reached[item] = Some(index);
                    waiting.extend(&self.users[item]);
                }
            }
        }
        (self.found.into_iter().map(|(_, problem)| problem).collect(), reached)
    }
}
