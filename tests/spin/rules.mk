# SPDX-License-Identifier: MIT
# The run script generates and compiles each verifier itself.
test-spin-deps:

.PHONY: soak-spin
soak-spin: ## Check the spin models with one more update and one more record
	$(Q)EXTRA=1 tests/spin/run
