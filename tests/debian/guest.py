# SPDX-License-Identifier: MIT
"""Running a shell script in a fresh guest, and reading what perf prints."""
import os
import re

import hosted

ON_LINUX = os.environ.get("KERNEL") == "linux"
EXACT = ["--icount"]
FOUR_CPUS = ["--cpus", "4"]
A57 = ["--icount", "--cpu", "cortex-a57"]
SHARES = {"heavy": 50, "light": 30, "in_library": 20}   # see workload.h
WORK = 100_000_000
NEXT = "echo =====\n"   # parts the output of a script
PROGRESS = re.compile(r"\[ perf record: (Woken up|Captured and wrote) .*|")


class Case(hosted.Case):
    def boot(self, script, machine, linux):
        """Return the script's output, and its warnings with their numbers left out."""
        kernel = ["--linux"] if linux else ["--kernel", hosted.BUILD / "Image"]
        result = self.tally(
            "run", *kernel, *machine, "--with", "perf", "--output", "out", "--timeout", 240,
            "--file", f"{hosted.BUILD}/tests/debian:/programs",
            "--file", f"{hosted.BUILD}/samples:/samples",
            "--env", "PATH=/samples:/usr/bin:/bin:/programs",
            "sh", "-ec", "exec 3>&2 2>/out/errors\n"
            "trap 'cat /out/errors >&3' EXIT\n" + script)
        errors = (self.folder / "out/errors").read_text(errors="replace").splitlines()
        return result.out, {re.sub(r"\d+", "N", line) for line in errors
                            if not PROGRESS.fullmatch(line)}

    def guest(self, script, machine=EXACT):
        """Return the script's output. It must succeed, with no warning that Linux does not give."""
        output, warnings = self.boot(script, machine, ON_LINUX)
        if warnings and not ON_LINUX:
            self.assertEqual(warnings - self.boot(script, machine, True)[1], set())
        return output

    def parts(self, *scripts, machine=EXACT):
        """Run the scripts in one guest, and return the output of each."""
        return self.guest(f"\n{NEXT}".join(scripts), machine).split("=====\n")

    def linux(self, script, machine=EXACT):
        return self.boot(script, machine, True)[0]

    def assertNear(self, value, expected, margin):
        self.assertAlmostEqual(value, expected, delta=margin)

    def assertShares(self, report, expected=SHARES, points=2):
        found = shares(report)
        for symbol, share in expected.items():
            self.assertAlmostEqual(found.get(symbol, 0), share, delta=points,
                                   msg=f"{symbol} in\n{report[:2000]}")


def counts(text):
    """{event: count}, from perf stat's table."""
    rows = re.findall(r"^ *([\d.]+) +(?:msec )?([a-z]\S+)", text, re.M)
    return {event: float(count) for count, event in rows}


def shares(report):
    """{symbol: percent}, from the first table of perf report or perf top."""
    rows = re.findall(r"^ *([\d.]+)%.*\[[.k]\] (\S+)", report, re.M)
    return {symbol: float(share) for share, symbol in reversed(rows)}
