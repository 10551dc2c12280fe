//! Reads the comments that say what a file test checks.

use std::fmt;

use sedge_ir::text::{parse_symbol_name, tokens};

use super::launches::Launch;
use crate::{Engine, Floats, Language, Target, TrapKind};

#[derive(Default)]
pub struct Directives<'t> {
    /// `None` for all.
    pub targets: Option<Vec<Target>>,
    pub floats: Floats,
    pub runs: Vec<Run<'t>>,
    pub launches: Vec<Launch>,
    pub searches: Vec<Search<'t>>,
    /// The line of `; verify`.
    pub verifies: Option<usize>,
    /// What the error must say, if the file is to be refused.
    pub errors: Vec<(usize, &'t str)>,
}

/// A directive that runs code.
pub enum Step<'d> {
    Run(&'d Run<'d>),
    Launch(&'d Launch),
}

/// `; run: @f(1, 2) == 3`
pub struct Run<'t> {
    pub line: usize,
    /// The target of `; run except ptx: ...`
    pub skipped: Option<Target>,
    pub function: Box<str>,
    pub args: Vec<&'t str>,
    pub outcome: Outcome<'t>,
}

pub enum Outcome<'t> {
    Results(Vec<&'t str>),
    Trap(TrapKind),
}

/// `; expect x86_64: text`, or `; reject x86_64: text`
pub struct Search<'t> {
    pub line: usize,
    pub target: Target,
    pub text: &'t str,
    pub must_appear: bool,
    /// The next function that the file defines. With none, the search is of the whole file.
    pub function: Option<Box<str>>,
}

impl<'t> Directives<'t> {
    /// An error has its line.
    pub fn read(text: &'t str) -> Result<Directives<'t>, (usize, String)> {
        let directives = Directives::read_any(text)?;
        if directives.is_empty() { Err((1, "the file checks nothing".into())) } else { Ok(directives) }
    }

    /// It is no error if there are none.
    pub fn read_any(text: &'t str) -> Result<Directives<'t>, (usize, String)> {
        let (mut directives, mut layout) = (Directives::default(), None);
        for (line, content) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
            if let Some(comment) = content.strip_prefix(';') {
                directives.add(line, comment.trim_start_matches(';')).map_err(|cause| (line, cause))?;
            } else if ends_with_check(content) {
                return Err((line, "a directive needs a line of its own".into()));
            } else if content.starts_with("target datalayout") {
                layout = Some(content);
            } else if let Some(name) = defined_function(content) {
                let waiting =
                    directives.searches.iter_mut().rev().take_while(|search| search.function.is_none());
                waiting.for_each(|search| search.function = Some(name.clone()));
            }
        }
        match directives.errors.first() {
            Some(&(line, _)) if directives.has_checks() => {
                return Err((line, "a file that is refused can check nothing else".into()));
            }
            None if directives.targets.is_none() => directives.targets = layout.and_then(targets_that_fit),
            _ => {}
        }
        Ok(directives)
    }

    fn is_empty(&self) -> bool {
        !self.has_checks() && self.errors.is_empty()
    }

    fn has_checks(&self) -> bool {
        let has_calls = !self.runs.is_empty() || !self.launches.is_empty();
        has_calls || !self.searches.is_empty() || self.verifies.is_some()
    }

    pub fn covers(&self, target: Target) -> bool {
        self.targets.as_ref().is_none_or(|targets| targets.contains(&target))
    }

    /// The calls and the launches, in the order of their lines. Only a GPU has kernels.
    pub fn steps_on(&self, target: Target) -> Vec<Step<'_>> {
        let runs = self.runs.iter().filter(|run| run.skipped != Some(target)).map(Step::Run);
        let launches = self.launches.iter().filter(|_| target == Target::Ptx).map(Step::Launch);
        let mut steps: Vec<_> = runs.chain(launches).collect();
        steps.sort_by_key(Step::line);
        steps
    }

    fn add(&mut self, line: usize, comment: &'t str) -> Result<(), String> {
        let (head, rest) = comment.split_once(':').map_or((comment, ""), |(head, rest)| (head, rest.trim()));
        let target = |name: &str| name.parse::<Target>().map_err(|error| error.to_string());
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            ["run" | "launch" | "error" | "targets" | "floats"]
            | ["expect" | "reject", _]
            | ["run", "except", _]
                if rest.is_empty() =>
            {
                return Err(format!("`{}` needs a colon, and something after it", head.trim()));
            }
            ["run"] => self.runs.push(Run::read(line, rest)?),
            ["run", "except", name] => {
                self.runs.push(Run { skipped: Some(target(name)?), ..Run::read(line, rest)? });
            }
            ["verify"] if rest.is_empty() => self.verifies = Some(line),
            ["launch"] => self.launches.push(Launch::read(line, rest)?),
            ["error"] => self.errors.push((line, rest)),
            ["floats"] => self.floats = rest.parse::<Floats>().map_err(|error| error.to_string())?,
            ["targets"] => {
                // Another version of Sedge may have the others.
                let known: Vec<_> = rest.split_whitespace().flat_map(target).collect();
                if known.is_empty() {
                    return Err(format!("none of the targets `{rest}` exists"));
                }
                self.targets = Some(known);
            }
            [verb @ ("expect" | "reject"), name] => {
                let (target, must_appear) = (target(name)?, verb == "expect");
                self.searches.push(Search { line, target, text: rest, must_appear, function: None });
            }
            ["expect" | "reject"] => return Err(format!("`{}` needs a target", head.trim())),
            // A check with a slip in its keyword would otherwise pass for a comment.
            [_] if rest.starts_with('@') && rest.contains("==") => {
                return Err(format!("unknown directive `{}`", head.trim()));
            }
            [verb @ ("run" | "launch"), call, ..] if call.starts_with('@') => {
                return Err(format!("`{verb}` needs a colon"));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Step<'_> {
    pub fn line(&self) -> usize {
        match self {
            Step::Run(run) => run.line,
            Step::Launch(launch) => launch.line,
        }
    }

    pub fn function(&self) -> &str {
        match self {
            Step::Run(run) => &run.function,
            Step::Launch(launch) => &launch.kernel,
        }
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.function())?;
        if let Step::Run(run) = self { write!(f, "({})", run.args.join(", ")) } else { Ok(()) }
    }
}

impl<'t> Run<'t> {
    fn read(line: usize, text: &'t str) -> Result<Run<'t>, String> {
        let call = name_after_at(text).filter(|_| text.starts_with('@')).and_then(|(function, rest)| {
            let (args, rest) = rest.strip_prefix('(')?.split_once(')')?;
            Some((function, args, rest.trim()))
        });
        let (function, args, rest) = call.ok_or("expected a call such as `@f(1, 2)`")?;
        let outcome = match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Outcome::Results(Vec::new()),
            ["traps", ref kind @ ..] if let Some(kind) = trap_kind(kind) => Outcome::Trap(kind),
            _ if let Some(results) = rest.strip_prefix("==").filter(|results| !results.is_empty()) => {
                Outcome::Results(split_values(results))
            }
            _ => return Err(format!("expected `== RESULTS` or `traps KIND`, found `{rest}`")),
        };
        Ok(Run { line, skipped: None, function, args: split_values(args), outcome })
    }
}

pub fn trap_kind(words: &[&str]) -> Option<TrapKind> {
    Some(match words {
        ["unreachable"] => TrapKind::Unreachable,
        ["division_by_zero"] => TrapKind::DivisionByZero,
        ["integer_overflow"] => TrapKind::IntegerOverflow,
        ["stack_overflow"] => TrapKind::StackOverflow,
        ["fault"] => TrapKind::Fault,
        ["user", code] => TrapKind::User(code.parse().ok()?),
        _ => return None,
    })
}

/// Splits at the commas that are not inside a vector, a list or a struct.
pub fn split_values(list: &str) -> Vec<&str> {
    if list.trim().is_empty() {
        return Vec::new();
    }
    let mut is_inside = false;
    let is_separator = |c| {
        is_inside = "<[{".contains(c) || is_inside && !">]}".contains(c);
        c == ',' && !is_inside
    };
    list.split(is_separator).map(str::trim).collect()
}

/// Whether a line of code has a comment that was surely meant as a directive.
fn ends_with_check(line: &str) -> bool {
    let Some((_, comment)) = line.split_once(';').filter(|(code, _)| !code.contains('"')) else {
        return false;
    };
    let mut directives = Directives::default();
    directives.add(0, comment).is_ok() && directives.has_checks()
}

/// Those that take LLVM's `target datalayout` line. `None` if none does, so that each test fails and says why.
fn targets_that_fit(layout: &str) -> Option<Vec<Target>> {
    let fits = |&target: &Target| {
        Engine::new(target).and_then(|engine| engine.parse(Language::Llvm, "layout", layout)).is_ok()
    };
    Some(Target::ALL.iter().copied().filter(fits).collect::<Vec<_>>()).filter(|targets| !targets.is_empty())
}

/// The name in a line that begins a function's body, in either language.
fn defined_function(line: &str) -> Option<Box<str>> {
    let (keywords, _) = line.split_once('@')?;
    let mut keywords = keywords.split_whitespace();
    let is_definition = line.contains('{') && keywords.any(|word| word == "func" || word == "define");
    name_after_at(line).filter(|_| is_definition).map(|(name, _)| name)
}

/// The first `@name` or `@"name"`, with the escapes of either language, and what follows it.
pub fn name_after_at(text: &str) -> Option<(Box<str>, &str)> {
    let from_at = &text[text.find('@')?..];
    let Some(quoted) = from_at.strip_prefix("@\"") else {
        return from_at.find('(').map(|end| (from_at[1..end].trim_end().into(), &from_at[end..]));
    };
    if let Some(token) = tokens(from_at).next()
        && let Some(name) = parse_symbol_name(token)
    {
        return Some((name, &from_at[token.len()..]));
    }
    let (written, rest) = quoted.split_once('"')?;
    Some((String::from_utf8_lossy(&sedge_ir::llvm::unescape(written)).into(), rest))
}
