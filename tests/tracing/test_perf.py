# SPDX-License-Identifier: MIT
"""Debian's perf works with tracepoints and breakpoints."""
import re

from hosted import BUILD, Case

STORES = BUILD / "tests/tracing/stores"

# The cases of `perf test` that need these events, and pass on Linux 6.12 in QEMU.
SELF_TESTS = "2 3 4.1 6.1 15 16 22 23.1 23.2 23.3 23.4 35 51".split()


class Perf(Case):
    def shell(self, script, *options):
        return self.tally("run", *options, "--with", "perf", "--file", f"{STORES}:/usr/bin/stores",
                          "sh", "-ec", script)

    def counts(self, arguments):
        lines = self.shell(f"perf stat -x, {arguments} stores").err.splitlines()
        return [line.split(",")[0] for line in lines if not line.startswith("tally:")]

    def address(self, symbol):
        symbols = self.command("aarch64-linux-gnu-nm", STORES).out
        return "0x" + re.search(rf"(\w+) \w {symbol}$", symbols, re.M)[1]

    def test_list_shows_the_tracepoints(self):
        listed = self.shell("perf list tracepoint").out.split()
        for name in ("raw_syscalls:sys_exit", "syscalls:sys_enter_openat", "sched:sched_switch",
                     "signal:signal_deliver", "irq:irq_handler_entry"):
            self.assertIn(name, listed)

    def test_stat_counts_a_system_call_with_and_without_a_filter(self):
        event = "-e syscalls:sys_enter_write"
        self.assertEqual(self.counts(f"{event} {event} --filter 'count > 4'"), ["77", "22"])

    def test_stat_counts_a_watchpoint_and_a_breakpoint(self):
        watched, store = self.address("watched"), self.address("store")
        self.assertEqual(self.counts(f"-e mem:{watched}:w -e mem:{watched}:r -e mem:{store}:x"),
                         ["77", "0", "77"])

    def test_record_names_the_function_that_stores(self):
        result = self.shell(f"perf record -qo data -c 1 -e mem:{self.address('watched')}:w stores;"
                            "perf script -i data -F ip,sym")
        self.assertEqual(result.out.split()[1::2], ["store"] * 77)

    def test_trace_shows_arguments_and_results(self):
        trace = self.shell("perf trace stores", "--cpus", 2).err
        self.assertRegex(trace, r"stores/\d+ openat\(dfd: CWD, filename: \w+, flags: WRONLY\) += 3")
        self.assertEqual(re.findall(r"write\(fd: 3.*\) += (\d)", trace), list("0123456" * 11))

    def test_sched_latency_counts_the_switches_of_a_pipeline(self):
        result = self.shell("perf sched record -o data sh -c 'seq 50000 | gzip | wc' >&2;"
                            "perf sched -i data latency", "--cpus", 2)
        self.assertRegex(result.out, r"gzip:\S+ +\| +[\d.]+ ms \| +[1-9]\d* \| avg: +[\d.]+ ms")
        self.assertNotRegex(result.out + result.err, r"(?i)warning|bug|lost")

    def test_script_parses_every_format(self):
        result = self.shell("perf record -qo data -a -m 1024 -e '*:*' sh -c "
                            "'usleep 1000; trap : USR1; kill -USR1 $$;"
                            "echo hello >/sys/kernel/tracing/trace_marker'; perf script -i data")
        self.assertNotRegex(result.err, r"(?m)^(?!tally:).")
        self.assertNotIn("FAILED TO PARSE", result.out)
        for text in (r"prev_comm=\w+ prev_pid=\d+ prev_prio=120 prev_state=S ==> next_comm=",
                     r"sched_process_exec: filename=\S+ pid=\d+ old_pid=\d+",
                     r"signal_deliver: sig=10 errno=0 code=0 sa_handler=\w+",
                     r"sys_enter_kill: pid: 0x\w+, sig: 0x0000000a",
                     r"sys_enter: NR 129 \(\w+, a, ", r"irq_handler_exit: irq=\d+ ret=handled",
                     r"ftrace:print: hello"):
            self.assertRegex(result.out, text)

    def test_the_self_tests_for_these_events_pass(self):
        suites = " ".join(sorted({number.split(".")[0] for number in SELF_TESTS}))
        report = self.shell(f"perf test {suites} || true", "--cpus", 2).err
        for number in SELF_TESTS:
            self.assertRegex(report, rf"(?m)(^|\s){re.escape(number)}: .*: Ok$")
