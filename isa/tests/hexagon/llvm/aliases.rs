//! The other ways to write instructions and registers.

use super::{Differences, assemble_each};
use crate::Meaning;

#[test]
#[ignore = "needs llvm-mc-19"]
fn llvm_reads_each_alias_as_the_fixture_says() {
    let (aliases, meanings): (Vec<String>, Vec<String>) = crate::aliases::pairs().unzip();
    let mut differences = Differences::default();
    for ((alias, meaning), theirs) in aliases.iter().zip(meanings).zip(assemble_each(&aliases)) {
        if theirs.clone().and_then(|words| Meaning::of_words(&words))
            != Ok(Meaning::of_text(&meaning).unwrap())
        {
            differences.add(alias, format!("{theirs:08x?}"));
        }
    }
    differences.assert_none();
}
