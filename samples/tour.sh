#!/bin/sh
# SPDX-License-Identifier: MIT
# What "make run" shows. It runs in the guest, with the samples and Debian's perf on the path.
set -e
exec 2>&1

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

cd /tmp
show count
show profile
show perf stat -e task-clock,page-faults,instructions:u,instructions:k,cycles -- family
show perf record -o perf.data -e instructions -c 100000 -- profile
show perf report -i perf.data --stdio --quiet --percent-limit 1
