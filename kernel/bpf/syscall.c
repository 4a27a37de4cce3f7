// SPDX-License-Identifier: MIT
/* bpf(2): copies the part of the attr that a command understands, and dispatches. */
#include <tally/syscall.h>
#include <tally/uaccess.h>

#include "program.h"

#define UP_TO(field) (offsetof(union bpf_attr, field) + sizeof(((union bpf_attr *)NULL)->field))

static const size_t attr_sizes[] = {
	[BPF_MAP_CREATE] = UP_TO(map_name),	  [BPF_MAP_LOOKUP_ELEM] = UP_TO(flags),
	[BPF_MAP_UPDATE_ELEM] = UP_TO(flags),	  [BPF_MAP_DELETE_ELEM] = UP_TO(key),
	[BPF_MAP_GET_NEXT_KEY] = UP_TO(next_key), [BPF_PROG_LOAD] = UP_TO(expected_attach_type),
	[BPF_OBJ_GET_INFO_BY_FD] = UP_TO(info),	  [BPF_MAP_FREEZE] = UP_TO(map_fd),
};

/* A later field that is not zero asks for a feature that we lack. */
static int copy_attr(union bpf_attr *attr, size_t known, const u8 __user *from, size_t size)
{
	if (size > PAGE_SIZE)
		return -E2BIG;
	for (size_t at = known; at < size; at++) {
		u8 byte;

		if (get_user(byte, from + at))
			return -EFAULT;
		if (byte)
			return -EINVAL;
	}
	__builtin_memset(attr, 0, sizeof(*attr));
	return copy_from_user(attr, from, min(known, size));
}

SYSCALL(bpf, int cmd, union bpf_attr __user *uattr, unsigned int size)
{
	size_t known = (unsigned int)cmd < ARRAY_SIZE(attr_sizes) ? attr_sizes[cmd] : 0;
	union bpf_attr attr;
	int error = copy_attr(&attr, known, (const u8 __user *)uattr, size);

	if (error)
		return error;

	switch (cmd) {
	case BPF_MAP_CREATE:
		return bpf_map_create(&attr);
	case BPF_MAP_LOOKUP_ELEM:
		return bpf_map_lookup(&attr);
	case BPF_MAP_UPDATE_ELEM:
		return bpf_map_update(&attr);
	case BPF_MAP_DELETE_ELEM:
		return bpf_map_delete(&attr);
	case BPF_MAP_GET_NEXT_KEY:
		return bpf_map_next_key(&attr);
	case BPF_PROG_LOAD:
		return bpf_program_load(&attr);
	case BPF_OBJ_GET_INFO_BY_FD:
		return bpf_map_get_info(&attr, uattr);
	case BPF_MAP_FREEZE:
		return bpf_map_freeze(&attr);
	default:
		return -EINVAL;
	}
}
