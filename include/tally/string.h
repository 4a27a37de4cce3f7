/* SPDX-License-Identifier: MIT */
/* Memory, strings and number formats. The standard names have their standard meaning. */
#pragma once

#include <stdarg.h>
#include <tally/types.h>

void *memcpy(void *destination, const void *source, size_t size);
void *memmove(void *destination, const void *source, size_t size);
void *memset(void *destination, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
void *memchr(const void *memory, int byte, size_t size);

size_t strlen(const char *string);
size_t strnlen(const char *string, size_t limit);
int strcmp(const char *a, const char *b);
int strncmp(const char *a, const char *b, size_t limit);
char *strchr(const char *string, int c);
char *strrchr(const char *string, int c);

/* Copies what fits in @size bytes, always terminated. Returns the length copied. */
size_t strscpy(char *to, const char *from, size_t size);

/* What follows @prefix in @string, or NULL if @string does not start with it. */
const char *skip_prefix(const char *string, const char *prefix);

/*
 * Parses digits at *@cursor and moves it past them. @base 0 means as C does: 0x, 0 or decimal.
 * Returns 0, -EINVAL without a digit, or -ERANGE.
 */
int parse_u64(const char **cursor, unsigned int base, u64 *value);

/*
 * Formats %d %u %o %x %X %c %s %p with the flags - 0 #, width, precision and l, ll, z.
 * Returns the length that the whole text needs.
 */
int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments);
int snprintf(char *buffer, size_t size, const char *format, ...) __printf(3, 4);

static inline bool is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_alpha(int c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_space(int c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}
