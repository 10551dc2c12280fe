//! Operations that lanes of a warp do together, which need not be at the same instruction.

use sedge_isa::ptx::WARP_SIZE;
use smallvec::{SmallVec, smallvec};

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Wait, Warp};
use crate::ptx::Fault;
use crate::ptx::instruction::{Action, Place, Source};
use crate::ptx::lanes::{Mask, blend, each, first_lanes, from_fn, read, take_alike};
use crate::ptx::meanings::matrix::{TILE, transpose};
use crate::ptx::meanings::warp::{Words, all_match, matches, reduce, shuffle, vote};
use crate::ptx::memory::Strength;
use crate::ptx::operation::Collective;
use crate::ptx::steps::{HasSteps, Width, attempt};

type Exchange = SmallVec<[Words; 4]>;

/// A row of a tile is eight 16-bit elements.
const TILE_ROW_WORDS: usize = 4;

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn reach_collective(&mut self, warp: &mut Warp<W>, path: Path, members: Source) -> Ran {
        let (masks, mut lanes) = (read::<u32, W>(warp.frame(path), members), path.lanes);
        while let Some((alike, mask)) = take_alike::<_, W>(&mut lanes, |lane| masks[lane]) {
            let (inside, outside) = (path.with(alike & mask), path.with(alike & !mask));
            if outside.lanes != 0 {
                if self.checker.is_some() && members != Source::ZERO {
                    let reason =
                        format!("the thread is not among the members {mask:#010x} of its own instruction");
                    return Err(halt(outside, Fault::Operand(reason)));
                }
                self.exchange(warp, &[outside])?;
            }
            if inside.lanes != 0 && inside.lanes == mask & warp.live {
                self.exchange(warp, &[inside])?;
            } else if inside.lanes != 0 {
                warp.waiting.push((inside, Wait::Members(mask)));
                self.complete_collectives(warp)?;
            }
        }
        Ok(())
    }

    /// Carries out each operation whose live members have all arrived.
    pub(super) fn complete_collectives(&mut self, warp: &mut Warp<W>) -> Ran {
        let mut position = 0;
        while let Some(&(path, wait)) = warp.waiting.get(position) {
            position += 1;
            let Wait::Members(members) = wait else { continue };
            let is_partner =
                |&(other, other_wait): &(Path, Wait)| other_wait == wait && self.are_alike(path, other);
            let arrived = warp
                .waiting
                .iter()
                .filter(|each| is_partner(each))
                .fold(0, |lanes, (other, _)| lanes | other.lanes);
            if arrived == members & warp.live {
                let paths: Vec<_> =
                    warp.waiting.extract_if(.., |each| is_partner(each)).map(|(path, _)| path).collect();
                self.exchange(warp, &paths)?;
                position = 0;
            }
        }
        Ok(())
    }

    fn operands(&self, path: Path) -> (Collective, &[Source], &[u32]) {
        match &self.functions[path.function as usize].body.instructions[path.index as usize].action {
            Action::Collective { operation, words, results, .. } => (*operation, words, results),
            _ => unreachable!("the path is at a collective operation"),
        }
    }

    fn are_alike(&self, a: Path, b: Path) -> bool {
        let ((a, a_words, _), (b, b_words, _)) = (self.operands(a), self.operands(b));
        a == b && a_words.len() == b_words.len()
    }

    fn exchange(&mut self, warp: &mut Warp<W>, paths: &[Path]) -> Ran {
        let members = paths.iter().fold(0, |lanes, path| lanes | path.lanes);
        let (operation, words, _) = self.operands(paths[0]);
        let mut inputs: Exchange = smallvec![[0; WARP_SIZE]; words.len()];
        for (nth, &path) in paths.iter().enumerate() {
            // A lane that takes no part shows its register all the same, as on a GPU.
            let lanes = if nth == 0 { first_lanes(W) } else { path.lanes };
            for (input, &source) in inputs.iter_mut().zip(self.operands(path).1) {
                let row = input.first_chunk_mut().expect("no path is wider than a warp");
                blend::<W>(row, lanes, &read(warp.frame(path), source));
            }
        }
        let outputs = match operation {
            Collective::LoadMatrices { count, transposes, address } => {
                let place = Place {
                    address,
                    bytes: size_of::<[u32; TILE_ROW_WORDS]>() as u32,
                    strength: Strength::Weak,
                };
                let tiles = self.load_tiles(warp, paths, &place, count as usize)?;
                if transposes { tiles.iter().map(transpose).collect() } else { tiles }
            }
            _ => apply(operation, members, &inputs),
        };
        for &path in paths {
            for (output, &row) in outputs.iter().zip(self.operands(path).2) {
                blend::<W>(&mut warp.frame(path)[row as usize], path.lanes, &from_fn(|lane| output[lane]));
            }
            self.resume(warp, path.next());
        }
        if let Some(checker) = self.checker.as_mut().filter(|_| operation != Collective::ActiveMask) {
            checker
                .order
                .synchronise(&each(members).map(|lane| thread_number(warp, lane)).collect::<Vec<_>>());
        }
        Ok(())
    }

    /// Each of the first lanes names one row of a tile.
    fn load_tiles(
        &mut self,
        warp: &mut Warp<W>,
        paths: &[Path],
        place: &Place,
        count: usize,
    ) -> Ran<Exchange> {
        let mut tiles: Exchange = smallvec![[0; WARP_SIZE]; count];
        for &path in paths {
            for lane in each(path.lanes & first_lanes(count * TILE)) {
                let words =
                    attempt(place, warp.frame(path), lane).and_then(|attempt| self.spaces.load(attempt));
                let words = words.map_err(|error| halt(path.with(1 << lane), error))?;
                tiles[lane / TILE][lane % TILE * TILE_ROW_WORDS..][..TILE_ROW_WORDS]
                    .copy_from_slice(&words[..TILE_ROW_WORDS]);
            }
        }
        Ok(tiles)
    }
}

fn apply(operation: Collective, members: Mask, inputs: &[Words]) -> Exchange {
    let uniform = |values: &[u32]| values.iter().map(|&value| [value; WARP_SIZE]).collect();
    match operation {
        Collective::Synchronise | Collective::LoadMatrices { .. } => Exchange::new(),
        Collective::ActiveMask => uniform(&[members]),
        Collective::Shuffle(mode) => Exchange::from_slice(&shuffle(mode, &inputs[0], &inputs[1], &inputs[2])),
        Collective::Vote(mode) => uniform(&[vote(mode, members, &inputs[0])]),
        Collective::MatchAny => smallvec![matches(members, inputs)],
        Collective::MatchAll => uniform(&if all_match(members, inputs) { [members, 1] } else { [0, 0] }),
        Collective::Reduce(operation, ty) => uniform(&[reduce(operation, ty, members, &inputs[0])]),
        Collective::Transpose => smallvec![transpose(&inputs[0])],
        Collective::MultiplyMatrices(product) => product.apply(inputs).into(),
    }
}
