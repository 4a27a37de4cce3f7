/* SPDX-License-Identifier: MIT */
/*
 * System calls. SYSCALL(read, unsigned int fd, char __user *buf, size_t count) defines sys_read()
 * and enters it in the table. Tracepoints show the arguments under these names and types.
 */
#pragma once

#include <tally/errno.h>
#include <uapi/syscalls.h>

struct pt_regs;

struct syscall {
	unsigned long number;
	void (*function)(void); /* cast from its real type */
	const char *name, *arguments;
};

#define SYSCALL(call, ...)                                                                         \
	static long sys_##call(__VA_ARGS__);                                                       \
	static const struct syscall syscall_##call IN_SECTION(                                     \
		table_syscalls) = { SYS_##call, (void (*)(void))sys_##call, #call, #__VA_ARGS__ }; \
	static long sys_##call(__VA_ARGS__)

DECLARE_SECTION(const struct syscall, table_syscalls);

/* While on, every call passes trace_sys_enter() and trace_sys_exit(). Off, they cost nothing. */
void syscall_set_tracing(bool on);
