//! The project's file tests. They are in this package because it has every target.

fn main() {
    sedge::FileTests::new("../../tests").run()
}
