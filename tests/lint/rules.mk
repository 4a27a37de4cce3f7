# SPDX-License-Identifier: MIT
# The debug configuration has every source file of the kernel, so the linters read that one.

test-lint-deps: $(B)/debug/Image
	$(Q)$(MAKE) B=$(B)/debug KCONFIG_CONFIG=$(B)/debug/.config compile-commands
