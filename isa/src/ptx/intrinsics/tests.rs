use std::fs;
use std::process::Command;

use super::IntrinsicType::*;
use super::{BY_NAME, intrinsic};

#[test]
fn a_name_gives_the_types_and_the_text() {
    for (name, results, operands, is_pure, text) in [
        ("tid.y", &[I32][..], &[][..], true, "mov.u32 $0, %tid.y;"),
        ("clock64", &[I64], &[], false, "mov.u64 $0, %clock64;"),
        ("membar.gl", &[], &[], false, "membar.gl;"),
        ("cvt.rzi.s64.f32", &[I64], &[F32], true, "cvt.rzi.s64.f32 $0, $1;"),
        ("atom.shared.add.f64", &[F64], &[Pointer, F64], false, "atom.shared.add.f64 $0, [$1], $2;"),
        ("match.all.sync.b64.p", &[I32, I1], &[I64, I32], false, "match.all.sync.b64 $0|$1, $2, $3;"),
        ("cp.async.wait_group", &[], &[Immediate], false, "cp.async.wait_group $0;"),
    ] {
        let found = intrinsic(name).unwrap();
        assert_eq!(
            (&*found.results, &*found.operands, found.is_pure, &*found.text),
            (results, operands, is_pure, text)
        );
    }
    for name in ["tid", "tid.w", "add.rn.ftz.f64", "ptx.tid.x", ""] {
        assert_eq!(intrinsic(name), None);
    }
}

/// The intrinsic's text, with registers for its operands.
fn statement(name: &str) -> String {
    let found = intrinsic(name).unwrap();
    let types: Vec<_> = found.results.into_iter().chain(found.operands).collect();
    types.iter().enumerate().rev().fold(found.text, |text, (index, ty)| {
        let operand = match ty {
            Immediate => "16".into(),
            Pointer => format!("%i64_{index}"),
            _ => format!("%{ty}_{index}"),
        };
        text.replace(&format!("${index}"), &operand)
    })
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_every_intrinsic() {
    let statements: Vec<_> = BY_NAME.keys().map(String::as_str).map(statement).collect();
    let module = format!(
        ".version 7.8\n.target sm_80\n.address_size 64\n.entry all() {{
        .reg .pred %i1_<16>; .reg .b16 %i16_<16>; .reg .b32 %i32_<16>; .reg .b64 %i64_<16>;
        .reg .f32 %f32_<16>; .reg .f64 %f64_<16>;\n{}\n}}",
        statements.join("\n")
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("all.ptx"), module).unwrap();
    let ran = Command::new("ptxas").args(["-arch=sm_80", "all.ptx"]).current_dir(&folder).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}
