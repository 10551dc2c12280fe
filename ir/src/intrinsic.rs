//! The names of the operations that only one target has.

use std::fmt;

/// A target and one of its operations, such as `hexagon.A2_addsat`. Only that target knows what it means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntrinsicName(Box<str>);

impl IntrinsicName {
    /// `None` unless the text is two or more words of ASCII letters, digits and `_`, with dots between them.
    pub fn new(text: &str) -> Option<IntrinsicName> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let is_name = text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.contains('.')
            && text.split('.').all(is_word);
        is_name.then(|| IntrinsicName(text.into()))
    }

    pub fn target(&self) -> &str {
        self.parts().0
    }

    pub fn operation(&self) -> &str {
        self.parts().1
    }

    fn parts(&self) -> (&str, &str) {
        self.0.split_once('.').expect("a name has a dot")
    }
}

impl fmt::Display for IntrinsicName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
