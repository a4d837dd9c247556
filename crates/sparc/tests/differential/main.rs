//! Seeded random RTL must do under QEMU what the reference interpreter says. The interpreter gets the cell form, so
//! renaming and folding are tested too.
//!
//! `DIFFERENTIAL_SEEDS=0..100` runs a range of seeds; `DIFFERENTIAL_SEEDS=7..8` repeats one that failed.

mod draft;
mod exprs;
mod flow;
mod known_answers;
mod loops;
mod machine;
mod program;
mod samples;
mod sweep;

use resparc_sparc::Target;
use resparc_sparc::target::{Optimization, RelocationModel};

use crate::exprs::Generator;
use crate::program::{PLATFORM, Program, check};

#[test]
fn unoptimized() {
    let mut target = Target::new(PLATFORM);
    target.optimization = Optimization::O0;
    run_seeds(target, 0);
}

#[test]
fn optimized() {
    run_seeds(Target::new(PLATFORM), 1);
}

#[test]
fn for_debugging() {
    let mut target = Target::new(PLATFORM);
    target.optimization = Optimization::Og;
    run_seeds(target, 0);
}

#[test]
fn niagara4_position_independent() {
    let mut target = Target::new(PLATFORM).with_cpu("niagara4").unwrap();
    target.relocation_model = RelocationModel::Pic;
    run_seeds(target, 2);
}

#[test]
fn soft_float() {
    run_seeds(Target::new(PLATFORM).with_features("+soft-float").unwrap(), 3);
}

#[test]
fn v8_position_independent() {
    let mut target = processor_32("v8");
    target.relocation_model = RelocationModel::Pic;
    run_seeds(target, 0);
}

#[test]
fn v7_unoptimized() {
    let mut target = processor_32("v7");
    target.optimization = Optimization::O0;
    run_seeds(target, 1);
}

#[test]
fn v8_soft_float() {
    run_seeds(processor_32("v8").with_features("+soft-float").unwrap(), 2);
}

#[test]
fn v9_in_32_bits() {
    run_seeds(processor_32("niagara2").with_features("+no-fmuls").unwrap(), 3);
}

fn processor_32(name: &str) -> Target {
    Target::new(rtl::Platform { word_bits: 32, ..PLATFORM }).with_cpu(name).unwrap()
}

/// Each target has programs of its own, which finds more in the same time.
fn run_seeds(target: Target, salt: u64) {
    let seeds = std::env::var("DIFFERENTIAL_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds.split_once("..").expect("DIFFERENTIAL_SEEDS is a range, such as 0..100");
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let mut random = fastrand::Rng::with_seed(seed << 2 | salt);
        let mut generate = |body: &dyn Fn(&mut Generator)| -> Program {
            let mut generator = Generator::new(random.fork(), target.word());
            body(&mut generator);
            generator.finish()
        };
        let mut programs = Vec::new();
        for operator in sweep::operators() {
            programs.extend((0..3).map(|_| generate(&|generator| generator.sweep(operator))));
        }
        programs.extend((0..100).map(|_| generate(&Generator::trees)));
        programs.extend((0..20).map(|_| generate(&Generator::lone_switch)));
        programs.extend((0..30).map(|_| generate(&Generator::memory_traffic)));
        programs.extend((0..25).map(|_| generate(&Generator::control_flow)));
        programs.extend((0..80).map(|_| generate(&Generator::counted_loop)));

        let compared = check(&programs, &target, &format!("seed {seed}"));
        let cases: usize = programs.iter().map(|program| program.cases.len()).sum();
        assert!(compared * 10 > cases * 8, "only {compared} of {cases} cases have a defined outcome");
    }
}
