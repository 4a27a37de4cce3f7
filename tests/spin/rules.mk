# SPDX-License-Identifier: MIT
# The run script generates and compiles each verifier itself.
test-spin-deps:

.PHONY: soak-spin
soak-spin: ## The spin models, with more updates and records
	$(Q)ROUNDS=3 tests/spin/run
