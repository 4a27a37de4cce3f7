/* SPDX-License-Identifier: MIT */
/*
 * Tracepoints from the inside. A tracepoint that fires builds a record (events.c, syscalls.c) and
 * offers it to its BPF programs and then to the events that are running on this CPU (pmu.c).
 * tracefs.c describes the records to user space.
 *
 * Lifetime: tracepoints are registered at boot, and stay.
 * Locking:  all of a hit runs with interrupts masked, and takes no lock. What a hit may be using is
 *           unpublished first, and freed after smp_wait_for_masked_readers().
 */
#pragma once

#include <perf/pmu.h>
#include <tally/tracepoints.h>

#include "filter.h"

/* Works out the offsets of the fields, and gives an id. A system's tracepoints come in a row. */
void tracepoint_register(struct tracepoint *tracepoint);
/* Ids start at 1 and have no gaps. NULL for any other number. */
struct tracepoint *tracepoint_find(u64 id);

void trace_register_events(void);
void trace_register_syscalls(void);
void tracefs_init(void);

/* With interrupts masked. The raw data of @hit is a record whose header is filled in here. */
void trace_submit(const struct tracepoint *tracepoint, struct perf_sample *hit, u64 count);
/* Likewise: registers for a hit, which show the caller of the function whose @frame this is. */
struct pt_regs *trace_caller_regs(const u64 *frame);
