# SPDX-License-Identifier: MIT
obj-y += rights.o socket.o syscalls.o
