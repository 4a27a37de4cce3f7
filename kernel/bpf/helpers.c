// SPDX-License-Identifier: MIT
/*
 * The functions that programs call. They run with interrupts masked, under any lock.
 *
 * Nothing has checked their arguments. One that should be memory or a map and is not ends the run,
 * and what the helper then returns is ignored. Other failures are errnos for the program.
 */
#include <perf/pmu.h>
#include <tally/string.h>
#include <tally/task.h>
#include <tally/uaccess.h>

#include "program.h"

#define BYTES_PER_STEP 8

static void *fault(struct bpf_vm *vm)
{
	vm->faulted = true;
	return NULL;
}

/* Memory costs steps too, or the budget would not bound a run's time. */
static __always_inline void *memory_arg(struct bpf_vm *vm, u64 address, u32 size, bool write)
{
	vm->steps_left -= size / BYTES_PER_STEP;
	if (vm->steps_left < 0)
		return fault(vm);
	return bpf_translate(vm, address, size, write) ?: fault(vm);
}

static __always_inline struct bpf_map *map_arg(struct bpf_vm *vm, u64 handle, bool of_events)
{
	unsigned int index = bpf_region_of(handle) - BPF_REGION_MAPS;
	struct bpf_map *map;

	if (index >= vm->maps->count || handle != bpf_map_handle(index))
		return fault(vm);
	map = container_of(vm->maps->values[index], struct bpf_map, values);
	return (map->info.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY) == of_events ? map : fault(vm);
}

static const struct bpf_runner *runner_of(struct bpf_vm *vm)
{
	return container_of(vm, struct bpf_runner, vm);
}

/* The first two arguments of the map helpers. Returns the key. */
static const void *key_args(struct bpf_vm *vm, const u64 *args, struct bpf_map **map, bool write)
{
	*map = map_arg(vm, args[0], false);
	if (!*map || (write && !(*map)->values.writable))
		return fault(vm);
	return memory_arg(vm, args[1], (*map)->info.key_size, false);
}

/* (map, key) */
static u64 map_lookup_elem(struct bpf_vm *vm, const u64 *args)
{
	struct bpf_map *map;
	const void *key = key_args(vm, args, &map, false);
	long element = key ? map->ops->find(map, key) : -EFAULT;

	if (element < 0)
		return 0;
	return bpf_address(bpf_region_of(args[0]), element + (map->ops->per_cpu ? cpu_id() : 0), 0);
}

/* (map, key, value, flags) */
static u64 map_update_elem(struct bpf_vm *vm, const u64 *args)
{
	struct bpf_map *map;
	const void *key = key_args(vm, args, &map, true);
	const void *value = key ? memory_arg(vm, args[2], map->info.value_size, false) : NULL;

	return value && args[3] <= BPF_EXIST ? map->ops->update(map, key, value, args[3]) : -EINVAL;
}

/* (map, key) */
static u64 map_delete_elem(struct bpf_vm *vm, const u64 *args)
{
	struct bpf_map *map;
	const void *key = key_args(vm, args, &map, true);

	return key ? map->ops->remove(map, key) : -EFAULT;
}

static u64 ktime_get_ns(struct bpf_vm *vm, const u64 *args)
{
	return ktime_get();
}

static u64 get_smp_processor_id(struct bpf_vm *vm, const u64 *args)
{
	return cpu_id();
}

static u64 get_current_pid_tgid(struct bpf_vm *vm, const u64 *args)
{
	return (u64)current->pid << 32 | current->tid;
}

static u64 get_current_uid_gid(struct bpf_vm *vm, const u64 *args)
{
	return (u64)current->cred.gid << 32 | current->cred.uid;
}

/* (buffer, size) */
static u64 get_current_comm(struct bpf_vm *vm, const u64 *args)
{
	u32 size = args[1];
	char *buffer = memory_arg(vm, args[0], size, true);

	if (!buffer || !size)
		return -EINVAL;
	memset(buffer, 0, size);
	memcpy(buffer, current->comm, min(size, sizeof(current->comm)) - 1);
	return 0;
}

/* Where a probe reads from. Kernel memory includes the program's own. */
enum space {
	USER,
	KERNEL,
	EITHER,
};

static bool peek(struct bpf_vm *vm, enum space space, void *to, u64 from, u32 size)
{
	const void *own;

	if (space == USER || (space == EITHER && from < USER_END))
		return copy_from_user_nofault(to, user_pointer(from), size) == size;
	own = bpf_translate(vm, from, size, false);
	if (own)
		return memmove(to, own, size);
	return copy_from_kernel_nofault(to, (const void *)from, size) == size;
}

static int clear_and_fail(void *buffer, u32 size, int error)
{
	memset(buffer, 0, size);
	return error;
}

/* (buffer, size, address) */
static long probe_bytes(struct bpf_vm *vm, const u64 *args, enum space space)
{
	u32 size = args[1];
	void *buffer = memory_arg(vm, args[0], size, true);

	if (!buffer || peek(vm, space, buffer, args[2], size))
		return 0;
	return clear_and_fail(buffer, size, -EFAULT);
}

/* (buffer, size, address). Returns the length with the terminating zero. */
static long probe_string(struct bpf_vm *vm, const u64 *args, enum space space)
{
	u32 size = args[1], length = 0;
	char *buffer = memory_arg(vm, args[0], size, true);

	if (!buffer || !size)
		return 0;
	do {
		vm->steps_left--;
		if (vm->steps_left < 0 || !peek(vm, space, &buffer[length], args[2] + length, 1))
			return clear_and_fail(buffer, size, -EFAULT);
	} while (buffer[length++] && length < size);
	buffer[length - 1] = '\0';
	return length;
}

#define PROBE(name, reader, space)                          \
	static u64 name(struct bpf_vm *vm, const u64 *args) \
	{                                                   \
		return reader(vm, args, space);             \
	}

PROBE(probe_read, probe_bytes, EITHER)
PROBE(probe_read_user, probe_bytes, USER)
PROBE(probe_read_kernel, probe_bytes, KERNEL)
PROBE(probe_read_str, probe_string, EITHER)
PROBE(probe_read_user_str, probe_string, USER)
PROBE(probe_read_kernel_str, probe_string, KERNEL)

/* A perf event array, and flags that hold an index or BPF_F_CURRENT_CPU. */
static __always_inline struct perf_event *event_args(struct bpf_vm *vm, u64 handle, u64 flags)
{
	const struct bpf_map *map = map_arg(vm, handle, true);
	u32 index;

	if (!map || flags & ~BPF_F_INDEX_MASK)
		return ERR_PTR(-EINVAL);
	index = flags == BPF_F_CURRENT_CPU ? cpu_id() : flags;
	if (index >= map->info.max_entries)
		return ERR_PTR(-E2BIG);
	return load_acquire(&map->events[index]) ?: ERR_PTR(-ENOENT);
}

/* (context, array, flags, data, size) */
static u64 send_record(struct bpf_vm *vm, const u64 *args)
{
	const void *data = args[4] ? memory_arg(vm, args[3], args[4], false) : "";
	struct perf_event *event;

	if (!data)
		return -EFAULT;
	event = event_args(vm, args[1], args[2]);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (event->pmu != &bpf_output_pmu)
		return -EINVAL;
	return perf_event_output(event, &(struct perf_sample){ .regs = runner_of(vm)->regs,
							       .raw = data,
							       .raw_size = args[4] });
}

static int read_event(struct perf_event *event, struct perf_values *values)
{
	return IS_ERR(event) ? (int)PTR_ERR(event) : perf_event_read_local(event, values);
}

/* (array, flags) */
static u64 read_count(struct bpf_vm *vm, const u64 *args)
{
	struct perf_values values;
	int error = read_event(event_args(vm, args[0], args[1]), &values);

	return error ? (u64)error : values.count;
}

static int store_values(struct bpf_vm *vm, struct perf_event *event, u64 address, u32 size)
{
	void *buffer = memory_arg(vm, address, size, true);
	struct bpf_perf_event_value result;
	struct perf_values values;
	int error = size == sizeof(result) ? read_event(event, &values) : -EINVAL;

	if (!buffer)
		return -EFAULT;
	if (error)
		return clear_and_fail(buffer, size, error);
	result = (struct bpf_perf_event_value){ values.count, values.enabled, values.running };
	memcpy(buffer, &result, sizeof(result));
	return 0;
}

/* (array, flags, buffer, size) */
static u64 read_values(struct bpf_vm *vm, const u64 *args)
{
	return store_values(vm, event_args(vm, args[0], args[1]), args[2], args[3]);
}

/* (context, buffer, size): the event that a perf_event program is attached to. */
static u64 read_own_values(struct bpf_vm *vm, const u64 *args)
{
	return store_values(vm, runner_of(vm)->event ?: ERR_PTR(-EINVAL), args[1], args[2]);
}

const struct bpf_helper bpf_helpers[BPF_NR_HELPERS] = {
	[BPF_FUNC_map_lookup_elem] = { map_lookup_elem, 2 },
	[BPF_FUNC_map_update_elem] = { map_update_elem, 4 },
	[BPF_FUNC_map_delete_elem] = { map_delete_elem, 2 },
	[BPF_FUNC_ktime_get_ns] = { ktime_get_ns, 0 },
	[BPF_FUNC_ktime_get_boot_ns] = { ktime_get_ns, 0 },
	[BPF_FUNC_get_smp_processor_id] = { get_smp_processor_id, 0 },
	[BPF_FUNC_get_current_pid_tgid] = { get_current_pid_tgid, 0 },
	[BPF_FUNC_get_current_uid_gid] = { get_current_uid_gid, 0 },
	[BPF_FUNC_get_current_comm] = { get_current_comm, 2 },
	[BPF_FUNC_probe_read] = { probe_read, 3 },
	[BPF_FUNC_probe_read_user] = { probe_read_user, 3 },
	[BPF_FUNC_probe_read_kernel] = { probe_read_kernel, 3 },
	[BPF_FUNC_probe_read_str] = { probe_read_str, 3 },
	[BPF_FUNC_probe_read_user_str] = { probe_read_user_str, 3 },
	[BPF_FUNC_probe_read_kernel_str] = { probe_read_kernel_str, 3 },
	[BPF_FUNC_perf_event_output] = { send_record, 5 },
	[BPF_FUNC_perf_event_read] = { read_count, 2 },
	[BPF_FUNC_perf_event_read_value] = { read_values, 4 },
	[BPF_FUNC_perf_prog_read_value] = { read_own_values, 3 },
};
