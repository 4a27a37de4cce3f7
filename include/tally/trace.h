/* SPDX-License-Identifier: MIT */
/* Tracepoint events as BPF sees them. */
#pragma once

struct bpf_program;
struct perf_event;

/* On success, the tracepoint event @event takes over the caller's reference to @program. */
int trace_attach_program(struct perf_event *event, struct bpf_program *program);
