"""How cost grows when one dimension of the input grows tenfold."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from toolchain import NO_CACHE, Words, llc_words, measure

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


def scale(compiler: Words) -> dict[str, float]:
    """The worst growth in CPU time and in memory; 10 is linear. Times under 30 ms count as 30 ms."""
    growth = []
    with tempfile.TemporaryDirectory() as scratch:
        ir, code = Path(scratch, "shape.ll"), Path(scratch, "shape.o")
        for shape, count in SHAPES:
            costs = []
            for size in (count, count * 10):
                ir.write_text(HEADER + "\n".join(shape(size)) + "\n")
                costs.append(measure(llc_words(compiler, ir, code), NO_CACHE))
            small, large = costs
            print(
                f"{shape.__name__:19} {small.cpu:.2f} s -> {large.cpu:.2f} s, "
                f"{small.megabytes:.0f} -> {large.megabytes:.0f} MB",
                flush=True,
            )
            growth.append((large.cpu / max(small.cpu, 0.03), large.megabytes / small.megabytes))
    return {"time_growth": max(g[0] for g in growth), "memory_growth": max(g[1] for g in growth)}
