//! Translates stretches of PTX: decides which are worth it, and enters their code.

mod emit;
mod loads;
mod operations;
mod rows;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use sedge_emulators::ptx::translation::{self, Answer, Instruction, Mask, Request, Unfinished, View, Views};
use sedge_isel::Machine;

use super::MOST_CODE_BYTES;
use super::allowance::Allowance;
use super::draft::Function;
use crate::Translation;
use crate::locks::Mutex;

/// How often a stretch is interpreted between requests.
const PATIENCE: u32 = 2000;
/// A step for a warp takes at least as long as so many instructions of a processor.
const WARP_WEIGHT: u64 = 2;
/// Roughly what an instruction, and the loop around them all, comes to in the IR.
const SIZE_OF_INSTRUCTION: usize = 6;
const SIZE_OF_LOOP: usize = 30;

pub fn translator(translation: Translation) -> Option<Arc<dyn translation::Translator>> {
    let (allowance, bytes) = Default::default();
    let translator = Translator { is_eager: translation == Translation::Eager, allowance, bytes };
    (translation != Translation::Off && Machine::host().is_some()).then(|| Arc::new(translator) as _)
}

struct Translator {
    is_eager: bool,
    allowance: Mutex<Allowance>,
    /// Of the code that has not been freed with its module.
    bytes: Arc<AtomicUsize>,
}

impl translation::Translator for Translator {
    fn takes(&self, instruction: &Instruction) -> bool {
        emit::takes(instruction)
    }

    fn is_worthwhile(&self, instructions: &[Instruction], width: usize) -> bool {
        match instructions.len() {
            1 => false,
            _ if self.is_eager || width == 1 => true,
            _ => emit::beats_steps(instructions),
        }
    }

    fn patience(&self) -> u32 {
        if self.is_eager { 1 } else { PATIENCE }
    }

    fn translate(&self, request: &Request<'_>) -> Answer {
        if self.bytes.load(Relaxed) >= MOST_CODE_BYTES || !self.is_eager && !self.pays_for(request) {
            return Answer::NotYet;
        }
        let (draft, frame_words) = emit::stretch(request);
        let Some(function) = draft.compile() else { return Answer::Never };
        self.bytes.fetch_add(function.bytes(), Relaxed);
        Answer::Translated(Box::new(Translated {
            function,
            frame_words,
            total_bytes: Arc::clone(&self.bytes),
        }))
    }
}

impl Translator {
    fn pays_for(&self, request: &Request<'_>) -> bool {
        let (mut allowance, count) = (self.allowance.lock(), request.instructions.len());
        let (size, weight) =
            (count * SIZE_OF_INSTRUCTION + SIZE_OF_LOOP, if request.width == 1 { 1 } else { WARP_WEIGHT });
        allowance.earn(u64::from(PATIENCE) * count as u64 * weight, 0);
        let is_covered = allowance.covers(size);
        if is_covered {
            allowance.spend(size);
        }
        is_covered
    }
}

struct Translated {
    function: Function,
    /// How much of a frame it touches.
    frame_words: usize,
    total_bytes: Arc<AtomicUsize>,
}

type Stretch = unsafe extern "C" fn(frame: *mut u32, lanes: Mask, views: *const View) -> Outcome;

#[repr(C)]
struct Outcome {
    /// The lanes that are left. Above them is one more than the index of a view that has missed, or else zero.
    unfinished: u64,
    address: u64,
}

impl translation::Translated for Translated {
    fn run(&self, frame: &mut [u32], lanes: Mask, views: &Views) -> Unfinished {
        assert!(frame.len() >= self.frame_words && lanes != 0);
        // SAFETY: the function was compiled with this signature. It touches so many words of the frame, and reads
        // the views and what they show. Those are atomics, of which an aligned load is a relaxed one.
        let Outcome { unfinished, address } = unsafe {
            let stretch =
                mem::transmute::<*const u8, Stretch>(ptr::with_exposed_provenance(self.function.address()));
            stretch(frame.as_mut_ptr(), lanes, views.as_ptr())
        };
        let view = ((unfinished >> Mask::BITS) as usize).checked_sub(1);
        Unfinished { lanes: unfinished as Mask, miss: view.map(|view| (view, address)) }
    }
}

impl Drop for Translated {
    fn drop(&mut self) {
        self.total_bytes.fetch_sub(self.function.bytes(), Relaxed);
    }
}
