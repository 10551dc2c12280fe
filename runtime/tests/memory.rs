//! Executable memory and linking, with machine code that is written out by hand.
//!
//! The heap is the process's, so the tests take turns.

#![cfg(target_arch = "x86_64")]

use std::sync::{Mutex, MutexGuard, PoisonError};

use sedge_runtime::{Arguments, Image, LinkError, Linker, Reach, Referent, Section, Slot};

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An image of one function, and its address. Any reference is in the four bytes at the given offset.
fn link(code: &[u8], reference: Option<(i64, Reach, usize)>) -> (Image, usize) {
    let mut linker = Linker::default();
    let start = linker.reserve_function(code.len(), 16, None);
    if let Some((offset, reach, address)) = reference {
        linker.refer(start.plus(offset), reach, Referent::Outside(address), -4);
    }
    let image = linker.finish(|contents| contents.bytes(start, code.len()).copy_from_slice(code)).unwrap();
    let address = image.addresses().start;
    (image, address)
}

/// `mov $value, %eax; ret`
fn constant(value: u32) -> (Image, usize) {
    link(&[&[0xb8][..], &value.to_le_bytes(), &[0xc3]].concat(), None)
}

fn call(address: usize) -> u64 {
    let slot = Slot::fixed(address);
    // SAFETY: the tests' functions take nothing, and only set `rax`.
    unsafe { slot.call(&Arguments::new(&[])) }.unwrap().integer
}

/// The permissions of each mapping that passes the filter, such as `r-xs`.
fn permissions(filter: impl Fn(std::ops::Range<usize>) -> bool) -> Vec<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let permissions = |line: &str| {
        let [start, end, permissions, ..] =
            line.splitn(2, '-').flat_map(|part| part.split(' ')).collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let [start, end] = [start, end].map(|address| usize::from_str_radix(address, 16).unwrap());
        filter(start..end).then(|| permissions[..3].to_owned())
    };
    maps.lines().filter_map(permissions).collect()
}

#[test]
fn small_functions_are_packed_and_their_memory_is_reused() {
    let _turn = take_turn();
    let mut functions: Vec<_> = (0..100).map(constant).collect();
    let span =
        functions.iter().map(|it| it.1).max().unwrap() - functions.iter().map(|it| it.1).min().unwrap();
    assert_eq!(span, 99 * 16);
    let (_, freed) = functions.remove(50);
    let (_image, address) = constant(777);
    assert_eq!((address, call(address), call(functions[50].1)), (freed, 777, 51));
}

#[test]
fn freed_chunks_go_back_to_the_system() {
    let _turn = take_turn();
    let executable = || permissions(|_| true).iter().filter(|it| *it == "r-x").count();
    let before = executable();
    let functions: Vec<_> = (0..100).map(|_| link(&[0xc3; 30_000], None)).collect();
    assert!(executable() > before + 10);
    drop(functions);
    assert!(executable() <= before + 1);
}

#[test]
fn each_section_has_only_the_access_that_it_needs() {
    let _turn = take_turn();
    let mut linker = Linker::default();
    let places =
        [Section::Code, Section::Constants, Section::Variables].map(|it| linker.reserve(it, 1, 1 << 16));
    let mut addresses = [0; 3];
    let _image =
        linker.finish(|it| addresses = places.map(|place| it.address(Referent::Inside(place)))).unwrap();
    let [code, constant_data, variable] = addresses;
    let (_packed, packed) = constant(0);
    let found =
        [packed, code, constant_data, variable].map(|at| permissions(|range| range.contains(&at)).concat());
    assert_eq!(found, ["r-x", "r-x", "r--", "rw-"]);
    assert_eq!([code, constant_data, variable].map(|address| address % (1 << 16)), [0; 3]);
    assert!(!permissions(|_| true).contains(&"rwx".into()));
}

#[test]
fn an_import_is_reached_at_any_distance() {
    extern "C" fn answer() -> u64 {
        42
    }
    let _turn = take_turn();
    // `jmp target`. The executable is far from the pages that the system hands out.
    let (_image, jump) = link(&[0xe9, 0, 0, 0, 0], Some((1, Reach::Call, answer as *const () as usize)));
    assert_eq!(call(jump), 42);
    for target in [0, 0x7654_3210_0000] {
        // `mov word(%rip), %rax; ret`
        let (_image, load) = link(&[0x48, 0x8b, 0x05, 0, 0, 0, 0, 0xc3], Some((3, Reach::Word, target)));
        assert_eq!(call(load), target as u64);
    }
}

#[test]
fn an_image_past_the_reach_of_a_displacement_is_refused() {
    let mut linker = Linker::default();
    linker.reserve(Section::Variables, u64::MAX, 1);
    assert!(matches!(linker.finish(|_| ()), Err(LinkError::TooLarge)));
}

/// Runs `work` in a forked child, and gives its result, which must fit in an exit status.
fn in_child(work: impl FnOnce() -> u64) -> u64 {
    let mut status = 0;
    // SAFETY: the child uses only the allocator and our heap, which both guard against forks.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(work() as i32),
            child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
        }
    }
    libc::WEXITSTATUS(status) as u64
}

#[test]
fn a_forked_child_cannot_change_its_parents_code() {
    let _turn = take_turn();
    let (_kept, kept) = constant(1);
    let mut shared = Some(constant(2));
    let from_child = in_child(|| {
        shared = None;
        let (_image, new) = constant(3);
        call(kept) * 10 + call(new)
    });
    let (_image, new) = constant(4);
    assert_eq!((from_child, call(shared.as_ref().unwrap().1), call(new)), (13, 2, 4));
}

#[test]
fn without_a_double_mapping_each_function_has_pages_of_its_own() {
    let _turn = take_turn();
    let result = in_child(|| {
        // SAFETY: the record is valid. With no descriptors, there is no file to map twice.
        unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        let ((_first_image, first), (_second_image, second)) = (constant(5), constant(6));
        if first.abs_diff(second) >= 4096 { call(first) * 10 + call(second) } else { 0 }
    });
    assert_eq!(result, 56);
}
