# SPDX-License-Identifier: MIT
$(B)/tests/tracing/stores: tests/tracing/stores.c
	@mkdir -p $(@D)
	@$(CROSS_COMPILE)gcc $(SAMPLE_CFLAGS) -static -o $@ $<

test-tracing-deps: $(B)/Image $(B)/agent $(B)/tests/tracing/stores samples-bpf
	$(Q)scripts/tally fetch busybox perf linux >/dev/null
