# SPDX-License-Identifier: MIT
test-baremetal-deps: baremetal
