# SPDX-License-Identifier: MIT
test-kunit-deps: $(B)/debug/Image
