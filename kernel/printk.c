// SPDX-License-Identifier: MIT
/* The kernel log. Nothing is kept: each message goes to the console in one piece. */
#include <tally/console.h>
#include <tally/init.h>
#include <tally/printk.h>
#include <tally/string.h>

#define MESSAGE_SIZE 256

static void vprintk(const char *format, va_list args)
{
	char text[MESSAGE_SIZE + 1];
	size_t length = vsnprintf(text, MESSAGE_SIZE, format, args);

	if (length >= MESSAGE_SIZE) {
		length = MESSAGE_SIZE;
		text[length - 1] = '\n';
	}
	if (length && text[length - 1] == '\n') {
		text[length - 1] = '\r';
		text[length++] = '\n';
	}
	console_write(text, length);
}

void printk(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprintk(format, args);
	va_end(args);
}

void pr_info(const char *format, ...)
{
	va_list args;

	if (boot_arg("quiet"))
		return;
	va_start(args, format);
	vprintk(format, args);
	va_end(args);
}
