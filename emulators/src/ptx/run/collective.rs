//! Operations that lanes of a warp do together, which need not be at the same instruction.

use std::mem;

use sedge_isa::ptx::WARP_SIZE;

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Wait, Warp};
use crate::ptx::Fault;
use crate::ptx::instruction::{Action, Place, Source};
use crate::ptx::lanes::{Mask, Row, blend, each, first_lanes, read, take_alike};
use crate::ptx::meanings::matrix::transpose;
use crate::ptx::meanings::warp::{Words, all_match, matches, reduce, shuffle, vote};
use crate::ptx::memory::Strength;
use crate::ptx::operation::Collective;
use crate::ptx::steps::{HasSteps, Width, attempt, offsets};
use crate::ptx::vectors::Vectors;

/// Eight 16-bit elements.
type TileRow = [u32; 4];

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn reach_collective(&mut self, warp: &mut Warp<W>, path: Path, members: Source) -> Ran {
        let mut lanes = path.lanes;
        while let Some((alike, mask)) = take_alike(&mut lanes, warp.frame(path), members) {
            let mask = mask as Mask;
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
        let words = words.len();
        let (mut inputs, mut outputs) = (mem::take(&mut self.inputs), mem::take(&mut self.outputs));
        inputs.resize(words, [0; WARP_SIZE]);
        outputs.clear();
        for (nth, &path) in paths.iter().enumerate() {
            // A lane that takes no part shows its register all the same, as on a GPU.
            let lanes = if nth == 0 { first_lanes(W) } else { path.lanes };
            contribute(&mut inputs, self.operands(path).1, warp.frame(path), lanes);
        }
        if let Collective::LoadMatrices { count, address, .. } = operation {
            inputs.resize(count as usize, [0; WARP_SIZE]);
            let place = Place { address, bytes: size_of::<TileRow>() as u32, strength: Strength::Weak };
            paths.iter().try_for_each(|&path| self.load_tiles(warp, path, &place, &mut inputs))?;
        }
        apply(operation, members, &inputs, &mut outputs);
        for &path in paths {
            for (output, &row) in outputs.iter().zip(self.operands(path).2) {
                blend::<W>(&mut warp.frame(path)[row as usize], path.lanes, first_of(output));
            }
            self.resume(warp, path.next());
        }
        (self.inputs, self.outputs) = (inputs, outputs);
        if let Some(checker) = self.checker.as_mut().filter(|_| operation != Collective::ActiveMask) {
            checker
                .order
                .synchronise(&each(members).map(|lane| thread_number(warp, lane)).collect::<Vec<_>>());
        }
        Ok(())
    }

    /// Each of the first lanes names one row of a tile.
    fn load_tiles(&mut self, warp: &mut Warp<W>, path: Path, place: &Place, tiles: &mut [Words]) -> Ran {
        let rows: &mut [TileRow] = tiles.as_flattened_mut().as_chunks_mut().0;
        let (frame, lanes) = (warp.frame(path), path.lanes & first_lanes(rows.len()));
        if let Some((allocation, offsets)) = offsets(place, frame, lanes, &self.spaces) {
            each(lanes).for_each(|lane| rows[lane] = allocation.words_at(offsets[lane]));
            return Ok(());
        }
        for lane in each(lanes) {
            let words = attempt(place, frame, lane).and_then(|attempt| self.spaces.load(attempt));
            let words = words.map_err(|error| halt(path.with(1 << lane), error))?;
            rows[lane] = *first_of(&words);
        }
        Ok(())
    }
}

fn first_of<const N: usize>(words: &[u32]) -> &[u32; N] {
    words.first_chunk().expect("there are at least as many")
}

fn contribute<const W: usize>(inputs: &mut [Words], sources: &[Source], frame: &[Row<W>], lanes: Mask) {
    for (input, &source) in inputs.iter_mut().zip(sources) {
        blend::<W>(
            input.first_chunk_mut().expect("no path is wider than a warp"),
            lanes,
            &read(frame, source),
        );
    }
}

fn apply(operation: Collective, members: Mask, inputs: &[Words], outputs: &mut Vec<Words>) {
    let uniform = |value: u32| [value; WARP_SIZE];
    Vectors::of_host().run(
        #[inline(always)]
        || match operation {
            Collective::Synchronise => {}
            Collective::ActiveMask => outputs.push(uniform(members)),
            Collective::Shuffle(mode) => outputs.extend(shuffle(mode, &inputs[0], &inputs[1], &inputs[2])),
            Collective::Vote(mode) => outputs.push(uniform(vote(mode, members, &inputs[0]))),
            Collective::MatchAny => outputs.push(matches(members, inputs)),
            Collective::MatchAll if all_match(members, inputs) => outputs.extend([members, 1].map(uniform)),
            Collective::MatchAll => outputs.extend([0, 0].map(uniform)),
            Collective::Reduce(operation, ty) => {
                outputs.push(uniform(reduce(operation, ty, members, &inputs[0])))
            }
            Collective::LoadMatrices { transposes: false, .. } => outputs.extend_from_slice(inputs),
            Collective::LoadMatrices { .. } | Collective::Transpose => {
                outputs.extend(inputs.iter().map(transpose))
            }
            Collective::MultiplyMatrices(product) => product.apply(inputs, outputs),
        },
    );
}
