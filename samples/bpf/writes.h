/* SPDX-License-Identifier: MIT */
/* The record that writes.bpf.c sends and writes.c prints. */
#pragma once

#include <linux/types.h>

struct write_record {
	__u64 sequence;
	__u64 total; /* bytes written to this descriptor so far */
	__u32 fd;
	__u32 length;
	char comm[16];
	char text[32]; /* the first bytes written, and a terminating zero */
};
