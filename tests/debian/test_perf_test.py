# SPDX-License-Identifier: MIT
"""The cases of "perf test" that exercise the kernel and pass on Linux in this QEMU."""
import re

from guest import EXACT, FOUR_CPUS, Case


class PerfTest(Case):
    def check(self, titles, machine=EXACT):
        """A title that ends with a colon only selects the cases below it."""
        selection = " ".join(f"'{title[:-1]}'" if title.endswith(":") else f"'{title}'"
                             for title in titles)
        output = self.guest("echo 1 > /proc/sys/kernel/perf_user_access\n"
                            "mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null || true\n"
                            "ln -s /programs/sleep /usr/bin/sleep\n"
                            f"perf test {selection} 2>&1", machine)
        for title in titles:
            if not title.endswith(":"):
                self.assertRegex(output, rf"{re.escape(title)} *: Ok")

    def test_counting_and_reading(self):
        self.check(["mmap interface tests:", "Read samples using the mmap interface",
                    "User space counter reading of instructions",
                    "User space counter reading of cycles", "Event times",
                    "Convert perf time to TSC:", "Perf time to TSC"])

    def test_records_and_rings(self):
        self.check(["PERF_RECORD_* events & perf_sample fields",
                    "Number of exit events of a simple workload",
                    "Software clock events period values",
                    "Use a dummy software event to keep tracking", "Read backward ring buffer"])

    def test_proc_and_sys(self):
        self.check(["Parse event definition strings:", "Test event parsing", "DSO data read",
                    "DSO data cache", "DSO data reopen", "Lookup mmap thread", "Thread map",
                    "Synthesize thread map", "Remove thread map", "Session topology",
                    "Test api io"])

    def test_tracepoints(self):
        self.check(["Detect openat syscall event", "Parse sched tracepoints fields",
                    "syscalls:sys_enter_openat event fields", "Track with sched_switch"])

    def test_breakpoints(self):
        self.check(["Breakpoint accounting", "Watchpoint:", "Read Only Watchpoint",
                    "Write Only Watchpoint", "Read / Write Watchpoint", "Modify Watchpoint"])

    def test_on_several_cpus(self):
        self.check(["Detect openat syscall event on all cpus", "Session topology",
                    "PERF_RECORD_* events & perf_sample fields", "Track with sched_switch",
                    "Read backward ring buffer", "Event times"], FOUR_CPUS)
