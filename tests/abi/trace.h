/* SPDX-License-Identifier: MIT */
/* Tracepoints for test cases. An event is named "system/name". */
#pragma once

#include "harness/perf.h"

#include <sys/mount.h>

#define TRACEFS "/sys/kernel/tracing"

#define TRACEPOINT(event, ...) \
	ATTR(.type = PERF_TYPE_TRACEPOINT, .config = tracepoint_id(event), __VA_ARGS__)
#define RAW_SAMPLES(event, ...) \
	TRACEPOINT(event, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW, __VA_ARGS__)

static inline char *tracepoint_file(const char *event, const char *file)
{
	char path[128];

	if (access(TRACEFS "/events", F_OK))
		OK(mount("tracefs", TRACEFS, "tracefs", 0, NULL));
	snprintf(path, sizeof(path), TRACEFS "/events/%s/%s", event, file);
	return read_file(path);
}

static inline u64 tracepoint_id(const char *event)
{
	return strtoul(tracepoint_file(event, "id"), NULL, 10);
}

static inline int set_filter(int fd, const char *text)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, text);
}
