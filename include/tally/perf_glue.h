/* SPDX-License-Identifier: MIT */
/* What the sources of events, and other users of them in the kernel, need of perf's glue. */
#pragma once

#include <perf/pmu.h>

struct file;

/* Registers a struct pmu at boot. One with a name appears in sysfs. */
#define PERF_SOURCE(source) \
	static struct pmu *const source##_entry IN_SECTION(table_perf_sources) = &(source)

/* kernel.perf_event_paranoid */
extern int perf_paranoid;

/* NULL if @file is not an event's. The event lives as long as the file. */
struct perf_event *perf_event_from_file(const struct file *file);

/* Copies an attr of any size, old or new, and zeroes the fields that it lacks. */
int perf_copy_attr(struct perf_event_attr *attr, struct perf_event_attr __user *from);

/* Adds @files, which get @pmu as their data, to the PMU's folder in sysfs. */
struct gen_node;
void perf_sysfs_add(const struct pmu *pmu, const struct gen_node *files);

/* The architecture's part of boot: finds the hardware PMUs, and registers them. */
void perf_arch_init(void);
