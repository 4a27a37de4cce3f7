# SPDX-License-Identifier: MIT
STRESS := $(B)/tests/stress
STRESS_PROGRAMS := $(addprefix $(STRESS)/,chaos exhaust fail_each)

$(STRESS)/chaos: $(wildcard tests/stress/chaos_*.c)

$(STRESS_PROGRAMS): $(STRESS)/%: tests/stress/%.c tests/stress/ledger.c $(wildcard tests/stress/*.h)
	$(Q)mkdir -p $(@D)
	$(Q)$(CROSS_COMPILE)gcc -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Werror -static -pthread \
		-o $@ $(filter %.c,$^)

test-stress-deps: $(B)/Image $(B)/debug/Image $(B)/agent $(STRESS_PROGRAMS)
	$(Q)scripts/tally fetch busybox perf stress-ng >/dev/null

SEED ?= $(shell date +%s)

.PHONY: soak-chaos
soak-chaos: test-stress-deps ## Run a million random calls and 30 minutes on the debug kernel; SEED=N replays
	$(Q)seed=$(SEED) && echo "chaos: SEED=$$seed" && scripts/tally run --kernel $(B)/debug/Image \
		--cpus 4 --timeout 14400 $(STRESS)/chaos $$seed 1000000 1800
