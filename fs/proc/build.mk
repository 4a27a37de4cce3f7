# SPDX-License-Identifier: MIT
obj-y += memory.o pid.o status.o sysctl.o system.o
