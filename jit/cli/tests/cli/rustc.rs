//! Runs the LLVM text that this toolchain's rustc writes.

use crate::Folder;

#[test]
fn runs_a_rust_program() {
    let folder = Folder::with("no_std.rs", include_str!("../programs/no_std.rs"));
    // 30!, then 40! which overflows, 2.5² + 3 × 4 rounded down, and the set bits of 0 to 63.
    let expected = format!("{}\n-\n18\n192\n", (1..=30).product::<u128>());
    for flags in ["-Copt-level=1 -g", "-Copt-level=3"] {
        folder
            .run(&format!("rustc --edition=2024 -Cpanic=abort {flags} --emit=llvm-ir no_std.rs"))
            .prints(0, "");
        for target in [sedge::Target::HOST, sedge::Target::Interpreter] {
            folder.run(&format!("sedge run --target {target} no_std.ll")).prints(0, &expected);
        }
    }
}
