// SPDX-License-Identifier: MIT
/* The command line, split into words once. Double quotes keep spaces in a word. */
#include <tally/init.h>
#include <tally/printk.h>
#include <tally/string.h>

#define COMMAND_LINE_SIZE 4096

const char *boot_command_line = "";

/* The words, each terminated, one after another. */
static char words[COMMAND_LINE_SIZE];
static char *words_end = words;

void boot_args_parse(const char *line)
{
	if (strlen(line) >= sizeof(words))
		boot_fail("the command line is longer than %zu bytes", sizeof(words) - 1);
	boot_command_line = line;

	while (*line) {
		bool quoted = false;

		if (is_space(*line)) {
			line++;
			continue;
		}
		for (; *line && (quoted || !is_space(*line)); line++) {
			if (*line == '"')
				quoted = !quoted;
			else
				*words_end++ = *line;
		}
		*words_end++ = '\0';
	}
}

static const char *next_word(const char *word)
{
	return word + strlen(word) + 1;
}

const char *boot_arg(const char *name)
{
	const char *value = NULL;

	for (const char *word = words; word < words_end && strcmp(word, "--") != 0;
	     word = next_word(word)) {
		const char *rest = skip_prefix(word, name);

		if (rest && (*rest == '=' || !*rest))
			value = rest + (*rest == '=');
	}
	return value;
}

unsigned int boot_init_args(const char **argv, unsigned int limit)
{
	bool for_init = false;
	unsigned int count = 0;

	for (const char *word = words; word < words_end; word = next_word(word)) {
		if (!for_init)
			for_init = !strcmp(word, "--");
		else if (count == limit)
			boot_fail("the command line has more than %u arguments for init", limit);
		else
			argv[count++] = word;
	}
	return count;
}
