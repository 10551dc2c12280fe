//! What an editor needs to know of text that is not yet a module.

use std::iter;

use super::cursor::Cursor;
use super::lexer::{Kind, Token, token_at};
use crate::{BinaryOp, BulkOp, ConvertOp, OverflowOp, TernaryOp, UnaryOp};

/// Those that are no operation's name.
const OTHER_MNEMONICS: &str = "icmp fcmp select ptradd splat extract insert shuffle reduce load store atomic \
    cmpxchg fence alloca stack.save stack.restore va.start va.copy va.arg frame.address return.address \
    stack.entry registers.save trampoline.init call intrinsic asm trap.if jump branch switch jump.indirect ret \
    tailcall eh.return trap";

/// The tokens of any text, as they are written. Comments are left out.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let next = |last: &Token<'_>| Some(token_at(text, last.end()));
    let tokens = iter::successors(Some(token_at(text, 0)), next);
    tokens.take_while(|token| token.kind != Kind::End).map(|token| token.text)
}

/// The name that a token such as `@main` or `@"two words"` spells.
pub fn parse_symbol_name(token: &str) -> Option<Box<str>> {
    token.starts_with('@').then(|| Cursor::new(token).ok()?.symbol_name().ok())?
}

/// Every word that starts an instruction.
pub fn mnemonics() -> impl Iterator<Item = &'static str> {
    (UnaryOp::ALL.iter().map(|op| op.name()))
        .chain(BinaryOp::ALL.iter().map(|op| op.name()))
        .chain(TernaryOp::ALL.iter().map(|op| op.name()))
        .chain(OverflowOp::ALL.iter().map(|op| op.name()))
        .chain(ConvertOp::ALL.iter().map(|op| op.name()))
        .chain(BulkOp::ALL.iter().map(|op| op.name()))
        .chain(OTHER_MNEMONICS.split(' '))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataLayout;

    #[test]
    fn the_parser_knows_each_mnemonic() {
        let is_unknown = |word: &str| {
            let parsed = crate::text::parse(&format!("func @f() {{\n{word}\n}}"), DataLayout::LITTLE_64);
            parsed.is_err_and(|error| error.cause.contains("there is no instruction"))
        };
        assert!(is_unknown("nonsense"));
        assert_eq!(mnemonics().find(|word| is_unknown(word)), None);
    }
}
