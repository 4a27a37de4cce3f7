/* SPDX-License-Identifier: MIT */
/* What a case leaves for the runner, in memory that all of its processes share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#define MAX_SYSCTLS 8

struct saved_sysctl {
	char path[80];
	char value[24];
};

struct outcome {
	pid_t leader;	    /* the case's first process */
	atomic_bool failed; /* whoever sets it writes the message */
	char message[768];
	char note[256];
	int nr_sysctls;
	struct saved_sysctl sysctls[MAX_SYSCTLS];
};

/* NULL in a PROGRAM, which reports through its standard error and exit status. */
extern struct outcome *outcome;
