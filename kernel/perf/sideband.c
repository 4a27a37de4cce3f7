// SPDX-License-Identifier: MIT
/*
 * The records that explain samples: names, mappings, births, deaths and switches of tasks.
 *
 * Each goes to the members that watch the current task or this CPU, and want it. They need only be
 * enabled: one that is waiting for a counter still has to learn what its next samples mean.
 *
 * Locking: masked interrupts make this CPU the owner of both contexts.
 */
#include "record.h"

#define MAX_NAME_LENGTH 4095

struct report {
	enum perf_event_type type;
	u16 misc;
	struct perf_task *task; /* for the trailer */
	u64 words[8];
	unsigned int nr_words;
	unsigned int time_word; /* 1 + the index of the word that takes the time; 0 for none */
	const char *name;	/* follows the words, if there is one */
};

static size_t name_length(const char *name)
{
	size_t length = 0;

	while (length < MAX_NAME_LENGTH && name[length])
		length++;
	return length;
}

static void put_body(struct perf_writer *writer, struct perf_member *member,
		     const struct report *report, size_t length)
{
	for (unsigned int i = 0; i < report->nr_words; i++) {
		bool is_time = i + 1 == report->time_word;

		perf_put(writer,
			 is_time ? perf_record_time(member->event->output, perf_host_clock())
				 : report->words[i]);
	}
	if (report->name) {
		perf_put_bytes(writer, report->name, length);
		if (length % sizeof(u64) == 0) /* else the padding ends the name */
			perf_put(writer, 0);
	}
	if (report->type == PERF_RECORD_READ)
		perf_write_values(writer, member);
}

static PERF_APART void write_report(struct perf_member *member, const struct report *report)
{
	struct perf_output *output = member->event->output;
	struct perf_cpu *cpu = perf_this_cpu();
	struct perf_ring *ring = perf_record_enter(cpu, output);
	size_t size = (1 + report->nr_words) * sizeof(u64) + output->trailer_size;
	struct perf_record record;
	size_t length = 0;

	if (!ring)
		return;
	if (report->name) {
		length = name_length(report->name);
		size += (length / sizeof(u64) + 1) * sizeof(u64);
	}
	if (report->type == PERF_RECORD_READ)
		size += perf_values_size(member);

	if (perf_record_begin(&record, ring, member, report->task, size)) {
		perf_put(&record.writer, perf_header(report->type, report->misc, size));
		put_body(&record.writer, member, report, length);
		perf_put_trailer(&record.writer, member, report->task);
		perf_record_end(&record, output, 0);
	}
	perf_record_leave(cpu);
}

static bool wants_here(const struct perf_member *member, enum perf_wants what)
{
	const struct perf_event *event = member->event;
	const struct perf_output *output = perf_load_acquire(event->output);

	return member->ticking && output && (output->wants & what) &&
	       (event->cpu == PERF_ANY_CPU || event->cpu == (int)perf_host_cpu());
}

/* MMAP2 and SWITCH_CPU_WIDE have shorter forms, and each member gets the one that is its own. */
static void write_own_form(struct perf_member *member, const struct report *report)
{
	struct report form = *report;

	if (form.type == PERF_RECORD_MMAP2 && !member->event->output->attr.mmap2) {
		form.type = PERF_RECORD_MMAP;
		form.nr_words = 4;
	}
	if (form.type == PERF_RECORD_SWITCH_CPU_WIDE && member->event->per_task) {
		form.type = PERF_RECORD_SWITCH;
		form.nr_words = 0;
	}
	write_report(member, &form);
}

static void tell_context(struct perf_context *context, enum perf_wants what,
			 const struct report *report)
{
	struct perf_member *leader;

	if (!context || !context->nr_side_band)
		return;
	perf_for_each(leader, &context->groups, group_node)
		for (struct perf_member *member = leader; member; member = member->sibling)
			if (wants_here(member, what))
				write_own_form(member, report);
}

static PERF_APART void tell(enum perf_wants what, const struct report *report)
{
	perf_guard_irqs();
	tell_context(&perf_this_cpu()->context, what, report);
	tell_context(perf_this_cpu()->task_context, what, report);
}

void perf_task_rename(struct perf_task *task, const char *name, bool is_exec)
{
	const struct report report = {
		.type = PERF_RECORD_COMM,
		.misc = is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
		.task = perf_host_current(),
		.words = { perf_ids_word(task) },
		.nr_words = 1,
		.name = name,
	};

	tell(PERF_WANTS_COMM, &report);
}

bool perf_wants_side_band(void)
{
	const struct perf_cpu *cpu;

	perf_guard_irqs();
	cpu = perf_this_cpu();
	return cpu->context.nr_side_band || (cpu->task_context && cpu->task_context->nr_side_band);
}

void perf_task_mmap(const struct perf_mapping *mapping)
{
	bool is_code = mapping->prot & PERF_PROT_EXEC;
	const struct report report = {
		.type = PERF_RECORD_MMAP2,
		.misc = PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA),
		.task = perf_host_current(),
		.words = { perf_ids_word(perf_host_current()), mapping->start, mapping->length,
			   mapping->offset, perf_pair(mapping->major, mapping->minor),
			   mapping->inode, mapping->generation,
			   perf_pair(mapping->prot, mapping->flags) },
		.nr_words = 8,
		.name = mapping->name,
	};

	tell(is_code ? PERF_WANTS_CODE_MAPS : PERF_WANTS_DATA_MAPS, &report);
}

/* PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void perf_report_task(enum perf_event_type type, struct perf_task *task, struct perf_ids parent)
{
	struct perf_ids ids = perf_host_ids(task);
	const struct report report = {
		.type = type,
		.task = perf_host_current(),
		.words = { perf_pair(ids.pid, parent.pid), perf_pair(ids.tid, parent.tid) },
		.nr_words = 3,
		.time_word = 3,
	};

	tell(PERF_WANTS_TASK, &report);
}

static PERF_APART void tell_switch(struct perf_task *task, struct perf_task *other, u16 misc)
{
	const struct report report = {
		.type = PERF_RECORD_SWITCH_CPU_WIDE,
		.misc = misc,
		.task = task,
		.words = { perf_ids_word(other) },
		.nr_words = 1,
	};

	tell(PERF_WANTS_SWITCH, &report);
}

/* @task goes out or comes in, as @misc says, and @other does the opposite. */
void perf_report_switch(struct perf_task *task, struct perf_task *other, u16 misc)
{
	const struct perf_cpu *cpu = perf_this_cpu();

	if (cpu->context.nr_switch_recorders ||
	    (cpu->task_context && cpu->task_context->nr_switch_recorders))
		tell_switch(task, other, misc);
}

/* PERF_RECORD_THROTTLE or PERF_RECORD_UNTHROTTLE. */
void perf_report_throttle(struct perf_member *member, enum perf_event_type type)
{
	const struct report report = {
		.type = type,
		.task = perf_host_current(),
		.words = { 0, member->event->id, perf_stream_id(member) },
		.nr_words = 3,
		.time_word = 1,
	};

	write_report(member, &report);
}

/* With inherit_stat, a child that exits leaves a PERF_RECORD_READ of what it alone counted. */
void perf_report_final_values(struct perf_member *member)
{
	struct perf_event *event = member->event;
	const struct report report = {
		.type = PERF_RECORD_READ,
		.task = perf_host_current(),
		.words = { perf_ids_word(perf_host_current()) },
		.nr_words = 1,
	};

	if (event->output->attr.inherit_stat && member != &event->first)
		write_report(member, &report);
}
