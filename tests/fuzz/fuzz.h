/* SPDX-License-Identifier: MIT */
/*
 * Each NAME.c here is a libFuzzer target for one parser. It uses all that the parser hands back as
 * the kernel would, so that ASan sees a bad pointer, and checks what the parser promises.
 */
#pragma once

#include <stddef.h>

#define promise(condition) ((condition) ? (void)0 : __builtin_trap())

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);

static inline void touch(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		(void)((const volatile char *)bytes)[i];
}

static inline void touch_string(const char *text)
{
	if (text)
		touch(text, __builtin_strlen(text) + 1);
}
