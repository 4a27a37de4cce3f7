// SPDX-License-Identifier: MIT
/* Strings. */
#include <tally/errno.h>
#include <tally/string.h>

size_t strnlen(const char *string, size_t limit)
{
	size_t length = 0;

	while (length < limit && string[length])
		length++;
	return length;
}

size_t strlen(const char *string)
{
	const char *end = string;

	while (*end)
		end++;
	return end - string;
}

int strncmp(const char *a, const char *b, size_t limit)
{
	for (; limit; a++, b++, limit--) {
		if (*a != *b || !*a)
			return (u8)*a - (u8)*b;
	}
	return 0;
}

int strcmp(const char *a, const char *b)
{
	for (; *a && *a == *b; a++)
		b++;
	return (u8)*a - (u8)*b;
}

char *strchr(const char *string, int c)
{
	for (; *string != (char)c; string++) {
		if (!*string)
			return NULL;
	}
	return (char *)string;
}

char *strrchr(const char *string, int c)
{
	const char *last = NULL;

	do {
		if (*string == (char)c)
			last = string;
	} while (*string++);
	return (char *)last;
}

size_t strscpy(char *to, const char *from, size_t size)
{
	size_t length;

	if (!size)
		return 0;
	length = strnlen(from, size - 1);
	memcpy(to, from, length);
	to[length] = '\0';
	return length;
}

const char *skip_prefix(const char *string, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(string, prefix, length) ? NULL : string + length;
}

static unsigned int digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return is_alpha(c) ? (c | 0x20) - 'a' + 10U : UINT_MAX;
}

int parse_u64(const char **cursor, unsigned int base, u64 *value)
{
	const char *at = *cursor;
	u64 number = 0;

	if ((base == 0 || base == 16) && at[0] == '0' && (at[1] | 0x20) == 'x' &&
	    digit_value(at[2]) < 16) {
		at += 2;
		base = 16;
	} else if (base == 0) {
		base = at[0] == '0' ? 8 : 10;
	}

	if (digit_value(*at) >= base)
		return -EINVAL;
	for (; digit_value(*at) < base; at++) {
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit_value(*at), &number))
			return -ERANGE;
	}
	*cursor = at;
	*value = number;
	return 0;
}
