//! Reads registers, channels and values.
//!
//! The place of an operand says what it is, so the dollar sign is optional, and any constant can number a register.

use super::{Argument, Assembly, HIGH_SUFFIX, LOW_SUFFIX};
use crate::assembler::{Cursor, Half, Parser, Result};
use crate::spu::{Channel, LR, REGISTER_COUNT, SP};

const FRAME_POINTER: u8 = 127;
const REGISTER_NAMES: [(&str, u8); 4] = [("lr", LR), ("rp", LR), ("sp", SP), ("fp", FRAME_POINTER)];

pub fn register(parser: &mut Parser<'_, Assembly>) -> Result<u8> {
    numbered(parser, "register", register_number)
}

pub fn channel(parser: &mut Parser<'_, Assembly>) -> Result<u8> {
    numbered(parser, "channel", |name| {
        let named = Channel::ALL.iter().find(|channel| channel.name().eq_ignore_ascii_case(name));
        named.map(|&channel| channel as i64).or_else(|| number_after("ch", name))
    })
}

pub fn special_register(parser: &mut Parser<'_, Assembly>) -> Result<u8> {
    numbered(parser, "special register", |name| number_after("sp", name))
}

pub fn argument(parser: &mut Parser<'_, Assembly>) -> Result<Argument> {
    let cursor = parser.cursor;
    // Otherwise `lqd $3,($4)` or `ai $3,$3,$4` would quietly name a symbol.
    if is_at_register(cursor) {
        return Err(cursor.expected("a value"));
    }
    let value = parser.expression()?;
    let halves = [(HIGH_SUFFIX, Half::High), (LOW_SUFFIX, Half::Low)];
    let half = halves.into_iter().find(|(suffix, _)| parser.cursor.eat_suffix(suffix)).map(|(_, half)| half);
    Ok(Argument { value, half })
}

fn is_at_register(mut cursor: Cursor<'_>) -> bool {
    cursor.eat("(");
    cursor.peek_name().strip_prefix('$').and_then(register_number).is_some()
}

fn register_number(name: &str) -> Option<i64> {
    let named = REGISTER_NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    named.map(|&(_, number)| number.into()).or_else(|| number_after("", name))
}

/// A decimal number, with or without a prefix.
fn number_after(prefix: &str, name: &str) -> Option<i64> {
    match name.split_at_checked(prefix.len()) {
        Some((start, digits)) if start.eq_ignore_ascii_case(prefix) => digits.parse().ok(),
        _ => name.parse().ok(),
    }
}

/// There are as many channels and special registers as there are registers.
fn numbered(
    parser: &mut Parser<'_, Assembly>,
    what: &str,
    number_of: impl Fn(&str) -> Option<i64>,
) -> Result<u8> {
    let start = parser.cursor;
    parser.cursor.eat("$");
    let name = parser.cursor.peek_name();
    let number = match number_of(name) {
        Some(number) => parser.cursor.eat(name).then_some(number),
        None => parser.expression().ok().and_then(|expression| expression.constant()),
    };
    let number = number.ok_or_else(|| start.expected(&format!("a {what}")))?;
    u8::try_from(number).ok().filter(|&number| usize::from(number) < REGISTER_COUNT).ok_or_else(|| {
        let last = REGISTER_COUNT - 1;
        parser.cursor.since(start).error(format!("a {what} must be from 0 to {last}, not {number}"))
    })
}
