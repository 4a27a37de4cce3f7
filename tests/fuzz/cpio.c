// SPDX-License-Identifier: MIT
/* The initrd's archives: every entry lies inside the input, and the reader always moves on. */
#include "../../fs/cpio.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
	struct cpio_reader reader = { (const char *)data, size };

	for (;;) {
		size_t before = reader.offset;
		struct cpio_entry entry;
		enum cpio_result result = cpio_next(&reader, &entry);

		if (result == CPIO_BROKEN)
			promise(reader.error);
		if (result == CPIO_BROKEN || result == CPIO_END)
			return 0;
		promise(before < reader.offset && reader.offset <= size);
		touch_string(entry.name);
		touch(entry.data, entry.size);
	}
}
