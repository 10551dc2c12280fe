#![no_std]
#![no_main]

use core::hint::black_box;

unsafe extern "C" {
    safe fn putchar(c: i32) -> i32;
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

fn digits(n: u128) {
    if n >= 10 {
        digits(n / 10);
    }
    putchar(i32::from(b'0') + (n % 10) as i32);
}

fn print(n: Option<u128>) {
    n.map_or_else(|| _ = putchar(b'-'.into()), digits);
    putchar(b'\n'.into());
}

trait Shape {
    fn area(&self) -> f64;
}

impl Shape for f64 {
    fn area(&self) -> f64 {
        self * self
    }
}

impl Shape for (u8, u8) {
    fn area(&self) -> f64 {
        f64::from(self.0) * f64::from(self.1)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn main() -> i32 {
    for n in black_box([30, 40]) {
        print((1..=n).try_fold(1_u128, u128::checked_mul));
    }
    let shapes: [&dyn Shape; 2] = black_box([&2.5, &(3, 4)]);
    print(Some(shapes.iter().map(|shape| shape.area()).sum::<f64>() as u128));
    let words: [u32; 64] = black_box(core::array::from_fn(|index| index as u32));
    print(Some(words.iter().map(|word| word.count_ones()).sum::<u32>().into()));
    0
}
