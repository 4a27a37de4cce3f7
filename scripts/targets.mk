# SPDX-License-Identifier: MIT
# The targets that boot, test, lint and install.

include scripts/agent/rules.mk
