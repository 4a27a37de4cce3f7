# SPDX-License-Identifier: MIT
# The ABI tests are one static program. All of $(ABI_DIR)/guest appears in the guest as /abi; a
# fragment tests/abi/NAME.mk adds a file there with a rule, and by naming it in ABI_FILES.

ABI_DIR := $(B)/tests/abi
ABI_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O1 -g1 -fno-omit-frame-pointer -pthread --param=min-pagesize=0 \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Werror
ABI_OBJS := $(patsubst %.c,$(B)/%.o,$(sort $(wildcard tests/abi/*.c tests/abi/harness/*.c)))
ABI_FILES := $(ABI_DIR)/guest/abi

include $(filter-out tests/abi/rules.mk,$(wildcard tests/abi/*.mk))

$(ABI_OBJS): $(B)/%.o: %.c tests/abi/rules.mk
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CROSS_COMPILE)gcc $(ABI_CFLAGS) -MMD -MP -c -o $@ $<

$(ABI_DIR)/guest/abi: $(ABI_OBJS)
	@mkdir -p $(@D)
	@echo "  LD      $@"
	@$(CROSS_COMPILE)gcc -static -pthread -o $@ $^ -lm

# The table of cases, from which the run script learns their names and machines.
$(ABI_DIR)/cases: $(ABI_DIR)/guest/abi
	@$(CROSS_COMPILE)objcopy -O binary -j abi_tests $< $@

.PHONY: test-abi-deps
test-abi-deps: kernel $(ABI_FILES) $(ABI_DIR)/cases

-include $(ABI_OBJS:.o=.d)
