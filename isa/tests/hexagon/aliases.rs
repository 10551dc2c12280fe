//! The other ways to write instructions and registers.

use crate::words;

/// Each alias and what it stands for, as packets.
pub fn pairs() -> impl Iterator<Item = (String, String)> {
    let pairs = include_str!("aliases.txt").lines().map(|line| line.split_once(" | ").unwrap());
    pairs.map(|(alias, meaning)| (format!("{{ {alias} }}"), format!("{{ {meaning} }}")))
}

#[test]
fn an_alias_has_the_words_of_what_it_stands_for() {
    for (alias, meaning) in pairs() {
        assert_eq!(words(&alias), words(&meaning), "{alias}");
    }
}
