//! Makes functions from a shape, such as `(add? (shl x 1|2) C)`.
//!
//! | Word | Stands for |
//! |---|---|
//! | `a\|b` | Either |
//! | `add?`, `div_s!` | The operator with each set of promises, or with none and with both |
//! | `cmp`, `fcmp`, `ext` | Each comparison or extension |
//! | `x`, `y`; `n`, `m`; `b`; `f`, `g` | Parameters: of the width, of two bits, of one, and floats |
//! | `C`, `F` | Each constant integer or float |
//! | `R` | `x`, brought into each of some ranges |
//! | `.5` after a word | That width in place of the usual one |
//! | `(if c a b)`, `(switch x A B C)` | Control flow, whose arms meet again. A switch gives the number of its case |

use base::{Block, low_mask, sign_extend};
use rtl::{
    BinaryOp, Case, Class, Condition, Conversion, Draft, Edge, FloatCondition, Function, IntCondition,
    NoWrap, Op, Param, Type, UnaryOp, Value,
};

const REALS: [f64; 14] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    0.5,
    0.1,
    -3.0,
    1e-40,
    3e38,
    16_777_217.0,
    f64::INFINITY,
    -f64::INFINITY,
    f64::NAN,
];

pub struct Instance {
    pub function: Function,
    pub description: String,
}

/// The digits of an instance's number, in a mixed radix.
pub struct Choices {
    rest: u64,
    /// How many instances there are, once the shape has been read.
    pub count: u64,
}

impl Choices {
    pub fn new(number: u64) -> Choices {
        Choices { rest: number, count: 1 }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        let count = options.len() as u64;
        let choice = options[(self.rest % count) as usize];
        (self.rest, self.count) = (self.rest / count, self.count * count);
        choice
    }
}

/// The bits of every value of a narrow type, and of those of a wide one at which rules may fail.
pub fn boundaries(ty: Type) -> Vec<u64> {
    let (mask, sign) = (low_mask(ty.bits()), 1 << (ty.bits() - 1));
    match ty {
        Type::F32 => REALS.iter().map(|&real| (real as f32).to_bits().into()).collect(),
        Type::F64 => REALS.map(f64::to_bits).into(),
        _ if ty.bits() <= 4 => (0..=mask).collect(),
        _ => {
            let half = 1 << (ty.bits() / 2);
            let values =
                [0, 1, 2, 3, 12, 255, half, half - 1, sign >> 1, sign - 1, sign, sign + 1, !4095, !1, !0];
            values.map(|value| value & mask).into()
        }
    }
}

/// Each word's alternatives, with the shorthands written out.
fn alternatives(word: &str, bits: u32) -> Vec<String> {
    let expand = |word: &str| -> Vec<String> {
        let (stem, width) = word.split_at(word.find('.').unwrap_or(word.len()));
        let own_bits = width.get(1..).and_then(|bits| bits.parse().ok()).unwrap_or(bits);
        let stems: Vec<String> = match stem {
            "cmp" => IntCondition::ALL.iter().map(|test| test.name().into()).collect(),
            "fcmp" => FloatCondition::ALL.iter().map(|test| format!("float:{}", test.name())).collect(),
            "ext" => ["sext", "zext", "ext_nonneg"].map(String::from).into(),
            "C" => boundaries(Type::int(own_bits)).iter().map(|&it| (it as i64).to_string()).collect(),
            "F" => boundaries(float(own_bits)).iter().map(|bits| format!("bits:{bits}")).collect(),
            "R" => ["and:1", "and:3", "and:-2", "or:-2", "shr_s:1"].map(|it| format!("range:{it}")).into(),
            _ if let Some(operator) = stem.strip_suffix('?') => {
                ["", ":s", ":u", ":su"].map(|promises| format!("{operator}{promises}")).into()
            }
            _ if let Some(operator) = stem.strip_suffix('!') => {
                vec![operator.into(), format!("{operator}:su")]
            }
            _ => vec![stem.into()],
        };
        stems.into_iter().map(|stem| stem + width).collect()
    };
    word.split('|').flat_map(expand).collect()
}

fn float(bits: u32) -> Type {
    Type::scalar(Class::Float, bits)
}

impl Instance {
    pub fn new(shape: &str, bits: u32, word_bits: u32, choices: &mut Choices) -> Instance {
        let spaced = shape.replace('(', "( ").replace(')', " )");
        let choose = |word| {
            let all = alternatives(word, bits);
            choices.pick(&all.iter().collect::<Vec<_>>()).clone()
        };
        let words: Vec<String> = spaced.split(' ').map(choose).collect();
        let mut builder =
            Builder { draft: Draft::new(Type::int(word_bits)), bits, words: &words, params: Vec::new() };
        let entry = builder.draft.new_block();
        builder.draft.start(entry);
        let result = builder.expression();
        let Builder { mut draft, params, .. } = builder;
        draft.exit(Op::Return, &[result], []);
        let types: Vec<Param> = params.iter().map(|&(_, param)| Param::plain(draft[param].ty)).collect();
        let result = Param::plain(draft[result].ty);
        (draft.signature.params, draft.signature.results) =
            (draft.params.list(types), draft.params.list([result]));
        Instance { function: draft.finish(), description: format!("{} at {bits} bits", words.join(" ")) }
    }
}

struct Builder<'a> {
    draft: Draft,
    bits: u32,
    words: &'a [String],
    params: Vec<(&'a str, Value)>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> &'a str {
        self.words.split_off_first().expect("the shape is whole")
    }

    fn split_width(&self, word: &'a str) -> (&'a str, u32) {
        word.split_once('.').map_or((word, self.bits), |(stem, bits)| (stem, bits.parse().unwrap()))
    }

    fn expression(&mut self) -> Value {
        let word = self.next();
        if word != "(" {
            return self.leaf(word);
        }
        let value = match self.next() {
            "if" => {
                let join = self.draft.new_block();
                self.branch(join);
                return self.receive(join);
            }
            "switch" => self.switch(),
            operator => {
                let mut operands = Vec::new();
                while self.words[0] != ")" {
                    operands.push(self.expression());
                }
                self.operation(operator, &operands)
            }
        };
        self.next();
        value
    }

    fn leaf(&mut self, word: &'a str) -> Value {
        if let "0.5" | "2.0" | "4.0" = word {
            return self.draft.constant(Op::Float(word.parse::<f64>().unwrap().to_bits()), Type::F64);
        }
        let (word, bits) = self.split_width(word);
        match word {
            "x" | "y" => self.param(word, Type::int(bits)),
            "n" | "m" => self.param(word, Type::int(2)),
            "b" => self.param(word, Type::BOOL),
            "f" | "g" => self.param(word, float(bits)),
            "true" | "false" => self.draft.int(Type::BOOL, (word == "true").into()),
            "undefined" => self.draft.undefined(Type::int(bits)),
            _ if let Some(real) = word.strip_prefix("bits:") => {
                self.draft.constant(Op::Float(real.parse().unwrap()), float(bits))
            }
            _ if let Some((operator, constant)) =
                word.strip_prefix("range:").and_then(|it| it.split_once(':')) =>
            {
                let operands = [self.leaf("x"), self.leaf(constant)];
                self.operation(operator, &operands)
            }
            _ => self.draft.int(Type::int(bits), word.parse().expect(word)),
        }
    }

    fn param(&mut self, name: &'a str, ty: Type) -> Value {
        self.params.iter().find(|param| param.0 == name).map(|param| param.1).unwrap_or_else(|| {
            let param = crate::edit::add_param(&mut self.draft, Block::ENTRY, ty);
            self.params.push((name, param));
            param
        })
    }

    fn operation(&mut self, word: &'a str, operands: &[Value]) -> Value {
        let ((word, number), ty) = (self.split_width(word), self.draft[operands[0]].ty);
        let (name, detail) = word.split_once(':').unwrap_or((word, ""));
        let no_wrap = NoWrap { signed: detail.contains('s'), unsigned: detail.contains('u') };
        let (op, ty) = match name {
            "select" => (Op::Select, self.draft[operands[1]].ty),
            "offset" => (Op::Offset { in_bounds: false }, ty),
            "vector" => (Op::Vector, ty.vector(operands.len() as u32)),
            "lane" => (Op::Lane(number), ty.element()),
            "with_lane" => (Op::WithLane(number), ty),
            "float" => {
                let test = FloatCondition::ALL.iter().find(|it| it.name() == detail).unwrap();
                (Op::Compare(Condition::Float(*test)), Type::BOOL)
            }
            _ if let Some(&test) = IntCondition::ALL.iter().find(|it| it.name() == name) => {
                (Op::Compare(Condition::Int(test)), Type::BOOL)
            }
            _ if let Some(&operator) = UnaryOp::ALL.iter().find(|it| it.name() == name) => {
                (Op::Unary(operator), ty)
            }
            // An `or` has both promises or none.
            "or" if no_wrap != NoWrap::BOTH => (Op::Binary(BinaryOp::Or, NoWrap::NONE), ty),
            _ if let Some(&operator) = BinaryOp::ALL.iter().find(|it| it.name() == name) => {
                (Op::Binary(operator, no_wrap), ty)
            }
            _ => {
                let conversion = Conversion::ALL.iter().find(|it| it.name() == name).expect(name);
                let is_float = name.ends_with("to_float") || matches!(name, "fext" | "fround");
                (Op::Convert(*conversion), if is_float { float(number) } else { Type::int(number) })
            }
        };
        self.draft.emit(op, ty, operands)
    }

    /// Takes the rest of an `if`. Those in its arms go to the same place, and a leaf straight there.
    fn branch(&mut self, join: Block) {
        let (condition, block) = (self.expression(), self.draft.block());
        self.draft.close();
        let edges = [(); 2].map(|()| {
            if self.words[0] != "(" && !self.words[0].starts_with("range") {
                let value = self.expression();
                return self.draft.edge(join, &[value]);
            }
            let arm = self.draft.new_block();
            self.draft.start(arm);
            if self.words[1] == "if" {
                self.words = &self.words[2..];
                self.branch(join);
            } else {
                let value = self.expression();
                self.draft.jump(join, &[value]);
            }
            Edge::to(arm)
        });
        self.draft.set_exit(block, Op::Branch, &[condition], edges);
        self.next();
    }

    fn switch(&mut self) -> Value {
        let (tested, join, mut cases) = (self.expression(), self.draft.new_block(), Vec::<Case>::new());
        while self.words[0] != ")" {
            let value = sign_extend(self.next().parse().unwrap(), self.bits);
            if cases.iter().all(|case| case.value != value) {
                cases.push(Case { value, edge: cases.len() as u32 + 1 });
            }
        }
        let edge = |number| {
            let number = self.draft.int(Type::int(self.bits), number as i64);
            self.draft.edge(join, &[number])
        };
        let edges: Vec<Edge> = (0..=cases.len()).map(edge).collect();
        let cases = self.draft.cases.list(cases);
        self.draft.exit(Op::Switch(cases), &[tested], edges);
        self.receive(join)
    }

    fn receive(&mut self, join: Block) -> Value {
        self.draft.start(join);
        crate::edit::add_param(&mut self.draft, join, Type::int(self.bits))
    }
}
