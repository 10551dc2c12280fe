use sedge_ir::*;
#[test]
fn rt() {
    let l = DataLayout::LITTLE_64;
    let m = text::parse(include_str!("everything.sir"), l).unwrap();
    verify::verify_module(&m, l).unwrap();
    let t = text::print(&m);
    println!("{t}");
    assert_eq!(t, text::print(&text::parse(&t, l).unwrap()));
}
