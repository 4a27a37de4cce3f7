/* SPDX-License-Identifier: MIT */
/*
 * An output is the part of an event that faces a reader: what its records hold, the ring that they
 * go to, its metadata page and its notifications. The whole family shares it. An event that only
 * counts has none until it is mapped or redirected.
 */
#pragma once

#include "context.h"
#include "ring.h"

/* Side-band records. */
enum perf_wants {
	PERF_WANTS_TASK = 1 << 0,
	PERF_WANTS_COMM = 1 << 1,
	PERF_WANTS_CODE_MAPS = 1 << 2,
	PERF_WANTS_DATA_MAPS = 1 << 3,
	PERF_WANTS_SWITCH = 1 << 4,
};

/* What perf_run_deferred() owes an event. */
enum perf_pending {
	PERF_PENDING_WAKEUP = 1 << 0,
	PERF_PENDING_LAST = 1 << 1,
	PERF_PENDING_SIGNAL = 1 << 2, /* the unit of a count */
};

struct perf_output {
	struct perf_ring *ring; /* @redirect, or else @own. Changes under the mutex */

	/* Constant. */
	struct perf_event *event;
	u16 sample_size; /* with the header, and without the fields whose size varies */
	u16 user_regs_size, regs_size;
	u16 trailer_size; /* of every other record */
	u8 wants;
	bool samples_every_hit;
	u32 wakeup_samples; /* 0 if only the watermark counts */

	/* The owner's of the first member's context. */
	u32 overflows_left; /* of a REFRESH; 0 is no limit */
	u32 sequence;	    /* of the metadata page */
	struct perf_pace first_pace;

	/* Atomic. */
	u32 pending;
	bool hung_up;
	u64 lost;
	struct perf_output *next_pending; /* the CPU's that made @pending non-zero */

	/* Under the mutex. */
	struct perf_ring *own, *redirect;
	unsigned long nr_mappings;
	struct perf_list followers;	/* opened to write here, before there was a ring */
	struct perf_list follower_node; /* in another's list of them, or empty */
	struct perf_list user_node;	/* in ring->users */
	struct perf_list page_node;	/* in the first member's context->pages */

	struct perf_event_attr attr; /* constant, but for sample_period */
};

/* ---- output.c ---- */

/* Whether an event has to have its output from the start. */
PERF_INLINE bool perf_needs_output(const struct perf_event_attr *attr)
{
	return attr->sample_period || attr->wakeup_events ||
	       (attr->sample_type & PERF_SAMPLE_RAW) || attr->mmap || attr->mmap2 ||
	       attr->mmap_data || attr->comm || attr->task || attr->context_switch ||
	       attr->inherit_stat || attr->use_clockid || attr->write_backward;
}

int perf_output_create(struct perf_event *event, const struct perf_event_attr *attr);

/* Under the mutex. */
int perf_output_prepare_redirect(struct perf_event *event, struct perf_event *target);
void perf_output_redirect(struct perf_event *event, const struct perf_event *target);
void perf_output_close(struct perf_output *output);

#define PERF_DEFAULT_CLOCK (-1)

PERF_INLINE int perf_clock_of(const struct perf_event *event)
{
	const struct perf_output *output = event->output;

	return output && output->attr.use_clockid ? output->attr.clockid : PERF_DEFAULT_CLOCK;
}

PERF_INLINE u64 perf_lost_records(const struct perf_event *event)
{
	const struct perf_output *output = perf_load_acquire(event->output);

	return output ? perf_load(output->lost) : 0;
}

/* ---- notify.c ---- */

/* Interrupts are masked. */
void perf_notify(struct perf_output *output, u32 pending);
/* Under the mutex. */
void perf_output_hang_up(struct perf_output *output);

/* ---- page.c: for the owner of the context ---- */

void perf_page_init(struct perf_output *output);
void perf_publish_pages(struct perf_context *context);
void perf_cpu_publish(struct perf_cpu *cpu);
void perf_update_user_access(struct perf_cpu *cpu);

PERF_INLINE void perf_context_publish(struct perf_context *context)
{
	if (!perf_list_empty(&context->pages))
		perf_publish_pages(context);
}

/* ---- read.c ---- */

PERF_INLINE unsigned int perf_time_words(unsigned int format)
{
	return !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

PERF_INLINE unsigned int perf_tag_words(unsigned int format)
{
	return !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

PERF_INLINE size_t perf_read_size(unsigned int format, unsigned int group_size)
{
	size_t words = 1 + perf_tag_words(format);

	if (format & PERF_FORMAT_GROUP)
		words = 1 + group_size * words;
	return (words + perf_time_words(format)) * sizeof(u64);
}

size_t perf_values_size(const struct perf_member *member);
void perf_write_values(struct perf_writer *writer, struct perf_member *member);

/* ---- overflow.c: for the owner of the member's context ---- */

PERF_INLINE void perf_pace_restart(struct perf_pace *pace, u64 period)
{
	perf_store(pace->period, period); /* a fork reads it */
	pace->left = (s64)period;
}

void perf_timed_overflow(struct perf_member *member, struct pt_regs *regs, bool wanted);
void perf_unthrottle(struct perf_context *context);
void perf_hit_listeners(struct perf_list *listeners, struct pt_regs *regs, u64 address);

/* ---- sample.c ---- */

void perf_lay_out_records(struct perf_output *output);
int perf_write_sample(struct perf_member *member, const struct perf_sample *sample, const u64 *now);

/* ---- sideband.c: the first in any context, the others for the owner ---- */

void perf_report_task(enum perf_event_type type, struct perf_task *task, struct perf_ids parent);
void perf_report_switch(struct perf_task *task, struct perf_task *other, u16 misc);
void perf_report_throttle(struct perf_member *member, enum perf_event_type type);
void perf_report_final_values(struct perf_member *member);
