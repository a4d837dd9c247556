//! A program for a LEON3 with no operating system.

// output: 20! = 2432902008176640000, and a seventh of it is 3.476e17

#![no_std]
#![no_main]

use core::fmt::{self, Write};
use core::hint::black_box;

unsafe extern "C" {
    safe fn print(text: &[u8; 2]);
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| print(&[byte, 0]));
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let product: u64 = (1..=black_box(20)).product();
    writeln!(Console, "20! = {product}, and a seventh of it is {:.3e}", product as f64 / 7.0).is_err().into()
}

#[panic_handler]
fn stop(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
