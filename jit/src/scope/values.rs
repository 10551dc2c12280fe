//! Reads and writes variables by their names.

use sedge_ir::{self as ir, ByteOrder};

use super::{Entry, Scope};
use crate::cells::{self, Cell};
use crate::{Data, Error, Scalar};

/// A variable is a global of the type of `T`, or data that has the size of one `T` on the target.
impl Scope {
    /// Reads a variable.
    pub fn get<T: Scalar>(&self, name: &str) -> Result<T, Error> {
        let entry = self.known(name)?;
        let Some(data) = self.as_variable(&entry, T::PARAM.0.ty)? else {
            return Ok(entry.global(name)?.get());
        };
        let bytes = &mut [0; size_of::<Cell>()][..data.size()];
        data.read_slice(0, bytes)?;
        self.swap_with_little_endian(bytes);
        Ok(T::from_cell(cells::from_le_bytes(bytes)))
    }

    /// Writes a variable.
    pub fn set<T: Scalar>(&self, name: &str, value: T) -> Result<(), Error> {
        let entry = self.known(name)?;
        let Some(data) = self.as_variable(&entry, T::PARAM.0.ty)? else {
            return entry.global(name).map(|global| global.set(value));
        };
        let bytes = &mut value.into_cell().to_le_bytes()[..data.size()];
        self.swap_with_little_endian(bytes);
        data.write_slice(0, bytes)
    }

    /// `None` unless it is data.
    fn as_variable<'e>(&self, entry: &'e Entry, ty: ir::Type) -> Result<Option<&'e Data>, Error> {
        let size = self.engine().target().layout().size_of(ty) as usize;
        match entry {
            Entry::Data(data) if data.size() == size => Ok(Some(data)),
            Entry::Data(data) => Err(entry.is_not(data.name(), format_args!("one {ty}"))),
            Entry::Func(..) | Entry::Global(..) => Ok(None),
        }
    }

    fn swap_with_little_endian(&self, bytes: &mut [u8]) {
        if self.engine().target().layout().byte_order == ByteOrder::Big {
            bytes.reverse();
        }
    }
}
