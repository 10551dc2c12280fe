//! Finds the operands in a row's syntax.

/// What stands for an argument in a shape: register, pair, new value, predicate, control register,
/// control pair, modifier, immediate.
const PLACEHOLDERS: &str = "RDNPCEM#";

pub struct Syntax {
    /// As the row has it.
    pub text: String,
    /// With `$0`, `$1` and so on for the operands.
    pub template: String,
    /// With a placeholder for each argument: `R = add(R,#)` for both `Rd = add(Rs,#s16)` and `Rd = add(r29,#1)`.
    pub shape: String,
    /// One for each placeholder.
    pub arguments: Vec<Source>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Operand(usize),
    Constant(i32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extension {
    Never,
    Optional,
    Required,
}

#[derive(PartialEq)]
pub struct Operand {
    /// A Rust expression.
    pub kind: String,
    pub is_read: bool,
    pub is_written: bool,
    pub extension: Extension,
    pub field: u32,
}

impl Syntax {
    /// `field` gives the bits that the row marks with a letter.
    pub fn parse(text: &str, field: &dyn Fn(char) -> u32) -> Result<Syntax, String> {
        let (template, shape, arguments, operands) = Default::default();
        let mut syntax = Syntax { text: text.into(), template, shape, arguments, operands };
        let mut rest = text;
        while !rest.is_empty() {
            let word;
            (word, rest) = rest.split_at(word_length(rest));
            if let Some((placeholder, value)) = constant(word) {
                syntax.template += word;
                syntax.shape.push(placeholder);
                syntax.arguments.push(Source::Constant(value));
            } else if word.starts_with(|first| PLACEHOLDERS.contains(first)) {
                let found =
                    if word.starts_with('#') { immediate(word, field) } else { register(word, field) };
                let (placeholder, operand) = found.ok_or(format!("`{word}` does not agree with the bits"))?;
                syntax.add(placeholder, operand);
            } else {
                syntax.template += word;
                syntax.shape += word;
            }
        }
        Ok(syntax)
    }

    fn add(&mut self, placeholder: char, operand: Operand) {
        let index = self.operands.iter().position(|known| *known == operand).unwrap_or(self.operands.len());
        if index == self.operands.len() {
            self.operands.push(operand);
        }
        self.template += &format!("${index}");
        self.shape.push(placeholder);
        self.arguments.push(Source::Operand(index));
    }

    pub fn extension(&self) -> Extension {
        let mut extensions = self.operands.iter().map(|operand| operand.extension);
        extensions.find(|&extension| extension != Extension::Never).unwrap_or(Extension::Never)
    }

    /// The arguments from a byte of the shape on.
    pub fn arguments_from(&self, position: usize) -> &[Source] {
        &self.arguments[self.shape[..position].matches(|letter| PLACEHOLDERS.contains(letter)).count()..]
    }
}

/// The length of a name, a number, an immediate or one sign. A colon before a digit is inside a word.
fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_inside = |at: usize| match bytes[at] {
        b'#' => text[..at].bytes().all(|byte| byte == b'#'),
        b'-' => &text[..at] == "#",
        b':' => at > 0 && bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (0..bytes.len()).take_while(|&at| is_inside(at)).count().max(1)
}

/// `#-1`, `p0`, `r29` or `r31:30`.
fn constant(word: &str) -> Option<(char, i32)> {
    let (placeholder, number) = match (word.split_at(1), word.split_once(':')) {
        (("#", number), _) => ('#', number),
        (("p", number), _) => ('P', number),
        (("r", number), None) => ('R', number),
        (("r", _), Some((_, low))) => ('D', low),
        _ => return None,
    };
    Some((placeholder, number.parse().ok()?))
}

fn register(word: &str, field: &dyn Fn(char) -> u32) -> Option<(char, Operand)> {
    let (class, letters) = word.split_at(1);
    let letter = letters.chars().next()?;
    let field = field(letter);
    let (placeholder, kind) = match (class, letters.len(), field.count_ones()) {
        ("R", 1, 5) => ('R', "Register"),
        ("R", 1, 4) => ('R', "ShortRegister"),
        ("R", 2, 5) => ('D', "Pair"),
        ("R", 2, 3) => ('D', "ShortPair"),
        ("N", 1, 3) => ('N', "NewValue"),
        ("P", 1, 2) => ('P', "Predicate"),
        ("C", 1, 5) => ('C', "Control"),
        ("C", 2, 5) => ('E', "ControlPair"),
        ("M", 1, 1) => ('M', "Modifier"),
        _ => return None,
    };
    let (is_read, is_written) = ("stuvxy".contains(letter), "dexy".contains(letter));
    Some((
        placeholder,
        Operand { kind: kind.into(), is_read, is_written, extension: Extension::Never, field },
    ))
}

fn immediate(word: &str, field: &dyn Fn(char) -> u32) -> Option<(char, Operand)> {
    let (word, extension) = match (word.strip_prefix("##"), word.strip_suffix('x')) {
        (Some(word), _) => (word, Extension::Required),
        (_, Some(word)) => (&word[1..], Extension::Optional),
        _ => (&word[1..], Extension::Never),
    };
    let (letter, size) = word.split_at_checked(1)?;
    let (bits, scale) = size.split_once(':').unwrap_or((size, "0"));
    let field = field(if "SU".contains(letter) { 'I' } else { 'i' });
    let (is_signed, is_pc_relative) = ("sSr".contains(letter), letter == "r");
    let kind = format!(
        "Immediate(Immediate {{ is_signed: {is_signed}, bits: {bits}, scale: {scale}, \
         is_pc_relative: {is_pc_relative}, extension: Extension::{extension:?} }})"
    );
    let operand = Operand { kind, is_read: false, is_written: false, extension, field };
    (bits.parse() == Ok(field.count_ones())).then_some(('#', operand))
}
