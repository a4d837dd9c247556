set positional-arguments

packages := "g++ clang-22 llvm-22 qemu-user qemu-system-sparc gdb-multiarch gcc-multilib-sparc64-linux-gnu g++-multilib-sparc64-linux-gnu python3-venv chromium graphviz ccache distcc lua-check lld-22"
suite_packages := "time csmith libcsmith-dev gcc-12-source duktape-dev libstb-dev libxxhash-dev nlohmann-json3-dev libeigen3-dev make cmake"
system_packages := "binutils-source newlib-source linux-source-6.1 xz-utils flex bison bc meson ninja-build sccache clang-tools-22"
python_tools := "ruff==0.17.8 mypy==2.5.0"
biome := "@biomejs/biome@2.6.11"
python := justfile_directory() / "target/python/bin"
editor_tools := "nvim=0.12 stylua=2.5 nodejs=22"
target := justfile_directory() / "target"
with_editors := "env PATH=" + quote(target / "debug:" + target / "editors/bin:" + target / "code-server/bin:") + '"$PATH"'
npm := with_editors + " npm --prefix editors/vscode"
suites := "python3 -B crates/suites/main.py"
training := "env LLVM_PROFILE_FILE=" + quote(target / "dist/profiles/%4m.profraw") + " " + suites
probed := "--resparc target/dist/probes/release/resparc"
sudo := if `id -u` == "0" { "" } else { "sudo" }

# Install what the tests need, then run the lints, the tests and a slice of the outside suites
test: setup lint
    cargo test --workspace --locked --no-fail-fast
    {{ suites }} conformance torture abi exceptions csmith --every 17 --resparc target/debug/resparc
    {{ suites }} conformance torture exceptions --rtl --every 29 --resparc target/debug/resparc
    {{ suites }} conformance torture abi exceptions --target v8 --every 31 --resparc target/debug/resparc
    {{ suites }} conformance torture exceptions csmith --Og --every 79 --resparc target/debug/resparc
    {{ suites }} conformance --from-source O2 --every 52 --resparc target/debug/resparc
    {{ suites }} conformance --from-source Os --target v8 --every 124 --resparc target/debug/resparc
    {{ suites }} edits --seed 1 --count 8 --resparc target/debug/resparc
    {{ suites }} systems gas tools linux --quick --resparc target/debug/resparc
    @if command -v micromamba >/dev/null; then {{ suites }} systems cargo --quick --resparc target/debug/resparc && {{ quote(just_executable()) }} editors; \
    else echo 'Left out for want of micromamba: the Rust program, and the tests of editors/. `just test-editors` takes their tools from the PATH.'; fi

# Install Debian's packages for the tests, the suites and the benchmark
setup:
    #!/bin/sh -e
    wanted="{{ packages }} {{ suite_packages }} {{ system_packages }}"
    command -v npx >/dev/null || wanted="$wanted npm"
    dpkg -s $wanted >/dev/null 2>&1 && exit
    {{ sudo }} apt-get update
    {{ sudo }} env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $wanted

# Check the format and the lints of the Rust, the Python, the JavaScript and the CSS
lint:
    cargo fmt --all --check
    rustfmt --check --edition 2024 testdata/systems/*/src/main.rs
    cargo clippy --workspace --all-targets --locked -- -D warnings
    cargo clippy --lib --no-default-features --locked -- -D warnings
    test -x '{{ python }}/pip' || python3 -m venv target/python
    '{{ python }}/pip' install --quiet --disable-pip-version-check {{ python_tools }}
    '{{ python }}/ruff' format --no-cache --check crates/suites
    '{{ python }}/ruff' check --no-cache crates/suites
    '{{ python }}/mypy' --strict --cache-dir target/mypy crates/suites
    npx --yes {{ biome }} ci --error-on-warnings --indent-style=space --line-width=110 crates

# Rewrite the golden files and the inline expectations from today's output
bless:
    UPDATE_EXPECT=1 cargo test --workspace --lib --test golden --test pictures --test annotations
    UPDATE_EXPECT=1 cargo test --workspace --test commands --test library promise

# Find the pass and the function at which a test starts to fail: `just bisect 'resparc cc -O2 --pass-limit $LIMIT a.c && ./check'`
[no-cd]
bisect $test:
    #!/bin/sh
    passes() { LIMIT=$1 sh -c "$test" >/dev/null 2>&1; }
    good=0 bad=1073741824
    passes $good || { echo 'The test fails even without the optional passes.' >&2; exit 1; }
    passes $bad && { echo 'The test passes with every pass.' >&2; exit 1; }
    while [ $((bad - good)) -gt 1 ]; do
        middle=$(((good + bad) / 2))
        if passes $middle; then good=$middle; else bad=$middle; fi
    done
    echo "The test passes with LIMIT=$good, and fails with LIMIT=$bad:"
    LIMIT=$bad sh -c "$test" 2>&1 | grep 'the optimiser stopped'

# Run GCC's tests, Csmith's programs and a Rust program: `just conformance torture --only '2000*' --asm`
conformance *arguments: setup release
    {{ suites }} conformance "$@"

# Run a suite with a LEON's options, and scan its objects for errata: `just errata -mfix-ut700 torture --every 9`
errata options *arguments: setup release
    rm -rf target/errata
    shift && {{ suites }} conformance --target v8 --flags='-mcpu=leon3 {{ options }}' --keep target/errata "$@"
    cargo test --locked --test scan -- '{{ target }}/errata' -mcpu=leon3 {{ options }}

# Fuzz until the first finding: `just fuzz pipeline 15`. crates/fuzz/src/bin has the targets
fuzz name minutes="15": setup debug
    command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
    test -d target/fuzz/corpus || python3 -B crates/suites/fuzz_seeds.py target/debug/resparc target/fuzz/corpus
    CARGO_PROFILE_RELEASE_LTO=off cargo fuzz run --fuzz-dir crates/fuzz --sanitizer none --codegen-units 16 "$1" "target/fuzz/corpus/$1" -- \
        -entropic=0 -max_len=4096 -timeout=20 -max_total_time=$((60 * $2)) -artifact_prefix="target/fuzz/$1-"

# Build real projects with CC=resparc-cc, run their tests, and time them beside clang and ccache: `just projects --only zlib`
projects *arguments: setup release
    {{ suites }} projects "$@"

# Build a small Linux, boot it, and time the build beside GCC's
linux *arguments: setup release
    {{ suites }} systems linux "$@"

# Build and run whole systems: `just systems newlib --flags=-msoft-float`. The others are gas, tools, cargo and linux
systems *arguments: setup release
    {{ suites }} systems "$@"

# Edit real C and C++ at random, and compare each rebuild with a cold build: `just edits --count 100 --seed 7`
edits *arguments: setup release
    {{ suites }} edits "$@"

# Build the benchmarks with -g, verify their DWARF, and time them: `just debug-info --only json`
debug-info *arguments: setup release
    {{ suites }} debug-info "$@"

# Time the benchmarks' rebuilds after a changed and an added line, beside clang: `just bench-edit --flags=-g`
bench-edit *arguments: setup release
    {{ suites }} edit-times "$@"

# Time the rebuild of a C file after a one-line edit, clang included: `just rebuild-c --only sqlite`
rebuild-c *arguments: setup release
    {{ suites }} rebuild-c "$@"

# Measure `cc -Og` on SQLite beside clang: the instructions that it issues, and a rebuild after a one-line edit
bench-og *arguments: setup release
    {{ suites }} fast-loop "$@"

# Measure the optimiser beside LLVM's, from C, C++ and Rust: `just bench-source --only sqlite --flags=-Os`
bench-source *arguments: setup release
    {{ suites }} source "$@"

# Measure compile time and code quality beside llc and GCC: `just bench --only sqlite`
bench *arguments: setup release
    {{ suites }} bench "$@"

# Measure rebuilds from the cache beside llc: `just bench-rebuild --only sqlite`
bench-rebuild *arguments: setup release
    {{ suites }} rebuild "$@"

# Measure the language server's waits while typing into SQLite's IR
bench-editor: setup release
    {{ suites }} editor

# The same in SQLite's C, beside clang -O2
bench-c-editor: setup release
    {{ suites }} c-editor

# Measure how time and memory grow when one dimension of the input grows tenfold
bench-scale: setup release
    {{ suites }} scale

# Count the instructions that a benchmark issues, by function and opcode: `just profile sqlite --function NAME`
profile *arguments: setup release
    {{ suites }} profile "$@"

# Model the cycles that the benchmarks wait for loads and arithmetic, beside llc and GCC: `just stalls --only image`
stalls *arguments: setup release
    {{ suites }} stalls "$@"

# Lint what is in editors/, and test the grammars and the Neovim plug-in
test-editors: debug editors

[private]
editors: setup node-modules
    cd editors/nvim && luacheck --quiet . && {{ with_editors }} stylua --check .
    {{ npm }} run lint
    {{ with_editors }} node --test editors/vscode/test/grammars.ts
    {{ with_editors }} nvim --clean -l editors/nvim/test/run.lua

# Package the VS Code extension as target/resparc.vsix
vsix: node-modules
    mkdir -p target
    {{ npm }} run package

# Make the release archive, target/dist/resparc-VERSION-HOST.tar.gz
dist: vsix trained
    #!/bin/sh -e
    cd target/dist
    name="resparc-$(build/release/resparc --version | cut -d' ' -f2)-$(rustc --print host-tuple)"
    rm -rf "$name"
    install -D build/release/resparc "$name/bin/resparc"
    cd "$name"
    for link in cc c++ llc clang-scan-deps; do ln -s resparc "bin/resparc-$link"; done
    complete() { bin/resparc completions "$1" | install -D -m 644 /dev/stdin "share/$2"; }
    complete bash bash-completion/completions/resparc
    complete fish fish/vendor_completions.d/resparc.fish
    complete zsh zsh/site-functions/_resparc
    bin/resparc man share/man/man1
    install -D -m 644 -t share/resparc ../../resparc.vsix
    mkdir -p share/doc/resparc
    cp -R ../../../README.md ../../../CHANGELOG.md ../../../LICENSE-* ../../../docs share/doc/resparc
    tar -C .. --owner=0 --group=0 --numeric-owner -czf "../$name.tar.gz" "$name"

# Builds with a profile of other programs than the benchmarks. llvm-profdata must be as new as rustc's LLVM.
[private]
trained: setup
    rm -rf target/dist/profiles
    CARGO_ENCODED_RUSTFLAGS='-Cprofile-generate={{ target }}/dist/profiles' cargo build --release --locked --target-dir target/dist/probes
    {{ training }} projects --untimed {{ probed }}
    {{ training }} conformance exceptions csmith --every 9 {{ probed }}
    {{ training }} conformance torture --target v8 --every 31 {{ probed }}
    {{ training }} conformance torture --from-source O2 --every 26 {{ probed }}
    llvm-profdata-22 merge -o target/dist/merged.profdata target/dist/profiles
    CARGO_ENCODED_RUSTFLAGS='-Cprofile-use={{ target }}/dist/merged.profdata' cargo build --release --locked --target-dir target/dist/build

# Test the packaged extension in code-server, through the `chromium` on the PATH
test-vscode: (conda "code-server" "code-server=4.114") vsix debug
    {{ with_editors }} node --test editors/vscode/test/browser.ts

# Debian's Neovim and Node.js are too old. Without micromamba, the programs must be on the PATH.
[private]
conda directory packages:
    ! command -v micromamba >/dev/null || test -d target/{{ directory }}/bin || \
        micromamba create --yes --quiet --prefix "$PWD/target/{{ directory }}" --channel conda-forge {{ packages }}

[private]
node-modules: (conda "editors" editor_tools)
    {{ npm }} ci --ignore-scripts

[private]
debug:
    cargo build --locked

[private]
release:
    cargo build --release --locked
