// SPDX-License-Identifier: MIT
/*
 * Scripts. A file that starts "#!INTERPRETER ARGUMENT" runs as "INTERPRETER ARGUMENT PATH ...".
 * The argument is optional, and is one word whatever blanks it holds.
 */
#include "program.h"

#include <tally/slab.h>
#include <tally/string.h>

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

/* Cuts @head into the two strings. Too long a line loses the end of its argument, but no more. */
static bool parse_line(char *head, char **name, char **argument)
{
	char *end = memchr(head, '\n', PROGRAM_HEAD);
	char *last = head + PROGRAM_HEAD - 1;
	bool is_cut = !end && *last && !is_blank(*last);
	char *name_end;

	end = end ?: last;
	*end = '\0';
	*name = skip_blanks(head + strlen("#!"));
	for (name_end = *name; *name_end && !is_blank(*name_end);)
		name_end++;
	if (*name == end || (is_cut && name_end == end))
		return false;

	while (is_blank(end[-1]))
		*--end = '\0';
	*argument = skip_blanks(name_end);
	*name_end = '\0';
	return true;
}

static int rewrite_arguments(struct strings *args, const char *name, const char *argument,
			     const char *path)
{
	struct strings new = {};

	if (strings_add(&new, name) || (*argument && strings_add(&new, argument)) ||
	    strings_add(&new, path) || strings_add_rest(&new, args)) {
		kfree(new.bytes);
		return -ENOMEM;
	}
	kfree(args->bytes);
	*args = new;
	return 0;
}

int script_open_interpreter(struct program *program, const char **path)
{
	char *name, *argument;
	struct file *interpreter;

	if (!parse_line(program->head, &name, &argument))
		return -ENOEXEC;
	if (program->path_dies_on_exec)
		return -ENOENT;
	if (rewrite_arguments(&program->args, name, argument, *path))
		return -ENOMEM;

	interpreter = *name ? open_exec(AT_FDCWD, name, 0) : ERR_PTR(-EACCES);
	if (IS_ERR(interpreter))
		return (int)PTR_ERR(interpreter);
	file_put(program->file);
	program->file = interpreter;
	*path = program->args.bytes;
	return 0;
}
