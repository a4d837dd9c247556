//! Statements that a particular pass looks for, and that chance would seldom write.

use super::{CONDITIONS, SHARED_BYTES, TYPES, Writer};

impl Writer<'_> {
    /// So that an address has several roots, or the same one twice.
    pub(super) fn choose_pointer(&mut self) {
        let (first, mut condition) = (self.direct_address(SHARED_BYTES), self.condition(0));
        let second = match self.random.bool() {
            true => self.define("load ptr, ptr %pointer".into()),
            false => self.direct_address(SHARED_BYTES),
        };
        if self.random.bool() {
            let (byte, address) = (self.value("i8", 0), self.direct_address(SHARED_BYTES));
            let bit = self.define(format!("trunc i8 {byte} to i1"));
            condition = self.define(format!("xor i1 {bit}, true"));
            let next = self.define(format!("getelementptr i8, ptr {address}, i64 1"));
            let chosen = self.define(format!("select i1 {condition}, ptr {address}, ptr {next}"));
            self.line(format!("store i8 77, ptr {chosen}"));
        }
        let chosen = self.define(format!("select i1 {condition}, ptr {first}, ptr {second}"));
        let value = self.value("i8", 0);
        self.line(format!("store i8 {value}, ptr {chosen}"));
        if self.random.bool() {
            self.line(format!("store ptr {chosen}, ptr %pointer"));
        }
    }

    /// A switch that only chooses constants.
    pub(super) fn look_up(&mut self) {
        let ((from, _), (to, bytes), label) = (self.pick(&TYPES[..5]), self.pick(&TYPES[..5]), self.fresh());
        let (any, first) = (self.value(from, 0), self.pick(&[0, 1, -3, 120]));
        let low = self.define(format!("and {from} {any}, 7"));
        let tested = self.define(format!("add {from} {low}, {first}"));
        let cases: Vec<i64> = (0..8).filter(|_| self.random.u8(..4) > 0).collect();
        let edges = cases.iter().map(|case| format!("{from} {}, label %case{label}.{case} ", first + case));
        self.line(format!("switch {from} {tested}, label %case{label}.8 [ {}]", edges.collect::<String>()));
        let (step, noise, mut arguments) = (self.pick(&[0, 1, -7]), self.pick(&[0, 1, 3, 63]), Vec::new());
        for case in cases.into_iter().chain([8]) {
            self.line(format!("case{label}.{case}:\nbr label %join{label}"));
            arguments.push(format!("[ {}, %case{label}.{case} ]", step * case + self.random.i64(0..=noise)));
        }
        self.line(format!("join{label}:"));
        let (value, address) =
            (self.define(format!("phi {to} {}", arguments.join(", "))), self.address(bytes));
        self.line(format!("store {to} {value}, ptr {address}, align 1"));
    }

    /// `if (x == 1 || x == 4 || ...)`, or a shorter chain of other tests.
    pub(super) fn test_in_turn(&mut self) {
        let (any, label, is_long) = (self.value("i8", 0), self.fresh(), self.random.u8(..3) == 0);
        let tested = self.define(format!("ashr i8 {any}, 4"));
        for link in 0..if is_long { 6 } else { 2 } {
            let (test, constant) =
                (if is_long { "eq" } else { self.pick(CONDITIONS) }, self.random.i8(-8..8));
            let holds = self.define(format!("icmp {test} i8 {tested}, {constant}"));
            self.line(format!(
                "br i1 {holds}, label %after{label}, label %link{label}.{link}\nlink{label}.{link}:"
            ));
        }
        self.store_constants();
        self.line(format!("br label %after{label}\nafter{label}:"));
    }

    /// To neighbouring places, in any order.
    pub(super) fn store_constants(&mut self) {
        let array = self.pick(&["@array", "@other"]);
        for _ in 0..self.random.u8(1..5) {
            let ((ty, bytes), constant) = (self.pick(&TYPES[..3]), self.pick(&[0, 0, 1, -1, 100]));
            let offset = bytes * self.random.u64(..2);
            let address = self.define(format!("getelementptr i8, ptr {array}, i64 {offset}"));
            self.line(format!("store {ty} {constant}, ptr {address}, align {bytes}"));
        }
    }

    /// While the depth lasts, returns what the function itself gives, perhaps joined with its own result.
    pub(super) fn tail_recursion(&mut self, number: usize, result: &str) {
        let goes_on = self.define("icmp sgt i32 %depth, 0".into());
        self.line(format!("br i1 {goes_on}, label %again, label %last\nagain:"));
        let (name, passing, depth) =
            (self.name(number), self.passings[number], self.define("sub i32 %depth, 1".into()));
        let mut value =
            self.define(format!("call i64 {name}(ptr {passing} %shared, i32 {depth}, i64 {result})"));
        if let Some(opcode) = self.pick(&[None, Some("add"), Some("mul"), Some("sub")]) {
            value = self.define(format!("{opcode} i64 {result}, {value}"));
        }
        self.line(format!("ret i64 {value}\nlast:"));
    }
}
