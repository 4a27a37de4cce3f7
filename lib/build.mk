# SPDX-License-Identifier: MIT
obj-y += fdt.o format.o memory.o random.o string.o
obj-$(CONFIG_KUNIT) += kunit.o
