// SPDX-License-Identifier: MIT
/* The kernel half of the sample: one record for each write(2) of one process. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "writes.h"

/* The layout in /sys/kernel/tracing/events/syscalls/sys_enter_write/format. */
struct sys_enter_write {
	__u64 common;
	__s32 nr;
	__u64 fd;
	const char *buf;
	__u64 count;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 64);
	__type(key, __u32);
	__type(value, __u64);
} totals SEC(".maps");

const volatile __u32 target_pid; /* set by the loader */
__u64 next_sequence;

char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __noinline __u64 add_to_total(__u32 fd, __u64 length)
{
	__u64 zero = 0, *total;

	bpf_map_update_elem(&totals, &fd, &zero, BPF_NOEXIST);
	total = bpf_map_lookup_elem(&totals, &fd);
	return total ? __sync_add_and_fetch(total, length) : 0;
}

SEC("tracepoint/syscalls/sys_enter_write")
int on_write(struct sys_enter_write *args)
{
	struct write_record record = { .fd = args->fd, .length = args->count };
	__u64 shown = args->count;

	if (bpf_get_current_pid_tgid() >> 32 != target_pid)
		return 0;

	record.sequence = __sync_fetch_and_add(&next_sequence, 1);
	record.total = add_to_total(record.fd, record.length);
	bpf_get_current_comm(record.comm, sizeof(record.comm));
	if (shown >= sizeof(record.text))
		shown = sizeof(record.text) - 1;
	bpf_probe_read_user(record.text, shown, args->buf);

	bpf_perf_event_output(args, &records, BPF_F_CURRENT_CPU, &record, sizeof(record));
	return 0;
}
