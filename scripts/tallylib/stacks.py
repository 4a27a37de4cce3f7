# SPDX-License-Identifier: MIT
"""From the text of `perf script` to folded stacks, a table of functions and a flame graph."""

import os
import re
import subprocess
from collections import Counter

from .errors import Failure, require
from .table import print_table

FIELDS = "comm,ip,sym,dso"
FRAME = re.compile(r"\t\s*[0-9a-f]+ (.*?) \(([\[/].*)\)")
FLAME_GRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

# Samples by stack: the command's name, then the functions from the outermost in.
Stacks = Counter[tuple[str, ...]]


def _function(symbol: str, file: str) -> str:
    if symbol == "[unknown]" and file.startswith("/"):
        symbol = f"[{os.path.basename(file)}]"
    return symbol.replace(";", ",")


def parse(script: str) -> Stacks:
    stacks: Stacks = Counter()
    for sample in script.split("\n\n"):
        command, *lines = sample.strip("\n").split("\n")
        frames = [_function(*match.groups()) for match in map(FRAME.fullmatch, lines) if match]
        if command:
            stacks[(command.strip().replace(";", ","), *(frames[::-1] or ["[unknown]"]))] += 1
    return stacks


def fold(stacks: Stacks, period: int) -> str:
    return "".join(f"{';'.join(stack)} {samples * period}\n"
                   for stack, samples in sorted(stacks.items()))


def print_top(stacks: Stacks, period: int, limit: int) -> None:
    own: Counter[str] = Counter()
    with_callees: Counter[str] = Counter()
    for stack, samples in sorted(stacks.items()):
        own[stack[-1]] += samples
        with_callees.update(dict.fromkeys(stack[1:], samples))
    total = stacks.total()
    print_table(["self", "with callees", "instructions", "function"],
                [[f"{samples / total:.1%}", f"{with_callees[name] / total:.1%}",
                  f"{samples * period:,}", name] for name, samples in own.most_common(limit)])


def renderer() -> list[str]:
    if not os.path.exists(FLAME_GRAPH):
        raise Failure(f"{FLAME_GRAPH} is not installed (Debian package libdevel-nytprof-perl)")
    return [require("perl", "perl"), FLAME_GRAPH]


def flame_graph(folded: str, title: str) -> bytes:
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        title = title.replace(character, entity)
    result = subprocess.run([*renderer(), f"--title={title}", "--countname=instructions", "--hash"],
                            input=folded.encode(), capture_output=True)
    if result.returncode:
        raise Failure(f"flamegraph.pl failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout
