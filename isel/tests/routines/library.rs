//! The C library of executables, apart from printf.

use sedge_ir::interpreter::Reason;
use sedge_ir::text;

use crate::{CONFIGS, Guest, LITTLE_32, Random};

const EOF: u64 = u32::MAX as u64;

#[test]
fn writes_to_streams() {
    for mut guest in CONFIGS.map(Guest::new) {
        let (stderr, closed, long) = (2, 9, "x".repeat(250));
        let text = guest.string(&long);
        assert_eq!(guest.call("putchar", &[0x141]), 0x41);
        assert!(guest.call("puts", &[text]) as i32 >= 0);
        assert_eq!(guest.take_output(1), format!("A{long}\n"));
        assert_eq!(guest.call("fwrite", &[text, 2, 3, stderr]), 3);
        assert_eq!(guest.call("fputc", &[b'!'.into(), stderr]), b'!'.into());
        assert_eq!(guest.take_output(2), "xxxxxx!");
        assert_eq!([guest.call("putc", &[0, closed]), guest.call("fputs", &[text, closed])], [EOF, EOF]);
        assert_eq!(guest.call("fwrite", &[text, 2, 3, closed]), 0);
    }
}

#[test]
fn ends_the_program() {
    let mut guest = Guest::new(LITTLE_32);
    assert!(matches!(guest.try_call("exit", &[3]).unwrap_err().reason, Reason::Exit(3)));
    assert!(matches!(guest.try_call("abort", &[]).unwrap_err().reason, Reason::Trap(_)));
}

#[test]
fn takes_magnitudes() {
    for mut guest in CONFIGS.map(Guest::new) {
        for name in ["abs", "labs", "llabs"] {
            assert_eq!([guest.call(name, &[-5_i64 as u64]), guest.call(name, &[5])], [5, 5]);
        }
    }
}

#[test]
fn a_programs_own_definition_wins() {
    let mut guest = Guest::new(LITTLE_32);
    guest.load(text::parse("func @abs(%x: i32) -> i32 {\n ret 42\n}", guest.layout).unwrap());
    assert_eq!([guest.call("llabs", &[1]), guest.call("abs", &[1])], [1, 42]);
}

#[test]
fn measures_compares_and_searches_strings() {
    const WORDS: [&str; 7] = ["", "a", "ab", "abab", "aab", "b", "aé"];
    for mut guest in CONFIGS.map(Guest::new) {
        for (a, b) in WORDS.into_iter().flat_map(|a| WORDS.map(|b| (a, b))) {
            let (x, y) = (guest.string(a), guest.string(b));
            let at = |found: Option<usize>| found.map_or(0, |offset| x + offset as u64);
            assert_eq!(guest.call("strlen", &[x]), a.len() as u64);
            assert_eq!(guest.call("strnlen", &[x, 2]), a.len().min(2) as u64);
            assert_eq!((guest.call("strcmp", &[x, y]) as i32).cmp(&0), a.cmp(b));
            assert_eq!(
                (guest.call("strncmp", &[x, y, 2]) as i32).cmp(&0),
                a.bytes().take(2).cmp(b.bytes().take(2))
            );
            assert_eq!(guest.call("strstr", &[x, y]), at(a.find(b)));
            let (wanted, terminated) = (b.chars().next().unwrap_or('\0'), format!("{a}\0"));
            assert_eq!(guest.call("strchr", &[x, wanted.into()]), at(terminated.find(wanted)));
            assert_eq!(guest.call("strrchr", &[x, wanted.into()]), at(terminated.rfind(wanted)));
            assert_eq!(guest.call("memchr", &[x, wanted.into(), a.len() as u64]), at(a.find(wanted)));
        }
    }
}

#[test]
fn copies_strings() {
    for mut guest in CONFIGS.map(Guest::new) {
        let (buffer, word) = (guest.place(b"........"), guest.string("abc"));
        let steps: [(_, _, &[u8]); 4] = [
            ("strncpy", 2, b"ab......"),
            ("strcpy", 0, b"abc\0...."),
            ("strcat", 0, b"abcabc\0."),
            ("strncpy", 5, b"abc\0\0c\0."),
        ];
        for (name, size, expected) in steps {
            assert_eq!(guest.call(name, &[buffer, word, size]), buffer);
            assert_eq!(guest.read(buffer, expected.len()), expected, "{name}");
        }
    }
}

#[test]
fn allocations_keep_their_contents() {
    for mut guest in CONFIGS.map(Guest::new) {
        let mut random = Random::new();
        let mut live = vec![(0, Vec::new()); 16];
        for round in 0..600 {
            let (old, contents) = &mut live[random.below(16) as usize];
            assert!(*old == 0 || guest.read(*old, contents.len()) == contents);
            let (size, choice) = (random.bits(13), random.below(4));
            if choice != 0 {
                guest.call("free", &[*old]);
                contents.clear();
            }
            let (new, align) = match choice {
                0 => (guest.call("realloc", &[*old, size]), 16),
                1 => (guest.call("malloc", &[size]), 16),
                2 => (guest.call("aligned_alloc", &[256, size]), 256),
                _ => {
                    contents.resize(size as usize, 0);
                    (guest.call("calloc", &[size, 1]), 16)
                }
            };
            contents.truncate(size as usize);
            assert!(new != 0 && new % align == 0);
            assert_eq!(guest.read(new, contents.len()), contents);
            (*old, *contents) = (new, vec![round as u8; size as usize]);
            guest.interpreter.memory_mut().write(new, contents).unwrap();
        }
        assert!(guest.system.memory_given < 1 << 19, "freed memory is used again");
    }
}

#[test]
fn impossible_allocations_give_null() {
    for mut guest in CONFIGS.map(Guest::new) {
        let (kept, root) = (guest.call("malloc", &[8]), 1 << (guest.layout.pointer_bits / 2));
        for size in [1 << 28, u64::MAX - 16, u64::MAX] {
            assert_eq!([guest.call("malloc", &[size]), guest.call("realloc", &[kept, size])], [0, 0]);
        }
        assert_eq!(guest.call("calloc", &[root, root]), 0);
        assert_eq!(guest.call("aligned_alloc", &[48, 48]), 0);
        assert_ne!(guest.call("malloc", &[8]), kept);
    }
}
