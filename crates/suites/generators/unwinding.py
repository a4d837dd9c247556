"""C++ exceptions through destructors, rethrows and handlers that are inlined into each other."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

FUNCTIONS = 14
DECLARATIONS = """struct Base { unsigned code; virtual unsigned kind() const { return 1; } };
struct Derived : Base { Derived(unsigned code) { this->code = code; } unsigned kind() const { return 2; } };
struct Other { unsigned code; };
static unsigned state, fuel;
static bool chance(unsigned odds) { state = state * 1103515245 + 12345; return (state >> 16) % odds == 0; }
static void risk(unsigned code) {
  if (chance(12)) throw Derived(code);
  if (chance(16)) throw Other{code};
}
__attribute__((noinline)) static void far_risk(unsigned code) { if (chance(10)) throw code; }
struct Guard { unsigned &local, code; ~Guard() { mix(code + local++); } };
struct Fragile {
  Guard part;
  Fragile(unsigned &local) : part{local, 1} { far_risk(local); }
  ~Fragile() { mix(2); }
};
struct Careful { ~Careful() { try { risk(3); } catch (Base &) { mix(4); } catch (...) { mix(5); } } };
struct Idle { ~Idle() {} };"""
HANDLERS = {
    "Derived &e": "e.code",
    "const Base &e": "e.kind()",
    "Other e": "e.code",
    "unsigned e": "e",
    "...": "9",
}
ATTRIBUTES = [
    "static",
    "inline",
    "static inline __attribute__((always_inline))",
    "static inline __attribute__((always_inline))",
    "__attribute__((noinline))",
]


class Function:
    def __init__(self, random: Random, number: int) -> None:
        self.random, self.number, self.calls_left = random, number, 2

    def statement(self, depth: int, jumps: list[str]) -> str:
        random, code = self.random, self.random.randrange(100)
        match random.randrange(15 if depth < 3 else 10):
            case 0 | 1:
                return f"{random.choice(['risk', 'far_risk'])}(a); b += {code};"
            case 2 | 3 if self.number and self.calls_left:
                self.calls_left -= 1
                return f"if (fuel) {{ fuel--; a += f{random.randrange(self.number)}(b); }}"
            case 4 | 5:
                thrown = random.choice([f"Derived(a + {code})", "Other{a}", "b", "Base()"])
                return f"if (chance(4)) {random.choice([f'throw {thrown}', *jumps])};"
            case 6 | 7:
                kind = random.choice(
                    [f"Guard g{{{random.choice('ab')}, {code}}}", "Fragile g(b)", "Careful g", "Idle g"]
                )
                return f"{{ {kind}; {self.block(depth + 1, jumps)} }}"
            case 8:
                return "delete new Fragile(a);"
            case 10 | 11 | 12:
                return self.attempt(depth + 1, jumps)
            case 13:
                return f"for (int i = 0; i < 3; i++) {self.block(depth + 1, [*jumps, 'break', 'continue'])}"
            case 14:
                return f"if (a & 1) {self.block(depth + 1, jumps)}"
            case _:
                return f"a = a * 3 + b; b ^= {code};"

    def attempt(self, depth: int, jumps: list[str], is_total: bool = False) -> str:
        text = f"try {self.block(depth, jumps)}"
        caught = self.random.sample(list(HANDLERS), self.random.randint(1, 3))
        for handler, value in HANDLERS.items():
            if is_total and handler == "...":
                text += " catch (...) { mix(b); }"
            elif handler in caught:
                rest = "" if is_total else self.block(depth + 1, [*jumps, "throw", "throw"])
                text += f" catch ({handler}) {{ mix({value} + a); {rest} }}"
        return text

    def block(self, depth: int, jumps: list[str]) -> str:
        count = self.random.randint(1, 3 if depth < 2 else 1)
        return "{\n" + "\n".join(self.statement(depth, jumps) for _ in range(count)) + "\n}"

    def definition(self) -> str:
        is_total = self.random.random() < 0.15
        body = self.attempt(1, ["return a"], is_total) if is_total else self.block(0, ["return a"])
        header = f"{self.random.choice(ATTRIBUTES)} unsigned f{self.number}(unsigned a)"
        return f"{header} {'noexcept' if is_total else ''} {{ unsigned b = 1; {body} return a + b; }}"


def program(random: Random) -> Iterator[str]:
    yield DECLARATIONS
    yield from (Function(random, number).definition() for number in range(FUNCTIONS))
    yield "int main() {"
    for number in range(FUNCTIONS):
        handlers = " ".join(f"catch ({handler}) {{ mix({value}); }}" for handler, value in HANDLERS.items())
        yield f"for (unsigned i = zero; i < 24; i++) try {{ fuel = 12; mix(f{number}(i)); }} {handlers}"
        yield f"report({number});"
    yield "}"
