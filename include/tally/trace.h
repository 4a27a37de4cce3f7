/* SPDX-License-Identifier: MIT */
/* Tracepoint events as BPF and perf see them. */
#pragma once

#include <tally/types.h>

struct bpf_program;
struct perf_event;

/* On success, the tracepoint event @event takes over the caller's reference to @program. */
int trace_attach_program(struct perf_event *event, struct bpf_program *program);

/*
 * While on, signals that this CPU sends pass no tracepoint. Perf's own must not: each would be a
 * hit that calls for another. Interrupts stay masked until it is off again.
 */
#ifdef CONFIG_TRACEPOINTS
void trace_hide_signals(bool on);
#else
static inline void trace_hide_signals(bool on)
{
}
#endif
