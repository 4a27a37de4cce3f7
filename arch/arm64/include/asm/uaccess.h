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

struct pt_regs;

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
#define USER_ACCESS(instruction) \
	"1:	" instruction "\n	mov	%w[error], #0\n2:\n" EXCEPTION_ENTRY(1b, 2b)

#define USER_LOAD(instruction)                                   \
	asm volatile(USER_ACCESS(instruction ", [%[address]]")   \
		     : [error] "+r"(error), [value] "+r"(*value) \
		     : [address] "r"(address)                    \
		     : "memory")

#define USER_STORE(instruction)                                    \
	asm volatile(USER_ACCESS(instruction ", [%[address]]")     \
		     : [error] "+r"(error)                         \
		     : [value] "rZ"(value), [address] "r"(address) \
		     : "memory")

static __always_inline int load_user(u64 *value, const void __user *address, size_t size)
{
	int error = -EFAULT;

	if (size == 1)
		USER_LOAD("ldtrb %w[value]");
	else if (size == 2)
		USER_LOAD("ldtrh %w[value]");
	else if (size == 4)
		USER_LOAD("ldtr %w[value]");
	else
		USER_LOAD("ldtr %x[value]");
	return error;
}

static __always_inline int store_user(u64 value, void __user *address, size_t size)
{
	int error = -EFAULT;

	if (size == 1)
		USER_STORE("sttrb %w[value]");
	else if (size == 2)
		USER_STORE("sttrh %w[value]");
	else if (size == 4)
		USER_STORE("sttr %w[value]");
	else
		USER_STORE("sttr %x[value]");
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

/* Instruction and data aborts from EL0 and EL1. Called, and returns, with interrupts off. */
void handle_abort(struct pt_regs *regs, unsigned long esr, unsigned long far);
