//! Turns text into bytecode, in one pass.

use std::sync::Arc;

use crate::bytecode::{Instruction, Op, Operator, Place, Prototype};
use crate::heap::Value;
use crate::runtime::{Outcome, Runtime};

const MOST_NESTING: usize = 100;
/// From the loosest binding to the tightest.
const OPERATORS: [&[(&str, Operator)]; 3] = [
    &[("==", Operator::Equal), ("<", Operator::Less)],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide)],
];

#[derive(Default)]
struct Function<'t> {
    code: Vec<Instruction>,
    depth: usize,
    locals: Vec<(&'t str, usize)>,
    captures: Vec<&'t str>,
}

struct Parser<'t> {
    runtime: &'t Runtime,
    rest: &'t str,
    line: u32,
    nesting: usize,
    function: Function<'t>,
    enclosing: Vec<Function<'t>>,
}

/// Gives a function of no arguments that does what the text says.
pub fn parse(runtime: &Runtime, text: &str, line: u32) -> Outcome<Arc<Prototype>> {
    let function = Function { depth: 1, ..Function::default() };
    let mut parser = Parser { runtime, rest: text, line, nesting: 0, function, enclosing: Vec::new() };
    parser.sequence("")?;
    parser.emit(Op::Return);
    runtime.add_prototype("input", 0, parser.function.code)
}

impl<'t> Parser<'t> {
    fn peek(&mut self) -> &'t str {
        let trimmed = self.rest.trim_start();
        self.line += self.rest[..self.rest.len() - trimmed.len()].matches('\n').count() as u32;
        self.rest = trimmed;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let length = match trimmed.chars().next() {
            Some('"') => trimmed[1..].find('"').map_or(1, |end| end + 2),
            Some(c) if is_in_word(c) => trimmed.find(|c| !is_in_word(c)).unwrap_or(trimmed.len()),
            _ if trimmed.starts_with("==") => 2,
            other => other.map_or(0, char::len_utf8),
        };
        &trimmed[..length]
    }

    fn next(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    fn accept(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.accept(token) { Ok(()) } else { self.fail(&format!("`{token}`")) }
    }

    fn name(&mut self) -> Outcome<&'t str> {
        if self.peek().starts_with(char::is_alphabetic) { Ok(self.next()) } else { self.fail("a name") }
    }

    fn fail<T>(&mut self, wanted: &str) -> Outcome<T> {
        let found = self.peek();
        Err(format!("line {}: expected {wanted}, found `{found}`", self.line).into())
    }

    /// Gives the instruction's index.
    fn emit(&mut self, op: Op) -> usize {
        let ((taken, left), Function { code, depth, .. }) = (op.effect(), &mut self.function);
        code.push(Instruction { op, line: self.line, depth: *depth, is_generic: false.into() });
        *depth = *depth - taken + left;
        code.len() - 1
    }

    /// Has a jump lead to the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.function.code.len();
        if let Op::Jump(target) | Op::JumpUnless(target) = &mut self.function.code[jump].op {
            *target = here;
        }
    }

    /// Statements up to a closing token. The last one's value is the result.
    fn sequence(&mut self, end: &str) -> Outcome<()> {
        let (depth, locals) = (self.function.depth, self.function.locals.len());
        self.emit(Op::Push(Value::NIL));
        while !self.accept(end) {
            if self.accept("let") { self.binding(end.is_empty()) } else { self.expression("lambda") }?;
            self.accept(";");
        }
        self.emit(Op::Slide(self.function.depth - depth - 1));
        self.function.locals.truncate(locals);
        Ok(())
    }

    fn binding(&mut self, is_global: bool) -> Outcome<()> {
        let name = self.name()?;
        self.expect("=")?;
        self.expression(name)?;
        if is_global {
            self.emit(Op::Set(self.runtime.global(name)?));
        } else {
            self.function.locals.push((name, self.function.depth - 1));
        }
        Ok(())
    }

    fn block(&mut self) -> Outcome<()> {
        self.expect("{").and_then(|()| self.sequence("}"))
    }

    /// `name` is for a function, if that is what follows.
    fn expression(&mut self, name: &str) -> Outcome<()> {
        self.nesting += 1;
        match self.peek() {
            _ if self.nesting > MOST_NESTING => self.fail("less nesting"),
            "fn" => self.closure(name),
            "if" => self.choice(),
            "while" => self.repetition(),
            _ => self.operation(0),
        }?;
        self.nesting -= 1;
        Ok(())
    }

    fn closure(&mut self, name: &str) -> Outcome<()> {
        self.next();
        self.expect("(")?;
        let mut locals = Vec::new();
        while !self.accept(")") {
            locals.push((self.name()?, locals.len() + 1));
            self.accept(",");
        }
        let arity = locals.len();
        let inner = Function { depth: arity + 1, locals, ..Function::default() };
        self.enclosing.push(std::mem::replace(&mut self.function, inner));
        self.block()?;
        self.emit(Op::Return);

        let outer = self.enclosing.pop().expect("it was pushed above");
        let Function { code, captures, .. } = std::mem::replace(&mut self.function, outer);
        for name in &captures {
            let place = self.resolve(name)?;
            self.emit(Op::Get(place));
        }
        self.emit(Op::Closure(self.runtime.add_prototype(name, arity, code)?, captures.len()));
        Ok(())
    }

    fn choice(&mut self) -> Outcome<()> {
        self.next();
        self.expression("lambda")?;
        let otherwise = self.emit(Op::JumpUnless(0));
        self.block()?;
        let done = self.emit(Op::Jump(0));
        self.function.depth -= 1;
        self.land(otherwise);
        if self.accept("else") {
            self.block()?;
        } else {
            self.emit(Op::Push(Value::NIL));
        }
        self.land(done);
        Ok(())
    }

    fn repetition(&mut self) -> Outcome<()> {
        self.next();
        let again = self.emit(Op::Push(Value::NIL)) + 1;
        self.expression("lambda")?;
        let done = self.emit(Op::JumpUnless(0));
        self.block()?;
        self.emit(Op::Slide(1));
        self.emit(Op::Jump(again));
        self.land(done);
        Ok(())
    }

    fn operation(&mut self, level: usize) -> Outcome<()> {
        let Some(operators) = OPERATORS.get(level) else { return self.calls() };
        self.operation(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.accept(token)) {
            self.operation(level + 1)?;
            self.emit(Op::Binary(operator));
        }
        Ok(())
    }

    fn calls(&mut self) -> Outcome<()> {
        self.atom()?;
        while self.accept("(") {
            let callee = self.function.depth;
            while !self.accept(")") {
                self.expression("lambda")?;
                self.accept(",");
            }
            self.emit(Op::Call(self.function.depth - callee));
        }
        Ok(())
    }

    fn atom(&mut self) -> Outcome<()> {
        let op = match self.peek() {
            "(" => {
                return self
                    .expect("(")
                    .and_then(|()| self.expression("lambda"))
                    .and_then(|()| self.expect(")"));
            }
            "nil" => Op::Push(Value::NIL),
            word @ ("true" | "false") => Op::Push(Value::from(word == "true")),
            word if word.starts_with(char::is_alphabetic) => return self.variable(),
            word if let Some(value) = word.parse().ok().and_then(Value::int) => Op::Push(value),
            word if let Ok(number) = word.parse() => Op::Float(number),
            word if word.len() > 1 && word.starts_with('"') => Op::Text(word.trim_matches('"').into()),
            _ => return self.fail("a value"),
        };
        self.next();
        self.emit(op);
        Ok(())
    }

    fn variable(&mut self) -> Outcome<()> {
        let op = match self.next() {
            "print" => self.expression("lambda").map(|()| Op::Print)?,
            name if self.accept("=") => {
                self.expression(name).and_then(|()| self.resolve(name)).map(Op::Set)?
            }
            name => Op::Get(self.resolve(name)?),
        };
        self.emit(op);
        Ok(())
    }

    fn resolve(&mut self, name: &'t str) -> Outcome<Place> {
        let slot = |function: &Function| function.locals.iter().rfind(|local| local.0 == name).map(|it| it.1);
        if let Some(slot) = slot(&self.function) {
            return Ok(Place::Local(slot));
        }
        if self.enclosing.iter().all(|outer| slot(outer).is_none()) {
            return self.runtime.global(name);
        }
        let captures = &mut self.function.captures;
        let index = captures.iter().position(|&known| known == name).unwrap_or(captures.len());
        captures.extend((index == captures.len()).then_some(name));
        Ok(Place::Captured(index))
    }
}
