//! The stubs that a function's checks jump to. Traps share one for each cause and position.

use rustc_hash::FxHashMap;
use sedge_ir::TrapCode;

use super::Label;

#[derive(Clone, Copy)]
pub struct Stub {
    pub code: TrapCode,
    pub position: u32,
    pub label: Label,
}

/// Where a failed check of the stack pointer goes, and where it comes back to.
#[derive(Clone, Copy)]
pub struct CheckStub<Register> {
    pub start: Label,
    pub resume: Label,
    pub tested: Register,
    pub position: u32,
}

#[derive(Default)]
pub struct Traps {
    labels: FxHashMap<(TrapCode, u32), Label>,
    stubs: Vec<Stub>,
}

impl Traps {
    pub fn clear(&mut self) {
        // Clearing the whole map would cost as much as its capacity, which one large function may have set.
        for stub in self.stubs.drain(..) {
            self.labels.remove(&(stub.code, stub.position));
        }
    }

    pub fn label(&mut self, code: TrapCode, position: u32, new_label: impl FnOnce() -> Label) -> Label {
        *self.labels.entry((code, position)).or_insert_with(|| {
            let label = new_label();
            self.stubs.push(Stub { code, position, label });
            label
        })
    }

    pub fn stubs(&self) -> &[Stub] {
        &self.stubs
    }
}
