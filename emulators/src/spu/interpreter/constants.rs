//! Computes vectors one at a time, for a translator that has found its operands to be constant.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::host::Host;
use crate::spu::meanings::{Binary, Float, Unary, Vectors};

#[derive(Clone, Copy)]
pub struct Constants;

impl Vectors for Constants {
    type Quadword = u128;

    fn constant(self, value: u128) -> u128 {
        value
    }

    fn splat<const LANE: u32>(self, value: i32) -> u128 {
        dispatch!(Level::baseline(), simd => number(Host(simd).splat::<LANE>(value)))
    }

    fn unary<const LANE: u32>(self, operation: Unary, value: u128) -> u128 {
        dispatch!(Level::baseline(), simd => number(Host(simd).unary::<LANE>(operation, Host(simd).constant(value))))
    }

    fn binary<const LANE: u32>(self, operation: Binary, lhs: u128, rhs: u128) -> u128 {
        dispatch!(Level::baseline(), simd => {
            let host = Host(simd);
            number(host.binary::<LANE>(operation, host.constant(lhs), host.constant(rhs)))
        })
    }

    fn float<const LANE: u32>(self, operation: Float, operands: [u128; 3]) -> u128 {
        dispatch!(Level::baseline(), simd => {
            let host = Host(simd);
            number(host.float::<LANE>(operation, operands.map(|operand| host.constant(operand))))
        })
    }

    fn pick(self, table: u128, indices: u128) -> u128 {
        dispatch!(Level::baseline(), simd => {
            let host = Host(simd);
            number(host.pick(host.constant(table), host.constant(indices)))
        })
    }
}

fn number<S: Simd>(vector: u8x16<S>) -> u128 {
    u128::from_ne_bytes(vector.to_array())
}
