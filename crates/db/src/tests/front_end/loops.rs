//! Counted loops. Each is tried out here first, so it is known to end, which promises its counter keeps, and which
//! elements it reaches.

use base::{sign_extend, zero_extend};

use super::{ARRAY_BYTES, INTEGERS, TYPES, Writer};

pub const DEEPEST: usize = 2;
const MOST_TURNS: usize = 12;
const TESTS: &[&str] = &["ne", "ne", "slt", "slt", "sle", "sgt", "sge", "ult", "ult", "ule", "ugt", "uge"];

#[derive(Clone)]
pub struct Counter {
    variable: String,
    ty: &'static str,
    /// The least and the greatest that the body sees, by each extension.
    bounds: [(&'static str, i64, i64); 2],
}

struct Plan {
    bits: u32,
    start: i64,
    step: i64,
    test: &'static str,
    bound: i64,
    /// The start and the bound may each be greater by one of these, which the program works out as it runs.
    masks: [i64; 2],
    tests_first: bool,
}

impl Plan {
    /// Each value that the body may see, if the loop always ends soon.
    fn values(&self) -> Option<Vec<i64>> {
        let offsets = |mask: i64| (0..=mask).filter(move |offset| offset & !mask == 0);
        let mut values = Vec::new();
        for (early, late) in offsets(self.masks[0]).flat_map(|a| offsets(self.masks[1]).map(move |b| (a, b)))
        {
            let wrapped = |value: i64, addend| sign_extend(value.wrapping_add(addend), self.bits);
            let (mut value, bound, first) =
                (wrapped(self.start, early), wrapped(self.bound, late), values.len());
            while !self.tests_first && values.len() == first || self.holds(value, bound) {
                (values.len() - first < MOST_TURNS).then(|| values.push(value))?;
                value = wrapped(value, self.step);
            }
        }
        Some(values).filter(|values| !values.is_empty())
    }

    fn holds(&self, left: i64, right: i64) -> bool {
        let order =
            if self.test.starts_with('s') { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) };
        match &self.test[1..] {
            "lt" => order.is_lt(),
            "le" => order.is_le(),
            "gt" => order.is_gt(),
            "ge" => order.is_ge(),
            _ => order.is_ne(),
        }
    }

    /// Whether no step from these values wraps, as signed and as unsigned.
    fn promises(&self, values: &[i64]) -> [bool; 2] {
        let next = |value: i64| sign_extend(value.wrapping_add(self.step), self.bits);
        [
            values.iter().all(|&value| (next(value) > value) == (self.step > 0)),
            values.iter().all(|&value| next(value) as u64 > value as u64),
        ]
    }
}

impl Writer<'_> {
    pub(super) fn loop_variables(&mut self) {
        for depth in 0..DEEPEST {
            INTEGERS.iter().for_each(|ty| self.line(format!("%count{depth}.{ty} = alloca {ty}")));
        }
        self.line("%cursor = alloca ptr".into());
        if self.random.bool() {
            self.line(format!("%array = alloca [{ARRAY_BYTES} x i8], align 8"));
            self.line(format!("call void @llvm.memcpy(ptr %array, ptr @other, i64 {ARRAY_BYTES}, i1 false)"));
            self.arrays.push("%array");
            self.objects.push(("%array".into(), ARRAY_BYTES));
        }
    }

    pub(super) fn counted_loop(&mut self) {
        if self.counters.is_empty() && self.random.u8(..6) == 0 {
            return self.pointer_loop();
        }
        let (ty, bytes) = self.pick(&TYPES[..5]);
        let (plan, values) = loop {
            let plan = self.plan(8 * bytes as u32);
            if let Some(values) = plan.values() {
                break (plan, values);
            }
        };
        let (label, variable) = (self.fresh(), format!("%count{}.{ty}", self.counters.len()));
        let [start, bound] =
            [(plan.start, plan.masks[0]), (plan.bound, plan.masks[1])].map(|(least, mask)| {
                let value = self.value(ty, 0);
                let offset = self.define(format!("and {ty} {value}, {mask}"));
                self.define(format!("add {ty} {offset}, {least}"))
            });
        let first = if plan.tests_first { "test" } else { "body" };
        self.line(format!("store {ty} {start}, ptr {variable}\nbr label %{first}{label}\ntest{label}:"));
        let count = self.define(format!("load {ty}, ptr {variable}"));
        let stays = self.define(format!("icmp {} {ty} {count}, {bound}", plan.test));
        self.line(format!("br i1 {stays}, label %body{label}, label %done{label}\nbody{label}:"));

        let bounds = ["sext", "zext"].map(|extension| {
            let extended =
                |&value: &i64| if extension == "sext" { value } else { zero_extend(value, plan.bits) as i64 };
            let values = || values.iter().map(extended);
            (extension, values().min().unwrap(), values().max().unwrap())
        });
        self.counters.push(Counter { variable: variable.clone(), ty, bounds });
        self.loop_body(label);

        let [signed, unsigned] = plan.promises(&values).map(|holds| holds && self.random.u8(..4) > 0);
        let flags = format!("{} {}", if unsigned { "nuw" } else { "" }, if signed { "nsw" } else { "" });
        let count = self.define(format!("load {ty}, ptr {variable}"));
        let next = self.define(format!("add {flags} {ty} {count}, {}", plan.step));
        self.line(format!("store {ty} {next}, ptr {variable}\nbr label %test{label}\ndone{label}:"));
        if self.random.bool() {
            let (last, address) =
                (self.define(format!("load {ty}, ptr {variable}")), self.direct_address(bytes));
            self.line(format!("store {ty} {last}, ptr {address}, align 1"));
        }
        self.counters.pop();
    }

    /// Most start near where some order wraps.
    fn plan(&mut self, bits: u32) -> Plan {
        let start =
            self.pick(&[0, 0, 1i64 << (bits - 1)]).wrapping_add(self.pick(&[0, 0, 0, 1, 3, 9, -1, -4, -7]));
        let step = self.pick(&[1, 1, 1, 1, 1, -1, -1, 2, -2, 3, 4, -5, 64, 101]);
        let distance = step * self.random.i64(0..=MOST_TURNS as i64) + self.pick(&[0, 0, 0, 1, -1]);
        Plan {
            bits,
            start: sign_extend(start, bits),
            step,
            test: self.pick(TESTS),
            bound: sign_extend(start.wrapping_add(distance), bits),
            masks: [self.pick(&[0, 0, 0, 3, 4]), self.pick(&[0, 0, 3, 6, 7])],
            tests_first: self.random.u8(..4) > 0,
        }
    }

    fn loop_body(&mut self, label: u32) {
        let (ty, bytes) = self.pick(&TYPES[..5]);
        match (self.random.u8(..10), self.element(bytes)) {
            (0, _) => {}
            (1, Some(to)) => {
                let filler = self.pick(&[0, -1, 1]);
                self.line(format!("store {ty} {filler}, ptr {to}, align 1"));
            }
            (2 | 3, Some(to)) => {
                let from = self.element(bytes).unwrap_or(to.clone());
                let value = self.define(format!("load {ty}, ptr {from}, align 1"));
                self.line(format!("store {ty} {value}, ptr {to}, align 1"));
            }
            (4, _) => {
                let (total, term) = (self.direct_address(bytes), self.value(ty, 1));
                let old = self.define(format!("load {ty}, ptr {total}, align 1"));
                let new = self.define(format!("add {ty} {old}, {term}"));
                self.line(format!("store {ty} {new}, ptr {total}, align 1"));
            }
            _ => {
                for _ in 0..self.random.u8(1..4) {
                    self.statement();
                    if self.random.u8(..4) == 0 {
                        let (condition, on, leave) =
                            (self.condition(0), self.fresh(), self.pick(&["done", "step"]));
                        self.line(format!(
                            "br i1 {condition}, label %{leave}{label}, label %on{on}\non{on}:"
                        ));
                    }
                }
            }
        }
        self.line(format!("br label %step{label}\nstep{label}:"));
    }

    /// Goes up or down an array, and does not leave it.
    fn pointer_loop(&mut self) {
        let ((ty, bytes), array, label) = (self.pick(&TYPES[..5]), self.array(), self.fresh());
        let (any, mask) = (self.value("i64", 0), self.pick(&[0, 3]));
        let extra = self.define(format!("and i64 {any}, {mask}"));
        let least = self.random.u8(..=4);
        let count = self.define(format!("add i64 {extra}, {least}"));
        let end = self.define(format!("getelementptr inbounds {ty}, ptr {array}, i64 {count}"));
        let (start, bound, step, test) = match self.random.bool() {
            true => (array, &*end, 1, self.pick(&["ne", "ult"])),
            false => (&*end, array, -1, self.pick(&["ne", "ugt"])),
        };
        self.line(format!("store ptr {start}, ptr %cursor\nbr label %test{label}\ntest{label}:"));
        let cursor = self.define("load ptr, ptr %cursor".into());
        let stays = self.define(format!("icmp {test} ptr {cursor}, {bound}"));
        self.line(format!("br i1 {stays}, label %body{label}, label %done{label}\nbody{label}:"));
        let value = self.value(ty, 0);
        self.line(format!("store {ty} {value}, ptr {cursor}, align {bytes}"));
        let next = self.define(format!("getelementptr inbounds {ty}, ptr {cursor}, i64 {step}"));
        self.line(format!("store ptr {next}, ptr %cursor\nbr label %test{label}\ndone{label}:"));
    }

    fn array(&mut self) -> &'static str {
        self.arrays[self.random.usize(..self.arrays.len())]
    }

    fn counter(&mut self) -> Option<Counter> {
        self.random.choice(&self.counters).cloned()
    }

    /// The counter of a loop around this point.
    pub(super) fn count(&mut self, ty: &str) -> String {
        let Counter { variable, ty: from, .. } = self.counter().unwrap();
        let (count, extension) =
            (self.define(format!("load {from}, ptr {variable}")), self.pick(&["sext", "zext"]));
        self.resize(extension, from, &count, ty)
    }

    fn resize(&mut self, extension: &str, from: &str, value: &str, to: &str) -> String {
        let [from_bits, to_bits] = [from, to].map(|ty| ty[1..].parse::<u32>().unwrap());
        let opcode = if from_bits > to_bits { "trunc" } else { extension };
        if from == to { value.into() } else { self.define(format!("{opcode} {from} {value} to {to}")) }
    }

    /// The address of an element that a counter chooses, if all that it chooses fit an array.
    pub(super) fn element(&mut self, bytes: u64) -> Option<String> {
        let Counter { variable, ty, bounds } = self.counter()?;
        let (extension, least, most) = self.pick(&bounds);
        let room = ARRAY_BYTES.checked_div(bytes)?.checked_sub(most.abs_diff(least).checked_add(1)?)?;
        let count = self.define(format!("load {ty}, ptr {variable}"));
        let (wide, first) =
            (self.resize(extension, ty, &count, "i64"), self.random.i64(0..=room.min(2) as i64));
        let (index, array) =
            (self.define(format!("add i64 {wide}, {}", first.wrapping_sub(least))), self.array());
        Some(self.define(format!("getelementptr inbounds [{bytes} x i8], ptr {array}, i64 {index}")))
    }
}
