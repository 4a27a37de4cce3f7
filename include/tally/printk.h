/* SPDX-License-Identifier: MIT */
/* The kernel log, which goes straight to the console, and the ways to stop. */
#pragma once

#include <tally/types.h>

struct pt_regs;

/* Any context. printk() is always shown; `quiet` hides pr_info(). */
void printk(const char *format, ...) __printf(1, 2);
void pr_info(const char *format, ...) __printf(1, 2);

/* The machine or its boot files are unusable: one line, then power off. */
void __noreturn boot_fail(const char *format, ...) __printf(1, 2);

/* The kernel is wrong: registers and a backtrace, then power off. */
void __noreturn __cold panic(const char *format, ...) __printf(1, 2);
void __noreturn __cold die(const struct pt_regs *regs, const char *format, ...) __printf(2, 3);

#define BUG_ON(condition)                                                   \
	do {                                                                \
		if (unlikely(condition))                                    \
			panic("%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* An invariant that only CONFIG_DEBUG_KERNEL pays to check. */
#define ASSERT(condition)                                                            \
	do {                                                                         \
		if (IS_ENABLED(CONFIG_DEBUG_KERNEL) && !(condition))                 \
			panic("%s:%d: expected %s", __FILE__, __LINE__, #condition); \
	} while (0)
