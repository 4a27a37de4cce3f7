# SPDX-License-Identifier: MIT
obj-y += device.o discipline.o jobs.o
