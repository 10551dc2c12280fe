//! Runs each row of a table alone, in a whole warp and in part of one.

use crate::{Gpu, WARP, shape};

fn bits_of(text: &str, width: u32) -> u64 {
    let bits = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
        None if !text.contains('.') => text.parse::<i64>().unwrap() as u64,
        None if width == 64 => text.parse::<f64>().unwrap().to_bits(),
        None => text.parse::<f32>().unwrap().to_bits().into(),
    };
    bits & u64::MAX >> (64 - width)
}

#[test]
fn table() {
    let mut wrong = Vec::new();
    for row in include_str!("instructions.txt").lines().filter(|row| !row.is_empty() && !row.starts_with('#'))
    {
        let (statements, expectation) = row.split_once(" => ").unwrap();
        let (register, value) = expectation.split_once(' ').unwrap();
        let (width, widening) = match register {
            "p" => (1, "selp.b64 d, 1, 0, p;"),
            "h" => (16, "cvt.u64.u16 d, h;"),
            "r" => (32, "cvt.u64.u32 d, r;"),
            _ => (64, ""),
        };
        let body =
            format!("{statements} {widening} mad.wide.u32 %own, %t, 8, %data; st.global.u64 [%own], d;");
        let (gpu, expected) = (Gpu::new("", &body), bits_of(value, width));
        for threads in [1, WARP + 3] {
            let data: Vec<u64> =
                bytemuck::pod_collect_to_vec(&gpu.run(shape(1, threads), &vec![0; 2 * threads as usize]));
            wrong.extend(
                data.iter().find(|&&found| found != expected).map(|found| format!("{row}: {found:#x}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
