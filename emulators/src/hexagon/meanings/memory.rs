//! Loads, stores and the operations that change memory in place.

use sedge_isa::hexagon::{Access, Address, Format, Transfer, control};

use super::call::{B, H, Lane, accumulate};
use super::state::Running;
use crate::hexagon::registers::RESERVATION;
use crate::operations::{Place, Unary, Value};

pub fn access(running: &Running, access: Access) {
    let state = running.state;
    let address = address(running, access);
    let place = running.place(address, access.bytes);
    let bit = |index| 1_i64 << running.number(index);
    match access.transfer {
        Transfer::Load { to, format } => running.set(to, load(running, place, to, format)),
        Transfer::Store { from } => state.store(place, running.get(from)),
        Transfer::StoreHighHalf { from } => state.store(place, running.get(from) >> 16),
        Transfer::Accumulate { from } => {
            let accumulation = running.instruction.row().accumulation.expect("the row accumulates");
            state.store(place, accumulate(accumulation, state.load(place, true), running.get(from)));
        }
        Transfer::SetBit { bit: index } => state.store(place, state.load(place, true) | bit(index)),
        Transfer::ClearBit { bit: index } => state.store(place, state.load(place, true) & !bit(index)),
        Transfer::LoadLocked { to } => {
            running.set(to, state.load(place, true));
            state.set(running.guard, RESERVATION, address | 1);
        }
        Transfer::StoreLocked { from, success } => {
            let is_reserved = state.old(RESERVATION).equals(address | 1);
            state.store(Place { guard: is_reserved.handle, ..place }, running.get(from));
            running.set(success, is_reserved);
            state.set(running.guard, RESERVATION, state.value(0));
        }
    }
}

fn load<'a>(running: &Running<'a>, place: Place, to: u8, format: Format) -> Value<'a> {
    // A word is the same either way, and is kept with its sign.
    let loaded = running.state.load(place, format == Format::Signed || place.bytes >= 4);
    let bits = 8 * place.bytes;
    match format {
        Format::Signed | Format::Unsigned => loaded,
        Format::SignedBytes | Format::UnsignedBytes => {
            let byte = Lane { is_signed: format == Format::SignedBytes, ..B };
            H.pack(2 * bits, |index| byte.of(loaded, index))
        }
        Format::Fifo => running.get(to).shr_unsigned(bits) | loaded << (64 - bits),
    }
}

/// Also updates any register that the addressing mode changes.
fn address<'a>(running: &Running<'a>, access: Access) -> Value<'a> {
    let get = |index| running.get(index);
    let (base, next) = match access.address {
        Address::Register { base } => return get(base),
        Address::Offset { base, offset } => return get(base) + get(offset),
        Address::Indexed { base, index, shift } => return get(base) + (get(index) << get(shift)),
        Address::Scaled { index, shift, address } => return (get(index) << get(shift)) + get(address),
        Address::Absolute { address } => return get(address),
        Address::Global { offset } => return running.state.control(control::GP) + get(offset),
        Address::AbsoluteSet { set, address } => {
            running.set(set, get(address));
            return get(address);
        }
        Address::BitReversed { base, step } => {
            running.set(base, get(base) + get(step));
            return get(base) & !0xffff | get(base).unary(Unary::ReverseBits).shr_unsigned(64 - 16);
        }
        Address::PostIncrement { base, step } => (base, get(base) + get(step)),
        Address::Circular { base, step, modifier } => (base, wrap(running, get(base), get(step), modifier)),
        Address::CircularByModifier { base, modifier } => {
            // The step counts elements, and is split between two fields.
            let elements = get(modifier).field(28, 4, true) << 7 | get(modifier).field(17, 7, false);
            (base, wrap(running, get(base), elements * access.bytes, modifier))
        }
    };
    running.set(base, next);
    get(base)
}

/// Steps a pointer in a circular buffer.
///
/// The modifier holds the length, and cs the start. But if the modifier's field K is set, or the buffer is
/// shorter than a word, the start is the pointer rounded down to a multiple of `4 << K`.
fn wrap<'a>(running: &Running<'a>, pointer: Value<'a>, step: Value<'a>, modifier: u8) -> Value<'a> {
    let (length, k) = (running.get(modifier).unsigned(17), running.get(modifier).field(24, 4, false));
    let given_start = running.state.control(control::CS0 + running.number(modifier) as u8);
    let aligned_start = pointer & running.state.value(-4) << k;
    let is_given = k.equals(0) & length.greater(3);
    let start = is_given.select(given_start, aligned_start);
    let end = is_given.select(given_start + length, aligned_start | length).signed(32);
    let next = (pointer + step).signed(32);
    end.above(next).select(start.above(next).select(next + length, next), next - length)
}
