# SPDX-License-Identifier: MIT
"""Programs with other runtimes than glibc's C run, and Debian's perf names their functions."""
import re

from hosted import BUILD, Case

PROFILE = """
perf record -q -e instructions:u -c 50000 -o /tmp/data /work/program &&
perf report -i /tmp/data --stdio --show-nr-samples --sort symbol
"""


class Runtimes(Case):
    def check(self, name, output, prefix="", options=()):
        program = BUILD / "tests/runtimes" / name
        self.assertEqual(self.tally("run", *options, "--cpus", 4, program).out, output)

        report = self.tally("run", *options, "--icount", "--cpus", 1, "--with", "perf",
                            "--file", f"{program}:/work/program", "sh", "-c", PROFILE).out
        self.assertIn(output, report)
        samples = {symbol: int(count)
                   for count, symbol in re.findall(r"% +(\d+) +\[\.\] (\S+)", report)}
        heavy, light = (samples.get(prefix + function, 0) for function in ("heavy", "light"))
        self.assertGreater(heavy + light, 0.8 * sum(samples.values()), report)
        self.assertAlmostEqual(100 * heavy / (heavy + light), 75, delta=2, msg=report)

    def test_threaded_cxx_that_throws_runs_and_is_profiled(self):
        self.check("throws", "caught 32\n", "work::", ["--with", "glibc"])

    def test_go_runs_and_is_profiled(self):
        self.check("goroutines", "recovered 16\n", "main.")

    def test_static_musl_runs_and_is_profiled(self):
        self.check("musl-static", "joined 4\n")

    def test_dynamic_musl_runs_and_is_profiled(self):
        self.check("musl-dynamic", "joined 4\n", options=["--with", "musl"])
