//! Works out expressions under one layout.

use super::expression::{Form, Operator, Term};
use super::parser::Program;
use super::symbols::{Definition, Symbols};
use super::{Dialect, Expression, MAX_NESTING, Result};
use crate::object::{Binding, SymbolId, SymbolKind};

/// What an expression comes to, as seen from where it is used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Constant(i64),
    Address {
        symbol: SymbolId,
        addend: i64,
    },
    /// An address, less that of the site.
    Distance {
        symbol: SymbolId,
        addend: i64,
    },
}

/// `plus - minus + constant`, which is all that a linker can finish.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub constant: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub section: usize,
    pub offset: u64,
}

/// The value of each symbol.
#[derive(Default)]
pub(super) struct Values {
    symbols: Vec<Known>,
}

#[derive(Clone)]
struct Known {
    /// Only a label has one.
    place: Option<Place>,
    sum: Result<Sum>,
    is_weak: bool,
    is_global: bool,
    is_function: bool,
}

/// The place where some code or data goes.
pub(crate) struct Site<'a> {
    pub(super) values: &'a Values,
    pub(super) terms: &'a [Term],
    pub(super) place: Place,
    /// How many bytes the layout has set aside here so far.
    pub room: u64,
}

impl Site<'_> {
    /// For code whose operands are all constants.
    pub(super) const CONSTANT: Site<'static> = {
        static NO_VALUES: Values = Values { symbols: Vec::new() };
        Site { values: &NO_VALUES, terms: &[], place: Place { section: 0, offset: 0 }, room: 0 }
    };

    pub fn value(&self, expression: &Expression) -> Result<Value> {
        match self.values.sum(self.terms, expression)? {
            Sum { plus: None, minus: None, constant } => Ok(Value::Constant(constant)),
            Sum { plus: Some(symbol), minus: None, constant } => {
                Ok(Value::Address { symbol, addend: constant })
            }
            Sum { plus: Some(symbol), minus: Some(minus), constant }
                if let Some(to_minus) = self.reach(minus) =>
            {
                Ok(Value::Distance { symbol, addend: constant.wrapping_sub(to_minus) })
            }
            _ => Err(expression
                .span
                .error("what is subtracted must be a label in this section, or in the other's")),
        }
    }

    /// How far a symbol is from here, unless that is for the linker to say.
    pub fn distance(&self, symbol: SymbolId) -> Option<i64> {
        self.reach(symbol).filter(|_| !self.values.known(symbol).is_weak)
    }

    pub fn is_global(&self, symbol: SymbolId) -> bool {
        self.values.known(symbol).is_global
    }

    pub fn is_function(&self, symbol: SymbolId) -> bool {
        self.values.known(symbol).is_function
    }

    fn reach(&self, symbol: SymbolId) -> Option<i64> {
        self.values.place(symbol)?.distance_from(self.place)
    }
}

impl Place {
    fn distance_from(self, other: Place) -> Option<i64> {
        (self.section == other.section).then(|| self.offset.wrapping_sub(other.offset).cast_signed())
    }
}

impl Values {
    /// `equates` is from [`order_equates`].
    pub fn new<D: Dialect>(program: &Program<'_, D>, equates: &[(SymbolId, Expression)]) -> Values {
        let known = program.symbols.iter().map(|(id, symbol)| {
            let place = match symbol.definition {
                Definition::Label(position) => {
                    let section = position.section;
                    Some(Place { section, offset: program.sections.all[section].offset(position) })
                }
                _ => None,
            };
            Known {
                place,
                sum: Ok(Sum::of(id)),
                is_weak: symbol.is_weak(),
                is_global: symbol.binding == Some(Binding::Global),
                is_function: symbol.kind == SymbolKind::Function,
            }
        });
        let mut values = Values { symbols: known.collect() };
        for (id, expression) in equates {
            values.symbols[id.0 as usize].sum = values.sum(&program.terms, expression);
        }
        values
    }

    pub fn place(&self, symbol: SymbolId) -> Option<Place> {
        self.known(symbol).place
    }

    fn known(&self, symbol: SymbolId) -> &Known {
        &self.symbols[symbol.0 as usize]
    }

    pub fn sum(&self, terms: &[Term], expression: &Expression) -> Result<Sum> {
        let terms = match expression.form {
            Form::Constant(constant) => return Ok(Sum::constant(constant)),
            Form::Terms { start, end } => &terms[start..end],
        };
        let mut stack = Vec::new();
        for &term in terms {
            let sum = match term {
                Term::Constant(constant) => Sum::constant(constant),
                Term::Symbol(symbol) if self.known(symbol).is_weak => Sum::of(symbol),
                Term::Symbol(symbol) => self.known(symbol).sum.clone()?,
                Term::Operator(operator) => {
                    let (rhs, lhs) = stack.pop().zip(stack.pop()).expect("an operator follows its operands");
                    self.apply(operator, lhs, rhs).map_err(|cause| expression.span.error(cause))?
                }
            };
            stack.push(sum);
        }
        Ok(stack.pop().expect("an expression has a term"))
    }

    fn apply(&self, operator: Operator, lhs: Sum, rhs: Sum) -> std::result::Result<Sum, &'static str> {
        let (mut plus, mut minus) = match operator {
            Operator::Add => ([lhs.plus, rhs.plus], [lhs.minus, rhs.minus]),
            Operator::Subtract => ([lhs.plus, rhs.minus], [lhs.minus, rhs.plus]),
            _ if lhs.is_constant() && rhs.is_constant() => ([None; 2], [None; 2]),
            _ => return Err("an address can only be added to or subtracted from"),
        };
        let mut constant = operator.apply(lhs.constant, rhs.constant)?;
        for added in &mut plus {
            for subtracted in &mut minus {
                if let Some(distance) = self.distance(*added, *subtracted) {
                    (*added, *subtracted, constant) = (None, None, constant.wrapping_add(distance));
                }
            }
        }
        let at_most_one = |symbols: [Option<SymbolId>; 2]| match symbols {
            [symbol, None] | [None, symbol] => Ok(symbol),
            _ => Err("two addresses cannot be added"),
        };
        Ok(Sum { plus: at_most_one(plus)?, minus: at_most_one(minus)?, constant })
    }

    fn distance(&self, to: Option<SymbolId>, from: Option<SymbolId>) -> Option<i64> {
        self.place(to?)?.distance_from(self.place(from?)?)
    }
}

impl Sum {
    fn of(symbol: SymbolId) -> Sum {
        Sum { plus: Some(symbol), ..Sum::default() }
    }

    fn constant(constant: i64) -> Sum {
        Sum { constant, ..Sum::default() }
    }

    pub fn is_constant(self) -> bool {
        self.plus.is_none() && self.minus.is_none()
    }
}

/// The symbols that expressions define, each after those that it depends on.
pub(super) fn order_equates(symbols: &Symbols<'_>, terms: &[Term]) -> Result<Vec<(SymbolId, Expression)>> {
    let equates = symbols.iter().filter_map(|(id, symbol)| match symbol.definition {
        Definition::Equate(expression) => Some((expression.span.start, id)),
        _ => None,
    });
    // In the order of the text, only references to later definitions nest.
    let mut equates: Vec<_> = equates.collect();
    equates.sort_by_key(|&(start, _)| start);
    let mut walk =
        Walk { symbols, terms, visits: vec![Visit::NotYet; symbols.iter().len()], order: Vec::new() };
    equates.into_iter().try_for_each(|(_, id)| walk.visit(id, 0))?;
    Ok(walk.order)
}

struct Walk<'a> {
    symbols: &'a Symbols<'a>,
    terms: &'a [Term],
    visits: Vec<Visit>,
    order: Vec<(SymbolId, Expression)>,
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    Begun,
    Done,
}

impl Walk<'_> {
    fn visit(&mut self, id: SymbolId, depth: usize) -> Result<()> {
        let Definition::Equate(expression) = self.symbols[id].definition else { return Ok(()) };
        match self.visits[id.0 as usize] {
            Visit::Done => return Ok(()),
            Visit::Begun => return Err(expression.span.error("the symbol is defined in terms of itself")),
            Visit::NotYet if depth > MAX_NESTING => {
                return Err(expression
                    .span
                    .error(format!("definitions are nested more than {MAX_NESTING} deep")));
            }
            Visit::NotYet => self.visits[id.0 as usize] = Visit::Begun,
        }
        if let Form::Terms { start, end } = expression.form {
            for &term in &self.terms[start..end] {
                if let Term::Symbol(other) = term {
                    self.visit(other, depth + 1)?;
                }
            }
        }
        self.visits[id.0 as usize] = Visit::Done;
        self.order.push((id, expression));
        Ok(())
    }
}
