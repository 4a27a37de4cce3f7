# SPDX-License-Identifier: MIT
"""perf list and perf stat."""
import re

from guest import A57, FOUR_CPUS, ON_LINUX, WORK, Case, counts
from hosted import BUILD

STAT = "perf stat --log-fd 1"   # leaves standard error to the warnings
START_UP = 300_000              # user instructions of a program that does nothing, at most


class Stat(Case):
    def assertIsTheWork(self, count):
        self.assertTrue(WORK <= count <= WORK + START_UP, count)

    def test_list_shows_the_events_that_exist(self):
        listing = self.guest("perf list hw sw cache pmu")
        for event in ("cpu-cycles", "instructions", "task-clock", "page-faults", "bpf-output",
                      "inst_retired"):
            self.assertRegex(listing, rf"(?m)^  {event}\b")
        self.assertNotRegex(listing, "branch-misses|L1-dcache-loads")

    def test_plain_counts_the_default_events(self):
        output = self.guest(f"{STAT} dynamic sleepy")
        found = counts(output)
        self.assertNear(found["instructions"], 1.02 * WORK, 0.02 * WORK)
        self.assertNear(found["cycles"], found["instructions"], 0.01 * WORK)
        self.assertNear(found["task-clock"], 103, 4)
        self.assertGreaterEqual(found["context-switches"], 10)
        self.assertGreater(found["page-faults"], 10)
        self.assertRegex(output, r"<not supported> +branches")
        self.assertRegex(output, r"0\.(09|10)\d+ seconds user")

    def test_a_group_counts_threads_in_user_and_kernel_mode(self):
        found = counts(self.guest(
            f"{STAT} -e '{{cycles:u,instructions:u,instructions:k,page-faults}}' static threads"))
        self.assertIsTheWork(found["instructions:u"])
        self.assertEqual(found["cycles:u"], found["instructions:u"])
        self.assertGreater(found["instructions:k"], 10_000)

    def test_more_events_than_counters_are_scaled(self):
        output = self.guest(f"{STAT} -x, -e {','.join(['instructions:u'] * 12)} static")
        rows = [line.split(",") for line in output.splitlines()]
        self.assertEqual(len(rows), 12)
        for row in rows:
            self.assertNear(int(row[0]), WORK, 0.05 * WORK)
            self.assertNear(float(row[4]), 50, 10)

    def test_each_cpu_is_counted_at_intervals(self):
        output = self.guest(f"{STAT} -x, -a -A -I 100 --interval-count 3 -e cycles,cpu-clock",
                            FOUR_CPUS)
        rows = [line.split(",") for line in output.splitlines()]
        self.assertEqual([(row[1], row[4]) for row in rows],
                         [(f"CPU{cpu}", event) for event in ("cycles", "cpu-clock")
                          for cpu in range(4)] * 3)
        for row in rows:
            self.assertGreater(float(row[2]), 0)

    def test_a_running_process_is_attached(self):
        found = counts(self.guest(
            f"static forever &\n{STAT} -e instructions:u,task-clock -p $! sleep 0.1; kill $!"))
        self.assertGreater(found["task-clock"], 80)
        self.assertNear(found["instructions:u"] / found["task-clock"], 1e6, 3e4)

    def test_repeated_runs_agree(self):
        output = self.guest(f"{STAT} -r 3 -e instructions:u static")
        self.assertIn("(3 runs)", output)
        self.assertIsTheWork(counts(output)["instructions:u"])

    def test_events_are_named_through_the_pmu(self):
        pmu = "armv8_pmuv3" if ON_LINUX else "armv8_pmuv3_0"
        events = [f"{pmu}/event=0x11/u", f"{pmu}/inst_retired,long/u", "r8:u"]
        found = counts(self.guest(f"{STAT} -e {','.join(events)} static"))
        for event in events:
            self.assertIsTheWork(found[event])

    def test_an_ordinary_user_falls_back_to_user_mode(self):
        found = counts(self.guest(
            "mkdir -p /etc; echo user:x:1000:1000::/tmp:/bin/sh > /etc/passwd\n"
            f"su user -c '{STAT} -e instructions /programs/static'"))
        self.assertIsTheWork(found["instructions:u"])

    def test_a_refusal_is_explained_on_request(self):
        line = r"perf: .*exclude_idle.*\n"
        for setting, check in (0, self.assertNotRegex), (1, self.assertRegex):
            check(self.tally("run", "--verbose", "--kernel", BUILD / "Image", "--with", "perf",
                             "sh", "-c", f"echo {setting} > /proc/sys/kernel/perf_event_explain\n"
                             "perf stat -e cycles:I true").err, line)

    def test_user_instructions_are_linuxs_within_a_thousandth(self):
        script = f"for mode in libc threads; do {STAT} -e instructions:u static $mode; done"
        ours, linuxs = (re.findall(r"(\d+) +instructions:u", output)
                        for output in (self.guest(script, A57), self.linux(script, A57)))
        self.assertEqual(len(ours), 2)
        for count, reference in zip(ours, linuxs):
            self.assertNear(int(count), int(reference), int(reference) / 1000)
