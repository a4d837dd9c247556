//! A program with dependencies, threads and unwinding.

// output: {"numbers":[12,345,6789],"sum":7146}
// output: the threads counted 4950
// output: caught `index out of bounds: the len is 3 but the index is 7` after 3 drops

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{panic, thread};

static DROPS: AtomicUsize = AtomicUsize::new(0);

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::SeqCst);
    }
}

#[inline(never)]
fn descend(numbers: &[u64], depth: usize) -> u64 {
    let _counted = Counted;
    if depth == 0 { numbers[black_box(7)] } else { descend(numbers, depth - 1) + 1 }
}

fn main() {
    let digits = regex_lite::Regex::new(r"\d+").unwrap();
    let numbers: Vec<u64> = digits
        .find_iter("a12 b345 c6789")
        .map(|found| serde_json::from_str(found.as_str()).unwrap())
        .collect();
    println!("{}", serde_json::json!({ "numbers": numbers, "sum": numbers.iter().sum::<u64>() }));

    let (sender, receiver) = mpsc::channel();
    for first in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || (first..100u32).step_by(4).for_each(|number| sender.send(number).unwrap()));
    }
    drop(sender);
    println!("the threads counted {}", receiver.iter().sum::<u32>());

    panic::set_hook(Box::new(|_| {}));
    let payload = thread::spawn(move || descend(&numbers, 2)).join().unwrap_err();
    let message = payload.downcast_ref::<String>().unwrap();
    println!("caught `{message}` after {} drops", DROPS.load(Ordering::SeqCst));
}
