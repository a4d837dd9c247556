"""Types into SQLite, as IR or as C, and times each keystroke until fresh hints arrive."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from toolchain import CLANG, LLC, NO_CACHE, Failed, Words, llc_words, measure

INCREMENT = re.compile(r"  %\S+ = add (?:nuw |nsw )*i32 %\S+, 1$")
DECLARATION = re.compile(r"  int \w+ = [^;,]*;$")
REGISTER = re.compile(r"%[gilof]\d")


class Client:
    def __init__(self, command: Words) -> None:
        try:
            self.server = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **NO_CACHE},
            )
        except OSError as error:
            raise Failed(f"server: {error}") from None
        self.watchdog = threading.Timer(120, self.server.kill)
        self.watchdog.start()
        self.last_id = 0

    def send(self, **message: object) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        try:
            self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.server.stdin.flush()
        except BrokenPipeError:
            raise Failed("the server closed its input") from None

    def receive(self) -> dict[str, Any]:
        assert self.server.stdout
        length = 0
        while line := self.server.stdout.readline().strip():
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
        if not length:
            raise Failed("the server closed its output")
        return dict(json.loads(self.server.stdout.read(length)))

    def request(self, method: str, params: object) -> list[dict[str, Any]]:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        while True:
            message = self.receive()
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=None)
            elif message.get("id") == self.last_id:
                if "error" in message:
                    raise Failed(f"{method}: {message['error']}")
                return message["result"] or []

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.watchdog.cancel()
        self.server.kill()
        self.server.wait()


def span(line: int, start: int, end_line: int, end: int) -> dict[str, dict[str, int]]:
    return {"start": {"line": line, "character": start}, "end": {"line": end_line, "character": end}}


class Document:
    """One file open in a server of its own."""

    def __init__(self, client: Client, path: Path, lines: list[str], language: str = "llvm") -> None:
        self.client, self.uri, self.lines, self.version = client, path.as_uri(), lines, 0
        client.request(
            "initialize",
            {"processId": None, "rootUri": None, "capabilities": {"textDocument": {"inlayHint": {}}}},
        )
        client.send(method="initialized", params={})
        client.send(
            method="textDocument/didOpen",
            params={
                "textDocument": {
                    "uri": self.uri,
                    "languageId": language,
                    "version": 0,
                    "text": "\n".join(lines),
                }
            },
        )

    def replace(self, line: int, start: int, end: int, text: str) -> None:
        self.version += 1
        self.lines[line] = self.lines[line][:start] + text + self.lines[line][end:]
        self.client.send(
            method="textDocument/didChange",
            params={
                "textDocument": {"uri": self.uri, "version": self.version},
                "contentChanges": [{"range": span(line, start, line, end), "text": text}],
            },
        )

    def lenses(self) -> list[tuple[int, str]]:
        """Without the changes since saving."""
        lenses = self.client.request("textDocument/codeLens", {"textDocument": {"uri": self.uri}})
        return [(lens["range"]["start"]["line"], lens["command"]["title"].split(" (")[0]) for lens in lenses]

    def hints(self, line: int, reach: int = 30) -> list[tuple[int, str]]:
        view = span(max(0, line - reach), 0, min(line + reach, len(self.lines) - 1), 0)
        hints = self.client.request(
            "textDocument/inlayHint", {"textDocument": {"uri": self.uri}, "range": view}
        )
        found = [(hint["position"]["line"], json.dumps(hint["label"])) for hint in hints]
        if not any(REGISTER.search(label) for _, label in found):
            raise Failed(f"no hint near line {line + 1} names a register")
        return found


def editor(server: Words, ir: Path) -> dict[str, float]:
    """Each figure but the memory is llc -O2's time on the file over the wait."""
    lines = ir.read_text().split("\n")
    sites = [number for number, line in enumerate(lines) if INCREMENT.match(line)]
    sites = sites[:: max(1, len(sites) // 100)]
    with closing(Client(server)) as client:
        started = time.perf_counter()
        document = Document(client, ir, lines)
        document.hints(sites[0])
        opened = time.perf_counter() - started
        original = [document.hints(line) for line in sites]
        waits, edited = [], []
        for line in sites:  # `add %x, 1` becomes `add %x, 1234567`, which needs a register for its constant
            started = time.perf_counter()
            document.replace(line, len(lines[line]), len(lines[line]), "234567")
            edited.append(document.hints(line))
            waits.append(time.perf_counter() - started)
        if edited == original:
            raise Failed("no edit changed a hint")
        everything = document.hints(0, len(lines))
        megabytes = client.peak_megabytes()
    with closing(Client(server)) as client:
        fresh = Document(client, ir, lines)
        if fresh.hints(0, len(lines)) != everything or fresh.hints(sites[-1]) != edited[-1]:
            raise Failed("the hints after the edits differ from a fresh server's")
    times = {"open": opened, "keystroke": median(waits), "keystroke_p95": quantiles(waits, n=20)[-1]}
    llc = measure(llc_words(LLC, ir, ir.with_suffix(".llc.o")), {}).wall
    print(
        f"llc -O2 {llc:.2f} s; " + ", ".join(f"{name} {wait * 1000:.1f} ms" for name, wait in times.items())
    )
    return {**{name: llc / wait for name, wait in times.items()}, "megabytes": megabytes}


def c_editor(server: Words, source: Path) -> dict[str, float]:
    """Each figure but the memory is the time of `clang -O2 -c` on the file over the wait."""
    lines = source.read_text().split("\n")
    waits: dict[str, list[float]] = {"open": [], "keystroke": [], "new_line": [], "lenses": []}
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, source.name)
        copy.write_text("\n".join(lines))
        with closing(Client(server)) as client:
            started = time.perf_counter()
            document = Document(client, copy, lines, "c")
            document.hints(len(lines) // 2, 1000)
            waits["open"].append(time.perf_counter() - started)
            registers = (line for line, label in document.hints(0, len(lines)) if REGISTER.search(label))
            sites = [line for line in registers if DECLARATION.match(lines[line])]
            # From the end, so that a new line moves no later site.
            for line in reversed(sites[:: len(sites) // 10]):
                count, end = len(document.hints(line)), len(lines[line])
                for name, text in ("keystroke", " volatile int edited = 1;"), ("new_line", "\n"):
                    started = time.perf_counter()
                    document.replace(line, end, end, text)
                    if len(document.hints(line)) == count and name == "keystroke":
                        raise Failed(f"the new variable on line {line + 1} has no hint")
                    waits[name].append(time.perf_counter() - started)
                document.lenses()
                waits["lenses"].append(time.perf_counter() - started)
                lines[line : line + 1] = lines[line].split("\n")
            everything = document.hints(0, len(lines)), document.lenses()
            megabytes = client.peak_megabytes()
        with closing(Client(server)) as client:
            fresh = Document(client, copy, lines, "c")
            if (fresh.hints(0, len(lines)), fresh.lenses()) != everything:
                raise Failed("the hints or lenses after the edits differ from a fresh server's")
        command: Words = [
            CLANG,
            "--target=sparc64-linux-gnu",
            "-O2",
            "-c",
            copy,
            "-o",
            copy.with_suffix(".o"),
        ]
        clang = measure(command, {}).wall
    times = {name: median(each) for name, each in waits.items()}
    print(f"clang -O2 {clang:.2f} s; " + ", ".join(f"{name} {wait:.2f} s" for name, wait in times.items()))
    return {**{name: clang / wait for name, wait in times.items()}, "megabytes": megabytes}
