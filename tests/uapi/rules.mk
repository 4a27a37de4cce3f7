# SPDX-License-Identifier: MIT
# The comparison compiles what it needs as it runs.

.PHONY: test-uapi-deps
test-uapi-deps:
