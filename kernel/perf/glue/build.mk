# SPDX-License-Identifier: MIT
obj-y += file.o init.o mmap.o port.o syscall.o
