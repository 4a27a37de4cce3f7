# SPDX-License-Identifier: MIT
obj-y += deliver.o send.o syscalls.o
