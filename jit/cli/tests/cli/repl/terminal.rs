//! `sedge repl` on a pseudo-terminal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{ptr, thread};

use sedge::Target;

use super::{DOUBLE, PROMPT};
use crate::{Folder, runnable_targets};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_P: &str = "\x10";
const UP: &str = "\x1b[A";
const BACKSPACE: &str = "\x7f";
/// The editor turns on bracketed paste when it starts to read, and off when it has an entry.
const STARTS_READING: &str = "\x1b[?2004h";
const STOPS_READING: &str = "\x1b[?2004l";
/// It only keeps a failure from being a hang.
const PATIENCE: Duration = Duration::from_secs(120);

struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<u8>,
}

impl Terminal {
    fn start(mut command: Command) -> Terminal {
        let (keyboard, device) = open_pseudo_terminal();
        let device = || device.try_clone().unwrap();
        command.env("TERM", "xterm").stdin(device()).stdout(device()).stderr(device());
        // SAFETY: both calls are allowed after a fork. They make Ctrl-C on this terminal a signal to the child.
        unsafe {
            command.pre_exec(|| match libc::setsid() >= 0 && libc::ioctl(0, libc::TIOCSCTTY, 0) == 0 {
                true => Ok(()),
                false => Err(io::Error::last_os_error()),
            });
        }
        let ((sender, screen), output) = (mpsc::channel(), io::BufReader::new(keyboard.try_clone().unwrap()));
        thread::spawn(move || output.bytes().map_while(Result::ok).try_for_each(|byte| sender.send(byte)));
        let mut terminal = Terminal { child: command.spawn().unwrap(), keyboard, screen };
        terminal.await_prompt();
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.replace('\n', "\r").as_bytes()).unwrap();
        self
    }

    /// Gives what appears before the text.
    #[track_caller]
    fn await_text(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            let Ok(byte) = self.screen.recv_timeout(PATIENCE) else {
                panic!("expected {text:?} after {:?}", String::from_utf8_lossy(&seen));
            };
            seen.push(byte);
        }
        String::from_utf8_lossy(&seen[..seen.len() - text.len()]).replace('\r', "").trim().to_owned()
    }

    #[track_caller]
    fn await_prompt(&mut self) -> String {
        let before = self.await_text(STARTS_READING);
        self.await_text(PROMPT);
        before
    }

    /// Gives what is printed between the end of an entry and the next prompt.
    #[track_caller]
    fn answer(&mut self, keys: &str) -> String {
        self.press(keys).await_text(STOPS_READING);
        self.await_prompt()
    }

    fn end(mut self, keys: &str) {
        assert_eq!(self.press(keys).child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The side that a user has, and the side that a program has.
fn open_pseudo_terminal() -> (File, OwnedFd) {
    let (mut user, mut program) = (0, 0);
    let size = libc::winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the pointers are valid or null, and on success both descriptors are ours.
    let (user, program) = unsafe {
        assert_eq!(libc::openpty(&mut user, &mut program, ptr::null_mut(), ptr::null(), &size), 0);
        (File::from_raw_fd(user), OwnedFd::from_raw_fd(program))
    };
    // Unlike the originals, copies are closed in children.
    (user.try_clone().unwrap(), program.try_clone().unwrap())
}

#[test]
fn tab_completes_commands_files_names_and_instructions() {
    let folder = Folder::with("double.sir", DOUBLE);
    let mut terminal = Terminal::start(folder.repl(Target::HOST));
    assert_eq!(terminal.answer(":lo\t dou\t\n"), "defined func @double(i32) -> i32");
    let function = "fun\t @ones() -> i32 {\n\t%x = call @d\t(7)\n\t%y = popc\t i32 %x\n\tret %y\n}\n";
    assert_eq!(terminal.answer(function), "defined func @ones() -> i32");
    assert_eq!(terminal.answer("@o\t()\n"), "3");
    terminal.press(":l\t\t").await_text(":list");
    terminal.answer(CTRL_C);
    terminal.end(":q\t\n");
}

#[test]
fn history_recalls_whole_entries_even_in_a_later_session() {
    let folder = Folder::with("unused", "");
    let mut first = Terminal::start(folder.repl(Target::HOST));
    first.answer(DOUBLE);
    assert_eq!(first.answer("@double(4)\n"), "8");
    assert_eq!(first.answer(&format!("{UP}{BACKSPACE}0)\n")), "80");
    first.end(CTRL_D);
    assert!(folder.read(".local/state/sedge/history").contains("@double(40)"));

    let mut command = folder.repl(Target::HOST);
    command.env("HOME", "/nowhere").env("XDG_STATE_HOME", folder.0.path().join(".local/state"));
    let mut second = Terminal::start(command);
    assert_eq!(second.answer(&format!("{UP}{UP}{UP}\n")), "defined func @double(i32) -> i32");
    assert_eq!(second.answer(&format!("{CTRL_P}{CTRL_P}\n")), "80");
    second.end(CTRL_D);
}

#[test]
fn a_history_that_cannot_be_kept_is_mentioned_once() {
    let folder = Folder::with(".local", "a file is in the way");
    let mut terminal = Terminal::start(folder.repl(Target::HOST));
    assert!(terminal.answer(":list\n").starts_with("warning: cannot keep the history in "));
    assert_eq!(terminal.answer("data @d = [i32 1]\n"), "defined data @d of 4 bytes");
    terminal.end(CTRL_D);
}

#[test]
fn nothing_that_is_pasted_or_typed_ahead_is_lost() {
    let folder = Folder::with("unused", "");
    let mut terminal = Terminal::start(folder.repl(Target::HOST));
    let pasted = format!("\x1b[200~{DOUBLE}@double(1)\n@double(2)\x1b[201~\n");
    assert_eq!(terminal.answer(&pasted), "defined func @double(i32) -> i32\n2\n4");
    assert_eq!(terminal.answer("@double(3)\n@double("), "6");
    assert_eq!(terminal.answer("4)\n"), "8");
    terminal.end(CTRL_D);
}

#[test]
fn ctrl_c_interrupts_a_loop_or_discards_an_entry() {
    let spin = r#"import func @puts(ptr) -> i32
const @news = ["spinning\0"]
func @spin() {
    call @puts(@news)
    jump again
again:
    jump again
}"#;
    let folder = Folder::with("spin.sir", format!("{spin}\n{DOUBLE}"));
    for target in runnable_targets() {
        let mut terminal = Terminal::start(folder.repl(target));
        terminal.answer(":load spin.sir\n");
        terminal.press("@spin()\n").await_text("spinning");
        let answer = terminal.press(CTRL_C).await_prompt();
        assert!(answer.contains("trap: interrupted"), "{target}: {answer}");
        assert_eq!(terminal.answer(&format!("func @double() {{\n ret{CTRL_C}")), "");
        assert_eq!(terminal.answer("@double(21)\n"), "42");
        terminal.end(CTRL_D);
    }
}
