/* SPDX-License-Identifier: MIT */
/* The fields of a tracepoint's record, and filters over them. Also compiles on the host. */
#pragma once

#include <tally/types.h>

#define TRACE_FILTER_MAX_TEXT  4096 /* with the terminating zero */
#define TRACE_FILTER_MAX_DEPTH 32

enum trace_field_kind {
	TRACE_UNSIGNED,
	TRACE_SIGNED,
	TRACE_ARRAY,  /* of 64-bit words */
	TRACE_COMM,   /* a task's name, in place */
	TRACE_STRING, /* stored after the fields: holds length << 16 | offset */

	/* Not in the record, but a filter may ask for them. */
	TRACE_CURRENT_CPU,
	TRACE_CURRENT_COMM,
};

/* A list of fields ends with one that has no name. */
struct trace_field {
	const char *type, *name;
	enum trace_field_kind kind;
	u16 size, offset;
	const char *shown; /* optional: the C expression that perf prints for it; "" for none */
};

/* Every record starts with these. */
struct trace_header {
	u16 id;
	u8 flags, preempt_count;
	pid_t tid;
};

extern const struct trace_field trace_header_fields[];

struct trace_filter;

/* Returns a filter for kfree(), or -EINVAL or -ENOMEM. */
struct trace_filter *trace_filter_compile(const char *text, const struct trace_field *fields);
bool trace_filter_accepts(const struct trace_filter *filter, const void *record, unsigned int cpu,
			  const char *comm);
