//! Random IR of the kind that a front end writes: every variable is in memory, and values die with their block.

mod idioms;
mod loops;

use std::fmt::Write;

use fastrand::Rng;

/// Each function takes a pointer to at least so many bytes, an `i32` that limits recursion, and an `i64`.
pub const SHARED_BYTES: u64 = 16;

const CONDITIONS: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "ult", "ule", "uge"];
const FLOAT_CONDITIONS: &[&str] = &["oeq", "olt", "oge", "une", "ugt", "uno", "one"];
const INTEGERS: [&str; 4] = ["i8", "i16", "i32", "i64"];
const TYPES: [(&str, u64); 9] = [
    ("i8", 1),
    ("i16", 2),
    ("i32", 4),
    ("i32", 4),
    ("i64", 8),
    ("float", 4),
    ("double", 8),
    ("i128", 16),
    ("<2 x i16>", 4),
];

/// Of `@array` and `@other`, and of the `%array` that some functions have.
pub const ARRAY_BYTES: u64 = 64;

/// The initialiser of `@table`, which is constant, of `@fixed`, which nothing writes, and of `@hidden`.
pub const CONTENTS: &[u8; 16] = b"0a~ZQ 7!mm+_9xB.";

/// The last function is `@main`. Any may call any, itself included.
pub fn program(random: &mut Rng, is_for_size: bool) -> String {
    let count = random.usize(2..6);
    let passings: Vec<&str> = (0..count)
        .map(|number| if number + 1 < count && random.u8(..4) == 0 { "byval([16 x i8]) align 1" } else { "" })
        .collect();
    let contents = format!("[16 x i8] c\"{}\"", CONTENTS.escape_ascii());
    let mut text = format!(
        "@global = external global [16 x i8]
        @array = external global [{ARRAY_BYTES} x i8], align 8
        @other = external global [{ARRAY_BYTES} x i8], align 8
        @table = constant {contents}
        @fixed = internal global {contents}
        @hidden = internal global {contents}
        declare i32 @personality(...)\n"
    );
    for number in 0..count {
        let mut writer = Writer {
            random,
            text: &mut text,
            passings: &passings,
            objects: Vec::new(),
            arrays: vec!["@array", "@other"],
            counters: Vec::new(),
            values: 0,
            is_main: number + 1 == count,
        };
        writer.function(number, is_for_size);
    }
    text
}

struct Writer<'a> {
    random: &'a mut Rng,
    text: &'a mut String,
    passings: &'a [&'a str],
    /// Each with its size.
    objects: Vec<(String, u64)>,
    arrays: Vec<&'static str>,
    /// Those of the loops around this point.
    counters: Vec<loops::Counter>,
    values: u32,
    is_main: bool,
}

impl Writer<'_> {
    fn name(&self, number: usize) -> String {
        if number + 1 == self.passings.len() { "@main".into() } else { format!("@f{number}") }
    }

    fn function(&mut self, number: usize, is_for_size: bool) {
        let is_small = !self.is_main && self.random.bool();
        let attribute =
            self.pick(&["", "", "", "", "alwaysinline", "alwaysinline", "noinline", "noinline optnone"]);
        let attribute = if self.is_main { "" } else { attribute };
        let size = if is_for_size && !attribute.ends_with("optnone") { "optsize" } else { "" };
        let linkage =
            if self.is_main { "" } else { self.pick(&["", "internal", "internal", "linkonce_odr"]) };
        let (name, passing) = (self.name(number), self.passings[number]);
        self.line(format!(
            "define {linkage} i64 {name}(ptr {passing} %shared, i32 %depth, i64 %x) {attribute} {size} \
             personality ptr @personality {{"
        ));
        self.variables(if is_small { 1 } else { 5 });
        let blocks = if is_small { self.random.u32(1..3) } else { self.random.u32(1..6) };
        self.line("br label %b0".into());
        for block in 0..blocks {
            self.line(format!("b{block}:"));
            for _ in 0..self.random.u32(..if is_small { 3 } else { 5 }) {
                self.statement();
            }
            self.exit(block, blocks, !is_small);
        }
        self.line("failed:\nret i64 0".into());
        self.line(format!("b{blocks}:"));
        let mut result = self.value("i64", 1);
        for (object, bytes) in self.objects.clone() {
            let offset = self.random.u64(..bytes);
            let address = self.define(format!("getelementptr i8, ptr {object}, i64 {offset}"));
            let byte = self.define(format!("load i8, ptr {address}"));
            let word = self.define(format!("zext i8 {byte} to i64"));
            result = self.define(format!("add i64 {result}, {word}"));
        }
        if self.random.u8(..4) == 0 {
            self.tail_recursion(number, &result);
        }
        self.line(format!("ret i64 {result}\n}}"));
    }

    fn variables(&mut self, most: u32) {
        self.line(
            "%fuel = alloca i32\n%pointer = alloca ptr\n%indirect = alloca ptr\n%way = alloca i8".into(),
        );
        self.loop_variables();
        self.line("store i32 4, ptr %fuel\nstore ptr %pointer, ptr %indirect".into());
        for _ in 0..self.random.u32(1..=most) {
            let bytes = self.pick(&[1, 4, 4, 8, 8, 12, 16, 16, 24]);
            let object = self.define(format!("alloca [{bytes} x i8], align 8"));
            let byte = self.random.i8(..);
            self.line(format!("call void @llvm.memset(ptr {object}, i8 {byte}, i64 {bytes}, i1 false)"));
            self.objects.push((object, bytes));
        }
        let first = self.direct_address(SHARED_BYTES);
        self.line(format!("store ptr {first}, ptr %pointer"));
    }

    fn statement(&mut self) {
        match self.random.u8(..if self.counters.len() < loops::DEEPEST { 22 } else { 16 }) {
            12 => self.choose_pointer(),
            13 => self.look_up(),
            14 => self.test_in_turn(),
            15 => self.store_constants(),
            16.. => self.counted_loop(),
            0 | 1 => {
                let bytes = self.pick(&[0, 1, 3, 4, 8, 12, 16]);
                let (to, from) = (self.address(bytes), self.address(bytes));
                self.line(format!("call void @llvm.memmove(ptr {to}, ptr {from}, i64 {bytes}, i1 false)"));
            }
            2 => {
                let bytes = self.pick(&[2, 4, 7, 16]);
                let (to, byte) = (self.address(bytes), self.value("i8", 0));
                self.line(format!("call void @llvm.memset(ptr {to}, i8 {byte}, i64 {bytes}, i1 false)"));
            }
            3 => {
                let address = self.direct_address(SHARED_BYTES);
                self.line(format!("store ptr {address}, ptr %pointer"));
            }
            4 if self.counters.is_empty() => self.call(),
            5..9 if self.is_main && self.counters.len() < loops::DEEPEST => self.call(),
            _ => {
                let (ty, bytes) = self.pick(&TYPES);
                let (value, address) = (self.value(ty, 2), self.address(bytes));
                let volatile = if self.random.u8(..40) == 0 { "volatile" } else { "" };
                self.line(format!("store {volatile} {ty} {value}, ptr {address}, align 1"));
            }
        }
    }

    fn call(&mut self) {
        let (label, callee) = (self.fresh(), self.random.usize(..self.passings.len()));
        let goes_on = self.define("icmp sgt i32 %depth, 0".into());
        self.line(format!("br i1 {goes_on}, label %call{label}, label %after{label}\ncall{label}:"));
        let (address, depth) = (self.address(SHARED_BYTES), self.define("sub i32 %depth, 1".into()));
        let (name, passing, x) = (self.name(callee), self.passings[callee], self.value("i64", 0));
        let call = format!("i64 {name}(ptr {passing} {address}, i32 {depth}, i64 {x})");
        let result = if self.random.u8(..3) == 0 {
            let result = self.define(format!("invoke {call} to label %back{label} unwind label %pad{label}"));
            self.line(format!("pad{label}:"));
            let caught = self.define("landingpad { ptr, i32 } cleanup".into());
            self.line(format!("resume {{ ptr, i32 }} {caught}\nback{label}:"));
            result
        } else {
            self.define(format!("call {call}"))
        };
        if self.random.bool() {
            let has_failed = self.define(format!("icmp eq i64 {result}, 0"));
            let other = self.pick(&["after", "use"]);
            self.line(format!("br i1 {has_failed}, label %fail{label}, label %use{label}"));
            self.line(format!("fail{label}:\nbr label %{other}{label}\nuse{label}:"));
        }
        let address = self.address(8);
        self.line(format!(
            "store i64 {result}, ptr {address}, align 1\nbr label %after{label}\nafter{label}:"
        ));
    }

    /// Only a branch that burns fuel goes backwards.
    fn exit(&mut self, block: u32, blocks: u32, may_loop: bool) {
        let [first, second, third] =
            [(); 3].map(|()| format!("label %b{}", self.random.u32(block + 1..=blocks)));
        let exit = match self.random.u8(..11) {
            0 | 1 if may_loop => {
                let fuel = self.define("load i32, ptr %fuel".into());
                let less = self.define(format!("sub i32 {fuel}, 1"));
                self.line(format!("store i32 {less}, ptr %fuel"));
                let has_fuel = self.define(format!("icmp sgt i32 {less}, 0"));
                format!("br i1 {has_fuel}, label %b{}, {first}", self.random.u32(..=block))
            }
            2 => {
                let value = self.value("i8", 1);
                format!("switch i8 {value}, {first} [ i8 0, {second} i8 -1, {third} ]")
            }
            3 => {
                let label = self.fresh();
                let left = self.condition(1);
                self.line(format!("br label %left{label}\nleft{label}:"));
                self.line(format!("br i1 {left}, label %right{label}, label %both{label}\nright{label}:"));
                let (right, short) = (self.condition(1), self.random.bool());
                self.line(format!("br label %both{label}\nboth{label}:"));
                let both =
                    self.define(format!("phi i1 [ {short}, %left{label} ], [ {right}, %right{label} ]"));
                if self.random.bool() {
                    let (byte, address) =
                        (self.define(format!("zext i1 {both} to i8")), self.direct_address(1));
                    self.line(format!("store i8 {byte}, ptr {address}"));
                }
                format!("br i1 {both}, {first}, {second}")
            }
            4 => format!("br i1 {}, {first}, {second}", self.condition(1)),
            5 | 6 => return self.related_tests([first, second, third]),
            7 => return self.leave_scopes([first, second, third]),
            8 | 9 if !self.is_main => format!("br i1 {}, label %failed, {first}", self.condition(0)),
            _ => format!("br {first}"),
        };
        self.line(exit);
    }

    /// Two paths note where they are going, and share the code that ends two scopes.
    fn leave_scopes(&mut self, [first, second, third]: [String; 3]) {
        let (label, condition) = (self.fresh(), self.condition(0));
        let likely = self.define(format!("call i1 @llvm.expect(i1 {condition}, i1 true)"));
        self.line(format!("br i1 {likely}, label %early{label}, label %late{label}"));
        for path in ["early", "late"] {
            self.line(format!("{path}{label}:"));
            let way = self.value("i8", 0);
            self.line(format!("store i8 {way}, ptr %way"));
            if self.random.u8(..4) == 0 {
                self.statement();
            }
            self.line(format!("br label %inner{label}"));
        }
        for (scope, case, target, otherwise) in
            [("inner", 0, first, format!("label %outer{label}")), ("outer", 1, second, third)]
        {
            self.line(format!("{scope}{label}:"));
            let way = self.define("load i8, ptr %way".into());
            self.line(format!("switch i8 {way}, {otherwise} [ i8 {case}, {target} ]"));
        }
    }

    /// A chain of branches on the same few values, so that some settle others.
    fn related_tests(&mut self, targets: [String; 3]) {
        let (mut sides, is_float) = (Vec::new(), self.random.u8(..4) == 0);
        let (opcode, ty, conditions, constants) = match is_float {
            true => (
                "fcmp",
                "double",
                FLOAT_CONDITIONS,
                ["0.0", "-0.0", "0x7FF0000000000000", "0x7FF8000000000000"],
            ),
            false => ("icmp", "i8", CONDITIONS, ["0", "1", "-1", "127"]),
        };
        let (first, step) = (self.value(ty, 1), self.pick(&constants));
        sides.push(self.define(match is_float {
            true => format!("call double @llvm.fabs(double {first})"),
            false => format!("add i8 {first}, {step}"),
        }));
        sides.extend([first.clone(), first, self.value(ty, 0)]);
        for target in &targets {
            let (mut ty, mut left) = (ty, self.random.choice(&sides).unwrap().clone());
            let mut right = self.pick(&constants).to_owned();
            if self.random.bool() {
                right = self.random.choice(&sides).unwrap().clone();
            } else if !is_float && self.random.bool() {
                let extension = self.pick(&["sext", "zext"]);
                (ty, left) = ("i32", self.define(format!("{extension} i8 {left} to i32")));
            }
            let (condition, label) = (self.pick(conditions), self.fresh());
            let test = self.define(format!("{opcode} {condition} {ty} {left}, {right}"));
            let mut ways = [target.clone(), format!("label %next{label}")];
            self.random.shuffle(&mut ways);
            self.line(format!("br i1 {test}, {}\nnext{label}:", ways.join(", ")));
        }
        self.line(format!("br {}", targets[0]));
    }

    fn address(&mut self, bytes: u64) -> String {
        if self.random.bool()
            && let Some(address) = self.element(bytes)
        {
            return address;
        }
        let pointer = match self.random.u8(..16) {
            0 => self.define("load ptr, ptr %indirect".into()),
            1 | 2 => "%pointer".into(),
            3 if bytes <= 8 => {
                let (base, index) = (self.direct_address(bytes + 1), self.value("i64", 0));
                let index = self.define(format!("and i64 {index}, 1"));
                return self.define(format!("getelementptr i8, ptr {base}, i64 {index}"));
            }
            _ => return self.direct_address(bytes),
        };
        let (base, offset) =
            (self.define(format!("load ptr, ptr {pointer}")), self.offset(SHARED_BYTES, bytes));
        self.define(format!("getelementptr i8, ptr {base}, i64 {offset}"))
    }

    fn direct_address(&mut self, bytes: u64) -> String {
        let outside = (self.pick(&["%shared", "%shared", "@global", "@hidden"]).to_owned(), SHARED_BYTES);
        let fitting = self.objects.iter().filter(|object| object.1 >= bytes).cloned();
        let fitting: Vec<_> = fitting.chain([outside]).collect();
        let (base, size) = self.random.choice(fitting).unwrap();
        let offset = self.offset(size, bytes);
        self.define(format!("getelementptr i8, ptr {base}, i64 {offset}"))
    }

    /// Mostly aligned, so that accesses often meet exactly.
    fn offset(&mut self, size: u64, bytes: u64) -> u64 {
        let offset = self.random.u64(..=size - bytes);
        if self.random.u8(..8) == 0 { offset } else { offset - offset % bytes.max(1) }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (opcode, ty, conditions) = match self.random.u8(..8) {
            0 => ("fcmp", self.pick(&["float", "double"]), FLOAT_CONDITIONS),
            1 => {
                let (left, right, condition) = (self.address(1), self.address(1), self.pick(&["eq", "ne"]));
                let right = if self.random.u8(..4) == 0 { "null".into() } else { right };
                return self.define(format!("icmp {condition} ptr {left}, {right}"));
            }
            _ => ("icmp", self.pick(&INTEGERS), CONDITIONS),
        };
        let (left, right, condition) = (self.value(ty, depth), self.value(ty, 0), self.pick(conditions));
        self.define(format!("{opcode} {condition} {ty} {left}, {right}"))
    }

    fn value(&mut self, ty: &str, depth: u32) -> String {
        let bytes = TYPES.iter().find(|each| each.0 == ty).unwrap().1;
        let (is_integer, is_float) = (INTEGERS.contains(&ty), matches!(ty, "float" | "double"));
        match self.random.u8(..if depth == 0 { 4 } else { 9 }) {
            0 if ty == "i64" && self.random.bool() => "%x".into(),
            0 | 2 if is_integer && !self.counters.is_empty() && self.random.bool() => self.count(ty),
            3 if self.random.u8(..6) == 0 => {
                let (table, offset) = (self.pick(&["@table", "@fixed"]), self.offset(SHARED_BYTES, bytes));
                let address = self.define(format!("getelementptr i8, ptr {table}, i64 {offset}"));
                self.define(format!("load {ty}, ptr {address}, align 1"))
            }
            0 | 1 if is_integer => {
                let any = self.random.i64(..);
                (self.pick(&[0, 0, 1, -1, 2, 7, any]) << (64 - 8 * bytes) >> (64 - 8 * bytes)).to_string()
            }
            0 | 1 if is_float => self.pick(&["0.0", "-0.0", "1.5", "-3.0", "16777216.0", "0.125"]).into(),
            4..8 if is_integer => self.integer_operation(ty, bytes, depth - 1),
            4..8 if is_float => self.float_operation(ty, depth - 1),
            8 => {
                let (condition, left, right) = (self.condition(0), self.value(ty, 0), self.value(ty, 0));
                self.define(format!("select i1 {condition}, {ty} {left}, {ty} {right}"))
            }
            _ => {
                let address = self.address(bytes);
                self.define(format!("load {ty}, ptr {address}, align 1"))
            }
        }
    }

    fn integer_operation(&mut self, ty: &str, bytes: u64, depth: u32) -> String {
        let left = self.value(ty, depth);
        let right = if self.random.u8(..8) == 0 { left.clone() } else { self.value(ty, depth) };
        let (opcodes, right): (&[&str], _) = match self.random.u8(..8) {
            0 => (&["shl", "lshr", "ashr"], self.define(format!("and {ty} {right}, {}", 8 * bytes - 1))),
            1 => {
                let small = self.define(format!("and {ty} {right}, 14"));
                (&["sdiv", "udiv", "srem", "urem"], self.define(format!("or {ty} {small}, 1")))
            }
            2 => {
                let name = self.pick(&["ctpop", "bitreverse", "ctlz", "cttz"]);
                let flag = if name.ends_with('z') { ", i1 false" } else { "" };
                return self.define(format!("call {ty} @llvm.{name}({ty} {left}{flag})"));
            }
            3 => {
                let (from, from_bytes) = self.pick(&TYPES[..5]);
                let (value, extension) = (self.value(from, depth), self.pick(&["sext", "zext"]));
                let opcode = if from_bytes > bytes {
                    "trunc"
                } else if from == ty {
                    "bitcast"
                } else {
                    extension
                };
                return self.define(format!("{opcode} {from} {value} to {ty}"));
            }
            // The answer may be either, so it must not matter.
            4 => {
                let answer = self.define(format!("call i1 @llvm.is.constant({ty} {right})"));
                return self.define(format!("select i1 {answer}, {ty} {left}, {ty} {left}"));
            }
            _ => (&["add", "add", "sub", "mul", "and", "or", "xor"], right),
        };
        let opcode = self.pick(opcodes);
        self.define(format!("{opcode} {ty} {left}, {right}"))
    }

    /// Never a NaN, whose bits would be the machine's choice.
    fn float_operation(&mut self, ty: &str, depth: u32) -> String {
        let result = match self.random.u8(..4) {
            0 => {
                let from = self.pick(&INTEGERS);
                let (value, opcode) = (self.value(from, depth), self.pick(&["sitofp", "uitofp"]));
                return self.define(format!("{opcode} {from} {value} to {ty}"));
            }
            1 => {
                let (from, opcode) = if ty == "float" { ("double", "fptrunc") } else { ("float", "fpext") };
                let value = self.value(from, depth);
                self.define(format!("{opcode} {from} {value} to {ty}"))
            }
            _ => {
                let (left, right) = (self.value(ty, depth), self.value(ty, depth));
                let opcode = self.pick(&["fadd", "fsub", "fmul", "fdiv"]);
                self.define(format!("{opcode} {ty} {left}, {right}"))
            }
        };
        let is_number = self.define(format!("fcmp ord {ty} {result}, {result}"));
        self.define(format!("select i1 {is_number}, {ty} {result}, {ty} 2.0"))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fresh(&mut self) -> u32 {
        self.values += 1;
        self.values
    }

    fn define(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.fresh());
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").unwrap();
    }
}
