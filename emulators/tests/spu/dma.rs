//! DMA between the local store and main memory.

use sedge_emulators::Processor;
use sedge_emulators::processor::Exception;

use crate::{Guest, code, send};

const PUT: u32 = 0x20;
const GET: u32 = 0x40;
const BARRIER: u32 = 1;
const FENCE: u32 = 2;
const LIST: u32 = 4;
const TOTAL_BARRIER: u32 = 0xc0;
const GET_AND_RESERVE: u32 = 0xd0;
const PUT_IF_RESERVED: u32 = 0xb4;
const PUT_UNCONDITIONALLY: u32 = 0xb0;

const BUFFER: u32 = 0x1000;
const ELEMENTS: u32 = 0x2000;
const STALL: u32 = 1 << 31;

fn command(opcode: u32, local: u32, main: u32, size: u32, tag: u32) -> String {
    let words = [("LSA", local), ("EAL", main), ("Size", size), ("TagID", tag), ("Cmd", opcode)];
    words.map(|(channel, word)| send(&format!("MFC_{channel}"), word)).concat()
}

/// Reads into $3 which of some tags are idle: 0 asks at once, 1 waits for any, and 2 for all.
fn status(tags: u32, condition: u32) -> String {
    send("MFC_WrTagMask", tags) + &send("MFC_WrTagUpdate", condition) + "rdch $3,$MFC_RdTagStat\n"
}

/// Each of the 256 bytes of its main memory is its own address.
fn guest(parts: &[&str]) -> Guest {
    let mut guest = Guest::new(&parts.join("\n"));
    guest.spu.main_memory = (0..=u8::MAX).collect();
    guest
}

fn with_list(mut guest: Guest, elements: &[[u32; 2]]) -> Guest {
    let bytes: Vec<u8> = elements.as_flattened().iter().flat_map(|word| word.to_be_bytes()).collect();
    guest.memory.write(ELEMENTS, &bytes).unwrap();
    guest
}

#[test]
fn data_goes_in_and_out_and_wraps_round_the_local_store() {
    let mut guest = guest(&[
        &command(GET, 0x3fff0, 32, 32, 5),
        &command(PUT | FENCE, 0x40002, 0x82, 2, 5),
        &status(1 << 5, 2),
    ]);
    assert_eq!(guest.results(), [1 << 5]);
    assert_eq!([guest.bytes(0x3fff0, 16), guest.bytes(0, 16)].concat(), Vec::from_iter(32..64));
    assert_eq!(guest.spu.main_memory[0x81..0x85], [0x81, 50, 51, 0x84]);
}

#[test]
fn an_overlay_replaces_code_that_has_run() {
    let mut guest = guest(&["brasl $0,0x1000", &command(GET, BUFFER, 0, 16, 0), "sync; brasl $0,0x1000"]);
    guest.put(BUFFER, "il $3,1; bi $0");
    guest.spu.main_memory = code("ai $3,$3,20; nop; nop; bi $0");
    assert_eq!(guest.results(), [21]);
}

#[test]
fn a_list_gathers_each_element_into_a_new_quadword() {
    let guest = guest(&[&command(GET | LIST, BUFFER, ELEMENTS, 24, 0)]);
    let mut guest = with_list(guest, &[[2, 0x46], [0, 0], [16, 0x10]]);
    guest.stop();
    let first = [0, 0, 0, 0, 0, 0, 0x46, 0x47, 0, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(guest.bytes(BUFFER, 32), Vec::from_iter(first.into_iter().chain(0x10..0x20)));
}

#[test]
fn a_stalled_list_holds_back_only_what_is_ordered_behind_it() {
    let byte = |opcode, place, tag| command(opcode, BUFFER + 0x100 + place, place, 1, tag);
    let guest = guest(&[
        &command(GET | LIST, BUFFER, ELEMENTS, 16, 1),
        &byte(GET | FENCE, 1, 1),
        &byte(GET, 2, 1),
        &byte(GET | BARRIER, 3, 1),
        &byte(GET, 4, 1),
        &byte(GET | FENCE, 5, 2),
        &byte(TOTAL_BARRIER, 0, 3),
        &byte(GET, 6, 4),
        &status(0b11110, 1),
        "rdch $4,$MFC_RdListStallStat; rchcnt $5,$MFC_Cmd; stop 0",
        &send("MFC_WrListStallAck", 1),
        &status(0b11110, 2),
    ]);
    let mut guest = with_list(guest, &[[STALL | 16, 0x10], [16, 0x20]]);
    assert_eq!(guest.results(), [1 << 2, 1 << 1, 10]);
    assert_eq!(guest.bytes(BUFFER + 0x101, 6), [0, 2, 0, 0, 5, 0]);
    assert_eq!(guest.bytes(BUFFER + 15, 2), [0x1f, 0]);

    let mut guest = with_list(guest, &[[0, 0], [16, 0x70]]);
    assert_eq!(guest.results(), [0b11110]);
    assert_eq!(guest.bytes(BUFFER + 0x101, 6), [1, 2, 3, 4, 5, 6]);
    assert_eq!(guest.bytes(BUFFER + 15, 2), [0x1f, 0x70]);
}

#[test]
fn a_busy_tag_and_a_full_queue_block() {
    let list = command(GET | LIST, BUFFER, ELEMENTS, 8, 0);
    for (rest, channel) in [(&*status(1, 2), "MFC_RdTagStat"), ("1: wrch $MFC_Cmd,$2; br 1b", "MFC_Cmd")] {
        let mut guest = with_list(guest(&[&list, rest]), &[[STALL, 0]]);
        assert_eq!(guest.exception(), Exception::Blocked(channel));
    }
}

#[test]
fn a_conditional_put_fails_once_its_line_has_changed() {
    const RESERVATION_LOST: u32 = 0x400;
    for is_disturbed in [false, true] {
        let mut guest = guest(&[
            &send("SPU_WrEventMask", RESERVATION_LOST),
            &command(GET_AND_RESERVE, BUFFER, 0x80, 0, 0),
            "rdch $3,$MFC_RdAtomicStat; stqa $0,0x1000; stop 0",
            &command(PUT_IF_RESERVED, BUFFER, 0x80, 0, 0),
            "rdch $3,$MFC_RdAtomicStat; rchcnt $4,$SPU_RdEventStat; stop 0",
            &command(PUT_UNCONDITIONALLY, BUFFER, 0x80, 0, 0),
            "rdch $3,$MFC_RdAtomicStat",
        ]);
        assert_eq!(guest.results(), [4]);
        guest.spu.main_memory[if is_disturbed { 0xff } else { 0x7f }] = 0;
        assert_eq!(guest.results(), [is_disturbed.into(); 2]);
        assert_eq!(guest.spu.main_memory[0x80], if is_disturbed { 0x80 } else { 0 });
        assert_eq!(guest.results(), [2]);
        assert_eq!(guest.spu.main_memory[0x8f..0x91], [0, 0x90]);
    }
}

#[test]
fn a_bad_command_stops_with_its_cause() {
    let high = send("MFC_EAH", 1) + &command(GET, BUFFER, 0, 16, 0);
    for (program, cause) in [
        (command(GET, BUFFER, 0, 24, 0), "DMA with the bad size 0x18"),
        (command(GET, BUFFER, 0, 0x4010, 0), "DMA with the bad size 0x4010"),
        (command(GET, BUFFER + 2, 2, 4, 0), "DMA at the misaligned effective address 0x2"),
        (command(GET, BUFFER + 4, 8, 4, 0), "DMA at the misaligned local address 0x1004"),
        (command(GET, BUFFER, 0xf0, 32, 0), "DMA outside main memory at 0xf0"),
        (high, "DMA outside main memory, at an address with the high word 0x1"),
        (command(GET, BUFFER, 0, 16, 32), "DMA with the bad tag 0x20"),
        (command(GET | 3, BUFFER, 0, 16, 0), "unknown DMA command 0x43"),
        (command(GET | LIST, BUFFER, ELEMENTS, 12, 0), "DMA list with the bad size 0xc"),
    ] {
        let mut guest = guest(&[&program]);
        assert_eq!(guest.exception().to_string(), cause);
        assert_eq!(guest.spu.pc() as usize, code(&program).len() - 4, "{cause}");
        assert_eq!(guest.bytes(BUFFER, 32), [0; 32]);
    }
}

#[test]
fn a_command_can_be_tried_again_with_more_memory() {
    let mut guest = guest(&[&command(GET, BUFFER, 0x100, 1, 0), "rchcnt $3,$MFC_Cmd"]);
    guest.exception();
    guest.spu.main_memory.push(77);
    assert_eq!((guest.results(), guest.bytes(BUFFER, 1)), ([16], vec![77]));
}
