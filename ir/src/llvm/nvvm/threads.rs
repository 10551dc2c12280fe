//! NVIDIA's intrinsics through which threads learn where they are, wait for each other and exchange values.

use smallvec::smallvec;

use crate::llvm::body::{Body, Values};
use crate::{ConvertOp, IntCond, Type, Value};

const WARP_SIZE: i64 = 32;

impl Body {
    pub(super) fn special_register(&mut self, words: &[&str], results: &[Type]) -> Option<Values> {
        match (words, results) {
            (["warpsize"], _) => Some(smallvec![self.int(Type::I32, WARP_SIZE)]),
            (["lanemask", _], _) => self.ptx(&words.join("_"), &[], results),
            // LLVM gives only the low half.
            (["gridid"], _) => {
                let whole = self.ptx("gridid", &[], &[Type::I64])?[0];
                Some(smallvec![self.resize(whole, Type::I32)])
            }
            _ => self.ptx(&words.join("."), &[], results),
        }
    }

    /// LLVM 21 gave the barriers new names, which have `cta` in them.
    pub(super) fn barrier(&mut self, words: &[&str], args: &[Value], results: &[Type]) -> Option<Values> {
        let first_barrier = self.int(Type::I32, 0);
        let name = match *words {
            ["barrier0"] => return self.ptx("bar.sync", &[first_barrier], results),
            ["barrier0", op] => return self.counting_barrier(op, first_barrier, *args.first()?),
            ["bar", "sync"] | ["barrier", "n"] | ["barrier", "cta", "sync", "aligned", "all"] => "bar.sync",
            ["barrier"] | ["barrier", "cta", "sync", "aligned", "count"] => "bar.sync.count",
            ["barrier", "sync"] | ["barrier", "cta", "sync", "all"] => "barrier.sync",
            ["barrier", "sync", "cnt"] | ["barrier", "cta", "sync", "count"] => "barrier.sync.count",
            ["barrier", "cta", "arrive", "aligned", "count"] => "bar.arrive",
            ["barrier", "cta", "arrive", "count"] => "barrier.arrive",
            ["barrier", "cta", "red", op, "aligned", "all"] => &format!("bar.{}", reduction(op).0),
            ["barrier", "cta", "red", op, "all"] => &format!("barrier.{}", reduction(op).0),
            ["bar", "warp", "sync"] => "bar.warp.sync",
            _ => return None,
        };
        self.ptx(name, args, results)
    }

    /// Takes and gives an `i32` where PTX has a predicate.
    fn counting_barrier(&mut self, op: &str, barrier: Value, vote: Value) -> Option<Values> {
        let ((name, ty), zero) = (reduction(op), self.int(Type::I32, 0));
        let vote = self.compare(IntCond::Ne, vote, zero);
        let outcome = self.ptx(&format!("bar.{name}"), &[barrier, vote], &[ty])?[0];
        Some(smallvec![self.convert(ConvertOp::ZeroExtend, outcome, Type::I32)])
    }

    /// LLVM puts the mask of the members first, except in `redux`. PTX always puts it last.
    pub(super) fn warp_exchange(
        &mut self,
        words: &[&str],
        args: &[Value],
        results: &[Type],
    ) -> Option<Values> {
        let mut rotated = Values::from_slice(args);
        rotated.rotate_left(args.len().min(1));
        let name = match *words {
            ["shfl", "sync", mode, _] => return self.warp_shuffle(mode, rotated, results),
            ["vote", "ballot", "sync"] => "vote.sync.ballot.b32".into(),
            ["vote", mode, "sync"] => format!("vote.sync.{mode}.pred"),
            ["match", mode, "sync", ty] => {
                format!("match.{mode}.sync.b{}", ty.strip_prefix('i')?.replace('p', ".p"))
            }
            ["redux", "sync", op] => {
                let name = match op {
                    "and" | "or" | "xor" => format!("redux.sync.{op}.b32"),
                    _ if let Some(op) = op.strip_prefix('u') => format!("redux.sync.{op}.u32"),
                    _ => format!("redux.sync.{op}.s32"),
                };
                return self.ptx(&name, args, results);
            }
            _ => return None,
        };
        self.ptx(&name, &rotated, results)
    }

    /// The value may be a float, and a second result says whether the source lane was in range.
    fn warp_shuffle(&mut self, mode: &str, mut args: Values, results: &[Type]) -> Option<Values> {
        let (&ty, flag) = results.split_first()?;
        args[0] = self.convert(ConvertOp::Bitcast, *args.first()?, Type::I32);
        let name = format!("shfl.sync.{mode}.b32{}", if flag.is_empty() { "" } else { ".p" });
        let mut values = self.ptx(&name, &args, &[&[Type::I32], flag].concat())?;
        values[0] = self.convert(ConvertOp::Bitcast, values[0], ty);
        Some(values)
    }
}

/// The end of the name of a barrier that combines predicates, and its result's type.
fn reduction(op: &str) -> (String, Type) {
    if op == "popc" { ("red.popc.u32".into(), Type::I32) } else { (format!("red.{op}.pred"), Type::I1) }
}
