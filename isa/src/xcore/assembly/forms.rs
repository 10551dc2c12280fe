//! Finds the row of the table that a line is written in.
//!
//! Only a row can tell a register from a symbol, since C's names may be `r1` or `sp`, as in `ldw r0, dp[r1]`. So each
//! row with the mnemonic is tried on a copy of the cursor, as far as its value, which is always the last operand.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Assembly, Code};
use crate::assembler::{Cursor, Error, Parser, Result};
use crate::xcore::row::PACKED_VALUES;
use crate::xcore::{Instruction, Kind, Opcode, REGISTER_NAMES, Relocation};

/// The operands that these leave out are zero.
const ALIASES: [(Opcode, &str); 2] = [(Opcode::AddImm, "mov A, B"), (Opcode::AddImm, "nop")];

static FORMS: LazyLock<HashMap<&str, Vec<Form>>> = LazyLock::new(|| {
    // `ldaw r0, r1[-2]` is read as the forward form, since its sign is part of an expression.
    let opcodes = Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::LdawBackImm);
    let mut forms = HashMap::<_, Vec<_>>::new();
    for (opcode, syntax) in opcodes.map(|&opcode| (opcode, opcode.row().syntax)).chain(ALIASES) {
        let (mnemonic, operands) = syntax.split_once(' ').unwrap_or((syntax, ""));
        forms.entry(mnemonic).or_default().push(Form::new(opcode, operands));
    }
    forms
});

struct Form {
    opcode: Opcode,
    /// It stops at a value.
    tokens: Vec<Token>,
    /// What follows the value, if there is one.
    closing: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Word(&'static str),
    Sign(&'static str),
    Operand(Kind),
    End,
}

/// How far a line follows a form.
struct Attempt<'t> {
    form: &'static Form,
    cursor: Cursor<'t>,
    instruction: Instruction,
    missing: Option<Token>,
}

pub fn read(parser: &mut Parser<'_, Assembly>) -> Result<Code> {
    let (start, mnemonic) = (parser.cursor, parser.cursor.peek_name());
    let Some(forms) = FORMS.get(&*mnemonic.to_ascii_lowercase()) else {
        return Err(start.expected("an instruction"));
    };
    parser.cursor.take(mnemonic.len());
    let attempts = || forms.iter().map(|form| form.attempt(parser.cursor));
    // Of the two rows for `ldw r11, cp[x]`, the one that is only for r11 reaches further.
    let best =
        attempts().filter(|it| it.missing.is_none()).min_by_key(|it| it.instruction.row().operands().len());
    let Some(Attempt { form, cursor, instruction, .. }) = best else {
        return Err(mismatch(attempts().collect()));
    };
    parser.cursor = cursor;
    let Some(closing) = form.closing else { return Ok(Code::Instruction(instruction, None)) };
    let value = parser.expression()?;
    if !closing.is_empty() {
        parser.cursor.expect(closing)?;
    }
    Ok(Code::Instruction(instruction, Some(value)))
}

/// Says what the forms that got furthest need there.
fn mismatch(mut attempts: Vec<Attempt<'_>>) -> Error {
    attempts.sort_by_key(|attempt| attempt.cursor.rest().len());
    let cursor = attempts[0].cursor;
    let furthest = attempts.iter().take_while(|attempt| attempt.cursor.here() == cursor.here());
    let mut wanted = Vec::new();
    for description in furthest.filter_map(|attempt| attempt.missing).map(Token::description) {
        if !wanted.contains(&description) {
            wanted.push(description);
        }
    }
    cursor.expected(&wanted.join(" or "))
}

impl Form {
    fn new(opcode: Opcode, mut syntax: &'static str) -> Form {
        let (mut tokens, mut operands) = (Vec::new(), opcode.row().operands().iter());
        while let Some(first) = syntax.chars().next() {
            let word = syntax.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(syntax.len());
            let (text, rest) = syntax.split_at(word.max(1));
            syntax = rest.trim_start();
            let token = match first {
                'A'..='Z' => {
                    Token::Operand(operands.next().expect("a row has an operand for each capital").kind)
                }
                _ if word > 0 => Token::Word(text),
                _ => Token::Sign(text),
            };
            tokens.push(token);
            if matches!(token, Token::Operand(Kind::Unsigned | Kind::BitPosition | Kind::Distance)) {
                return Form { opcode, tokens, closing: Some(syntax) };
            }
        }
        tokens.push(Token::End);
        Form { opcode, tokens, closing: None }
    }

    fn attempt<'t>(&'static self, mut cursor: Cursor<'t>) -> Attempt<'t> {
        let (mut instruction, mut count) = (Instruction::new(self.opcode, []), 0);
        let takes_address = Relocation::of(&instruction.prefixed()).is_some();
        let missing = self.tokens.iter().copied().find(|&token| {
            let is_there = match token {
                Token::Word(word) => eat_word(&mut cursor, word),
                Token::Sign(sign) => cursor.eat(sign),
                Token::End => cursor.is_at_statement_end(),
                Token::Operand(kind @ (Kind::Register | Kind::AnyRegister)) => {
                    let register = eat_register(&mut cursor, kind);
                    instruction.operands[count] = register.unwrap_or_default();
                    count += 1;
                    register.is_some()
                }
                Token::Operand(_) => takes_address || !looks_like_register(cursor),
            };
            !is_there
        });
        Attempt { form: self, cursor, instruction, missing }
    }
}

impl Token {
    fn description(self) -> String {
        match self {
            Token::Word(text) | Token::Sign(text) => format!("`{text}`"),
            Token::Operand(Kind::Register) => "a register from r0 to r11".into(),
            Token::Operand(Kind::AnyRegister) => "a register".into(),
            Token::Operand(_) => "a constant".into(),
            Token::End => "the end of the line".into(),
        }
    }
}

fn eat_word(cursor: &mut Cursor<'_>, word: &str) -> bool {
    let name = cursor.peek_name();
    name.eq_ignore_ascii_case(word) && cursor.eat(name)
}

fn eat_register(cursor: &mut Cursor<'_>, kind: Kind) -> Option<i32> {
    let name = cursor.peek_name();
    let number = REGISTER_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name))? as i32;
    let is_allowed = kind == Kind::AnyRegister || number < PACKED_VALUES;
    (is_allowed && cursor.eat(name)).then_some(number)
}

/// It may be one that does not exist, such as `r12`, or an index that is subtracted.
fn looks_like_register(mut cursor: Cursor<'_>) -> bool {
    cursor.eat("-");
    let number = cursor.peek_name().strip_prefix(['r', 'R']);
    number.is_some_and(|number| number.parse::<u8>().is_ok())
        || eat_register(&mut cursor, Kind::AnyRegister).is_some()
}
