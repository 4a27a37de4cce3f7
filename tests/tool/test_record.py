# SPDX-License-Identifier: MIT
"""tally record, on a program whose split is known: 3 parts in Mill<3> to 1 in Mill<1>."""
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

from hosted import BUILD, Case

PROGRAMS = BUILD / "tests/tool"
SHARES = {"shapes::Mill<3>::grind": 75, "shapes::Mill<1>::grind": 25}


class Record(Case):
    def check_shares(self, report):
        for name, share in SHARES.items():
            line = re.search(rf"(?m)^ *([\d.]+)%.* {name}", report)
            self.assertTrue(line, report)
            self.assertAlmostEqual(float(line[1]), share, delta=2)

    def check_stacks(self, folder):
        stacks = dict(line.rsplit(" ", 1)
                      for line in Path(folder, "stacks.folded").read_text().splitlines())
        under_main = sum(int(weight) for stack, weight in stacks.items()
                         if stack.endswith(";main;shapes::work;shapes::Mill<3>::grind"))
        self.assertAlmostEqual(under_main, 6_000_000, delta=60_000)

    def test_frame_pointers_give_a_table_stacks_a_picture_and_perf_data(self):
        shutil.copy(PROGRAMS / "shapes", ".")
        result = self.tally("record", "./shapes")
        self.assertEqual(result.out, "done\n")
        self.check_shares(result.err)
        self.check_stacks("tally-profile")
        picture = ElementTree.parse("tally-profile/flamegraph.svg")
        titles = [title.text for title in picture.findall(".//{*}title")]
        self.assertTrue(any(title.startswith("shapes::Mill<3>::grind (") for title in titles))
        os.unlink("shapes")
        self.check_shares(self.command("perf", "report", "--stdio", "--no-children", "-g", "none",
                                       cwd="tally-profile").out)

    def test_dwarf_finds_the_callers_without_frame_pointers(self):
        result = self.tally("record", "--call-graph", "dwarf", "--period", 20011, "-o", "out",
                            PROGRAMS / "shapes-frameless")
        self.check_shares(result.err)
        self.check_stacks("out")

    def test_children_are_followed_through_fork_and_exec(self):
        result = self.tally("record", "--file", f"{PROGRAMS}/shapes:shapes",
                            "sh", "-c", "./shapes 5000000 | cat; ./shapes 5000000")
        self.check_shares(result.err)
        self.assertRegex(Path("tally-profile/stacks.folded").read_text(), r"(?ms)^sh;.*^shapes;")

    def test_a_short_program_gets_enough_samples_and_keeps_its_status(self):
        result = self.tally("record", "sh", "-c", "read n; exit $n", input=b"3\n", status=3)
        self.assertGreater(int(re.search(r"([\d,]+) samples", result.err)[1].replace(",", "")), 500)

    def test_a_period_longer_than_the_program_is_an_error(self):
        result = self.tally("record", "--period", 10**12, "true", status=125)
        self.assertIn("no samples", result.err)
