// SPDX-License-Identifier: MIT
/* Random perf calls. Arguments start out sound, to get far, and are then spoilt. */
#include "chaos.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define SAMPLE_FIELDS                                                                    \
	(((PERF_SAMPLE_RAW << 1) - 1) | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER |            \
	 PERF_SAMPLE_REGS_INTR)

#define CYCLES	 0x11
#define SETTINGS "/proc/sys/kernel/"

static char *rings[4];

static void choose_breakpoint(struct perf_event_attr *attr)
{
	attr->bp_type = ONE_OF(HW_BREAKPOINT_R, HW_BREAKPOINT_W, HW_BREAKPOINT_RW, HW_BREAKPOINT_X);
	attr->bp_addr =
		attr->bp_type == HW_BREAKPOINT_X ? (uintptr_t)touch : (uintptr_t)any_pointer();
	attr->bp_len = ONE_OF(4, 4, 1 + below(8));
}

static void choose_source(struct perf_event_attr *attr)
{
	attr->type = ONE_OF(PERF_TYPE_HARDWARE, PERF_TYPE_RAW, PERF_TYPE_SOFTWARE,
			    PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT, PERF_TYPE_BREAKPOINT);
	if (attr->type == PERF_TYPE_HARDWARE) {
		attr->config = ONE_OF(PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_CPU_CYCLES,
				      PERF_COUNT_HW_INSTRUCTIONS);
	} else if (attr->type == PERF_TYPE_RAW) {
		attr->config = ONE_OF(CYCLES, CYCLES, below(0x40));
		attr->config1 = below(4);
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		attr->config = below(PERF_COUNT_SW_MAX);
	} else if (attr->type == PERF_TYPE_TRACEPOINT) {
		attr->config = ONE_OF(below(20), below(20), below(1000));
	} else if (attr->type == PERF_TYPE_BREAKPOINT) {
		choose_breakpoint(attr);
	}
}

static void choose_sampling(struct perf_event_attr *attr)
{
	attr->freq = one_in(5);
	attr->sample_period =
		attr->freq ? 1 + (long)below(2000)
			   : ONE_OF(1 + below(4), 100000 + below(5000000), 1L << below(63));
	attr->sample_type = random_word() & SAMPLE_FIELDS;
	attr->sample_type &= random_word();
	attr->sample_regs_user = attr->sample_regs_intr = random_word() >> 31;
	attr->sample_stack_user = 8 * ONE_OF(below(16), below(8191));
	attr->watermark = one_in(3);
	attr->wakeup_events = below(3);
	attr->write_backward = one_in(8);
	attr->sigtrap = attr->remove_on_exec = one_in(10);
}

static struct perf_event_attr any_attr(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.read_format = below(32),
		.disabled = one_in(4),
		.inherit = one_in(2),
		.pinned = one_in(10),
		.exclusive = one_in(20),
		.exclude_user = one_in(10),
		.exclude_kernel = getuid() ? !one_in(8) : one_in(3),
		.mmap = one_in(4),
		.mmap2 = one_in(4),
		.mmap_data = one_in(4),
		.comm = one_in(4),
		.task = one_in(4),
		.inherit_stat = one_in(6),
		.enable_on_exec = one_in(6),
		.sample_id_all = one_in(2),
		.context_switch = one_in(6),
	};

	attr.inherit_thread = attr.inherit && one_in(8);
	attr.use_clockid = one_in(12);
	attr.clockid = attr.use_clockid ? (int)below(12) : 0;
	choose_source(&attr);
	if (!one_in(3))
		choose_sampling(&attr);
	maybe_corrupt(&attr, sizeof(attr), 6);
	return attr;
}

ACTION(open_event, 14)
{
	struct perf_event_attr attr = any_attr();
	long pid = ONE_OF(0, 0, 0, 0, 0, getpid(), recall(CHILDREN), getppid(), -1);
	long cpu = pid == -1 || one_in(4) ? (long)below(5) : -1;
	long group = one_in(3) ? recall(EVENTS) : -1;

	return remember(EVENTS, syscall(SYS_perf_event_open, one_in(40) ? any_pointer() : &attr,
					pid, cpu, group, one_in(8) ? below(17) : 0));
}

/* Enough hardware events that groups take turns, and pinned ones fail. */
ACTION(crowd_the_pmu, 1)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW, .config = CYCLES, .inherit = one_in(2), .exclude_kernel = 1
	};
	long result = -1;

	for (long count = 1 + (long)below(8); count; count--) {
		attr.pinned = one_in(2);
		result = remember(EVENTS, syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
	}
	return result;
}

ACTION(move_breakpoint, 1)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.size = sizeof(attr),
					.inherit = one_in(2),
					.exclude_kernel = 1 };

	choose_breakpoint(&attr);
	if (one_in(2))
		return remember(BREAKPOINTS, remember(EVENTS, syscall(SYS_perf_event_open, &attr, 0,
								      -1, -1, 0)));
	attr.disabled = one_in(4);
	return ioctl(recall(BREAKPOINTS), PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
}

ACTION(control_event, 12)
{
	long request =
		ONE_OF(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		       PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PAUSE_OUTPUT);

	return ioctl(recall(EVENTS), request, one_in(10) ? awkward_number() : below(2));
}

ACTION(change_event, 4)
{
	struct perf_event_attr attr = any_attr();
	uint64_t period = awkward_number();

	if (one_in(2))
		return ioctl(recall(EVENTS), PERF_EVENT_IOC_PERIOD, &period);
	if (one_in(2))
		return ioctl(recall(EVENTS), PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
	return ioctl(recall(EVENTS),
		     ONE_OF(PERF_EVENT_IOC_ID, PERF_EVENT_IOC_PERIOD, PERF_EVENT_IOC_SET_FILTER,
			    PERF_EVENT_IOC_QUERY_BPF, awkward_number()),
		     any_pointer());
}

ACTION(filter_event, 3)
{
	char filter[] = "!(common_pid == 1) && (common_pid > 0 || common_type & 3)";

	maybe_corrupt(filter, sizeof(filter) - 1, 3);
	return ioctl(recall(EVENTS), PERF_EVENT_IOC_SET_FILTER, filter);
}

ACTION(redirect_event, 4)
{
	return ioctl(recall(EVENTS), PERF_EVENT_IOC_SET_OUTPUT, one_in(5) ? -1 : recall(EVENTS));
}

ACTION(switch_own_events, 1)
{
	return prctl((int)ONE_OF(PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE));
}

ACTION(read_event, 8)
{
	return read(recall(EVENTS), any_pointer(), ONE_OF(2048, 2048, below(64)));
}

ACTION(poll_event, 2)
{
	return poll(&(struct pollfd){ .fd = recall(EVENTS), .events = POLLIN }, 1, one_in(10));
}

ACTION(ask_for_signals, 2)
{
	int fd = recall(EVENTS);

	fcntl(fd, F_SETSIG, ONE_OF(0, SIGUSR1, SIGRTMIN + 2, ONE_OF(SIGCONT, SIGTSTP, SIGTRAP)));
	fcntl(fd, F_SETOWN, ONE_OF(getpid(), -getpgrp(), recall(CHILDREN)));
	return fcntl(fd, F_SETFL, O_ASYNC);
}

ACTION(map_ring, 8)
{
	struct range range = new_range(ONE_OF(1, 2, 2, 3, 5, 17, below(8)));
	long result = (long)mmap(start_of(range), size_of(range), one_in(5) ? PROT_READ : RW,
				 (one_in(20) ? MAP_PRIVATE : MAP_SHARED) | MAP_FIXED,
				 recall(EVENTS), one_in(20) * PAGE);

	if (result != -1)
		rings[below(ARRAY_SIZE(rings))] = start_of(range);
	return remember_range(range, result);
}

ACTION(scribble_on_ring, 6)
{
	char *ring = rings[below(ARRAY_SIZE(rings))];
	size_t head = offsetof(struct perf_event_mmap_page, data_head);

	return touch(ring + ONE_OF(head + 8, head + 8 * below(8), 8 * below(12), 8 * below(1024)),
		     true);
}

static void follow_page(void *ring)
{
	volatile struct perf_event_mmap_page *page = ring;

	page->data_tail = page->data_head;
	if (page->index == 32)
		__asm__ volatile("mrs x0, pmccntr_el0" : : : "x0");
	else if (page->index)
		__asm__ volatile("msr pmselr_el0, %0; mrs x0, pmxevcntr_el0"
				 :
				 : "r"(page->index - 1UL)
				 : "x0");
}

/* What a reader that means well does. */
ACTION(use_ring, 4)
{
	return attempt(follow_page, rings[below(ARRAY_SIZE(rings))]);
}

/* Only root can, and it reaches the events of every worker. */
ACTION(change_perf_setting, 1)
{
	switch (below(5)) {
	case 0:
		return change_setting(SETTINGS "perf_event_paranoid", (long)below(4) - 1);
	case 1:
		return change_setting(SETTINGS "perf_event_max_sample_rate",
				      ONE_OF(1, 1000, 100000, 100000));
	case 2:
		return change_setting(SETTINGS "perf_event_max_stack", ONE_OF(below(4), 127, 1024));
	case 3:
		return change_setting(SETTINGS "perf_event_mlock_kb", ONE_OF(0, 16, 516));
	default:
		return change_setting(SETTINGS "perf_user_access", (long)below(3));
	}
}
