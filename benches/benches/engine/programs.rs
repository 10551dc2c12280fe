//! Real programs, as `.ll` files in a folder that the user names.

use std::path::PathBuf;
use std::{env, fs};

const VARIABLE: &str = "SEDGE_BENCH_PROGRAMS";

pub struct Programs {
    folder: Option<PathBuf>,
}

impl Programs {
    pub fn from_environment() -> Programs {
        Programs { folder: env::var_os(VARIABLE).map(PathBuf::from) }
    }

    /// `None` if no folder is named.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(name).with_extension("ll"))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        let path = self.path(name)?;
        Some(fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    pub fn print_skipped(&self) {
        if self.folder.is_none() {
            println!("\nSkipped the benchmarks of Lua, SQLite, zlib and bzip2: {VARIABLE} is not set.");
            println!("docs/performance.md says how to make the folder that it should name.");
        }
    }
}
