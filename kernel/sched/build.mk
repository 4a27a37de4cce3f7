# SPDX-License-Identifier: MIT
obj-y += core.o balance.o syscalls.o tick.o
