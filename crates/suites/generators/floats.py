"""More live singles and doubles than there are registers, across calls, branches and loops.

No operation gives much more than its largest operand, so nothing overflows and no NaN hides a fault.
"""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

FUNCTIONS = 10
DECLARATIONS = """#include <math.h>
static double least(double a, double b) { return a < b ? a : b; }
__attribute__((noinline)) double blend(float a, double b, int c, float d, double e) {
  return (a + b + c % 3 - d + e) / 4;
}
static void mix_real(double real) { uint64_t bits; memcpy(&bits, &real, 8); mix(bits); }
float singles[8] = {0.5f, -1.25f, 3.1f, 1e-3f, -0.0f, 7, 1e-30f, -9.9f};
double doubles[8] = {0.1, -2.5, 1e-9, 4, 0.0, -7.75, 1.0 / 3, 8.5};"""
FORMS = [
    "({0} + {1}) / 2",
    "{0} * 0.75f - {1} * 0.25f",
    "{0} * 0.3 + {1} * 0.7",
    "{0} / (1 + fabs({1})) + 0.5f",
    "{0} * {1} / (1 + fabsf({1}))",
    "(float)((double){0} * (double){1}) / (1 + {1} * {1})",
    "sqrt(fabs({0}))",
    "sqrtf(fabsf({0})) - 1",
    "floor({0}) / 3",
    "-{0} / -1.0",
    "{0} * 1 + 0",
    "{0} - {0}",
    "-{0} - -{1} * 0",
    "{0} / 10 + -0.0",
    "({0} < {1} ? {2} : {0})",
    "(!({0} >= 0.1) ? {1} : -{2})",
    "least({0}, {1})",
    "copysign({0}, {1})",
    "(int)({0} * 8) % 16",
    "(unsigned)fabs({0} * 999) % 1000 / 99.0f",
    "(int64_t)({0} * 1e9) % 1000000007 / 1e8",
    "blend({0}, {1}, (int){2}, {2}, {0})",
    "singles[(int)fabs({0}) & 7]",
    "doubles[{0} > {1}]",
]


def statement(random: Random, names: list[str], depth: int) -> str:
    operands = random.choices(names, k=3)
    value = random.choice(FORMS).format(*operands)
    match random.randrange(20 if depth < 2 else 18):
        case 0:
            return f"{random.choice(['singles', 'doubles'])}[{random.randrange(4)}] = {value};"
        case 1:
            return "{{ double t = {0}; {0} = {1}; {1} = {2}; {2} = t; }}".format(*operands)
        case 18:
            return f"if ({operands[0]} > {operands[1]}) {block(random, names, depth + 1)}"
        case 19:
            turns = random.choice(["2", "5 + zero"])
            return f"for (int i = 0, end = {turns}; i < end; i++) {block(random, names, depth + 1)}"
        case _:
            return f"{random.choice(names)} = {value};"


def block(random: Random, names: list[str], depth: int) -> str:
    count = random.randint(1, [60, 16, 5][depth])
    return "{\n" + "\n".join(statement(random, names, depth) for _ in range(count)) + "\n}"


def program(random: Random) -> Iterator[str]:
    yield DECLARATIONS
    for number in range(FUNCTIONS):
        names = [f"v{position}" for position in range(random.choice([6, 20, 40, 70]))]
        types = random.choices(["float", "double"], k=len(names))
        passed = random.randint(1, min(len(names), 20))
        declarations = [f"{ty} {name}" for ty, name in zip(types, names, strict=True)]
        yield f"__attribute__((noinline)) void f{number}({', '.join(declarations[:passed])}) {{"
        for position, declaration in enumerate(declarations[passed:]):
            start = random.choice(
                [f"singles[{position % 8}] * 0.9f", f"doubles[{position % 8}]", "v0", "0.7"]
            )
            yield f"{declaration} = {start} + {position / 64};"
        yield block(random, names, 0)
        yield " ".join(f"mix_real({name});" for name in names) + f" report({number}); }}"
        arguments = ", ".join(f"{random.uniform(-9, 9):.3f}" for _ in range(passed))
        yield f"static void call{number}(void) {{ f{number}({arguments}); }}"
    yield "int main(void) {" + "".join(f" call{number}();" for number in range(FUNCTIONS)) + " }"
