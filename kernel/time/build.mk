# SPDX-License-Identifier: MIT
obj-y += clock.o process_timers.o timer.o
