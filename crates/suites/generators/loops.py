"""Loops with narrow and wrapping counters. Each is tried out here, so it ends, and its indices are known."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

FUNCTIONS = 40
ELEMENTS = 320
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}


@dataclass(frozen=True)
class Integer:
    bits: int
    is_signed: bool

    def __str__(self) -> str:
        return f"{'' if self.is_signed else 'u'}int{self.bits}_t"

    def wrap(self, value: int) -> int:
        least = -(1 << self.bits - 1) if self.is_signed else 0
        return (value - least) % (1 << self.bits) + least

    def promoted(self) -> Integer:
        return Integer(32, True) if self.bits < 32 else self

    def common(self, other: Integer) -> Integer:
        return max(self.promoted(), other.promoted(), key=lambda each: (each.bits, not each.is_signed))

    def literal(self, value: int) -> str:
        return f"({self}){value % (1 << 64)}ull"


TYPES = [Integer(bits, is_signed) for bits in (8, 16, 32, 32, 64) for is_signed in (True, False)]


@dataclass(frozen=True)
class Loop:
    counter: Integer
    start: int
    step: int
    test: str
    bound_type: Integer
    bound: int
    tests_first: bool

    def values(self, most: int) -> list[int] | None:
        """What the body sees, unless that is too many or the counter overflows."""
        common, value = self.counter.common(self.bound_type), self.start
        values: list[int] = []
        while TESTS[self.test](common.wrap(value), common.wrap(self.bound)) or not (
            values or self.tests_first
        ):
            values.append(value)
            following = self.counter.wrap(value + self.step)
            overflows = self.counter.is_signed and self.counter.bits >= 32 and following != value + self.step
            if overflows or len(values) > most:
                return None
            value = following
        return values


def choose_loop(random: Random, most: int) -> tuple[Loop, list[int]]:
    while True:
        counter = random.choice(TYPES)
        bound_type = random.choice([counter, counter, random.choice(TYPES)])
        start = random.choice([0, 0, 1 << counter.bits - 1]) + random.choice([0, 0, 0, 1, 7, 40, -1, -5, -30])
        step = random.choice([1, 1, 1, 1, -1, -1, 2, -2, 3, 4, -7, 8, 100])
        turns = random.choice([random.randrange(9), random.randrange(most), 16, 96])
        end = counter.wrap(start + step * turns + random.choice([0, 0, 1, -1]))
        test, tests_first = random.choice(list(TESTS)), random.random() < 0.8
        loop = Loop(counter, counter.wrap(start), step, test, bound_type, bound_type.wrap(end), tests_first)
        values = loop.values(most)
        if values or values is not None and random.random() < 0.05:
            return loop, values


def element(random: Random, name: str, values: list[int], array: str) -> str:
    least, most, slack = min(values, default=0), max(values, default=0), random.randrange(3)
    if most - least + slack >= ELEMENTS or random.random() < 0.15:
        return f"{array}[(uint8_t)((unsigned){name} + {slack})]"
    if least >= 0 and most + slack < ELEMENTS:
        return f"{array}[{name} + {slack}]"
    return f"{array}[(long)((uint64_t){name} - {least % (1 << 64)}ull) + {slack}]"


def statement(random: Random, name: str, values: list[int], arrays: list[str]) -> str:
    to, source = (element(random, name, values, random.choice(arrays)) for _ in range(2))
    number, narrow = random.randrange(1, 9), random.choice(TYPES)
    return random.choice(
        [
            f"{to} = {random.choice([0, 0, -1, 5])};",
            f"{to} = {source};",
            f"{to} = {source};",
            f"{to} = (uint64_t){source} + (uint64_t){name};",
            f"total += {source};",
            f"total = total * 3 + ({narrow}){name};",
            f"total += (uint64_t){name} * {number};",
            f"total += {name} {random.choice(['/', '%', '>>'])} {number};",
            f"total += {name} {random.choice(list(TESTS))} {narrow.literal(random.choice(values or [0]))};",
            f"second += {number};",
            f"total ^= second -= {number};",
            f"{arrays[0]}[{number}] ^= {source};",
            f"if ({source} % 16 == {number}) {random.choice(['break', 'continue'])};",
            f"if ({name} & {number}) mix({name});",
            ";",
        ]
    )


def nest(random: Random, depth: int, arrays: list[str]) -> Iterator[str]:
    (loop, values), name = choose_loop(random, 12 if depth else 300), "ijk"[depth]
    start, bound = (
        f"({ty})({ty.literal(value)}{random.choice(['', ' + zero'])})"
        for ty, value in ((loop.counter, loop.start), (loop.bound_type, loop.bound))
    )
    test, step = f"{name} {loop.test} {name}_end", f"{name} += {loop.step}"
    yield f"{{ {loop.counter} {name} = {start}; {loop.bound_type} {name}_end = {bound};"
    yield f"for (; {test}; {step}) {{" if loop.tests_first else "do {"
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        if depth < 2 and random.random() < 0.15:
            yield from nest(random, depth + 1, arrays)
        else:
            yield statement(random, name, values, arrays)
    yield "}" if loop.tests_first else f"}} while ({step}, {test});"
    yield f"total += {name}; }}" if random.random() < 0.6 else "}"


def program(random: Random) -> Iterator[str]:
    yield """__attribute__((noinline)) static void scramble(void *start, size_t count) {
      for (size_t i = 0; i < count; i++) ((unsigned char *)start)[i] = i * i / 7 + count + i % 40; }"""
    for number in range(FUNCTIONS):
        ty, is_local = random.choice(TYPES), random.random() < 0.3
        yield f"{ty} a{number}[{ELEMENTS}], b{number}[{ELEMENTS}];"
        yield f"__attribute__((noinline)) void f{number}({ty} *p) {{"
        wrapping = random.choice([each for each in TYPES if each.bits < 32 or not each.is_signed])
        yield f"uint64_t total = 0; {wrapping} second = 3;"
        yield f"scramble(a{number}, sizeof a{number}); scramble(b{number}, sizeof b{number} - 1);"
        if is_local:
            yield f"{ty} local[{ELEMENTS}] = {{1, 2, 3}};"
        for _ in range(random.choice([1, 1, 2])):
            yield from nest(random, 0, [f"a{number}", f"b{number}", "local" if is_local else "p"])
        if is_local:
            yield "mix(local[1]); mix(local[4]); mix(local[zero + 2]);"
        yield f"mix(total); mix(second); mix_bytes(a{number}, sizeof a{number});"
        yield f"mix_bytes(b{number}, sizeof b{number}); report({number}); }}"
    yield "int main(void) {"
    yield from (f"f{number}({random.choice('ab')}{number});" for number in range(FUNCTIONS))
    yield "}"
