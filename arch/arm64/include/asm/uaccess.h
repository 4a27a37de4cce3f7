/* SPDX-License-Identifier: MIT */
/*
 * Single loads and stores in user memory.
 *
 * LDTR and STTR are checked as if EL0 had made them, so a kernel address faults like any other bad
 * one, and they need neither a range check nor a change of PAN. The exception table says where to
 * go on after a fault that cannot be resolved.
 */
#pragma once

#include <tally/errno.h>
#include <tally/types.h>

/* Faults from @start up to @end go on at @fixup. Each field is a distance from itself. */
struct exception_entry {
	s32 start, end, fixup;
};

/* clang-format off */
#define MAY_FAULT(instruction, fixup)				\
	"1:	" instruction "\n"				\
	"2:	.pushsection ex_table, \"a\"\n"			\
	"	.balign	4\n"					\
	"	.long	1b - ., 2b - ., " fixup " - .\n"	\
	"	.popsection\n"

/* Not an asm goto: gcc before 12.4 miscompiles those that have outputs. */
#define TRY_LOAD(instruction, value, address, error)				\
	asm volatile(MAY_FAULT(instruction ", [%2]", "3f")			\
		     "	.pushsection .text.fixup, \"ax\"\n"			\
		     "3:	mov	%x0, #0\n"				\
		     "	mov	%w1, %3\n"					\
		     "	b	2b\n"						\
		     "	.popsection\n"						\
		     : "=r"(value), "+r"(error) : "r"(address), "i"(-EFAULT) : "memory")

#define TRY_STORE(instruction, value, address, label)				\
	asm goto(MAY_FAULT(instruction ", [%1]", "%l2")				\
		 : : "rZ"(value), "r"(address) : "memory" : label)
/* clang-format on */

static __always_inline int load_user(u64 *value, const void __user *address, size_t size)
{
	int error = 0;

	if (size == 1)
		TRY_LOAD("ldtrb %w0", *value, address, error);
	else if (size == 2)
		TRY_LOAD("ldtrh %w0", *value, address, error);
	else if (size == 4)
		TRY_LOAD("ldtr %w0", *value, address, error);
	else
		TRY_LOAD("ldtr %x0", *value, address, error);
	return error;
}

static __always_inline int store_user(u64 value, void __user *address, size_t size)
{
	if (size == 1)
		TRY_STORE("sttrb %w0", value, address, fault);
	else if (size == 2)
		TRY_STORE("sttrh %w0", value, address, fault);
	else if (size == 4)
		TRY_STORE("sttr %w0", value, address, fault);
	else
		TRY_STORE("sttr %x0", value, address, fault);
	return 0;
fault:
	return -EFAULT;
}

/* After a fault the variable is 0. */
#define get_user(variable, pointer)                                            \
	({                                                                     \
		_Static_assert(sizeof(*(pointer)) <= 8, "use a copy");         \
		u64 loaded_;                                                   \
		int error_ = load_user(&loaded_, pointer, sizeof(*(pointer))); \
		(variable) = (__force __typeof__(*(pointer)))loaded_;          \
		error_;                                                        \
	})

#define put_user(value, pointer)                                               \
	({                                                                     \
		_Static_assert(sizeof(*(pointer)) <= 8, "use a copy");         \
		store_user((__force u64)(value), pointer, sizeof(*(pointer))); \
	})
