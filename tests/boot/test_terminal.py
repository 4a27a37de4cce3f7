# SPDX-License-Identifier: MIT
"""tally shell on a pseudo-terminal, as a person would use it."""
import os
import re
import select
import signal
import socket
import subprocess
import termios

from hosted import PATIENCE, TALLY, Case

PROMPT = r"/work # "


class Terminal(Case):
    def start(self, *options):
        self.keyboard, self.terminal = os.openpty()
        self.addCleanup(os.close, self.keyboard)
        self.addCleanup(os.close, self.terminal)
        self.settings = termios.tcgetattr(self.terminal)
        self.shell = self.enterContext(subprocess.Popen(
            [TALLY, "shell", *options], stdin=self.terminal, stdout=self.terminal,
            stderr=self.terminal, start_new_session=True))
        self.addCleanup(self.shell.terminate)
        self.screen = ""

    def expect(self, pattern):
        while not (match := re.search(pattern, self.screen)):
            self.assertTrue(select.select([self.keyboard], [], [], PATIENCE)[0], self.screen)
            self.screen += os.read(self.keyboard, 4096).decode(errors="replace")
        self.screen = self.screen[match.end():]

    def type(self, keys, answer):
        os.write(self.keyboard, keys.encode())
        self.expect(answer)

    def command_line(self, keys, answer):
        self.expect(PROMPT)
        self.type(keys + "\r", answer)

    def ends_with(self, status):
        self.assertEqual(self.shell.wait(PATIENCE), status)
        self.assertEqual(termios.tcgetattr(self.terminal), self.settings)

    def test_the_shell_edits_lines_has_perf_and_returns_its_status(self):
        self.start()
        self.command_line("echo $((6*8\x7f7))", "\n42\r\n")
        self.command_line("perf --version", "perf version")
        self.command_line("exit 7", "\n")
        self.ends_with(7)

    def test_the_terminal_edits_lines_for_a_program_that_does_not(self):
        self.start()
        self.command_line("sh -c 'echo go$?; tr a-z A-Z'", "go0")
        self.type("junk\x15good wordx\x7f\r\x04", "\nGOOD WORD\r\n")
        self.command_line("echo status $?", "status 0")

    def test_ctrl_c_ends_the_job_and_not_the_shell(self):
        self.start("--cpus", "2")
        for job in ("exec sleep 1000", "while :; do :; done"):
            self.command_line(f"sh -c 'echo go$?; {job}'", "go0")
            self.type("\x03", r"\^C")
            self.command_line("echo status $?", "status 130")

    def test_ctrl_z_stops_the_job_and_fg_resumes_it(self):
        self.start()
        self.command_line("sh -c 'echo go$?; exec tr a-z A-Z'", "go0")
        self.type("\x1a", "Stopped")
        self.command_line("fg", "a-z")
        self.type("back\r", "BACK")

    def test_ctrl_bracket_leaves_a_guest_that_does_not_answer(self):
        self.start()
        self.command_line("trap '' INT; echo go$?; while :; do :; done", "go0")
        os.write(self.keyboard, b"\x1d")
        self.ends_with(-signal.SIGINT)

    def test_with_gdb_the_machine_waits_until_it_is_told_to_go(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.start("--gdb", str(port))
        self.expect("waiting for gdb")
        result = self.command("gdb-multiarch", "-batch", "-nx",
                              "-ex", "set tcp connect-timeout 300",
                              "-ex", f"target remote 127.0.0.1:{port}", "-ex", "print/x $pc",
                              "-ex", "detach")
        self.assertIn("= 0x40000000", result.out)
        self.expect(PROMPT)
