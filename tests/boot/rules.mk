# SPDX-License-Identifier: MIT
test-boot-deps: $(B)/Image $(B)/noperf/Image $(B)/agent
	$(Q)scripts/tally fetch busybox perf >/dev/null
