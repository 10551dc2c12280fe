//! The PTX interpreter. Expected values come from the PTX manual, from arithmetic or from a library of floats.

mod accesses;
mod barriers;
mod calls;
mod check;
mod driver;
mod faults;
mod floats;
mod instructions;
mod integers;
mod launches;
mod loading;
mod matrices;
mod noise;
#[path = "../random/mod.rs"]
mod random;
mod scheduling;
mod warps;

use sedge_emulators::ptx::{Device, Fault, Launch, Module, Outcome, Report, Stop};

/// A test that hangs fails instead.
const BUDGET: u64 = 2_000_000;
const WARP: u32 = 32;

/// A module with a kernel `k`, whose body starts on line 3 if the declarations take one line.
/// `%t` is the thread's number in its block, `%i` its number in the grid, and `%own` the address of that word
/// of `%data`.
fn program(declarations: &str, body: &str) -> String {
    let start = ".visible .entry k(.param .u64 data) { \
        .reg .pred p, q; .reg .b16 h, g; .reg .b32 r, s, a, b, c, %t, %i; .reg .b64 d, e, f, %data, %own; \
        ld.param.u64 %data, [data]; mov.u32 %t, %tid.x; mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x; \
        mad.lo.u32 %i, a, b, %t; mad.wide.u32 %own, %i, 4, %data;";
    format!(".version 8.3 .target sm_90 .address_size 64 {declarations}\n{start}\n{body}\n}}")
}

fn shape<'a>(grid: u32, block: u32) -> Launch<'a> {
    Launch { grid: [grid, 1, 1], block: [block, 1, 1], budget: BUDGET, ..Launch::default() }
}

fn checked<'a>(grid: u32, block: u32) -> Launch<'a> {
    Launch { check: true, ..shape(grid, block) }
}

struct Gpu {
    device: Device,
    module: Module,
}

impl Gpu {
    #[track_caller]
    fn new(declarations: &str, body: &str) -> Gpu {
        let gpu = Gpu::load(&program(declarations, body));
        assert_eq!(gpu.module.problems(), [], "{body}");
        gpu
    }

    #[track_caller]
    fn load(text: &str) -> Gpu {
        let device = Device::default();
        let module = device.load(text, &mut |_| None).unwrap();
        Gpu { device, module }
    }

    /// Runs `k` on a buffer, and gives what it left there.
    fn launch(&self, launch: Launch<'_>, data: &[u32]) -> (Outcome, Vec<u32>) {
        let (memory, mut bytes) = (self.device.memory(), bytemuck::cast_slice(data).to_vec());
        let buffer = memory.allocate(bytes.len() as u64).unwrap();
        memory.write(buffer, &bytes).unwrap();
        // The casts shorten the lifetimes of what was borrowed, to that of the arguments.
        let launch = Launch {
            arguments: &[&buffer.to_le_bytes()],
            output: launch.output.map(|it| it as _),
            host: launch.host.map(|it| it as _),
            observer: launch.observer.map(|it| it as _),
            trace: launch.trace.map(|it| it as _),
            ..launch
        };
        let outcome = self.device.launch(self.module.function("k").unwrap(), launch).unwrap();
        memory.read(buffer, &mut bytes).unwrap();
        (outcome, bytemuck::pod_collect_to_vec(&bytes))
    }

    #[track_caller]
    fn run(&self, launch: Launch<'_>, data: &[u32]) -> Vec<u32> {
        let (outcome, data) = self.launch(launch, data);
        assert_eq!(outcome.stop, None);
        data
    }

    /// The buffer has a word for each thread.
    #[track_caller]
    fn stop(&self, launch: Launch<'_>) -> Report {
        let data = vec![0; (launch.grid[0] * launch.block[0]) as usize];
        *self.launch(launch, &data).0.stop.expect("it stops")
    }

    #[track_caller]
    fn fault(&self, launch: Launch<'_>) -> Fault {
        match self.stop(launch).stop {
            Stop::Fault(fault) => fault,
            other => panic!("{other}"),
        }
    }
}

/// Asserts what each thread of one block leaves in `r`, and that checking the launch raises no alarm.
#[track_caller]
fn assert_results(declarations: &str, body: &str, threads: u32, expected: impl Fn(u32) -> u32) {
    let expected: Vec<_> = (0..threads).map(expected).collect();
    for launch in [shape(1, threads), checked(1, threads)] {
        let gpu = Gpu::new(declarations, &format!("{body}\nst.global.u32 [%own], r;"));
        assert_eq!(gpu.run(launch, &vec![0; threads as usize]), expected, "{body}");
    }
}

/// Gives each case to a thread, both in warps and alone. The registers are chosen by their widths, result first.
fn evaluate(instruction: &str, widths: &[u32], cases: &[[u64; 3]]) -> Vec<u64> {
    const CASE_BYTES: u32 = 32;
    let mut body = format!("mad.wide.u32 %own, %i, {CASE_BYTES}, %data;");
    for (nth, &width) in widths.iter().enumerate() {
        body += &match width {
            1 => format!(".reg .pred x{nth};"),
            _ => format!(".reg .b{width} x{nth}; ld.global.b{width} x{nth}, [%own+{}];", 8 * nth),
        };
    }
    let operands: Vec<_> = (0..widths.len()).map(|nth| format!("x{nth}")).collect();
    body += &format!("{instruction} {};", operands.join(", "));
    body += &match widths[0] {
        1 => "selp.b32 r, 1, 0, x0; st.global.b32 [%own], r;".to_owned(),
        width => format!("st.global.b{width} [%own], x0;"),
    };
    let (gpu, count) = (Gpu::new("", &body), cases.len() as u32);
    let data: Vec<u64> = cases.iter().flat_map(|&[a, b, c]| [0, a, b, c]).collect();
    let [together, alone] = [shape(1, count), shape(count, 1)].map(|launch| {
        let data: Vec<u64> = bytemuck::pod_collect_to_vec(&gpu.run(launch, bytemuck::cast_slice(&data)));
        data.into_iter().step_by(4).collect::<Vec<_>>()
    });
    assert!(together == alone || instruction.contains("f64"), "{instruction}");
    together
}
