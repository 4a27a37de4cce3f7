/* SPDX-License-Identifier: MIT */
/* The terminal on the console, as the UART driver and the rest of the kernel see it. */
#pragma once

#include <tally/types.h>

struct process;

/*
 * From the UART's interrupt. Once tty_can_receive() has said no, the terminal calls
 * console_resume_input() when there is room again.
 */
bool tty_can_receive(void);
void tty_receive(char c);

/* A session leader exits: if the terminal is its session's, the foreground job is hung up. */
void tty_session_exit(struct process *leader);

/* The foreground process group of the process's terminal, or -1 if it has none. */
pid_t tty_foreground_group(const struct process *process);
