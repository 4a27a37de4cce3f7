# SPDX-License-Identifier: MIT
# Each samples/NAME.c is a static program of its own, which runs on Tally and on Linux.

SAMPLES := $(patsubst %.c,$(B)/%,$(wildcard samples/*.c))
SAMPLE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -g -fno-omit-frame-pointer -pthread \
	-Wall -Wextra -Wno-unused-parameter -Werror

$(SAMPLES): $(B)/%: %.c samples/sample.h
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CROSS_COMPILE)gcc $(SAMPLE_CFLAGS) -static -o $@ $<

.PHONY: samples
samples: $(SAMPLES) ## Build the programs in samples/

-include $(wildcard samples/*/rules.mk)
