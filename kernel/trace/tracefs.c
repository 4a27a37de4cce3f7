// SPDX-License-Identifier: MIT
/* tracefs: events/SYSTEM/NAME/{id,format}, and the few other files that perf reads there. */
#include <tally/genfs.h>
#include <tally/string.h>

#include "trace.h"

#define TRACEFS_MAGIC 0x74726163

static int show_id(struct seq_file *seq, void *data)
{
	const struct tracepoint *tracepoint = data;

	seq_printf(seq, "%u\n", tracepoint->id);
	return 0;
}

static void show_fields(struct seq_file *seq, const struct trace_field *field)
{
	for (; field->name; field++) {
		seq_printf(seq, "\tfield:%s %s", field->type, field->name);
		if (field->kind == TRACE_COMM || field->kind == TRACE_ARRAY)
			seq_printf(seq, "[%zu]",
				   field->size / (field->kind == TRACE_COMM ? 1 : sizeof(u64)));
		seq_printf(seq, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
			   field->kind == TRACE_SIGNED);
	}
	seq_puts(seq, "\n");
}

static bool is_shown(const struct trace_field *field)
{
	return !field->shown || *field->shown;
}

static void show_default_format(struct seq_file *seq, const struct trace_field *field)
{
	for (; field->name; field++)
		if (is_shown(field))
			seq_printf(seq, "%s: 0x%%08lx%s", field->name, field[1].name ? ", " : "");
}

/* The arguments of a printf(), which perf interprets. */
static void show_print_format(struct seq_file *seq, const struct tracepoint *tracepoint)
{
	seq_puts(seq, "print fmt: \"");
	if (tracepoint->format)
		seq_puts(seq, tracepoint->format);
	else
		show_default_format(seq, tracepoint->fields);
	seq_puts(seq, "\"");

	for (const struct trace_field *field = tracepoint->fields; field->name; field++) {
		if (!field->shown)
			seq_printf(seq, ", REC->%s", field->name);
		else if (is_shown(field))
			seq_printf(seq, ", %s", field->shown);
	}
	seq_puts(seq, "\n");
}

static int show_format(struct seq_file *seq, void *data)
{
	const struct tracepoint *tracepoint = data;

	seq_printf(seq, "name: %s\nID: %u\nformat:\n", tracepoint->name, tracepoint->id);
	show_fields(seq, trace_header_fields);
	show_fields(seq, tracepoint->fields);
	show_print_format(seq, tracepoint);
	return 0;
}

static const struct gen_node event_files[] = {
	{ "id", .show = show_id },
	{ "format", .show = show_format },
	{},
};

static const struct gen_node event_folder = { .children = event_files };

/* A system's folder has the system's first tracepoint as its data. */
static bool list_events(struct gen_child *child, unsigned long *index)
{
	const struct tracepoint *first = child->data;
	struct tracepoint *tracepoint = tracepoint_find(first->id + *index);

	if (!tracepoint || strcmp(tracepoint->system, first->system) != 0)
		return false;
	strscpy(child->name, tracepoint->name, sizeof(child->name));
	child->node = &event_folder;
	child->data = tracepoint;
	return true;
}

static const struct gen_node system_folder = { .list = list_events };

static bool list_systems(struct gen_child *child, unsigned long *index)
{
	for (struct tracepoint *tracepoint; (tracepoint = tracepoint_find(*index + 1)); ++*index) {
		const struct tracepoint *before = tracepoint_find(*index);

		if (before && !strcmp(before->system, tracepoint->system))
			continue;
		strscpy(child->name, tracepoint->system, sizeof(child->name));
		child->node = &system_folder;
		child->data = tracepoint;
		return true;
	}
	return false;
}

/* These describe ftrace's buffer. There is none, but perf copies them into every perf.data. */
static const struct gen_node header_files[] = {
	{ "header_page", .text = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				 "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				 "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n" },
	{ "header_event", .text = "# records go to perf's ring, with perf's header\n" },
	{},
};

static int store_marker(const char *text, void *data)
{
	trace_print(text);
	return 0;
}

static const struct gen_node root_files[] = {
	{ "trace_marker", .mode = 0200, .store = store_marker },
	{ "events", .children = header_files, .list = list_systems },
	{ "printk_formats", .text = "" },
	{ "saved_cmdlines", .text = "" },
	{},
};

static struct filesystem tracefs = { .name = "tracefs", .magic = TRACEFS_MAGIC, .root_mode = 0700 };

void tracefs_init(void)
{
	filesystem_register(&tracefs);
	gen_register(&tracefs, "", root_files, NULL);
	gen_register(&sysfs, "kernel/tracing", NULL, NULL);
}
