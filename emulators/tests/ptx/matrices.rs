//! Matrices in the registers of a warp, laid out as the manual's tables of fragments say.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};

use crate::{Gpu, WARP, assert_results, shape};

/// Where a lane's element is, given its group, its place in that, and the element's index.
type Layout = fn(u32, u32, u32) -> (u32, u32);

struct Form {
    shape: [u32; 2],
    types: [&'static str; 2],
    a: Layout,
    b: Layout,
}

const SUM: Layout = |group, place, index| (group + index / 2 * 8, 2 * place + index % 2);
const HALVES_A: Layout =
    |group, place, index| (group + index / 2 % 2 * 8, 2 * place + index % 2 + index / 4 * 8);
const HALVES_B: Layout = |group, place, index| (2 * place + index % 2 + index / 2 * 8, group);
const WORDS_A: Layout = |group, place, index| (group + index % 2 * 8, place + index / 2 * 4);
const WORDS_B: Layout = |group, place, index| (place + index * 4, group);
const BYTES_A: Layout =
    |group, place, index| (group + index / 4 % 2 * 8, 4 * place + index % 4 + index / 8 * 16);
const BYTES_B: Layout = |group, place, index| (4 * place + index % 4 + index / 4 * 16, group);

fn encode(ty: &str, value: i32) -> Vec<u8> {
    fn float<F: Float>(value: i32) -> Vec<u8> {
        F::from_i128(value.into()).value.to_bits().to_le_bytes()[..F::BITS / 8].to_vec()
    }
    match ty {
        "s8" => vec![value as u8],
        "s32" => value.to_le_bytes().to_vec(),
        "f16" => float::<Half>(value),
        "bf16" => float::<BFloat>(value),
        "f64" => float::<Double>(value),
        _ => float::<Single>(value),
    }
}

/// The bytes of each lane's registers.
fn fragments(ty: &str, elements: u32, layout: Layout, matrix: impl Fn(u32, u32) -> i32) -> Vec<Vec<u8>> {
    let element = |lane: u32, index| {
        let (row, column) = layout(lane / 4, lane % 4, index);
        encode(ty, matrix(row, column))
    };
    (0..WARP).map(|lane| (0..elements / WARP).flat_map(|index| element(lane, index)).collect()).collect()
}

fn multiply(Form { shape: [rows, depth], types: [sum, factor], a: a_layout, b: b_layout }: Form) {
    let a = |row, column| ((row * 7 + column * column) % 11) as i32 - 5;
    let b = |row, column| ((row * 3 + column * 5) % 13) as i32 - 6;
    let c = |row, column| (row * 8 + column) as i32;
    let d = |row, column| c(row, column) + (0..depth).map(|nth| a(row, nth) * b(nth, column)).sum::<i32>();
    let inputs = [
        fragments(sum, rows * 8, SUM, c),
        fragments(factor, rows * depth, a_layout, a),
        fragments(factor, depth * 8, b_layout, b),
    ];

    let (bits, stride) =
        (if sum == "f64" { 64 } else { 32 }, inputs.iter().map(|input| input[0].len()).sum::<usize>());
    let mut numbers = 0..;
    let [c, a, b] = inputs.each_ref().map(|input| {
        let registers = numbers.by_ref().take(input[0].len() * 8 / bits).map(|nth| format!("x{nth}"));
        format!("{{{}}}", registers.collect::<Vec<_>>().join(", "))
    });
    let each_register = |access: &dyn Fn(usize, usize) -> String| -> String {
        (0..numbers.start).map(|nth| access(nth, nth * bits / 8)).collect()
    };
    let body = format!(
        ".reg .b{bits} x<10>; mad.wide.u32 %own, %t, {stride}, %data; {}
         mma.sync.aligned.m{rows}n8k{depth}.row.col.{sum}.{factor}.{factor}.{sum} {c}, {a}, {b}, {c}; {}",
        each_register(&|nth, offset| format!("ld.b{bits} x{nth}, [%own+{offset}];")),
        each_register(&|nth, offset| format!("st.b{bits} [%own+{offset}], x{nth};")),
    );
    let data: Vec<u8> = (0..WARP as usize)
        .flat_map(|lane| inputs.iter().flat_map(move |input| input[lane].clone()))
        .collect();
    let found = Gpu::new("", &body).run(shape(1, WARP), &bytemuck::pod_collect_to_vec(&data));
    for (found, expected) in
        bytemuck::cast_slice::<_, u8>(&found).chunks(stride).zip(fragments(sum, rows * 8, SUM, d))
    {
        assert_eq!(found[..expected.len()], expected, "{body}");
    }
}

#[test]
fn products() {
    for (shape, types, a, b) in [
        ([16, 16], ["f32", "f16"], HALVES_A, HALVES_B),
        ([16, 16], ["f16", "f16"], HALVES_A, HALVES_B),
        ([16, 16], ["f32", "bf16"], HALVES_A, HALVES_B),
        ([16, 8], ["f32", "f16"], HALVES_A, HALVES_B),
        ([16, 8], ["f32", "tf32"], WORDS_A, WORDS_B),
        ([16, 4], ["f32", "tf32"], WORDS_A, WORDS_B),
        ([8, 4], ["f64", "f64"], WORDS_A, WORDS_B),
        ([16, 32], ["s32", "s8"], BYTES_A, BYTES_B),
        ([8, 16], ["s32", "s8"], BYTES_A, BYTES_B),
    ] {
        multiply(Form { shape, types, a, b });
    }
}

/// Lane `n` names the row `31 - n` of a tile whose elements are their own indices.
fn load(instruction: &str, element: impl Fn(u32, u32) -> u32) {
    let body = format!(
        "mov.u32 c, tile; mad.lo.u32 a, %t, 16, c; mul.lo.u32 b, %t, 0x80008; add.u32 b, b, 0x10000; \
         mov.u32 s, 0;
         fill: st.shared.u32 [a], b; add.u32 a, a, 4; add.u32 b, b, 0x20002; add.u32 s, s, 1; \
         setp.lt.u32 p, s, 4; @p bra fill;
         bar.warp.sync -1; sub.u32 a, 31, %t; mad.lo.u32 a, a, 16, c; {instruction}"
    );
    let pair = |t: u32| element(t / 4, t % 4 * 2) | element(t / 4, t % 4 * 2 + 1) << 16;
    assert_results(".shared .align 16 .b16 tile[256];", &body, WARP, pair);
}

#[test]
fn loads() {
    let at = |lane: u32, column: u32| (31 - lane) * 8 + column;
    load("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [a];", at);
    load("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a, b, r, s}, [a];", |row, column| at(16 + row, column));
    load("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {s, r}, [a];", |row, column| at(8 + column, row));
    load(
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {s}, [a]; movmatrix.sync.aligned.m8n8.trans.b16 r, s;",
        |row, column| at(column, row),
    );
}
