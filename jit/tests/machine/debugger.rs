//! Speaks GDB's remote protocol to a machine, as its manual defines it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sedge::Error;
use sedge::machine::{FaultKind, Machine, Permissions, Stop};

use crate::{BUDGET, BUFFER, entered, machine, spu};

struct Client {
    stream: BufReader<TcpStream>,
    server: JoinHandle<Result<Stop, Error>>,
}

impl Client {
    fn attach(mut machine: Machine, budget: u64) -> Client {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let server = thread::spawn(move || machine.debug(listener.accept().unwrap().0, budget));
        Client { stream: BufReader::new(stream), server }
    }

    fn send(&mut self, request: &str) {
        let checksum = request.bytes().fold(0, u8::wrapping_add);
        self.stream.get_mut().write_all(format!("${request}#{checksum:02x}").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> String {
        let mut packet = Vec::new();
        self.stream.skip_until(b'$').unwrap();
        self.stream.read_until(b'#', &mut packet).unwrap();
        self.stream.read_exact(&mut [0; 2]).unwrap();
        packet.pop();
        // `*` and a count repeat the character before.
        let (mut reply, mut bytes) = (Vec::new(), packet.into_iter());
        while let Some(byte) = bytes.next() {
            match byte {
                b'*' => reply
                    .resize(reply.len() + usize::from(bytes.next().unwrap() - 29), reply[reply.len() - 1]),
                _ => reply.push(byte),
            }
        }
        String::from_utf8(reply).unwrap()
    }

    fn ask(&mut self, request: &str) -> String {
        self.send(request);
        self.receive()
    }

    /// The reply starts with this.
    #[track_caller]
    fn expect(&mut self, request: &str, start: &str) {
        let reply = self.ask(request);
        assert!(reply.starts_with(start), "{request}: {reply}");
    }

    fn hang_up(self) -> Result<Stop, Error> {
        drop(self.stream);
        self.server.join().unwrap()
    }
}

fn word(value: u32) -> String {
    format!("{:08x}", value.swap_bytes())
}

#[test]
fn a_session_breaks_steps_and_changes_the_result() -> Result<(), Error> {
    let machine = entered("sum", &[3]);
    let (test, again) = (machine.symbol("test")?, machine.symbol("again")?);
    let pc = machine.registers().position(|name| name == "pc").unwrap();
    let mut client = Client::attach(machine, BUDGET);
    let description = client.ask("qXfer:features:read:target.xml:0,100");
    assert!(description.starts_with('m') && description.contains("<architecture>hexagon<"), "{description}");

    client.expect(&format!("Z0,{test:x},4"), "OK");
    for (r0, r1) in [(2, 3), (1, 5)] {
        client.expect("c", "T05");
        client.expect("g", &(word(r0) + &word(r1)));
    }
    client.expect("s", "S05");
    client.expect(&format!("p{pc:x}"), &word(again));
    client.expect(&format!("P1={}", word(0x40)), "OK");
    let registers = client.ask("g");
    client.expect(&format!("G{}{}", word(2), &registers[8..]), "OK");
    client.expect(&format!("z0,{test:x},4"), "OK");
    client.expect("c", "W43");
    assert_eq!(client.hang_up()?, Stop::Returned(0x40 + 2 + 1));
    Ok(())
}

#[test]
fn an_spu_has_big_endian_quadwords_and_goes_on_after_a_blocked_channel() -> Result<(), Error> {
    let machine = spu::entered("rdch $4,$SPU_RdInMbox\n ai $3,$3,1\n bi $lr", &[0x0102_0304]);
    let (start, pc) = (machine.pc(), machine.registers().position(|name| name == "pc").unwrap());
    let mut client = Client::attach(machine, BUDGET);
    client.expect("c", "S11");
    assert_eq!(client.ask("p3"), format!("{:0<32}", "01020304"));
    assert_eq!(client.ask("g").len(), 2 * (128 * 16 + 4 + 16));
    client.expect(&format!("P{pc:x}={:08x}", start + 4), "OK");
    client.expect("c", "W05");
    assert_eq!(client.hang_up()?, Stop::Returned(0x0102_0305));
    Ok(())
}

#[test]
fn memory_is_read_written_and_watched() -> Result<(), Error> {
    let mut machine = entered("swap", &[BUFFER, 0x55]);
    machine.map(BUFFER, 4, Permissions::ReadWrite)?;
    let mut client = Client::attach(machine, BUDGET);
    client.expect("M1000,2:0102", "OK");
    assert_eq!(client.ask("m1000,8"), "01020000");
    assert_eq!(client.ask("mffe,4"), "00000102");
    client.expect("Z2,1000,4", "OK");
    assert!(client.ask("c").contains(";watch:1000;"));
    client.expect("m1000,4", &word(0x55));
    client.expect("D", "OK");
    assert_eq!(client.hang_up()?, Stop::Returned(0x201));
    Ok(())
}

#[test]
fn bad_requests_are_refused() -> Result<(), Error> {
    let mut client = Client::attach(entered("sum", &[3]), BUDGET);
    for request in ["m0,4", "M0,1:00", "p999", "P0=00", "G00"] {
        client.expect(request, "E");
    }
    assert_eq!(client.hang_up()?, Stop::Signalled(9));

    let mut client = Client::attach(entered("sum", &[3]), BUDGET);
    client.stream.get_mut().write_all(b"$g#00").unwrap();
    assert!(client.server.join().unwrap().is_err());
    Ok(())
}

#[test]
fn a_fault_is_a_signal_that_ends_the_program_if_it_is_passed_on() -> Result<(), Error> {
    let mut client = Client::attach(entered("swap", &[BUFFER + 1]), BUDGET);
    client.expect("c", "S0a");
    client.expect(&format!("P0={}", word(BUFFER)), "OK");
    client.expect("c", "S0b");
    client.expect("vCont;C0b", "X0b");
    assert!(matches!(client.hang_up()?, Stop::Fault(fault) if fault.kind() == FaultKind::Unmapped));
    Ok(())
}

#[test]
fn an_endless_loop_ends_at_an_interrupt_or_the_budget() -> Result<(), Error> {
    let endless = || {
        let mut machine = machine("spin: { jump spin }");
        machine.enter("spin", &[]).map(|()| machine)
    };
    let mut client = Client::attach(endless()?, u64::MAX);
    client.send("c");
    client.stream.get_mut().write_all(b"\x03").unwrap();
    assert_eq!(client.receive(), "S02");
    client.send("c");
    assert_eq!(client.hang_up()?, Stop::Signalled(9));

    let mut client = Client::attach(endless()?, BUDGET);
    client.expect("c", "X18");
    assert_eq!(client.hang_up()?, Stop::Budget);
    Ok(())
}
