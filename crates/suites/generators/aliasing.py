"""Pointers that may or may not meet, with unions, `restrict`, `memcpy`, and memory whose type changes.

Each object is reached by its own type, by its union or by bytes. No type has padding, and a float is
read only as bits.
"""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

FUNCTIONS = 24
DECLARATIONS = """typedef struct { int32_t a; int16_t b[2]; } Inner;
typedef struct { int32_t a; float f; Inner inner; int64_t wide; int32_t d[2]; } Outer;
typedef union { int64_t wide; int32_t a[2]; int16_t b[4]; float f[2]; } Either;
static uint32_t bits(float real) { uint32_t bits; memcpy(&bits, &real, 4); return bits; }
int32_t words[4] = {1, 2, 3, 4}, *kept = words;
static int32_t hidden[4] = {5, 6, 7, 8};
int16_t halves[4]; int64_t wides[2]; float reals[2];
Inner inners[2]; Outer outers[2]; static Either eithers[2];"""
GLOBALS = {
    "words": ("int32_t", 4),
    "hidden": ("int32_t", 4),
    "halves": ("int16_t", 4),
    "wides": ("int64_t", 2),
    "reals": ("float", 2),
    "inners": ("Inner", 2),
    "outers": ("Outer", 2),
    "eithers": ("Either", 2),
}
MEMBERS = {
    "Inner": {"a": "int32_t", "b[0]": "int16_t", "b[1]": "int16_t"},
    "Outer": {"a": "int32_t", "f": "float", "inner": "Inner", "wide": "int64_t", "d[sum & 1]": "int32_t"},
    "Either": {
        "wide": "int64_t",
        "a[1]": "int32_t",
        "b[3]": "int16_t",
        "b[sum & 3]": "int16_t",
        "f[1]": "float",
    },
}
SIZES = {"int16_t": 2, "int32_t": 4, "int64_t": 8, "float": 4, "Inner": 8, "Outer": 32, "Either": 8}
TYPES = ["int32_t", "int32_t", *SIZES]
ATTRIBUTES = ["static", "static inline", "__attribute__((noinline))", "static __attribute__((noinline))"]


class Function:
    def __init__(self, random: Random, callees: list[list[str]]) -> None:
        self.random, self.callees = random, callees
        self.pointers: dict[str, str] = {}
        # A few, so that accesses often meet.
        self.arrays = dict(random.sample(sorted(GLOBALS.items()), 2))
        self.calls_left = 2

    def place(self, wanted: str | None = None, by_pointer: bool = False) -> tuple[str, str]:
        """An lvalue and its type. A pointer may not lead to a member of a union."""
        random = self.random
        for _ in range(40):
            if self.pointers and random.random() < 0.55:
                name, ty = random.choice(list(self.pointers.items()))
                text = f"(*{name})"
            else:
                name, (ty, count) = random.choice(list(self.arrays.items()))
                text = f"{name}[{random.choice(['0', '0', '1', f'sum % {count}'])}]"
            while ty in MEMBERS and ty != wanted and not (by_pointer and ty == "Either"):
                member, ty = random.choice(list(MEMBERS[ty].items()))
                text += f".{member}"
            if wanted in (None, ty):
                return text, ty
        name, (ty, _) = next(each for each in GLOBALS.items() if each[1][0] == wanted)
        return f"{name}[0]", ty

    def address(self, ty: str) -> str:
        first, second = (f"&{self.place(ty, by_pointer=True)[0]}" for _ in range(2))
        choice = f"({self.condition()} ? {first} : {second})"
        return self.random.choice(
            [first, first, choice, "kept" if ty == "int32_t" and "r" not in self.arrays else first]
        )

    def condition(self) -> str:
        return f"{self.random.choice(['', '!'])}({self.value()} & {self.random.choice([1, 2, 4])})"

    def value(self) -> str:
        text, ty = self.place()
        return f"bits({text})" if ty == "float" else f"(uint32_t){text}"

    def store(self) -> str:
        text, ty = self.place()
        value = self.random.choice([str(self.random.randrange(99)), self.value(), f"{self.value()} * 3 + 1"])
        return f"{text} = (uint16_t)({value});" if ty == "float" else f"{text} = {value};"

    def transfer(self) -> str:
        random = self.random
        to_type, from_type = random.choice(TYPES), random.choice(TYPES)
        to, source = self.address(to_type), self.address(from_type)
        count = min(SIZES[to_type], SIZES[from_type])
        return random.choice(
            [
                f"memmove({to}, {source}, {random.choice([count, count - 1])});",
                f"{{ char b[32]; memcpy(b, {source}, {count}); {self.store()} memcpy({to}, b, {count}); }}",
                f"{{ {to_type} t = *{self.address(to_type)}; {self.store()} *{to} = t; }}",
                f"memset({to}, {random.choice([0, 1])}, {random.choice([count, count // 2])});",
                f"((unsigned char *){to})[{random.randrange(count)}] += 1;",
                f"mix(((unsigned char *){source})[{random.randrange(count)}]);",
            ]
        )

    def statement(self, depth: int) -> str:
        random = self.random
        match random.randrange(16 if depth < 2 else 13):
            case 0 | 1 | 2:
                return f"mix({self.value()});"
            case 3 | 4:
                return self.transfer()
            case 5 if self.pointers:
                name, ty = random.choice(list(self.pointers.items()))
                return f"{name} = {self.address(ty)};"
            case 6 if self.callees and self.calls_left and not depth:
                self.calls_left -= 1
                return self.call(random.randrange(len(self.callees)))
            case 7:
                first, second = random.sample(["int32_t", "float", "int16_t", "int64_t"], 2)
                return (
                    f"{{ {first} *old = heap; {second} *new = heap + zero; *old = 7; mix(*old);"
                    f" *new = (uint8_t){self.value()}; {self.store()} mix(*new); }}"
                )
            case 13:
                return f"if ({self.condition()}) {self.block(depth + 1)} else {self.block(depth + 1)}"
            case 14 | 15:
                turns = random.choice(["3", "3 + zero", "zero"])
                return f"for (int i = 0, end = {turns}; i < end; i++) {self.block(depth + 1)}"
            case _:
                return self.store()

    def block(self, depth: int) -> str:
        count = self.random.randint(1, 4) if depth else self.random.randint(3, 10)
        return "{\n" + "\n".join(self.statement(depth) for _ in range(count)) + "\n}"

    def call(self, number: int) -> str:
        arguments = ", ".join(self.address(ty) for ty in self.callees[number])
        return f"{{ int32_t own[2] = {{8, 9}}; f{number}(own, {arguments}); mix(own[0]); mix(own[1]); }}"

    def definition(self, params: list[str]) -> Iterator[str]:
        random = self.random
        self.pointers = {f"p{position}": ty for position, ty in enumerate(params)}
        listed = ", ".join(f"{ty} *{name}" for name, ty in self.pointers.items())
        yield f"{random.choice(ATTRIBUTES)} void f{len(self.callees)}(int32_t *restrict r, {listed}) {{"
        if random.random() < 0.5:
            self.arrays["r"] = ("int32_t", 2)
        for name in ("x", "y"):
            ty = random.choice(TYPES)
            yield f"{ty} {name}[2]; memset({name}, 3, sizeof {name});"
            self.arrays[name] = (ty, 2)
        yield f"{ty} *q = y;"
        self.pointers["q"] = ty
        publishes = "r" not in self.arrays and random.random() < 0.4
        if publishes:
            yield f"int32_t *before = kept; kept = {self.address('int32_t')};"
        yield self.block(0)
        yield "kept = before; }" if publishes else "}"


def program(random: Random) -> Iterator[str]:
    yield DECLARATIONS
    yield "static void *heap;"
    callees: list[list[str]] = []
    for _ in range(FUNCTIONS):
        params = random.choices(TYPES, k=random.randint(1, 3))
        yield from Function(random, callees).definition(params)
        callees.append(params)
    yield "__attribute__((noinline)) static void finish(int number) {"
    yield from (f"mix_bytes({name}, sizeof {name});" for name in GLOBALS if name != "hidden")
    yield "mix(hidden[0] ^ hidden[1]); report(number); }\nint main(void) { heap = malloc(8);"
    for number in range(FUNCTIONS):
        main = Function(random, callees)
        yield f"{main.call(number)} {main.call(number)} finish({number});"
    yield "free(heap); }"
