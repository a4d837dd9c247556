//! Finds in an object what a V8 processor lacks or gets wrong.
//!
//! It shares nothing with the compiler: not the ELF reader, the decoder, or the meaning of the options. Where the
//! compiler keeps a state as it writes, this lists every short path and matches each rule against it.

mod decode;
mod object;
mod paths;
mod rules;

use std::collections::BTreeSet;

use self::decode::{Group, Inst};
pub use self::rules::Rule;
use self::rules::Site;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub function: String,
    /// In bytes, of the sequence's first instruction.
    pub offset: usize,
    pub rule: Rule,
}

pub fn scan(file: &[u8], chip: &Chip) -> BTreeSet<Fault> {
    let mut faults = BTreeSet::new();
    for section in &object::code_sections(file) {
        let insts: Vec<_> = section.words.iter().map(|&word| Inst::decode(word)).collect();
        paths::each_path(section, &insts, |index, path| {
            let site = Site { section, insts: &insts, index };
            for &rule in chip.rules.iter().filter(|rule| rule.is_broken(path, &site, &chip.absent)) {
                let function = section.functions.iter().rfind(|function| function.0 <= index);
                let (start, function) = function.cloned().unwrap_or_default();
                faults.insert(Fault { function, offset: 4 * (index - start), rule });
            }
        });
    }
    faults
}

pub struct Chip {
    pub rules: BTreeSet<Rule>,
    absent: Vec<Group>,
}

impl Chip {
    /// Takes the compiler's options. They must name a processor.
    pub fn new(options: &str) -> Chip {
        use Rule::*;
        let rules = [AbsentInstruction, TransferInSlot, YDelay, CompareDelay].into();
        let mut chip = Chip { rules, absent: vec![Group::Illegal] };
        assert!(options.contains("-mcpu="), "`{options}` names no processor");
        for option in options.split_whitespace() {
            match option.strip_prefix("-mattr=+") {
                Some(features) => features.split(",+").for_each(|feature| chip.add(feature)),
                None => chip.add(option.strip_prefix("-m").unwrap_or(option)),
            }
        }
        chip
    }

    fn add(&mut self, name: &str) {
        use {Group::*, Rule::*};
        let (rules, absent): (&[_], &[_]) = match name {
            "cpu=v7" => (&[FloatDelay], &[V8, MultiplyDivide, WideningMultiply, CompareSwap, Accumulate]),
            "cpu=v8" => (&[], &[CompareSwap, Accumulate]),
            "cpu=leon" => (&[], &[WideningMultiply, CompareSwap, Accumulate]),
            "cpu=leon3" => (&[], &[CompareSwap]),
            "cpu=leon3v7" => (&[], &[MultiplyDivide, CompareSwap, Accumulate]),
            "cpu=gr712rc" => (&[], &[Accumulate]),
            "cpu=leon4" | "cpu=gr740" => (&[], &[]),
            "cpu=at697f" => return ["cpu=leon", "fix-at697f"].into_iter().for_each(|name| self.add(name)),
            "cpu=ut699" => {
                self.add("fix-ut699");
                (&[], &[SingleMultiply, Accumulate])
            }
            "hasleoncasa" => return self.absent.retain(|group| *group != CompareSwap),
            "soft-float" => (&[], &[Float, SingleMultiply, WideningMultiply, SingleDivide]),
            "fix-gr712rc" => (&[Tn0009, Tn0011, Tn0012, Tn0013], &[]),
            "fix-ut700" => (&[Tn0009, Tn0010, Tn0013], &[]),
            "fix-ut699" => (
                &[Tn0009, Tn0013, AccessAfterIntegerLoad, SingleStore, UnstoredQuotient],
                &[SingleDivide, WideningMultiply, Swap, CompareSwap],
            ),
            "fix-at697f" => (&[OddLoad], &[]),
            "fix-tn0009" => (&[Tn0009], &[]),
            "fix-tn0010" => (&[Tn0010], &[]),
            "fix-tn0011" => (&[Tn0011], &[]),
            "fix-tn0012" => (&[Tn0012], &[]),
            "fix-tn0013" => (&[Tn0013], &[]),
            "insertnopload" => (&[AccessAfterLoad], &[]),
            "fixallfdivsqrt" => (&[UnstoredQuotient], &[SingleDivide]),
            _ => panic!("the scanner does not know the option `{name}`"),
        };
        self.rules.extend(rules);
        self.absent.extend(absent);
    }
}
