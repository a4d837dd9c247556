"""How cost grows when one dimension of the input grows tenfold."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from toolchain import NO_CACHE, Failed, Words, llc_words, measure

HEADER = 'target triple = "sparc64-unknown-linux-gnu"\ndeclare i64 @outside(i64)\n'


def many_functions(count: int) -> Iterator[str]:
    for i in range(count):
        yield f"define i64 @f{i}(i64 %x) {{\n  %y = add i64 %x, {i}"
        yield f"  %z = call i64 @f{i // 2}(i64 %y)\n  %w = xor i64 %z, %x\n  ret i64 %w\n}}"


def long_block(count: int) -> Iterator[str]:
    yield "define i64 @f(ptr %p, i64 %v0) {"
    for i in range(count):
        yield (
            f"  %a{i} = getelementptr i64, ptr %p, i64 {i * 7 % 4001}\n  %l{i} = load i64, ptr %a{i}\n"
            f"  %m{i} = mul i64 %l{i}, %v{max(0, i - 40)}\n"
            f"  %v{i + 1} = xor i64 %m{i}, %v{i}\n  store i64 %v{i + 1}, ptr %a{i}"
        )
    yield f"  ret i64 %v{count}\n}}"


def many_blocks(count: int) -> Iterator[str]:
    yield "define i64 @f(i64 %v0) {\n  br label %b0"
    for i in range(count):
        phi = f"  %v{i} = phi i64 [ %v{i - 1}, %b{i - 1} ], [ %r{i - 1}, %t{i - 1} ]\n" if i else ""
        yield (
            f"b{i}:\n{phi}  %c{i} = icmp ult i64 %v{i}, %v{max(0, i - 30)}\n"
            f"  br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n  %r{i} = call i64 @outside(i64 %v{i})\n  br label %b{i + 1}"
        )
    yield f"b{count}:\n  ret i64 %v{count - 1}\n}}"


def all_live_at_once(count: int) -> Iterator[str]:
    yield "define void @f(ptr %p) {"
    yield from (f"  %v{i} = load volatile i64, ptr %p" for i in range(count))
    yield from (f"  store volatile i64 %v{i}, ptr %p" for i in range(count))
    yield "  ret void\n}"


def wide_switch(count: int) -> Iterator[str]:
    yield "define i64 @f(i64 %x) {\nentry:\n  switch i64 %x, label %out ["
    yield from (f"    i64 {i * 3 + i // 50 * 1000}, label %c{i}" for i in range(count))
    yield "  ]"
    yield from (f"c{i}:\n  %r{i} = call i64 @outside(i64 {i})\n  br label %out" for i in range(count))
    yield (
        "out:\n  %r = phi i64 [ 0, %entry ]"
        + "".join(f", [ %r{i}, %c{i} ]" for i in range(count))
        + "\n  ret i64 %r\n}"
    )


def constants_in_loop(count: int) -> Iterator[str]:
    yield from (f"@g{i} = external global i64" for i in range(count))
    yield "define void @f() {\n  br label %b0"
    for i in range(count):
        yield (
            f"b{i}:\n  %v{i} = call i64 @outside(i64 {i})\n"
            f"  %c{i} = icmp eq i64 %v{i}, {i * 7919 + 5000}\n"
            f"  br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n  store i64 %v{i}, ptr @g{i}\n  br label %b{i + 1}"
        )
    yield f"b{count}:\n  br label %b0\n}}"


def wide_struct(count: int) -> Iterator[str]:
    yield "%wide = type {" + ", ".join(("i64", "i8", "i32")[i % 3] for i in range(count)) + "}"
    for i in range(count):
        yield f"define ptr @f{i}(ptr %p) {{"
        yield f"  %a = getelementptr inbounds %wide, ptr %p, i32 0, i32 {i}\n  ret ptr %a\n}}"


def live_through_blocks(count: int) -> Iterator[str]:
    yield "define void @f(ptr %p) {"
    yield from (f"  %v{i} = load volatile i64, ptr %p" for i in range(count))
    yield "  br label %b0"
    for i in range(count):
        yield (
            f"b{i}:\n  %c{i} = load volatile i1, ptr %p\n  br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n  store volatile i64 %v{i}, ptr %p\n  br label %b{i + 1}"
        )
    yield f"b{count}:\n  ret void\n}}"


def insertvalue_chain(count: int) -> Iterator[str]:
    array = f"[{count} x i64]"
    yield "define void @f(ptr %p, i64 %x) {"
    for i in range(count):
        so_far = f"%a{i - 1}" if i else "poison"
        yield f"  %v{i} = add i64 %x, {i}\n  %a{i} = insertvalue {array} {so_far}, i64 %v{i}, {i}"
    yield f"  store {array} %a{count - 1}, ptr %p\n  ret void\n}}"


def inline_chain(count: int) -> Iterator[str]:
    yield "define internal i64 @f0(i64 %x) {\n  ret i64 %x\n}"
    for i in range(1, count):
        yield (
            f"define {'internal' if i + 1 < count else ''} i64 @f{i}(i64 %x) {{\n"
            f"  %y = call i64 @f{i - 1}(i64 %x)\n  %z = mul i64 %y, %x\n"
            f"  %w = xor i64 %z, {i}\n  ret i64 %w\n}}"
        )


def locals_in_switch(count: int) -> Iterator[str]:
    """Each case has a variable of its own, and they share two."""
    yield "define i64 @f(i64 %x) {\n  %state = alloca i64\n  %total = alloca i64"
    yield from (f"  %v{i} = alloca i64" for i in range(count))
    yield "  store i64 %x, ptr %state\n  store i64 0, ptr %total\n  br label %top"
    yield "top:\n  %s = load i64, ptr %state\n  switch i64 %s, label %out ["
    yield from (f"    i64 {i}, label %c{i}" for i in range(count))
    yield "  ]"
    for i in range(count):
        yield (
            f"c{i}:\n  %r{i} = call i64 @outside(i64 {i})\n  store i64 %r{i}, ptr %v{i}\n"
            f"  %n{i} = icmp slt i64 %r{i}, 0\n  br i1 %n{i}, label %t{i}, label %j{i}\n"
            f"t{i}:\n  store i64 %x, ptr %v{i}\n  br label %j{i}\n"
            f"j{i}:\n  %l{i} = load i64, ptr %v{i}\n  store i64 %l{i}, ptr %state\n"
            f"  %o{i} = load i64, ptr %total\n  %p{i} = add i64 %o{i}, %l{i}\n"
            f"  store i64 %p{i}, ptr %total\n  br label %top"
        )
    yield "out:\n  %result = load i64, ptr %total\n  ret i64 %result\n}"


def locals_round_switch(count: int) -> Iterator[str]:
    """Each variable keeps its value from one turn to the next."""
    yield "define void @f(i64 %x) {"
    yield from (f"  %v{i} = alloca i64\n  store i64 %x, ptr %v{i}" for i in range(count))
    yield "  br label %top\ntop:\n  %s = call i64 @outside(i64 0)\n  switch i64 %s, label %top ["
    yield from (f"    i64 {i}, label %c{i}" for i in range(count))
    yield "  ]"
    for i in range(count):
        yield (
            f"c{i}:\n  %l{i} = load i64, ptr %v{i * 7 % count}\n  %r{i} = call i64 @outside(i64 %l{i})\n"
            f"  store i64 %r{i}, ptr %v{i}\n  br label %top"
        )
    yield "}"


def small_callee(name: str, constant: int) -> str:
    return (
        f"define internal i64 @{name}(i64 %x) {{\n  %local = alloca i64\n  store i64 %x, ptr %local\n"
        f"  %c = icmp ult i64 %x, {constant}\n  br i1 %c, label %slow, label %done\n"
        "slow:\n  %y = call i64 @outside(i64 %x)\n  store i64 %y, ptr %local\n  br label %done\n"
        "done:\n  %z = load i64, ptr %local\n  ret i64 %z\n}"
    )


def many_callers(count: int) -> Iterator[str]:
    yield small_callee("callee", 100)
    for i in range(count):
        yield f"define i64 @f{i}(i64 %x) {{\n  %y = xor i64 %x, {i}"
        yield "  %z = call i64 @callee(i64 %y)\n  ret i64 %z\n}"


def many_callees(count: int) -> Iterator[str]:
    yield from (small_callee(f"f{i}", i + 2) for i in range(count))
    yield "define i64 @caller(i64 %v0) {"
    yield from (f"  %v{i + 1} = call i64 @f{i}(i64 %v{i})" for i in range(count))
    yield f"  ret i64 %v{count}\n}}"


SHAPES: list[tuple[Callable[[int], Iterator[str]], int]] = [
    (many_functions, 10_000),
    (long_block, 5_000),
    (many_blocks, 5_000),
    (all_live_at_once, 5_000),
    (wide_switch, 5_000),
    (constants_in_loop, 500),
    (wide_struct, 2_000),
    (live_through_blocks, 500),
    (insertvalue_chain, 400),
]
# These go only through the optimiser, and the others both ways.
UNOPTIMIZED_SHAPES = [
    (inline_chain, 1_000),
    (locals_in_switch, 1_000),
    (locals_round_switch, 1_000),
    (many_callers, 2_000),
    (many_callees, 1_000),
]


def scale(resparc: Path, only: str) -> dict[str, float]:
    """The worst growth in CPU time and in memory; 10 is linear. Times under 30 ms count as 30 ms."""
    growth = []
    runs = [("llc", shape, count) for shape, count in SHAPES]
    runs += [("optimize", shape, count) for shape, count in SHAPES + UNOPTIMIZED_SHAPES]
    with tempfile.TemporaryDirectory() as scratch:
        ir, code = Path(scratch, "shape.ll"), Path(scratch, "shape.o")
        commands: dict[str, Words] = {
            "llc": llc_words([resparc, "llc"], ir, code),
            "optimize": [resparc, "build", "-c", "--optimize", "-O2", ir, "-o", code],
        }
        for command, shape, count in runs:
            if not fnmatch(name := f"{command}/{shape.__name__}", only):
                continue
            costs = []
            for size in (count, count * 10):
                ir.write_text(HEADER + "\n".join(shape(size)) + "\n")
                costs.append(measure(commands[command], NO_CACHE))
            small, large = costs
            print(
                f"{name:28} {small.cpu:.2f} s -> {large.cpu:.2f} s, "
                f"{small.megabytes:.0f} -> {large.megabytes:.0f} MB",
                flush=True,
            )
            growth.append((large.cpu / max(small.cpu, 0.03), large.megabytes / small.megabytes))
    if not growth:
        raise Failed(f"no shape is named {only}")
    return {"time_growth": max(g[0] for g in growth), "memory_growth": max(g[1] for g in growth)}
