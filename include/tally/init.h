/* SPDX-License-Identifier: MIT */
/* Boot: the command line, and subsystems that start themselves. */
#pragma once

#include <tally/types.h>

/*
 * INITCALL(function) runs once in the first task, before /init: memory, the file systems,
 * interrupts and all CPUs are up. The order among initcalls is the link order.
 */
typedef void (*initcall_t)(void);
#define INITCALL(function) \
	static const initcall_t function##_initcall IN_SECTION(table_initcalls) = function

/* The command line as it was given. */
extern const char *boot_command_line;

void boot_args_parse(const char *line);

/* The value of the last "name=value", "" for a bare "name", or NULL. */
const char *boot_arg(const char *name);

/* Fills @argv with at most @limit of the words after "--". Returns how many. */
unsigned int boot_init_args(const char **argv, unsigned int limit);

/* The architecture calls this once memory works. @initrd may be empty. */
void __noreturn start_kernel(struct phys_range initrd);
