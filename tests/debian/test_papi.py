# SPDX-License-Identifier: MIT
"""PAPI, on a CPU that its libpfm knows."""
import re

from guest import A57, Case

MACHINE = [*A57, "--with", "papi"]


class Papi(Case):
    def test_avail_finds_instructions_and_cycles(self):
        output = self.guest("papi_avail", MACHINE)
        self.assertRegex(output, r"PAPI_TOT_INS +0x[0-9a-f]+ +Yes")
        self.assertRegex(output, r"PAPI_TOT_CYC +0x[0-9a-f]+ +Yes")

    def test_command_line_counts_what_it_counts_on_linux(self):
        output = self.guest("papi_command_line PAPI_TOT_INS PAPI_TOT_CYC", MACHINE)
        for event in ("PAPI_TOT_INS", "PAPI_TOT_CYC"):
            count = int(re.search(rf"{event} :\s+(\d+)", output)[1])
            self.assertNear(count, 340_800_000, 1_000_000)
