# SPDX-License-Identifier: MIT
# The BPF sample: clang builds the program, and its loader links with Debian's arm64 libbpf.

BPF_SAMPLE := $(B)/samples/bpf/writes $(B)/samples/bpf/writes.bpf.o
LIBBPF := $(B)/libbpf

$(LIBBPF)/include/bpf:
	@mkdir -p $(@D)
	@cache=$$(scripts/tally fetch libbpf) && \
		ln -sfn "$$cache/root/usr/lib/aarch64-linux-gnu" $(LIBBPF)/lib && \
		ln -sfn "$$cache/root/usr/include/bpf" $@

$(B)/samples/bpf/writes.bpf.o: samples/bpf/writes.bpf.c samples/bpf/writes.h | $(LIBBPF)/include/bpf
	@mkdir -p $(@D)
	@echo "  CLANG   $@"
	@clang -target bpf -mcpu=v3 -O2 -g -Wall -Werror -isystem $(LIBBPF)/include \
		-isystem /usr/aarch64-linux-gnu/include -c -o $@ $<

$(B)/samples/bpf/writes: samples/bpf/writes.c samples/bpf/writes.h | $(LIBBPF)/include/bpf
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CROSS_COMPILE)gcc $(SAMPLE_CFLAGS) -isystem $(LIBBPF)/include -static -o $@ $< \
		$(addprefix $(LIBBPF)/lib/,libbpf.a libelf.a libz.a)

.PHONY: samples-bpf
samples-bpf: $(BPF_SAMPLE) ## Build the libbpf sample, which needs clang

test-lint-deps: $(LIBBPF)/include/bpf
