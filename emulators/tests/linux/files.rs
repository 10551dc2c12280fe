//! The granted folder, and what lies outside it.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::{EACCES, EBADF, Guest, READ, WRITE};

const MKDIRAT: u32 = 34;
const UNLINKAT: u32 = 35;
const RENAMEAT: u32 = 38;
const FACCESSAT: u32 = 48;
const OPENAT: u32 = 56;
const CLOSE: u32 = 57;
const LLSEEK: u32 = 62;
const STATX: u32 = 291;

const ENOENT: i32 = -2;
const AT_FDCWD: u32 = -100_i32 as u32;
const READ_ONLY: u32 = 0;
/// `O_RDWR | O_CREAT | O_TRUNC`.
const CREATE: u32 = 0o1102;

/// A guest that is granted `inside`, which holds `note`. Beside that folder is `secret`.
fn granted() -> (Guest, TempDir) {
    let (mut guest, folder) = (Guest::new(), TempDir::new().unwrap());
    fs::create_dir_all(folder.path().join("inside/deeper")).unwrap();
    fs::write(folder.path().join("inside/note"), "a note").unwrap();
    fs::write(folder.path().join("secret"), "a secret").unwrap();
    guest.linux.grant(&folder.path().join("inside")).unwrap();
    (guest, folder)
}

fn call_on(guest: &mut Guest, number: u32, path: &str, rest: &[u32]) -> i32 {
    let path = guest.put(path);
    guest.call(number, &[&[AT_FDCWD, path], rest].concat())
}

#[test]
fn nothing_is_in_reach_without_a_grant() {
    let (_, folder) = granted();
    let (mut guest, path) = (Guest::new(), folder.path().join("secret"));
    for number in [OPENAT, STATX, UNLINKAT, MKDIRAT, FACCESSAT] {
        assert_eq!(call_on(&mut guest, number, path.to_str().unwrap(), &[]), EACCES);
        assert_eq!(call_on(&mut guest, number, "Cargo.toml", &[]), EACCES);
    }
}

#[test]
fn a_file_is_written_and_read_back() {
    let (mut guest, folder) = granted();
    assert_eq!(call_on(&mut guest, MKDIRAT, "new", &[]), 0);
    assert_eq!(call_on(&mut guest, OPENAT, "/new/file", &[CREATE]), 3);
    let (text, buffer) = (guest.put("abcdef"), guest.put([0; 256]));
    assert_eq!(guest.call(WRITE, &[3, text, 6]), 6);
    assert_eq!(fs::read(folder.path().join("inside/new/file")).unwrap(), b"abcdef");

    let (minus_two, from_end) = ([u32::MAX, -2_i32 as u32], 2);
    assert_eq!(guest.call(LLSEEK, &[3, minus_two[0], minus_two[1], buffer, from_end]), 0);
    assert_eq!(u64::from_le_bytes(guest.get(buffer)), 4);
    assert_eq!(guest.call(READ, &[3, buffer, 8]), 2);
    assert_eq!(&guest.get(buffer), b"ef");
    assert_eq!([guest.call(CLOSE, &[3]), guest.call(CLOSE, &[3])], [0, EBADF]);

    const STX_SIZE: u32 = 40;
    assert_eq!(call_on(&mut guest, STATX, "new/file", &[0, 0, buffer]), 0);
    assert_eq!(u64::from_le_bytes(guest.get(buffer + STX_SIZE)), 6);
}

#[test]
fn a_file_is_created_for_reading_and_truncated_for_appending() {
    const CREATE_TO_READ: u32 = 0o100;
    const EXCLUSIVE: u32 = 0o200;
    const TRUNCATE_TO_APPEND: u32 = 0o3001;
    const EEXIST: i32 = -17;
    let (mut guest, folder) = granted();
    assert_eq!(call_on(&mut guest, OPENAT, "new", &[CREATE_TO_READ]), 3);
    assert_eq!(call_on(&mut guest, OPENAT, "new", &[CREATE_TO_READ | EXCLUSIVE]), EEXIST);
    assert_eq!(call_on(&mut guest, OPENAT, "note", &[TRUNCATE_TO_APPEND]), 4);
    let text = guest.put("ab");
    assert_eq!([3, 4].map(|descriptor| guest.call(WRITE, &[descriptor, text, 2])), [EBADF, 2]);
    assert_eq!(fs::read(folder.path().join("inside/new")).unwrap(), b"");
    assert_eq!(fs::read(folder.path().join("inside/note")).unwrap(), b"ab");
}

#[test]
fn a_file_is_renamed_and_removed() {
    let (mut guest, folder) = granted();
    let new_name = guest.put("deeper/memo");
    assert_eq!(call_on(&mut guest, RENAMEAT, "note", &[AT_FDCWD, new_name]), 0);
    assert!(folder.path().join("inside/deeper/memo").exists());
    assert_eq!(call_on(&mut guest, FACCESSAT, "note", &[]), ENOENT);
    assert_eq!(call_on(&mut guest, UNLINKAT, "deeper/memo", &[]), 0);
    assert!(!folder.path().join("inside/deeper/memo").exists());
}

#[test]
fn paths_and_links_that_stay_inside_are_followed() {
    let (mut guest, folder) = granted();
    symlink("../note", folder.path().join("inside/deeper/link")).unwrap();
    for path in ["note", "/note", "//note", "deeper/../note", "deeper/link"] {
        assert!(call_on(&mut guest, OPENAT, path, &[READ_ONLY]) > 0, "{path}");
    }
}

#[test]
fn no_path_leads_out() {
    let (mut guest, folder) = granted();
    let outside = folder.path();
    symlink("..", outside.join("inside/up")).unwrap();
    symlink(outside, outside.join("inside/absolute")).unwrap();
    symlink("../secret", outside.join("inside/to-secret")).unwrap();
    symlink("../planted", outside.join("inside/dangling")).unwrap();
    let (note, buffer) = (guest.put("note"), guest.put([0; 256]));

    for way in ["..", "/..", "deeper/../..", "up", "absolute", outside.to_str().unwrap()] {
        let (secret, planted) = (format!("{way}/secret"), format!("{way}/planted"));
        let planted_address = guest.put(&planted);
        let results = [
            call_on(&mut guest, OPENAT, &secret, &[READ_ONLY]),
            call_on(&mut guest, OPENAT, &planted, &[CREATE]),
            call_on(&mut guest, STATX, &secret, &[0, 0, buffer]),
            call_on(&mut guest, FACCESSAT, &secret, &[]),
            call_on(&mut guest, UNLINKAT, &secret, &[]),
            call_on(&mut guest, MKDIRAT, &planted, &[]),
            call_on(&mut guest, RENAMEAT, &secret, &[AT_FDCWD, note]),
            call_on(&mut guest, RENAMEAT, "note", &[AT_FDCWD, planted_address]),
        ];
        assert!(results.iter().all(|result| [EACCES, ENOENT].contains(result)), "{way}: {results:?}");
    }
    for link in ["to-secret", "dangling"] {
        assert_eq!(call_on(&mut guest, OPENAT, link, &[CREATE]), EACCES, "{link}");
    }
    assert_eq!(fs::read(outside.join("secret")).unwrap(), b"a secret");
    assert!(!outside.join("planted").exists());
}

#[test]
fn only_files_and_folders_are_opened() {
    let (mut guest, folder) = granted();
    let _socket = std::os::unix::net::UnixListener::bind(folder.path().join("inside/socket")).unwrap();
    assert_eq!(call_on(&mut guest, OPENAT, "socket", &[READ_ONLY]), EACCES);
}

#[test]
fn the_hosts_descriptors_cannot_be_used_up() {
    const EMFILE: i32 = -24;
    let (mut guest, _folder) = granted();
    let last = (0..300).map(|_| call_on(&mut guest, OPENAT, "note", &[READ_ONLY])).last();
    assert_eq!(last, Some(EMFILE));
}
