# SPDX-License-Identifier: MIT
"""perf record, read back by perf report and perf script; and perf top."""
import re

from guest import FOUR_CPUS, ON_LINUX, SHARES, Case, shares

RECORD = "perf record -o perf.data"     # without -o, perf would write to the pipe
REPORT = "perf report -i perf.data --stdio"
SCRIPT = "perf script -i perf.data"


class Record(Case):
    def test_plain_record_has_the_true_shares_and_linuxs(self):
        script = f"{RECORD} static; {REPORT}"
        report, linuxs = self.guest(script), shares(self.linux(script))
        self.assertShares(report)
        self.assertShares(report, {symbol: linuxs[symbol] for symbol in SHARES})

    def test_a_frequency_is_kept(self):
        lines = self.guest(f"{RECORD} -F 10000 static; {SCRIPT} -F time").splitlines()
        self.assertNear(len(lines), 1000, 150)

    def test_a_period_is_exact_and_symbols_resolve_in_a_dynamic_program_and_its_library(self):
        report, periods = self.parts(f"{RECORD} -e cycles:u -c 100003 dynamic; {REPORT}",
                                     f"{SCRIPT} -F period")
        self.assertShares(report)
        self.assertRegex(report, r"dynamic +dynamic +\[\.\] heavy")
        self.assertRegex(report, r"dynamic +libwork\.so +\[\.\] in_library")
        self.assertEqual(set(periods.split()), {"100003"})
        self.assertNear(len(periods.split()), 1001, 2)

    def test_kernel_symbols_resolve(self):
        report = self.guest(f"{RECORD} -c 20011 static kernel; {REPORT}")
        kernel = re.findall(r"([\d.]+)%.*\[kernel\.kallsyms\] +\[k\] [a-z_]", report)
        self.assertGreater(sum(map(float, kernel)), 90, report[:2000])

    def test_an_ordinary_user_gets_a_profile_of_user_mode(self):
        self.assertShares(self.guest(
            "mkdir -p /etc; echo user:x:1000:1000::/tmp:/bin/sh > /etc/passwd; cd /tmp\n"
            f"su user -c '{RECORD} /programs/static; {REPORT}'"))

    def assertChains(self, output, *callers):
        """Every sample in heavy() must have these callers."""
        chains = [re.findall(r"(?m)^\s+[0-9a-f]+ (\S+)", sample) for sample in output.split("\n\n")]
        chains = [chain for chain in chains if chain[:1] == ["heavy"]]
        self.assertGreater(len(chains), 20, output[:2000])
        for chain in chains:
            self.assertEqual([name for name in chain if name in callers], list(callers))

    def test_frame_pointers_give_call_chains(self):
        self.assertChains(self.guest(f"{RECORD} -g -c 1000003 dynamic; {SCRIPT} -F ip,sym"),
                          "one_half", "main")

    def test_dwarf_gives_call_chains(self):
        self.assertChains(self.guest(f"{RECORD} --call-graph dwarf -c 1000003 dynamic\n"
                                     f"{SCRIPT} --no-inline -F ip,sym"),
                          "one_tenth", "one_half", "main")

    def test_all_cpus_are_recorded(self):
        output = self.guest(
            f"{RECORD} -a -F 500 -e cpu-clock sh -c "
            "'for mask in 2 8; do for i in $(seq 50); do taskset $mask static; done & done; wait'\n"
            f"{SCRIPT} -F comm,cpu,ip,sym", FOUR_CPUS)
        self.assertEqual(set(re.findall(r"static +\[(\d+)\].* heavy", output)), {"001", "003"})

    def test_a_running_process_is_attached_with_its_mappings(self):
        report = self.guest(f"dynamic forever &\nsleep 0.01; {RECORD} -p $! sleep 0.2; kill $!\n"
                            f"{REPORT}")
        self.assertShares(report, points=3)
        self.assertRegex(report, r"dynamic +libwork\.so +\[\.\] in_library")

    def test_per_thread_counts_are_recorded(self):
        report = self.guest(f"{RECORD} -s -e cycles:u -c 100003 static threads; {REPORT} -T")
        self.assertShares(report)
        threads = re.findall(r"(?m)^ +\d+ +\d+ +(\d+)$", report)
        if not ON_LINUX:    # which writes no READ records
            self.assertEqual([round(int(count), -6) for count in threads], [50_000_000] * 2)

    def test_switches_are_recorded(self):
        output = self.guest(f"{RECORD} --switch-events static sleepy\n"
                            f"{SCRIPT} --show-switch-events")
        self.assertGreaterEqual(len(re.findall(r"(?m)PERF_RECORD_SWITCH OUT *$", output)), 10)
        self.assertGreaterEqual(output.count("PERF_RECORD_SWITCH IN"), 10)

    def test_overwrite_keeps_the_newest_samples(self):
        times = self.guest(f"{RECORD} --overwrite -m 1 -e cycles:u -c 100003 static\n"
                           f"{SCRIPT} -F time").replace(":", "").split()
        self.assertNear(len(times), 4096 / 32, 8)
        self.assertLess(float(times[-1]) - float(times[0]), 0.03)

    def test_a_pipe_carries_the_profile(self):
        self.assertShares(self.guest("perf record -o - static | perf report -i - --stdio"))

    def test_a_leader_samples_its_group(self):
        output = self.guest(f"{RECORD} -c 1000003 -e '{{cycles,instructions}}:S' static\n"
                            f"{SCRIPT} -F period,event")
        for event in ("cycles", "instructions"):
            periods = [int(period) for period in re.findall(rf"(\d+) +{event}:", output)]
            self.assertNear(len(periods), 101, 2)
            self.assertNear(sum(periods) / len(periods), 1000003, 10000)

    def test_top_shows_the_busy_functions(self):
        output = self.guest(
            "static forever &\n"     # top ends when its standard input does
            "sleep 2.5 | timeout -s INT 2.4 perf top --stdio -d 1 -e cycles:u -F 1000; kill $!")
        self.assertShares(output[output.rindex("PerfTop:"):], points=5)
