// SPDX-License-Identifier: MIT
/*
 * An entry is a magic number, 13 fields of 8 hexadecimal digits, a name, and data. The data and
 * the next entry start at a multiple of 4 bytes. Zeros may lie between entries.
 */
#include "cpio.h"

#include <tally/string.h>

#define MAGIC_SIZE  6
#define FIELD_SIZE  8
#define HEADER_SIZE (MAGIC_SIZE + 13 * FIELD_SIZE)

static enum cpio_result broken(struct cpio_reader *reader, const char *why)
{
	reader->error = why;
	return CPIO_BROKEN;
}

static bool parse_field(const char *digits, u32 *value)
{
	*value = 0;
	for (int i = 0; i < FIELD_SIZE; i++) {
		int letter = digits[i] | 0x20;

		if (is_digit(digits[i]))
			*value = *value << 4 | (digits[i] - '0');
		else if (letter >= 'a' && letter <= 'f')
			*value = *value << 4 | (letter - 'a' + 10);
		else
			return false;
	}
	return true;
}

static bool parse_header(const char *header, struct cpio_entry *entry, u32 *name_size)
{
	u32 checksum;
	u32 *const fields[] = {
		&entry->ino,	   &entry->mode,       &entry->uid,	   &entry->gid,
		&entry->nlink,	   &entry->mtime,      &entry->size,	   &entry->dev_major,
		&entry->dev_minor, &entry->rdev_major, &entry->rdev_minor, name_size,
		&checksum,
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!parse_field(header + MAGIC_SIZE + i * FIELD_SIZE, fields[i]))
			return false;
	return true;
}

/* What is wrong with the start of an entry of which @left bytes are there, or NULL. */
static const char *check_magic(const char *header, size_t left)
{
	size_t size = min(left, (size_t)MAGIC_SIZE);

	if (!memcmp(header, "070701", size) || !memcmp(header, "070702", size))
		return left < HEADER_SIZE ? "the archive is truncated" : NULL;
	if (left >= 2 && !memcmp(header, "\x1f\x8b", 2))
		return "the archive is compressed";
	return "not a newc cpio archive";
}

enum cpio_result cpio_next(struct cpio_reader *reader, struct cpio_entry *entry)
{
	const char *header, *error;
	size_t left, data_offset;
	u32 name_size;

	while (reader->offset < reader->size && !reader->bytes[reader->offset])
		reader->offset++;
	if (reader->offset == reader->size)
		return reader->in_archive ? broken(reader, "the archive is truncated") : CPIO_END;

	header = reader->bytes + reader->offset;
	left = reader->size - reader->offset;
	error = check_magic(header, left);
	if (error)
		return broken(reader, error);
	if (!parse_header(header, entry, &name_size))
		return broken(reader, "a header in the archive is damaged");

	/* The padding behind the very last name may be missing. */
	data_offset = HEADER_SIZE + (size_t)name_size;
	if (entry->size)
		data_offset = ALIGN(data_offset, 4);
	if (data_offset + entry->size > left)
		return broken(reader, "the archive is truncated");
	entry->name = header + HEADER_SIZE;
	entry->data = header + data_offset;
	if (!name_size || entry->name[name_size - 1])
		return broken(reader, "a name in the archive is damaged");

	reader->offset += min(ALIGN(data_offset + entry->size, 4), left);
	reader->in_archive = strcmp(entry->name, "TRAILER!!!") != 0;
	return reader->in_archive ? CPIO_ENTRY : CPIO_TRAILER;
}
