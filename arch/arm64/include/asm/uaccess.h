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

/* Each field is the distance from itself to the instruction. */
struct exception_entry {
	s32 access, fixup;
};

#define EXCEPTION_ENTRY(access, fixup)            \
	".pushsection ex_table, \"a\"\n"          \
	".balign 4\n"                             \
	".long " #access " - ., " #fixup " - .\n" \
	".popsection\n"

/* A fault skips the instruction that clears the error. */
#define TRY_ACCESS(instruction) \
	"1:	" instruction "\n	mov	%w[error], #0\n2:\n" EXCEPTION_ENTRY(1b, 2b)

#define TRY_LOAD(instruction)                                    \
	asm volatile(TRY_ACCESS(instruction ", [%[address]]")    \
		     : [error] "+r"(error), [value] "+r"(*value) \
		     : [address] "r"(address)                    \
		     : "memory")

#define TRY_STORE(instruction)                                     \
	asm volatile(TRY_ACCESS(instruction ", [%[address]]")      \
		     : [error] "+r"(error)                         \
		     : [value] "rZ"(value), [address] "r"(address) \
		     : "memory")

static __always_inline int load_user(u64 *value, const void __user *address, size_t size)
{
	int error = -EFAULT;

	if (size == 1)
		TRY_LOAD("ldtrb %w[value]");
	else if (size == 2)
		TRY_LOAD("ldtrh %w[value]");
	else if (size == 4)
		TRY_LOAD("ldtr %w[value]");
	else
		TRY_LOAD("ldtr %x[value]");
	return error;
}

static __always_inline int store_user(u64 value, void __user *address, size_t size)
{
	int error = -EFAULT;

	if (size == 1)
		TRY_STORE("sttrb %w[value]");
	else if (size == 2)
		TRY_STORE("sttrh %w[value]");
	else if (size == 4)
		TRY_STORE("sttr %w[value]");
	else
		TRY_STORE("sttr %x[value]");
	return error;
}

/* After a fault the variable is 0. */
#define get_user(variable, pointer)                                            \
	({                                                                     \
		_Static_assert(sizeof(*(pointer)) <= 8, "use a copy");         \
		u64 loaded_ = 0;                                               \
		int error_ = load_user(&loaded_, pointer, sizeof(*(pointer))); \
		(variable) = (__force __typeof__(*(pointer)))loaded_;          \
		error_;                                                        \
	})

#define put_user(value, pointer)                                               \
	({                                                                     \
		_Static_assert(sizeof(*(pointer)) <= 8, "use a copy");         \
		store_user((__force u64)(value), pointer, sizeof(*(pointer))); \
	})
