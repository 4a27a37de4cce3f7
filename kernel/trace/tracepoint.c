// SPDX-License-Identifier: MIT
/* The table of all tracepoints, which never changes after boot. */
#include <asm/regs.h>
#include <tally/init.h>
#include <tally/printk.h>
#include <tally/smp.h>
#include <uapi/syscalls.h>

#include "trace.h"

#define MAX_TRACEPOINTS (2 * NR_SYSCALLS + 64)

static struct tracepoint *tracepoints[MAX_TRACEPOINTS];
static u16 nr_tracepoints;

static unsigned int alignment_of(const struct trace_field *field)
{
	if (field->kind == TRACE_COMM)
		return 1;
	return field->kind == TRACE_ARRAY ? sizeof(u64) : field->size;
}

void tracepoint_register(struct tracepoint *tracepoint)
{
	unsigned int size = sizeof(struct trace_header), alignment = sizeof(int);

	if (nr_tracepoints == MAX_TRACEPOINTS)
		panic("too many tracepoints");

	/* As a C compiler would lay them out. */
	for (struct trace_field *field = tracepoint->fields; field->name; field++) {
		field->offset = ALIGN(size, alignment_of(field));
		size = field->offset + field->size;
		alignment = max(alignment, alignment_of(field));
	}
	tracepoint->size = ALIGN(size, alignment);
	tracepoints[nr_tracepoints++] = tracepoint;
	tracepoint->id = nr_tracepoints;
}

struct tracepoint *tracepoint_find(u64 id)
{
	return id - 1 < nr_tracepoints ? tracepoints[id - 1] : NULL;
}

struct pt_regs *trace_caller_regs(const u64 *frame)
{
	static struct {
		struct pt_regs regs; /* all but these four stay zero */
	} __cacheline_aligned per_cpu[NR_CPUS];
	struct pt_regs *regs = &per_cpu[cpu_id()].regs;

	regs->regs[29] = frame[0];
	regs->pc = frame[1];
	regs->sp = (u64)frame;
	regs->pstate = PSTATE_EL1H;
	return regs;
}

static void trace_init(void)
{
	trace_register_events();
	trace_register_syscalls();
	tracefs_init();
}

INITCALL(trace_init);
