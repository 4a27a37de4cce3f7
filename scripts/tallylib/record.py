# SPDX-License-Identifier: MIT
"""tally record: a profile of one program, taken by Debian's perf in the guest.

The program runs twice. The first run is the one that the user sees, and its instruction count
gives the period. The second gets the same input, and is sampled.
"""

import math
import os
import shlex
import shutil
from argparse import Namespace

from . import debian, perfdata, stacks, stdio
from .errors import Failure, say
from .host import progress
from .initrd import OUTPUT, Guest
from .libraries import Libraries
from .results import USER
from .run import execute, standard_input
from .table import CAVEAT, print_line

# A DWARF sample carries 8 KiB of stack, and is slow to unwind.
SAMPLES = {"fp": 5000, "dwarf": 2000}
SHORTEST_PERIOD = 23
RING_PAGES = 4096
PERF_HOME = "/run/tally/perf"

# Nothing is to be throttled: under icount a short period costs the program nothing.
# perf gets libraries of its own, as the program's may have replaced those in /lib.
SCRIPT = """
perf="{home}/ld-linux-aarch64.so.1 --library-path {home}:/lib /usr/bin/perf"
echo 1000000000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
$perf record -e {event} -c {period} --call-graph {graph} -m {pages} -o {data} \\
    --no-buildid --no-buildid-cache --no-bpf-event -- "$@" >/dev/null
exec $perf script -i {data} -F {fields} --no-inline
"""


def choose_period(instructions: int, samples: int) -> int:
    """A prime, so that it does not keep hitting the same place in a loop."""
    period = max(instructions // samples, SHORTEST_PERIOD)
    while any(period % factor == 0 for factor in range(2, math.isqrt(period) + 1)):
        period += 1
    return period


def _wrap_in_perf(options: Namespace, guest: Guest, period: int) -> None:
    libraries = Libraries([debian.root("perf")], [])
    libraries.add_needs_of(debian.root("perf") + "/usr/bin/perf")
    for path, source in libraries.found.items():
        if path in guest.sources or "/ld-linux" in path:
            guest.programs[os.path.join(PERF_HOME, os.path.basename(path))] = source
    # Linux misses most overflows of QEMU's instruction counter. Under icount a cycle is the same.
    event = "cycles:u" if options.linux else "instructions:u"
    script = SCRIPT.format(home=PERF_HOME, event=event, period=period, graph=options.call_graph,
                           pages=RING_PAGES, data=OUTPUT + "/perf.data", fields=stacks.FIELDS)
    guest.bundles.append("perf")
    guest.command = ["/bin/sh", "-c", script, "sh", *guest.command]
    guest.settings = {"collect": OUTPUT}


def _sample(options: Namespace, guest: Guest, data: bytes) -> stacks.Stacks:
    streams = {1: bytearray(), 2: bytearray()}
    with progress("sampling"):
        status = execute(options, guest, stdio.Input(data, True),
                         lambda stream, more: streams[stream].extend(more)).status
    log = streams[2].decode(errors="replace").splitlines()
    if status:
        print_line("\n".join(log[-20:]))
        raise Failure("perf failed in the guest")
    for line in log:
        if line.startswith("Processed ") and " lost " in line:
            say(f"warning: samples are missing, so use a longer --period. perf says: {line}")
    return stacks.parse(streams[1].decode(errors="replace"))


def _bring_symbols(guest: Guest, folder: str) -> None:
    """Keep a copy of each mapped file, so that the profile outlives the next build."""
    def copy(path: str) -> str:
        if not path.startswith("/") or os.path.normpath(path) != path:
            return path
        places = [guest.sources.get(path, "")]
        places += [debian.root(name) + path for name in guest.bundles]
        source = next(filter(os.path.isfile, places), None)
        if not source:
            return path
        target = os.path.join(os.path.abspath(folder), "symbols", path.lstrip("/"))
        if target not in copied:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            copied.add(shutil.copyfile(source, target))
        return target

    copied: set[str] = set()
    perfdata.rename_mappings(os.path.join(folder, "perf.data"), copy)


def _save(folder: str, title: str, folded: str) -> None:
    with open(os.path.join(folder, "stacks.folded"), "w", encoding="utf-8") as text:
        text.write(folded)
    with open(os.path.join(folder, "flamegraph.svg"), "wb") as picture:
        picture.write(stacks.flame_graph(folded, title))


def record(options: Namespace) -> int:
    stacks.renderer()
    guest = Guest(options)
    title = os.fsencode(shlex.join(guest.command)).decode(errors="replace")
    guest.settings = {"count": "1"}
    source = standard_input(options)
    first = execute(options, guest, source)
    total = first.counts.get(USER, 0)
    period = options.period or choose_period(total, SAMPLES[options.call_graph])

    _wrap_in_perf(options, guest, period)
    samples = _sample(options, guest, source.data if source.complete else first.late_input)
    if not samples:
        raise Failure(f"no samples: the period is {period:,}, "
                      f"and the program ran {total:,} user instructions")
    _bring_symbols(guest, options.output)
    _save(options.output, title, stacks.fold(samples, period))

    print_line(f"\nProfile of {title}: {samples.total():,} samples, "
               f"one in {period:,} of {total:,} user instructions\n")
    stacks.print_top(samples, period, options.top)
    print_line(f"In {options.output}: flamegraph.svg, stacks.folded, perf.data")
    print_line(CAVEAT)
    return first.status
