# SPDX-License-Identifier: MIT
"""The programs in samples/ print what they claim to."""
import re

from guest import EXACT, FOUR_CPUS, WORK, Case


def numbers(text):
    return [int(number) for number in re.findall(r"\b\d+\b", text)]


class Samples(Case):
    def test_count_measures_busybox_and_its_children(self):
        digest, _, instructions, cycles = self.guest("count").splitlines()
        self.assertRegex(digest, r"^[0-9a-f]{64}  -$")
        user, kernel, total = numbers(instructions)
        self.assertGreater(user, 100_000_000)
        self.assertTrue(100_000 < kernel < user / 10, kernel)
        self.assertEqual(total, user + kernel)
        self.assertEqual(numbers(cycles)[0], user)

    def test_count_takes_a_command_and_passes_on_its_status(self):
        output = self.guest("count sh -c 'static; static threads; exit 3' || echo status $?")
        self.assertNear(numbers(output)[0], 2 * WORK, WORK / 100)
        self.assertIn("status 3", output)

    def test_profile_is_within_2_points_of_the_truth(self):
        rows = re.findall(r"(?m)^(\w+) +([\d.]+)% +([\d.]+)%", self.guest("profile"))
        self.assertEqual([row[0] for row in rows[:3]], ["parse", "optimise", "emit"])
        for _, share, truth in rows:
            self.assertNear(float(share), float(truth), 2)

    def test_family_counts_all_40_processes(self):
        alone, family = numbers(self.guest("family"))
        self.assertNear(alone, 1_000_000, 10_000)
        self.assertNear(family, 40_000_000, 400_000)

    def test_rdpmc_reads_exactly_or_says_what_it_needs(self):
        refusal, output = self.parts("rdpmc 2>&1 || true",
                                     "echo 1 > /proc/sys/kernel/perf_user_access; rdpmc")
        self.assertIn("perf_user_access", refusal)
        overheads = [counted - loop for loop, counted in map(numbers, output.splitlines())]
        self.assertEqual(overheads, [overheads[0]] * 3)
        self.assertLess(overheads[0], 50)

    def test_ring_accounts_for_every_fault(self):
        for machine in (FOUR_CPUS, EXACT):
            faults, samples, lost, wrapped, told = numbers(self.guest("ring", machine))
            self.assertGreaterEqual(faults, 5000)
            self.assertEqual(samples + lost, faults)
        # Only under icount, the last run, is the reader sure to fall behind.
        self.assertGreater(wrapped, 0)
        self.assertTrue(0 < told <= lost)
