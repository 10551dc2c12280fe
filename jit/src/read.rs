//! Reads files and text into a [`Source`].

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use sedge_ir as ir;
use sedge_ir::verify::MAX_TEXT_BYTES;

use crate::diagnostic::{Text, explain};
use crate::{Engine, Error, Module, Source, Target, compile, simulated};

/// The forms of text that a module can be read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// Sedge IR, as in a `.sir` file.
    Sir,
    /// LLVM IR, as in a `.ll` file. It needs the Cargo feature `llvm`.
    Llvm,
    /// An emulated target's assembly, as in a `.s` or `.ptx` file.
    Assembly,
}

impl Language {
    pub(crate) fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "sir" => Some(Language::Sir),
            "ll" => Some(Language::Llvm),
            "s" | "ptx" => Some(Language::Assembly),
            _ => None,
        }
    }
}

/// Whether a path has this extension, in either case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Reads a file, unless it is too long to be IR. A pipe or a device does not say how long it is.
pub fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    let (file, most, mut bytes) = (File::open(path)?, MAX_TEXT_BYTES as u64, Vec::new());
    let size = file.metadata()?.len();
    if size <= most {
        bytes.try_reserve_exact(size as usize)?;
        if file.take(most + 1).read_to_end(&mut bytes)? <= MAX_TEXT_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::new(ErrorKind::FileTooLarge, format!("the text is longer than {} MiB", most >> 20)))
}

impl Engine {
    /// [Reads](Engine::read) and [defines](Source::define) a file that imports nothing.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        self.read(path)?.define()
    }

    /// Reads and verifies a `.sir` or `.ll` file. For an emulated target it also reads a `.s` file, and by any
    /// other name an ELF object, a static executable or an `.xe` file. For PTX it reads a `.ptx` file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Source, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let language = match Language::of(path) {
            Some(_) if has_extension(path, "ptx") && self.target() != Target::Ptx => {
                return Err(Error::invalid(format!("{name} is PTX, and the target is {}", self.target())));
            }
            Some(language) => language,
            None if self.target() == Target::Ptx => {
                return Err(Error::invalid(format!("{name} is not a .ptx, .sir or .ll file")));
            }
            None if self.target().is_emulated() => return self.read_elf(path),
            None => return Err(Error::invalid(format!("{name} is neither a .sir file nor a .ll file"))),
        };
        let bytes = read_text(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        match String::from_utf8(bytes) {
            Ok(contents) => self.parse(language, &name, contents),
            Err(error) => {
                let fault =
                    ir::Error::at(error.utf8_error().valid_up_to() as u32, "the file is not UTF-8 text");
                let contents = String::from_utf8_lossy(error.as_bytes()).into_owned();
                Err(explain(fault, Some(&Text { name, contents })))
            }
        }
    }

    /// Reads and verifies a module from text. Errors give `name` as its file.
    pub fn parse(&self, language: Language, name: &str, text: impl Into<String>) -> Result<Source, Error> {
        let text = Text { name: name.to_owned(), contents: text.into() };
        let parsed = match language {
            Language::Sir => ir::text::parse(&text.contents, self.target().layout()),
            #[cfg(feature = "llvm")]
            Language::Llvm => compile::import_llvm(self, &text.contents),
            #[cfg(not(feature = "llvm"))]
            Language::Llvm => return Err(Error::needs_feature(&format!("reading {name}"), "llvm")),
            Language::Assembly if self.target() == Target::Ptx => {
                simulated::check_syntax(&text)?;
                let mut source = Source::from_verified(self, Arc::default(), Some(text));
                source.is_ptx = true;
                return Ok(source);
            }
            Language::Assembly if self.target().is_emulated() => return self.assemble(text),
            Language::Assembly => {
                let cause =
                    format!("{name} is assembly, which needs an emulated target and not {}", self.target());
                return Err(Error::invalid(cause));
            }
        };
        let verified = parsed.and_then(|module| compile::verify(self, &module).map(|()| module));
        let mut module = verified.map_err(|fault| explain(fault, Some(&text)))?;
        self.optimize(&mut module);
        Ok(Source::from_verified(self, Arc::new(module), Some(text)))
    }
}
