# SPDX-License-Identifier: MIT
"""Archives as cpio(1) makes them, the choice of init, and what a bad one ends in."""
import os
import shutil
from pathlib import Path

from hosted import Case

POWER_OFF = "\n/bin/busybox poweroff -f\n"


class Initrd(Case):
    def setUp(self):
        super().setUp()
        Path("base/bin").mkdir(parents=True)
        shutil.copy(self.tally("fetch", "busybox").out.strip() + "/root/bin/busybox", "base/bin")
        os.symlink("busybox", "base/bin/sh")
        self.pack("base")

    def pack(self, name, **scripts):
        Path(name).mkdir(exist_ok=True)
        for file, text in scripts.items():
            Path(name, file).write_text(text)
            Path(name, file).chmod(0o755)
        archive = self.command("sh", "-c", "find . | cpio -o -H newc", cwd=name).stdout
        Path(name + ".cpio").write_bytes(archive)

    def boot(self, *names, arguments="", status=0, **options):
        archives = [f"--initrd={name}.cpio" for name in names]
        return self.tally("boot", *archives, "--append", arguments, status=status,
                          **options).out.splitlines()

    def dies(self, cause, *names, **options):
        lines = self.boot(*names, status=125, **options)
        self.assertEqual(len(lines), 1, lines)
        self.assertRegex(lines[0], f"Kernel panic - .*{cause}")

    def test_a_script_init_has_the_console_as_0_1_and_2(self):
        self.pack("top", init="#!/bin/sh\necho out; echo err >&2; [ -t 0 ] && echo $$" + POWER_OFF)
        self.assertEqual(self.boot("base", "top"), ["out", "err", "1"])

    def test_a_later_archive_replaces_an_earlier_ones_file(self):
        self.pack("first", init="#!/bin/sh\necho a longer first text" + POWER_OFF, kept="echo kept")
        self.pack("second", init="#!/bin/sh\n. /kept" + POWER_OFF)
        self.assertEqual(self.boot("first", "base", "second"), ["kept"])

    def test_hard_and_symbolic_links_are_unpacked(self):
        self.pack("top", init="#!/bin/sh\n/soft; /hard; /text" + POWER_OFF,
                  text="#!/bin/sh\necho $0")
        os.symlink("/text", "top/soft")
        os.link("top/text", "top/hard")
        self.pack("top")
        self.assertEqual(self.boot("base", "top"), ["/soft", "/hard", "/text"])

    def test_rdinit_names_another_init(self):
        self.pack("top", init="#!/bin/sh\necho wrong" + POWER_OFF,
                  other="#!/bin/sh\necho right" + POWER_OFF)
        self.assertEqual(self.boot("base", "top", arguments="rdinit=/other"), ["right"])

    def test_an_elf_init_gets_the_words_after_two_dashes(self):
        self.pack("top", script="echo $1" + POWER_OFF)
        self.assertEqual(self.boot("base", "top", arguments="rdinit=/bin/sh -- /script word"),
                         ["word"])

    def test_unknown_boot_arguments_are_ignored(self):
        self.pack("top", init="#!/bin/sh\necho fine" + POWER_OFF)
        unknown = 'panic=-1 no.such=thing = rdinitx=/none "a b" ' + "x" * 600
        self.assertEqual(self.boot("base", "top", arguments=unknown), ["fine"])

    def test_a_missing_init_is_named(self):
        self.dies("/init", "base")
        self.dies("/elsewhere", "base", arguments="rdinit=/elsewhere")

    def test_no_initrd_at_all_is_named(self):
        self.dies("init")

    def test_an_init_that_cannot_run_is_named(self):
        self.pack("top", init="neither ELF nor a script")
        self.dies("/init", "base", "top")

    def test_a_truncated_archive_is_named(self):
        whole = Path("base.cpio").read_bytes()
        for size in (50, 200, len(whole) // 2):
            Path("cut.cpio").write_bytes(whole[:size])
            self.dies("(truncated|cut short)", "cut")

    def test_what_is_not_an_archive_is_named(self):
        Path("junk.cpio").write_bytes(b"junk" * 100)
        self.dies("initrd", "junk")

    def test_an_init_that_exits_ends_the_run_as_a_failure(self):
        self.pack("top", init="#!/bin/sh\nexit 3")
        self.assertIn("init exited with status 3", self.boot("base", "top", status=125)[0])
