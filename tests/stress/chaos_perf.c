// SPDX-License-Identifier: MIT
/* Random perf and BPF calls. Arguments start out sound, so that they get far, and are then spoilt.
 */
#include "chaos.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define SAMPLE_FIELDS                                                                    \
	(((PERF_SAMPLE_RAW << 1) - 1) | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER |            \
	 PERF_SAMPLE_REGS_INTR)

static char *rings[4];

static void choose_source(struct perf_event_attr *attr)
{
	attr->type = ONE_OF(PERF_TYPE_HARDWARE, PERF_TYPE_RAW, PERF_TYPE_SOFTWARE,
			    PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT, PERF_TYPE_BREAKPOINT);
	if (attr->type == PERF_TYPE_RAW) {
		attr->config = ONE_OF(0x11, 0x11, below(0x40));
		attr->config1 = below(4);
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		attr->config = below(PERF_COUNT_SW_MAX);
	} else if (attr->type == PERF_TYPE_TRACEPOINT) {
		attr->config = ONE_OF(below(20), below(20), below(1000));
	} else if (attr->type == PERF_TYPE_BREAKPOINT) {
		attr->bp_type =
			ONE_OF(HW_BREAKPOINT_R, HW_BREAKPOINT_W, HW_BREAKPOINT_RW, HW_BREAKPOINT_X);
		attr->bp_addr = attr->bp_type == HW_BREAKPOINT_X ? (uintptr_t)touch
								 : (uintptr_t)any_pointer();
		attr->bp_len = ONE_OF(4, 4, 1 + below(8));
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
		.exclude_kernel = getuid() || one_in(3),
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

	fcntl(fd, F_SETSIG, ONE_OF(0, SIGUSR1, SIGRTMIN + 2));
	fcntl(fd, F_SETOWN, ONE_OF(getpid(), -getpgrp(), recall(CHILDREN)));
	return fcntl(fd, F_SETFL, O_ASYNC);
}

ACTION(map_ring, 8)
{
	char *start = ARENA + below(ARENA_PAGES - 17) * PAGE;

	rings[below(ARRAY_SIZE(rings))] = start;
	return (long)mmap(start, ONE_OF(1, 2, 2, 3, 5, 17, below(8)) * PAGE,
			  one_in(5) ? PROT_READ : RW,
			  (one_in(20) ? MAP_PRIVATE : MAP_SHARED) | MAP_FIXED, recall(EVENTS),
			  one_in(20) * PAGE);
}

ACTION(scribble_on_ring, 8)
{
	char *ring = rings[below(ARRAY_SIZE(rings))];
	size_t head = offsetof(struct perf_event_mmap_page, data_head);

	return touch(ring + ONE_OF(head + 8, head + 8 * below(8), 8 * below(12), 8 * below(1024)),
		     true)
		       ? 0
		       : -1;
}

static long bpf(long command, union bpf_attr *attr)
{
	maybe_corrupt(attr, 48, 10);
	return syscall(SYS_bpf, command, attr, one_in(20) ? awkward_number() : sizeof(*attr));
}

ACTION(create_map, 2)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = ONE_OF(BPF_MAP_TYPE_PERF_EVENT_ARRAY, BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_HASH,
			       BPF_MAP_TYPE_PERCPU_ARRAY);
	attr.key_size = 4;
	attr.value_size = ONE_OF(4, 4, 4, below(200));
	attr.max_entries = ONE_OF(4, below(300));
	return remember(MAPS, bpf(BPF_MAP_CREATE, &attr));
}

ACTION(use_map, 4)
{
	uint32_t key = below(5), value[64] = { recall(EVENTS) };
	long command = ONE_OF(BPF_MAP_UPDATE_ELEM, BPF_MAP_UPDATE_ELEM, BPF_MAP_LOOKUP_ELEM,
			      BPF_MAP_DELETE_ELEM, BPF_MAP_GET_NEXT_KEY);
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = recall(MAPS);
	attr.key = (uintptr_t)&key;
	if (command != BPF_MAP_DELETE_ELEM)
		attr.value = (uintptr_t)(command == BPF_MAP_UPDATE_ELEM ? value : any_pointer());
	return bpf(command, &attr);
}

/* The program passes its context, a map and a piece of its stack to a helper. */
ACTION(load_program, 3)
{
	struct bpf_insn code[] = {
		{ BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -8, 0 },
		{ BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, recall(MAPS) },
		{ 0 },
		{ BPF_ALU | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, -1 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_SUB | BPF_K, BPF_REG_4, 0, 0, 8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_5, 0, 0,
		  (int)ONE_OF(8, below(9), awkward_number()) },
		{ BPF_JMP | BPF_CALL, 0, 0, 0,
		  (int)ONE_OF(BPF_FUNC_perf_event_output, BPF_FUNC_perf_event_output, below(17),
			      below(120)) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	union bpf_attr attr;

	if (one_in(3))
		code[ONE_OF(0, 3, 5, 8)] =
			(struct bpf_insn){ below(256), below(11), below(11), (short)(below(9) - 4),
					   (int)awkward_number() };
	maybe_corrupt(code, sizeof(code), 3);
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = ONE_OF(BPF_PROG_TYPE_TRACEPOINT, BPF_PROG_TYPE_PERF_EVENT);
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "Dual MIT/GPL";
	return remember(PROGRAMS, bpf(BPF_PROG_LOAD, &attr));
}

ACTION(attach_program, 4)
{
	return ioctl(recall(EVENTS), PERF_EVENT_IOC_SET_BPF, recall(PROGRAMS));
}
