/* SPDX-License-Identifier: MIT */
/* A program on its way from a file to a running process. */
#pragma once

#include <tally/fs.h>
#include <tally/mm.h>

/* So much of a file decides what it is, and holds a script's first line. */
#define PROGRAM_HEAD 256

/* Strings, each with its NUL, one after another. All zeroes is an empty list. */
struct strings {
	char *bytes;
	size_t size, capacity;
	unsigned int count;
};

struct program {
	struct file *file;
	const char *path;	 /* as the caller named it */
	bool path_dies_on_exec;	 /* it goes through a close-on-exec descriptor */
	char head[PROGRAM_HEAD]; /* padded with zeroes */
	struct strings args, env;
	uid_t set_uid; /* these two are -1 unless the file gives an id */
	gid_t set_gid;

	/* Filled in by elf_load(). */
	struct mm *mm;
	unsigned long start;		/* the first instruction: the interpreter's, if any */
	unsigned long entry;		/* the program's own */
	unsigned long interpreter_base; /* or 0 */
	unsigned long phdr_address;
	unsigned int nr_phdrs;
	bool executable_stack;
};

/* strings.c */
int strings_add(struct strings *list, const char *string);
/* Adds the strings of a user's array, while they and their pointers fit in *@room bytes. */
int strings_add_user(struct strings *list, const char __user *const __user *array, size_t *room);
/* Adds all of @from but the first. */
int strings_add_rest(struct strings *list, const struct strings *from);

/* script.c: puts the interpreter of the script @path in its place. *@path is then the next one. */
int script_open_interpreter(struct program *program, const char **path);

/* elf_load.c */
int elf_load(struct program *program);

/* stack.c */
int stack_build(struct program *program);
