//! The handlers that touch memory. Each leaves all that is unusual to a slow twin, and so needs no stack frame.

use super::{Handler, Run, Slots, Threaded, specialise};
use crate::memory::Access::{self, Load, Store};
use crate::memory::Memory;

pub fn load(bytes: u8, is_signed: bool, has_index: bool, keeps_old: bool) -> Handler {
    specialise!(BYTES: usize = usize::from(bytes), [1, 2, 4, 8] =>
        specialise!(IS_SIGNED: bool = is_signed =>
            specialise!(HAS_INDEX: bool = has_index =>
                specialise!(KEEPS_OLD: bool = keeps_old => Loader::<BYTES, IS_SIGNED, KEEPS_OLD>::quick::<HAS_INDEX>)
            )
        )
    )
}

pub fn store(bytes: u8, has_index: bool) -> Handler {
    specialise!(BYTES: usize = usize::from(bytes), [1, 2, 4, 8] =>
        specialise!(HAS_INDEX: bool = has_index => Storer::<BYTES>::quick::<HAS_INDEX>)
    )
}

/// The size is `third`.
pub fn check(access: Access, has_index: bool) -> Handler {
    specialise!(ACCESS: Access = access, [Load, Store] =>
        specialise!(HAS_INDEX: bool = has_index => |steps, slots, memory, run| {
            let [step, next, ..] = steps else { return super::overrun() };
            let address = step.address(slots, HAS_INDEX);
            if memory.probe_quickly(ACCESS, address, step.third as usize) {
                return (next.handler)(&steps[1..], slots, memory, run);
            }
            check_slowly::<{ matches!(ACCESS, Store) }>(steps, slots, memory, run, address)
        })
    )
}

#[cold]
#[inline(never)]
fn check_slowly<const IS_STORE: bool>(
    steps: &[Threaded],
    slots: &mut Slots,
    memory: &mut Memory,
    run: &mut Run,
    address: u32,
) -> u32 {
    let size = steps[0].third.into();
    if IS_STORE && run.stops_for_code(steps, memory, address, size) {
        return 0;
    }
    match memory.probe(if IS_STORE { Store } else { Load }, address, size) {
        Ok(()) => super::run(&steps[1..], slots, memory, run),
        Err(fault) => run.fail(steps, fault.into()),
    }
}

/// `third` gets the high word of eight bytes, or else it may keep what `result` held.
struct Loader<const BYTES: usize, const IS_SIGNED: bool, const KEEPS_OLD: bool>;

impl<const BYTES: usize, const IS_SIGNED: bool, const KEEPS_OLD: bool> Loader<BYTES, IS_SIGNED, KEEPS_OLD> {
    fn quick<const HAS_INDEX: bool>(
        steps: &[Threaded],
        slots: &mut Slots,
        memory: &mut Memory,
        run: &mut Run,
    ) -> u32 {
        let [step, next, ..] = steps else { return super::overrun() };
        let address = step.address(slots, HAS_INDEX);
        let Some(bytes) = memory.load_quickly(address) else {
            return Self::slow(steps, slots, memory, run, address);
        };
        Self::deliver(step, slots, bytes);
        (next.handler)(&steps[1..], slots, memory, run)
    }

    #[cold]
    #[inline(never)]
    fn slow(steps: &[Threaded], slots: &mut Slots, memory: &mut Memory, run: &mut Run, address: u32) -> u32 {
        match memory.load(address) {
            Ok(bytes) => Self::deliver(&steps[0], slots, bytes),
            Err(fault) => return run.fail(steps, fault.into()),
        }
        super::run(&steps[1..], slots, memory, run)
    }

    #[inline(always)]
    fn deliver(step: &Threaded, slots: &mut Slots, bytes: [u8; BYTES]) {
        let mut padded = [0; 8];
        padded[..BYTES].copy_from_slice(&bytes);
        let (value, unused) = (i64::from_le_bytes(padded), 64 - 8 * BYTES);
        let (result, third) = (step.result as usize, step.third as usize);
        if BYTES == 8 {
            (slots[result], slots[third]) = (value as i32 as i64, value >> 32);
            return;
        }
        if KEEPS_OLD {
            slots[third] = slots[result];
        }
        slots[result] = if IS_SIGNED { value << unused >> unused } else { value };
    }
}

/// `third` is the value, and `result` the high word of eight bytes.
struct Storer<const BYTES: usize>;

impl<const BYTES: usize> Storer<BYTES> {
    fn quick<const HAS_INDEX: bool>(
        steps: &[Threaded],
        slots: &mut Slots,
        memory: &mut Memory,
        run: &mut Run,
    ) -> u32 {
        let [step, next, ..] = steps else { return super::overrun() };
        let address = step.address(slots, HAS_INDEX);
        if !memory.store_quickly(address, Self::bytes(step, slots)) {
            return Self::slow(steps, slots, memory, run, address);
        }
        (next.handler)(&steps[1..], slots, memory, run)
    }

    #[cold]
    #[inline(never)]
    fn slow(steps: &[Threaded], slots: &mut Slots, memory: &mut Memory, run: &mut Run, address: u32) -> u32 {
        if run.stops_for_code(steps, memory, address, BYTES) {
            return 0;
        }
        match memory.store(address, Self::bytes(&steps[0], slots)) {
            Ok(()) => super::run(&steps[1..], slots, memory, run),
            Err(fault) => run.fail(steps, fault.into()),
        }
    }

    #[inline(always)]
    fn bytes(step: &Threaded, slots: &Slots) -> [u8; BYTES] {
        let value = slots[step.third as usize] as u32 as i64 | slots[step.result as usize] << 32;
        *value.to_le_bytes().first_chunk().expect("a store has at most eight bytes")
    }
}

impl Threaded {
    #[inline(always)]
    fn address(&self, slots: &Slots, has_index: bool) -> u32 {
        let count = if has_index { slots[self.second as usize] as u32 } else { 1 };
        (slots[self.first as usize] as u32).wrapping_add(count.wrapping_mul(self.number as u32))
    }
}
