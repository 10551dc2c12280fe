//! Functions of any size, in the shapes that tend to make a compiler quadratic.
//!
//! Each body has a pointer `%p` and a number `%v0`, and leaves a block open with `%result` defined.

pub struct Shape {
    pub name: &'static str,
    body: fn(parts: usize) -> String,
}

pub const SHAPES: [Shape; 8] = [
    Shape { name: "straight line", body: straight_line },
    Shape { name: "dependency chain", body: dependency_chain },
    Shape { name: "tiny blocks", body: tiny_blocks },
    Shape { name: "switch", body: switch },
    Shape { name: "many loop nests", body: many_loop_nests },
    Shape { name: "one deep loop nest", body: deep_loop_nest },
    Shape { name: "live values", body: live_values },
    Shape { name: "live values and blocks", body: live_values_and_blocks },
];

impl Shape {
    pub fn text(&self, parts: usize) -> String {
        format!(
            "import func @opaque()
            func @shape(%p: ptr, %v0: i64) -> i64 {{
                {}
                ret %result
            }}",
            (self.body)(parts)
        )
    }
}

/// The lines of each part, which gets its own number, from 1, and that of the part before.
fn repeat(parts: usize, part: impl Fn(usize, usize) -> String) -> String {
    (1..=parts).map(|i| part(i, i - 1) + "\n").collect()
}

fn straight_line(parts: usize) -> String {
    let steps = repeat(parts, |i, before| {
        format!(
            "%address{i} = ptradd %p, {i} * 8
            %old{i} = load i64 %address{i}
            %product{i} = mul i64 %old{i}, %v{before}
            %v{i} = xor i64 %product{i}, {i}
            store i64 %v{i}, %address{i}"
        )
    });
    format!("{steps} %result = add i64 %v{parts}, 1")
}

/// No store or load breaks it, so a pass that follows operands would go all the way.
fn dependency_chain(parts: usize) -> String {
    let steps = repeat(parts, |i, before| {
        format!(
            "%sum{i} = add i64 %v{before}, {i}
            %low{i} = and i64 %sum{i}, 0xffffff
            %less{i} = icmp ult i64 %low{i}, %v0
            %v{i} = select i64 %less{i}, %sum{i}, %v0"
        )
    });
    format!("{steps} %result = add i64 %v{parts}, 1")
}

/// A chain of conditional stores, from `%v0` to `%v{parts}`.
fn conditional_stores(parts: usize) -> String {
    repeat(parts, |i, before| {
        format!(
            "%skip{i} = icmp ult i64 %v{before}, {i}
            branch %skip{i}, join{i}(%v{before}), update{i}
        update{i}:
            store i64 %v{before}, %p
            %less{i} = sub i64 %v{before}, {i}
            jump join{i}(%less{i})
        join{i}(%v{i}: i64):"
        )
    })
}

fn tiny_blocks(parts: usize) -> String {
    format!("{} %result = add i64 %v{parts}, 1", conditional_stores(parts))
}

/// Runs of neighbouring keys, with wide gaps between them.
fn switch(parts: usize) -> String {
    const RUN: usize = 20;
    const GAP: usize = 10_000;
    let keys = repeat(parts, |i, _| format!("{}: case{i},", i + i / RUN * GAP));
    let cases = repeat(parts, |i, _| {
        format!(
            "case{i}:
                store i64 {i}, %p
                %v{i} = xor i64 %v0, {i}
                jump done(%v{i})"
        )
    });
    format!("switch i64 %v0, done(0), [{keys}]\n {cases} done(%result: i64):")
}

/// Loops that count to `%v0`, one inside another, around a store.
fn loop_nest(name: &str, depth: usize) -> String {
    let heads = repeat(depth, |i, _| format!("jump {name}.{i}(0)\n {name}.{i}(%{name}.{i}: i64):"));
    let tails = repeat(depth, |_, before| {
        let this = format!("{name}.{}", depth - before);
        format!(
            "%{this}.next = add i64 %{this}, 1
            %{this}.more = icmp slt i64 %{this}.next, %v0
            branch %{this}.more, {this}(%{this}.next), {this}.exit
        {this}.exit:"
        )
    });
    format!("{heads} store i64 %{name}.{depth}, %p\n {tails}")
}

fn many_loop_nests(parts: usize) -> String {
    const DEPTH: usize = 3;
    repeat(parts, |i, _| loop_nest(&format!("nest{i}"), DEPTH)) + "%result = load i64 %p"
}

fn deep_loop_nest(parts: usize) -> String {
    loop_nest("nest", parts) + "%result = load i64 %p"
}

/// Values that are all loaded before `middle`, and all used after it.
fn live_across(parts: usize, middle: &str) -> String {
    let loads =
        repeat(parts, |i, _| format!("%address{i} = ptradd %p, {i} * 8\n %live{i} = load i64 %address{i}"));
    let uses = repeat(parts, |i, before| format!("%product{i} = mul i64 %product{before}, %live{i}"));
    format!("{loads} {middle}\n %product0 = load i64 %p\n {uses} %result = add i64 %product{parts}, 1")
}

fn live_values(parts: usize) -> String {
    live_across(parts, "call @opaque()")
}

fn live_values_and_blocks(parts: usize) -> String {
    live_across(parts, &conditional_stores(parts))
}
