# SPDX-License-Identifier: MIT
"""Debian's libbpf loads the sample, and reads the same records on both kernels."""
from hosted import BUILD, Case

RECORDS = """\
0 writes: write(3, "one", 3), 3 in all
1 writes: write(3, "two", 3), 6 in all
2 writes: write(3, "three", 5), 11 in all
3 writes: write(3, "four", 4), 15 in all
4 writes: write(3, "five", 4), 19 in all
5 writes: write(3, "six", 3), 22 in all
"""


class Sample(Case):
    def check(self, *options):
        sample = BUILD / "samples/bpf"
        result = self.tally("run", *options, "--file", f"{sample}/writes.bpf.o:writes.bpf.o",
                            sample / "writes", "writes.bpf.o")
        self.assertEqual((result.out, result.err), (RECORDS, ""))

    def test_tally_on_1_cpu_gives_the_records(self):
        self.check("--cpus", 1)

    def test_tally_on_4_cpus_gives_the_records(self):
        self.check("--cpus", 4)

    def test_linux_on_1_cpu_gives_the_records(self):
        self.check("--linux", "--cpus", 1)

    def test_linux_on_4_cpus_gives_the_records(self):
        self.check("--linux", "--cpus", 4)
