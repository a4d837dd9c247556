"""Seeded programs for what Csmith lacks. They have no undefined behaviour, and print checksums."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from . import aliasing, floats, loops, unwinding

PRELUDE = """#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static uint64_t sum;
static void mix(uint64_t value) { sum = (sum ^ value) * 1099511628211u + (sum >> 29); }
__attribute__((noinline)) static void mix_bytes(const void *start, size_t count) {
  while (count--) mix(((const unsigned char *)start)[count]);
}
static void report(int number) { printf("%d %016llx\\n", number, (unsigned long long)sum); sum = 0; }
static volatile int zero;
"""

# Each with the suffix of its language.
GENERATORS: dict[str, tuple[Callable[[Random], Iterator[str]], str]] = {
    "loops": (loops.program, ".c"),
    "aliasing": (aliasing.program, ".c"),
    "unwinding": (unwinding.program, ".cpp"),
    "floats": (floats.program, ".c"),
}


def text(name: str, seed: int) -> str:
    return PRELUDE + "\n".join(GENERATORS[name][0](Random(seed))) + "\n"
