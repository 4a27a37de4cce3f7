/* SPDX-License-Identifier: MIT */
/* BPF programs as perf and the tracepoints see them. */
#pragma once

#include <tally/guard.h>

struct bpf_program;
struct perf_event;
struct perf_filter;
struct perf_sample;

#ifdef CONFIG_BPF
/* PERF_EVENT_IOC_SET_BPF. */
long bpf_attach_to_event(struct perf_event *event, int fd);
/* Frees the event->filter that it set, once the event is closed. */
void bpf_release_filter(struct perf_filter *filter);
#else
static inline long bpf_attach_to_event(struct perf_event *event, int fd)
{
	return -EOPNOTSUPP;
}

static inline void bpf_release_filter(struct perf_filter *filter)
{
}
#endif

void bpf_program_put(struct bpf_program *program);
DEFINE_FREE(bpf_program_put, struct bpf_program *)

/*
 * Runs @program with interrupts masked. Its context is the raw data of @hit, and the records that
 * it sends show the registers of @hit. Returns its result, or 0 if it did not finish.
 */
u32 bpf_run(const struct bpf_program *program, const struct perf_sample *hit, bool in_syscall);
