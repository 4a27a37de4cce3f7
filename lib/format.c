// SPDX-License-Identifier: MIT
/* printf-style formatting into a buffer. */
#include <tally/string.h>

struct output {
	char *buffer;
	size_t size, length; /* @length goes on counting when the buffer is full */
};

struct conversion {
	bool left, zeroes, alternate, is_long;
	int width, precision;
};

static void put(struct output *out, char c)
{
	if (out->length + 1 < out->size)
		out->buffer[out->length] = c;
	out->length++;
}

static void pad(struct output *out, char c, int count)
{
	while (count-- > 0)
		put(out, c);
}

/* @prefix, then @zeroes zeroes, then @length bytes of @text, padded to the width. */
static void put_field(struct output *out, const struct conversion *how, const char *prefix,
		      int zeroes, const char *text, int length)
{
	int spare = how->width - (int)strlen(prefix) - zeroes - length;

	pad(out, ' ', how->left || how->zeroes ? 0 : spare);
	while (*prefix)
		put(out, *prefix++);
	pad(out, '0', zeroes + (how->zeroes && !how->left ? max(spare, 0) : 0));
	for (int i = 0; i < length; i++)
		put(out, text[i]);
	pad(out, ' ', how->left ? spare : 0);
}

static void put_number(struct output *out, const struct conversion *how, char kind, u64 value)
{
	const char *digits = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	unsigned int base = kind == 'o' ? 8 : kind == 'd' || kind == 'u' ? 10 : 16;
	const char *prefix = "";
	char text[22];
	int length = 0;

	if (kind == 'd' && (s64)value < 0) {
		prefix = "-";
		value = -value;
	} else if (how->alternate && value && base != 10) {
		prefix = base == 8 ? "0" : "0x";
	}
	do {
		text[sizeof(text) - ++length] = digits[value % base];
		value /= base;
	} while (value);
	put_field(out, how, prefix, max(how->precision - length, 0), text + sizeof(text) - length,
		  length);
}

static int parse_count(const char **format, va_list *args)
{
	int count = 0;

	if (**format == '*') {
		++*format;
		return va_arg(*args, int);
	}
	for (; is_digit(**format); ++*format)
		count = count * 10 + (**format - '0');
	return count;
}

/* Reads from after the % up to the conversion's letter, and returns where that is. */
static const char *parse_conversion(const char *format, struct conversion *how, va_list *args)
{
	*how = (struct conversion){ .precision = -1 };
	for (; *format == '-' || *format == '0' || *format == '#'; format++) {
		how->left |= *format == '-';
		how->zeroes |= *format == '0';
		how->alternate |= *format == '#';
	}
	how->width = parse_count(&format, args);
	if (*format == '.') {
		format++;
		how->precision = parse_count(&format, args);
	}
	for (; *format == 'l' || *format == 'z'; format++)
		how->is_long = true;
	return format;
}

static void convert(struct output *out, const struct conversion *how, char kind, va_list *args)
{
	const char *text;
	char c;

	switch (kind) {
	case 'd':
		return put_number(out, how, kind,
				  how->is_long ? va_arg(*args, long) : va_arg(*args, int));
	case 'u':
	case 'o':
	case 'x':
	case 'X':
		return put_number(out, how, kind,
				  how->is_long ? va_arg(*args, unsigned long)
					       : va_arg(*args, unsigned int));
	case 'p':
		return put_number(out, how, kind, (unsigned long)va_arg(*args, void *));
	case 's':
		text = va_arg(*args, const char *) ?: "(null)";
		return put_field(out, how, "", 0, text,
				 strnlen(text, (unsigned int)how->precision));
	case 'c':
		c = va_arg(*args, int);
		return put_field(out, how, "", 0, &c, 1);
	default:
		return put(out, kind);
	}
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments)
{
	struct output out = { buffer, size, 0 };
	struct conversion how;
	va_list args;

	va_copy(args, arguments);
	for (; *format; format++) {
		if (*format != '%') {
			put(&out, *format);
			continue;
		}
		format = parse_conversion(format + 1, &how, &args);
		if (!*format)
			break;
		convert(&out, &how, *format, &args);
	}
	va_end(args);

	if (size)
		buffer[min(out.length, size - 1)] = '\0';
	return out.length;
}

int snprintf(char *buffer, size_t size, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(buffer, size, format, args);
	va_end(args);
	return length;
}
