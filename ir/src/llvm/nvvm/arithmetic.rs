//! The PTX instruction for each of NVIDIA's intrinsics that only computes.
//!
//! LLVM names types as C does and puts modifiers around them, as in `f2ui.rz.ftz` and `add.rm.ftz.f`.
//! Whether PTX has the instruction that comes of respelling a name is for the target to say.

/// PTX's name for one of LLVM's abbreviations.
fn type_suffix(abbreviation: &str) -> Option<&'static str> {
    Some(match abbreviation {
        "s" => "s16",
        "us" => "u16",
        "i" => "s32",
        "ui" => "u32",
        "ll" => "s64",
        "ull" => "u64",
        "f" | "ff" | "f32" => "f32",
        "d" | "f64" => "f64",
        "h" | "f16" => "f16",
        "bf16" => "bf16",
        "f16x2" => "f16x2",
        "bf16x2" => "bf16x2",
        "tf32" => "tf32",
        _ => return None,
    })
}

pub fn instruction(words: &[&str]) -> Option<String> {
    let spell = |parts: &[&[&str]]| Some(parts.concat().join("."));
    match *words {
        ["prmt" | "fns"] => spell(&[words, &["b32"]]),
        ["sqrt", "f"] => spell(&[&["sqrt.rn.f32"]]),
        ["idp4a", lhs, rhs] => Some(format!("dp4a.{lhs}32.{rhs}32")),
        ["mul24", ty] => spell(&[&["mul24.lo", type_suffix(ty)?]]),
        [head, rounding, ref modifiers @ ..]
            if let Some((from, to)) = head.split_once('2')
                && let (Some(from), Some(to)) = (type_suffix(from), type_suffix(to)) =>
        {
            let is_to_integer = to.starts_with(['s', 'u']);
            let rounding = format!("{rounding}{}", if is_to_integer { "i" } else { "" });
            spell(&[&["cvt", &rounding], modifiers, &[to, from]])
        }
        [head, ref modifiers @ .., ty] => {
            let ty = type_suffix(ty)?;
            let convert = |before: &[&str], after: &[&str]| spell(&[before, modifiers, after, &[ty, ty]]);
            let modifiers: Vec<_> =
                modifiers.iter().map(|&word| if word == "nan" { "NaN" } else { word }).collect();
            match head {
                "floor" => convert(&["cvt.rmi"], &[]),
                "ceil" => convert(&["cvt.rpi"], &[]),
                "trunc" => convert(&["cvt.rzi"], &[]),
                "round" => convert(&["cvt.rni"], &[]),
                "saturate" => convert(&["cvt"], &["sat"]),
                "fmin" | "fmax" | "fabs" => spell(&[&[&head[1..]], &modifiers, &[ty]]),
                "abs" | "neg" | "add" | "mul" | "div" | "fma" | "rcp" | "sqrt" | "rsqrt" | "sad" => {
                    spell(&[&[head], &modifiers, &[ty]])
                }
                "sin" | "cos" | "tanh" | "ex2" | "lg2" => spell(&[&[head], &modifiers, &[ty]]),
                _ => None,
            }
        }
        _ => None,
    }
}
