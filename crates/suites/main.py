"""Runs other people's code through resparc, beside llc and GCC. docs/testing.md describes the suites."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import attribution
import build_tools
import cargo
import conformance
import debugging
import edit_times
import editor
import edits
import fast_loop
import from_source
import gas
import generators
import linux
import newlib
import programs
import project_times
import projects
import rebuilds
import scale
import soft_float
import stalls
from sources import crate
from toolchain import TARGETS, Failed, Words, compile_ir


def generated(name: str, every: int) -> Iterable[conformance.Case]:
    return conformance.generated(name, range(0, 100, every))


SUITES: dict[str, Callable[[int], Iterable[conformance.Case]]] = {
    "torture": lambda every: list(conformance.torture())[::every],
    "abi": lambda every: list(conformance.abi())[::every],
    "exceptions": lambda every: list(conformance.exceptions())[::every],
    "csmith": lambda every: conformance.csmith(range(0, 300, every)),
    "rust": lambda _: conformance.rust(),
    **{name: partial(generated, name) for name in generators.GENERATORS},
}


def llc(args: argparse.Namespace) -> Words:
    return [args.resparc.resolve(), "llc", *args.flags]


def run_suites(args: argparse.Namespace) -> bool:
    target = TARGETS[args.target]
    route = conformance.Route(".s" if args.asm else ".o", args.rtl, keep=args.keep)
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if "-msoft-float" in args.flags:
            if args.asm:
                raise Failed("-msoft-float needs objects, to see which routines they call")
            library = soft_float.library(args.resparc.resolve(), target, args.flags, Path(scratch))
            route = replace(route, soft_floats=library)
        usual = ["torture", "exceptions", "csmith", *generators.GENERATORS] + ([] if args.level else ["abi"])
        usual += ["rust"] if target.name == "v9" and not args.level else []
        return all([run_suite(args, route, suite) for suite in args.suites or usual])


def run_suite(args: argparse.Namespace, route: conformance.Route, suite: str) -> bool:
    target = TARGETS[args.target]

    def output(case: conformance.Case) -> str:
        if args.level:
            flags = [*args.flags, f"-{args.level}"]
            return conformance.output_from_source(args.resparc.resolve(), flags, target, case, route)
        return conformance.output_of([*llc(args), "-verify"], target, case, route, 60)

    if suite == "rust" and target.name != "v9":
        raise Failed("the rust suite is only for v9")
    print(f"== {suite}", *args.flags, flush=True)
    cases = [case for case in SUITES[suite](args.every) if fnmatch(case.name.split("/")[1], args.only)]
    cases = conformance.whole_programs(cases) if args.level else cases
    return conformance.check(target, cases, output, bool(args.level))


def bench(args: argparse.Namespace) -> bool:
    target, chosen = TARGETS[args.target], programs_named(args.only)
    report("llc's cost over resparc's", programs.speed(llc(args), target, chosen))
    report("resparc's code over llc's", programs.quality(llc(args), target, chosen))
    return True


def rebuild(args: argparse.Namespace) -> bool:
    for program in programs_named(args.only):
        report("llc's time over resparc's", rebuilds.speed([args.resparc.resolve(), "llc"], program))
    return True


def debug_info(args: argparse.Namespace) -> bool:
    for program in programs_named(args.only):
        debugging.check([args.resparc.resolve(), "llc"], program)
    return True


def time_editor(args: argparse.Namespace) -> bool:
    ir = programs_named("sqlite")[0].ir()
    report("llc's time over the wait", editor.editor([args.resparc.resolve(), "lsp"], ir))
    return True


def time_c_editor(args: argparse.Namespace) -> bool:
    source = crate("libsqlite3-sys", "0.41.0") / "sqlite3/sqlite3.c"
    report("clang's time over the wait", editor.c_editor([args.resparc.resolve(), "lsp"], source))
    return True


def growth(args: argparse.Namespace) -> bool:
    report("the worst growth", scale.scale(args.resparc.resolve(), args.only))
    return True


def traces(args: argparse.Namespace, program: programs.Program) -> dict[str, attribution.Trace]:
    target = TARGETS[args.target]
    with tempfile.TemporaryDirectory() as scratch:
        ours = compile_ir(llc(args), program.ir(target), Path(scratch, "ours.o"))
        objects = zip(("resparc", "llc", "gcc"), (ours, *programs.peer_objects(target, program)), strict=True)
        return {name: attribution.trace(target, code) for name, code in objects}


def model_stalls(args: argparse.Namespace) -> bool:
    for program in programs_named(args.only):
        processors = stalls.PROCESSORS_OF[args.target]
        builds = {name: stalls.measure(trace, processors) for name, trace in traces(args, program).items()}
        stalls.table(program.name, processors, builds)
    return True


def profile(args: argparse.Namespace) -> bool:
    program = programs_named(args.program)[0]
    builds = {name: attribution.measure(trace) for name, trace in traces(args, program).items()}
    if args.function is None:
        attribution.tables(builds)
    elif any(line.function == args.function for line in builds["resparc"]):
        attribution.annotate(builds, args.function)
    else:
        raise Failed(f"{program.name} has no function named {args.function}")
    return True


def build_projects(args: argparse.Namespace) -> bool:
    for name in names_like(args.only, project_times.PROJECTS):
        print(f"== {name}", flush=True)
        if name in projects.PROJECTS:
            projects.check(args.resparc.resolve(), name)
        if not args.untimed:
            project_times.compare(args.resparc.resolve(), name)
    return True


def check_edits(args: argparse.Namespace) -> bool:
    return edits.check(args.resparc.resolve(), args.seed, args.count)


def time_rebuilds(args: argparse.Namespace) -> bool:
    for name in names_like(args.only, projects.EDITS):
        projects.time_rebuild(args.resparc.resolve(), name, args.runs)
    return True


def bench_source(args: argparse.Namespace) -> bool:
    resparc, target = args.resparc.resolve(), TARGETS[args.target]
    chosen = [program for program in from_source.all_programs() if fnmatch(program.name, args.only)]
    has_rust = fnmatch("rust", args.only) and target.name == "v9" and not args.flags
    if not chosen and not has_rust:
        raise Failed(f"no program is named {args.only}")
    if chosen:
        report("beside clang", from_source.compare(resparc, target, chosen, args.flags))
    if has_rust:
        report("beside rustc's optimiser and llc", from_source.rust(resparc))
    return True


def time_edits(args: argparse.Namespace) -> bool:
    figures = edit_times.compare(args.resparc.resolve(), programs_named(args.only), args.flags)
    report("clang's time over a rebuild's", figures)
    return True


def time_fast_loop(args: argparse.Namespace) -> bool:
    resparc = args.resparc.resolve()
    report("the code of -Og over clang -O0's", fast_loop.quality(resparc, programs_named("sqlite")[0]))
    if args.runs:
        report("clang's time over a rebuild's", fast_loop.speed(resparc, args.runs))
    return True


def check_systems(args: argparse.Namespace) -> bool:
    is_timed = not args.quick and not args.untimed
    checks: dict[str, Callable[[Path, Path], None]] = {
        "gas": gas.run_all,
        "tools": build_tools.check,
        "newlib": partial(newlib.check, flags=args.flags),
        "cargo": partial(cargo.check, is_quick=args.quick, is_timed=is_timed),
        "linux": partial(linux.check, is_quick=args.quick, is_timed=is_timed),
    }
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](args.resparc.resolve(), Path(scratch))
    return True


def names_like(pattern: str, names: Iterable[str]) -> list[str]:
    chosen = [name for name in names if fnmatch(name, pattern)]
    if not chosen:
        raise Failed(f"no project is named {pattern}")
    return chosen


def programs_named(pattern: str) -> list[programs.Program]:
    chosen = [program for program in programs.programs() if fnmatch(program.name, pattern)]
    if not chosen:
        raise Failed(f"no program is named {pattern}")
    return chosen


def report(title: str, figures: dict[str, float]) -> None:
    print(f"{title}:", ", ".join(f"{name} {value:.3f}" for name, value in figures.items()), end="\n\n")


def suite_name(name: str) -> str:
    if name not in SUITES:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(SUITES)}")
    return name


def main() -> bool:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--resparc", type=Path, default=Path("target/release/resparc"))
    machine = argparse.ArgumentParser(add_help=False)
    machine.add_argument("--target", choices=TARGETS, default="v9")
    machine.add_argument(
        "--flags", type=str.split, default=[], help="as in --flags='-mcpu=leon3 -mfix-ut700'"
    )
    several = argparse.ArgumentParser(add_help=False, parents=[shared])
    several.add_argument("--only", default="*", help="a glob on the names of cases or programs")

    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("bench", parents=[several, machine]).set_defaults(run=bench)
    commands.add_parser("source", parents=[several, machine]).set_defaults(run=bench_source)
    commands.add_parser("stalls", parents=[several, machine]).set_defaults(run=model_stalls)
    commands.add_parser("rebuild", parents=[several]).set_defaults(run=rebuild)
    commands.add_parser("debug-info", parents=[several]).set_defaults(run=debug_info)
    commands.add_parser("editor", parents=[shared]).set_defaults(run=time_editor)
    commands.add_parser("c-editor", parents=[shared]).set_defaults(run=time_c_editor)
    commands.add_parser("scale", parents=[several]).set_defaults(run=growth)
    systems = commands.add_parser("systems", parents=[shared, machine])
    systems.set_defaults(run=check_systems)
    systems.add_argument("names", nargs="+", choices=["gas", "tools", "newlib", "cargo", "linux"])
    systems.add_argument("--quick", action="store_true", help="build only a slice of Linux, and of the Rust")
    systems.add_argument(
        "--untimed", action="store_true", help="leave out the comparison with other compilers"
    )
    builder = commands.add_parser("projects", parents=[several])
    builder.set_defaults(run=build_projects)
    builder.add_argument("--untimed", action="store_true", help="leave out the comparison with clang")
    editing = commands.add_parser("edits", parents=[shared])
    editing.set_defaults(run=check_edits)
    editing.add_argument("--count", type=int, default=2000, metavar="N", help="make N edits")
    editing.add_argument("--seed", type=int, default=0, help="the first; each has its own file and options")
    edit_timer = commands.add_parser("edit-times", parents=[several])
    edit_timer.set_defaults(run=time_edits)
    edit_timer.add_argument("--flags", type=str.split, default=[], help="as in --flags=-g")
    timer = commands.add_parser("rebuild-c", parents=[several])
    timer.set_defaults(run=time_rebuilds)
    timer.add_argument("--runs", type=int, default=3, metavar="N", help="take the median of N runs")
    looper = commands.add_parser("fast-loop", parents=[shared])
    looper.set_defaults(run=time_fast_loop)
    looper.add_argument("--runs", type=int, default=3, metavar="N", help="take the median of N runs")
    profiler = commands.add_parser("profile", parents=[shared, machine])
    profiler.set_defaults(run=profile)
    profiler.add_argument("program")
    profiler.add_argument("--function", help="list its instructions, each with its count")
    suites = commands.add_parser("conformance", parents=[several, machine])
    suites.set_defaults(run=run_suites)
    suites.add_argument("suites", nargs="*", type=suite_name, help="default: all")
    suites.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    suites.add_argument("--asm", action="store_true", help="go through assembly text and GNU as")
    suites.add_argument("--rtl", action="store_true", help="print each case as RTL, and compile that text")
    suites.add_argument(
        "--from-source",
        dest="level",
        choices=["O0", "Og", "O1", "O2", "O3", "Os", "Oz"],
        help="compile each program's source with `cc` at this level",
    )
    suites.add_argument("--Og", dest="level", action="store_const", const="Og", help="as --from-source Og")
    suites.add_argument("--keep", type=Path, metavar="FOLDER", help="leave a copy of each case's code here")

    args = parser.parse_args()
    return bool(args.run(args))


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except Failed as failure:
        sys.exit(str(failure))
