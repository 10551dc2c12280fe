//! Builders. C knows a value, a block or a variable by its builder's number and its index in a table.

mod arithmetic;
mod calls;
mod control;
mod memory;
mod values;

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use sedge::{Block, Builder, Definition, Value, Var};

use crate::boundary::{Array, Count, catch};
use crate::error::{Failure, Result, misuse};

/// A `sedge_builder`. It is empty once it has been finished.
pub struct Building(RefCell<Option<Draft>>);

struct Draft {
    b: Builder,
    values: Table<Value>,
    blocks: Table<Block>,
    vars: Table<Var>,
    position: Cell<u32>,
    /// The first call that we could not pass on. Those after it are ignored.
    mistake: Option<Box<Failure>>,
}

/// The default is no builder's.
#[repr(C)]
struct Id<T>(u64, PhantomData<T>);

struct Table<T> {
    builder: u32,
    noun: &'static str,
    rows: RefCell<Vec<T>>,
}

impl Building {
    pub fn new(b: Builder) -> Building {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1;
        Building(RefCell::new(Some(Draft {
            b,
            values: Table::new(number, "value"),
            blocks: Table::new(number, "block"),
            vars: Table::new(number, "variable"),
            position: Cell::new(0),
            mistake: None,
        })))
    }

    pub fn finish(&self) -> Result<Definition> {
        let draft = self.0.take().ok_or_else(|| misuse("the builder has been finished"))?;
        // SAFETY: C vouches for its code.
        draft.mistake.map_or_else(|| Ok(unsafe { draft.b.finish_unchecked() }?), Err)
    }
}

/// Runs the body of a `sedge_build_` function, and keeps any error for later.
fn build<T: Default>(building: Option<&Building>, work: impl FnOnce(&Draft) -> Result<T>) -> T {
    let Some(Ok(mut draft)) = building.map(|building| building.0.try_borrow_mut()) else {
        return T::default();
    };
    let Some(draft) = draft.as_mut().filter(|draft| draft.mistake.is_none()) else { return T::default() };
    catch(|| work(draft)).unwrap_or_else(|mistake| {
        draft.mistake = Some(mistake.at(draft.position.get()));
        T::default()
    })
}

/// The same for one that gives a value.
fn value(building: Option<&Building>, work: impl FnOnce(&Draft) -> Result<Value>) -> Id<Value> {
    build(building, |d| work(d).map(|value| d.values.add(value)))
}

impl Draft {
    fn value(&self, id: Id<Value>) -> Result<Value> {
        self.values.get(id)
    }

    fn list(&self, ids: &Array<Id<Value>>, count: Count, name: &str) -> Result<Vec<Value>> {
        ids.get(count, name)?.iter().map(|&id| self.value(id)).collect()
    }
}

impl<T: Copy> Table<T> {
    fn new(builder: u32, noun: &'static str) -> Table<T> {
        Table { builder, noun, rows: RefCell::default() }
    }

    fn add(&self, row: T) -> Id<T> {
        let mut rows = self.rows.borrow_mut();
        rows.push(row);
        Id(u64::from(self.builder) << u32::BITS | (rows.len() - 1) as u64, PhantomData)
    }

    fn get(&self, id: Id<T>) -> Result<T> {
        let (builder, index) = ((id.0 >> u32::BITS) as u32, id.0 as u32);
        let row = self.rows.borrow().get(index as usize).copied().filter(|_| builder == self.builder);
        row.ok_or_else(|| misuse(format!("a {} does not belong to this builder", self.noun)))
    }
}

impl<T> Default for Id<T> {
    fn default() -> Id<T> {
        Id(0, PhantomData)
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Id<T> {
        *self
    }
}

impl<T> Copy for Id<T> {}

/// Defines the operations of one of the header's enums, in its order, and the way to look one up.
macro_rules! operations {
    ($name:ident from $first:literal, $noun:literal, $type:ty: $($method:ident)*) => {
        fn $name(op: u32) -> $crate::error::Result<$type> {
            #[allow(clippy::unused_unit)]
            const TABLE: &[$type] = &[$(sedge::Builder::$method),*];
            $crate::boundary::look_up(TABLE, $first, op, $noun)
        }
    };
}
use operations;
