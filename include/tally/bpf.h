/* SPDX-License-Identifier: MIT */
/* BPF programs as perf and the tracepoints see them. */
#pragma once

#include <tally/guard.h>
#include <uapi/bpf.h>

struct bpf_program;
struct perf_event;
struct perf_filter;
struct pt_regs;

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

/* What makes a program run. */
struct bpf_trigger {
	void *context; /* what r1 points to */
	u32 size;
	bool in_syscall;
	struct pt_regs *regs;	  /* for the samples that the program sends */
	struct perf_event *event; /* the one that overflowed, if any */
};

/* With interrupts masked. False if the program returned 0 or did not finish. */
bool bpf_run(const struct bpf_program *program, const struct bpf_trigger *trigger);
