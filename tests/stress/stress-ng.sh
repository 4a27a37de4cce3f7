#!/bin/sh
# SPDX-License-Identifier: MIT
# In the guest: five stressors at once for $1 seconds, while perf samples every CPU.
set -e
cd /tmp
perf record -q -a -g -F 200 -o data -- stress-ng --verify --timeout "$1" \
	--fork 1 --mmap 1 --mmap-bytes 4M --signal 1 --futex 1 --pipe 1 2>&1
perf report -i data --stats
