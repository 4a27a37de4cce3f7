/* SPDX-License-Identifier: MIT */
/* Replacing a process's program. */
#pragma once

/* Makes the current task, which has no address space yet, run @path. The lists end with NULL. */
int exec_init(const char *path, const char *const *argv, const char *const *envp);
