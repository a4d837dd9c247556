"""Seeded edits of C and C++ source, of the kinds that people make. Many do not compile."""

from __future__ import annotations

import re
from collections.abc import Callable
from random import Random

Mutation = Callable[[Random, str], str]

# Where a statement may start, and a declaration at file scope.
STATEMENT = re.compile(r"(?<=;\n)(?=[ \t]+(?:if|for|return|while)\b)|(?<=\) \{\n)(?=[ \t]+\w)")
DECLARATION = re.compile(r"(?<=\n\}\n\n)")
FUNCTION = re.compile(r"(?m)^(?:\w+ [\w *]*?)?(\w+) ?\([^;{}#]*\)\s*\{\n((?:(?:[ \t#].*)?\n)*)\}")
SIMPLE_LINE = re.compile(r"(?m)^[ \t]+[\w*(][^\n{}]*;\n")

# `$n` is a number. `$f`, `$t`, `$e` and `$v` are the file's own function, type, enumerator and variable.
STATEMENTS = [
    "{ volatile int edited = $n; (void)edited; }",
    '{ const char *volatile text = "text $n"; (void)text; }',
    "{ const char *volatile name = __func__; volatile int line = __LINE__; (void)name, (void)line; }",
    '{ static int count; static const char *names[] = { "a", "$n" }; count += *names[count & 1]; }',
    "{ static int count = $n; (void)count; }",
    "{ int table[] = { 1, 2, 3, $n }; volatile int at = 1; at = table[at]; }",
    "{ struct { int a; char b[$n]; } volatile local; local.a = 1; }",
    "{ struct local { long a$n; }; enum { L = $n }; volatile long a = L; a = (long)(struct local *)a; }",
    "{ void *volatile user = (void *)$f; (void)user; }",
    "(void)$f;",
    "if (0) (void)$f;",
    "{ volatile long a = 0; a = (long)($t *)a; }",
    "{ $t *volatile typed = 0; (void)typed; }",
    "{ volatile int enumerator = $e; (void)enumerator; }",
    "{ const void *volatile user = &$v; (void)user; }",
    "(void)$v;",
    "{ int $f = 1; (void)$f; }",
    "{ int unused$n; }",
    "{ volatile int zero = $n / 0; (void)zero; }",
    "{ extern int outside$n; outside$n = 1; }",
    "{ int declared$n(int); declared$n(1); }",
    '{ volatile int n = $n; char sized[n]; __asm__ volatile("nop" : : "r"(sized)); }',
    '{ volatile int n = 2; _Pragma("GCC unroll 2") while (n) n--; }',
    "\n#pragma pack(1)\n",
    '\n#pragma GCC diagnostic ignored "-Wunused-variable"\n',
    "\n#define INSIDE$n 1\n",
    "\n#if 0\n} don't\n#else\n;\n#endif\n",
]

DECLARATIONS = [
    "int added$n = $n;",
    "static int added$n(int a) { return a + $n; }",
    "long added$n(long a) {\n    return a * $n;\n}",
    "static inline int added$n(void) {\n    return $n;\n}",
    "typedef struct { int a; } added$n;",
    "enum { ADDED$n };\nstatic const int added$n = 3;",
    "#define UNUSED$n $n",
    "#if 0\nint unused(void) { return $n; }\n#endif",
    '#pragma GCC diagnostic ignored "-Wunused-parameter"',
    "#pragma GCC visibility push(hidden)",
    "#include <limits.h>",
    "#warning $n",
]

NAMES = {
    "$f": FUNCTION,
    "$t": re.compile(r"(?m)^(?:typedef [\w *]*|\} *)\b(\w+);"),
    "$e": re.compile(r"(?m)^\s+([A-Za-z_]\w+)(?: *= *\w+)?,$"),
    "$v": re.compile(r"(?m)^static [\w *]*?(\w+)(?:\[\w*\])* *[=;]"),
}


def replacing(pattern: re.Pattern[str] | str, new: Callable[[Random, re.Match[str]], str]) -> Mutation:
    def mutate(random: Random, text: str) -> str:
        matches = list(re.finditer(pattern, text))
        if not matches:
            return text
        match = random.choice(matches)
        return text[: match.start()] + new(random, match) + text[match.end() :]

    return mutate


def filled(random: Random, template: str, before: str) -> str:
    for hole, pattern in NAMES.items():
        if hole in template:
            template = template.replace(
                hole, random.choice([it[1] for it in pattern.finditer(before)] or ["int"])
            )
    return template.replace("$n", str(random.randrange(1, 1000)))


def statement(random: Random, match: re.Match[str]) -> str:
    return filled(random, random.choice(STATEMENTS), match.string[: match.start()]) + random.choice(
        ["", "\n"]
    )


def declaration(random: Random, _: re.Match[str]) -> str:
    return filled(random, random.choice(DECLARATIONS), "") + "\n"


def emptied(_: Random, function: re.Match[str]) -> str:
    return function.string[function.start() : function.start(2)] + "    __builtin_trap();\n}"


def renumbered(random: Random, match: re.Match[str]) -> str:
    return f"{match[1]}{int(match[2]) + random.randrange(1, 4)}"


SPACES = ["\n", "\n\n\n", " /* a */\n", "\n/* a\n   b */\n", "\n// a\n", "\n  ", "\n/* a /* b */\n"]

# Each with its weight.
MUTATIONS: dict[str, tuple[int, Mutation]] = {
    "statement": (30, replacing(STATEMENT, statement)),
    "constant": (6, replacing(r"(?m)(^[ \t]+[^\n#]*[-+=<>] )([1-9]\d{0,3})\b(?!\.)", renumbered)),
    "deleted line": (12, replacing(SIMPLE_LINE, lambda *_: "")),
    "doubled line": (2, replacing(SIMPLE_LINE, lambda _, line: line[0] * 2)),
    "emptied body": (10, replacing(FUNCTION, emptied)),
    "comment or space": (14, replacing(r"(?<!\\)\n", lambda random, _: random.choice(SPACES))),
    "split line": (4, replacing(r", (?=[^\n\\\"]*\)[^\n\\]*\n)", lambda *_: ",\n")),
    "macro": (5, replacing(r"(?m)(^# *define \w+ +\(?)([1-9]\d{0,3})\b(?!\.)", renumbered)),
    "declaration": (8, replacing(DECLARATION, declaration)),
    "lost character": (4, replacing(r"[{}();\"]", lambda *_: "")),
}


def mutate(random: Random, text: str) -> tuple[str, str]:
    """The kind of edit, and the new text."""
    [kind] = random.choices(list(MUTATIONS), [weight for weight, _ in MUTATIONS.values()])
    return kind, MUTATIONS[kind][1](random, text)
