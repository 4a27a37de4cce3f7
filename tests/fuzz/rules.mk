# SPDX-License-Identifier: MIT
# Each target NAME is NAME.c with the sources below. It starts from what NAME.seed holds, if that
# has a rule, and from the files of NAME.inputs/, which keeps the inputs that once found a bug.

fuzz_out := $(B)/tests/fuzz
fuzz_targets := $(patsubst tests/fuzz/%.c,$(fuzz_out)/%,$(wildcard tests/fuzz/*.c))
fuzz_flags := $(subst ../../,,$(shell cat tests/fuzz/compile_flags.txt)) -O1 -g -Wall -Werror \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(fuzz_out)/fdt: lib/fdt.c
$(fuzz_out)/cpio: fs/cpio.c
$(fuzz_out)/elf: fs/exec/elf_parse.c
$(fuzz_out)/attr: $(wildcard kernel/perf/*.[ch] include/perf/*.h) \
	$(filter-out %/main.c,$(wildcard tests/host/support/*))
$(fuzz_out)/attr: fuzz_flags += -lcmocka

$(fuzz_targets): $(fuzz_out)/%: tests/fuzz/%.c tests/fuzz/fuzz.h
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && clang -o $@ $(filter %.c,$^) $(fuzz_flags)

$(fuzz_out)/fdt.seed: tests/fuzz/fdt.dts
	$(Q)mkdir -p $(@D) && dtc -q -O dtb -o $@ $<

$(fuzz_out)/cpio.seed:
	$(Q)mkdir -p $(@D) && printf '%s\n' tests/fuzz tests/fuzz/compile_flags.txt | \
		cpio --quiet --reproducible -oH newc >$@

$(fuzz_out)/elf.seed:
	$(Q)mkdir -p $(@D) && echo 'void _start(void) {}' | $(CROSS_COMPILE)gcc -xc - -s -pie -nostdlib \
		-Wl,-z,max-page-size=4096,-z,norelro -o $@

# Three times the simplest attr, that of a count of cycles on this task.
$(fuzz_out)/attr.seed:
	$(Q)mkdir -p $(@D) && $(PYTHON) -c 'import sys; sys.stdout.buffer.write(3 * b"\0\0\0\0\1".ljust(136, b"\0"))' >$@

test-fuzz-deps: $(fuzz_targets) $(patsubst %,$(fuzz_out)/%.seed,fdt cpio elf attr)

.PHONY: soak-fuzz
soak-fuzz: test-fuzz-deps ## Five minutes of libFuzzer for each parser; SEED=N replays
	$(Q)export SEED=$(SEED) && echo "fuzz: SEED=$$SEED" && B=$(B) FUZZ_SECONDS=300 tests/fuzz/run
