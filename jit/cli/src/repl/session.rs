//! What has been defined so far, and the commands that use it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use sedge::{Engine, Error, Item, Language, Scope, Signature, Source};
use sedge_ir::text::{parse_symbol_name, symbol_name, tokens};

use super::call;
use super::command::{self, Command, Stage};
use super::contents::{self, Element};
use crate::Failure;
use crate::files::say;

/// What errors call an entry.
const FILE_NAME: &str = "<input>";

pub struct Session {
    engine: Engine,
    scope: Scope,
    /// Every name that has been imported or defined, with its latest signature if it is a function.
    declarations: BTreeMap<Box<str>, Option<Signature>>,
    /// The module that last defined each name.
    sources: BTreeMap<Box<str>, Source>,
    last_defined: Option<Box<str>>,
}

impl Session {
    pub fn new(engine: Engine) -> Session {
        let (declarations, sources, last_defined) = Default::default();
        Session { scope: engine.scope(), engine, declarations, sources, last_defined }
    }

    /// As they are typed.
    pub fn names(&self) -> Vec<String> {
        self.declarations.keys().map(|name| symbol_name(name).to_string()).collect()
    }

    pub fn obey(&mut self, command: Command<'_>) -> Result<ControlFlow<()>, Failure> {
        match command {
            Command::Nothing => {}
            Command::Define(text) => self.define(self.parse(&without_local(text))?)?,
            Command::Load(path) => self.define(self.engine.read(path)?)?,
            Command::Call { callee, text, is_timed } => self.call(&callee, text, is_timed)?,
            Command::Read(name, element) => say(self.read(&name, element)?)?,
            Command::Show(stage, name) => say(self.show(stage, name.as_deref())?.trim_end())?,
            Command::List => self.declarations.keys().try_for_each(|name| say(self.listing(name)))?,
            Command::Help => command::print_help()?,
            Command::Quit => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Adds an import for each known name that the text uses and does not declare.
    fn parse(&self, text: &str) -> Result<Source, Error> {
        let (mut used, mut declared, mut previous) = (BTreeSet::new(), BTreeSet::new(), "");
        for token in tokens(text) {
            let is_declared = matches!(previous, "func" | "data" | "const" | "alias");
            if is_declared { &mut declared } else { &mut used }.extend(parse_symbol_name(token));
            previous = token;
        }
        let known = used.difference(&declared).filter(|&name| self.declarations.contains_key(name));
        let imports: String = known.map(|name| format!("\nimport {}", self.declaration(name))).collect();
        self.engine.parse(Language::Sir, FILE_NAME, text.trim_end().to_owned() + &imports)
    }

    fn define(&mut self, mut source: Source) -> Result<(), Failure> {
        let outcome = self.add_to_scope(source.mark_lines());
        // Only a constructor runs, and by then the definitions are in.
        if let Ok(_) | Err(Error::Trap(_) | Error::Undefined(_)) = outcome {
            self.remember(&source, outcome.as_deref().unwrap_or_default())?;
        }
        Ok(outcome.map(drop)?)
    }

    /// Gives the names that it shadows.
    fn add_to_scope(&self, source: &mut Source) -> Result<Vec<String>, Error> {
        // SAFETY: the user has asked us to run this code, as a shell would.
        unsafe { self.scope.define_shadowing_unchecked(source.import_process()) }
    }

    fn remember(&mut self, source: &Source, shadowed: &[String]) -> Result<(), Failure> {
        let shadowed: BTreeSet<_> = shadowed.iter().map(String::as_str).collect();
        for (name, signature) in source.imports().filter(|(name, _)| !self.sources.contains_key(*name)) {
            self.declarations.insert(name.into(), signature);
        }
        for (name, signature) in source.exports().filter(|(name, _)| self.scope.item(name).is_some()) {
            self.declarations.insert(name.into(), signature);
            let (verb, note) = match self.sources.insert(name.into(), source.clone()) {
                _ if shadowed.contains(name) => ("defined", ", which shadows the one that older code keeps"),
                Some(_) => ("redefined", ""),
                None => ("defined", ""),
            };
            say(format_args!("{verb} {}{note}", self.summary(name)))?;
            self.last_defined = Some(name.into());
        }
        Ok(())
    }

    fn call(&self, callee: &str, text: &str, is_timed: bool) -> Result<(), Failure> {
        let Some(signature) = self.known(callee)? else {
            return Err(refuse(callee, "is data, not a function"));
        };
        let source = self.parse(&call::caller_text(text, signature));
        source.and_then(|mut source| self.add_to_scope(&mut source)).map_err(call::without_place)?;
        let caller = self.scope.func_dyn(call::CALLER)?;
        self.scope.remove(call::CALLER);
        call::run(&self.engine, &caller, is_timed)
    }

    fn read(&self, name: &str, element: Option<Element>) -> Result<String, Failure> {
        self.known(name)?;
        let Some(Item::Data(data)) = self.scope.item(name) else { return Ok(self.listing(name)) };
        let element = match element {
            Some(element) => element,
            None => Element::of_definition(&self.definition(name)?.to_ir()),
        };
        Ok(contents::show(&data, element, self.engine.target())?)
    }

    fn show(&self, stage: Stage, name: Option<&str>) -> Result<String, Failure> {
        let name = name.or(self.last_defined.as_deref());
        let source = self.definition(name.ok_or_else(|| Failure::Other("nothing is defined yet".into()))?)?;
        Ok(match stage {
            // The first paragraph is the format's version.
            Stage::Ir => source.to_ir().split_once("\n\n").unwrap_or_default().1.to_owned(),
            Stage::Dag => source.to_dag()?,
            Stage::Assembly => source.to_assembly()?,
        })
    }

    fn definition(&self, name: &str) -> Result<Source, Failure> {
        Ok(self.sources.get(name).ok_or_else(|| refuse(name, "has no definition here"))?.extract(name)?)
    }

    fn known(&self, name: &str) -> Result<&Option<Signature>, Failure> {
        self.declarations.get(name).ok_or_else(|| refuse(name, "is neither defined nor imported"))
    }

    /// What follows `import`.
    fn declaration(&self, name: &str) -> String {
        match &self.declarations[name] {
            Some(signature) => format!("func {}{signature:#}", symbol_name(name)),
            None => format!("data {}", symbol_name(name)),
        }
    }

    fn summary(&self, name: &str) -> String {
        match self.scope.item(name) {
            Some(Item::Data(data)) if data.size() == 1 => format!("{} of 1 byte", self.declaration(name)),
            Some(Item::Data(data)) => format!("{} of {} bytes", self.declaration(name), data.size()),
            _ => self.declaration(name),
        }
    }

    fn listing(&self, name: &str) -> String {
        let note = match self.scope.item(name) {
            _ if self.sources.contains_key(name) => "",
            Some(_) => ", not defined yet",
            None => ", imported",
        };
        self.summary(name) + note
    }
}

/// An entry is a module of its own, so no other could use what is local to it. Columns stay as they were.
fn without_local(text: &str) -> String {
    const LOCAL: &str = "local";
    text.replacen(LOCAL, &" ".repeat(LOCAL.len()), usize::from(tokens(text).next() == Some(LOCAL)))
}

fn refuse(name: &str, cause: &str) -> Failure {
    Failure::Other(format!("{} {cause}", symbol_name(name)))
}
