# SPDX-License-Identifier: MIT
obj-y += boot_args.o main.o
