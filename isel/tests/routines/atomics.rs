//! The `__atomic_*` functions on one thread, against GCC's description of them.

use sedge_ir::TrapCode;
use sedge_ir::interpreter::Reason;

use crate::{Guest, LITTLE_32};

const OLD: u64 = 0x8899_aabb_ccdd_eef6;
const NEW: u64 = 0x0123_4567_89ab_cd9c;
const SEQ_CST: u64 = 5;

/// Variables of one size.
struct Cells {
    guest: Guest,
    size: usize,
}

impl Cells {
    fn of_each_size() -> [Cells; 4] {
        [1, 2, 4, 8].map(|size| Cells { guest: Guest::new(LITTLE_32), size })
    }

    fn cut(&self, value: u64) -> u64 {
        value & u64::MAX >> (u64::BITS as usize - 8 * self.size)
    }

    fn add(&mut self, value: u64) -> u64 {
        self.guest.place(&value.to_le_bytes()[..self.size])
    }

    #[track_caller]
    fn expect(&self, cell: u64, value: u64) {
        assert_eq!(self.guest.read(cell, self.size), &value.to_le_bytes()[..self.size]);
    }

    fn by_value(&mut self, operation: &str, args: &[u64]) -> u64 {
        self.guest.call(&format!("__atomic_{operation}_{}", self.size), args)
    }

    fn by_address(&mut self, operation: &str, args: &[u64]) -> u64 {
        self.guest.call(&format!("__atomic_{operation}"), &[&[self.size as u64], args].concat())
    }
}

#[test]
fn updates_give_the_old_value() {
    for mut cells in Cells::of_each_size() {
        for (operation, updated) in [
            ("exchange", NEW),
            ("fetch_add", OLD + NEW),
            ("fetch_sub", OLD - NEW),
            ("fetch_and", OLD & NEW),
            ("fetch_nand", !(OLD & NEW)),
            ("fetch_or", OLD | NEW),
            ("fetch_xor", OLD ^ NEW),
        ] {
            let cell = cells.add(OLD);
            assert_eq!(cells.by_value(operation, &[cell, cells.cut(NEW), SEQ_CST]), cells.cut(OLD));
            cells.expect(cell, updated);
        }
        let [cell, new, found] = [OLD, NEW, 0].map(|value| cells.add(value));
        cells.by_address("exchange", &[cell, new, found, SEQ_CST]);
        cells.expect(cell, NEW);
        cells.expect(found, OLD);
    }
}

#[test]
fn loads_see_stores() {
    for mut cells in Cells::of_each_size() {
        let [cell, new, found] = [0, NEW, 0].map(|value| cells.add(value));
        cells.by_value("store", &[cell, cells.cut(OLD), SEQ_CST]);
        cells.by_address("load", &[cell, found, SEQ_CST]);
        cells.expect(found, OLD);
        cells.by_address("store", &[cell, new, SEQ_CST]);
        assert_eq!(cells.by_value("load", &[cell, SEQ_CST]), cells.cut(NEW));
    }
}

#[test]
fn a_failed_exchange_corrects_what_is_expected() {
    for mut cells in Cells::of_each_size() {
        let [cell, expected, zero] = [OLD, 1, 0].map(|value| cells.add(value));
        let by_value = [cell, expected, cells.cut(NEW), SEQ_CST, SEQ_CST];
        assert_eq!([(); 2].map(|()| cells.by_value("compare_exchange", &by_value)), [0, 1]);
        cells.expect(cell, NEW);
        let by_address = [cell, expected, zero, SEQ_CST, SEQ_CST];
        assert_eq!([(); 2].map(|()| cells.by_address("compare_exchange", &by_address)), [0, 1]);
        cells.expect(cell, 0);
        cells.expect(expected, NEW);
    }
}

#[test]
fn another_size_traps() {
    let mut guest = Guest::new(LITTLE_32);
    let [cell, found] = [[0; 12]; 2].map(|bytes| guest.place(&bytes));
    let stop = guest.try_call("__atomic_load", &[12, cell, found, SEQ_CST]).unwrap_err();
    assert!(matches!(stop.reason, Reason::Trap(TrapCode::Unreachable)), "{stop}");
}
