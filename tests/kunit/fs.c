// SPDX-License-Identifier: MIT
/* Directories, the cpio reader and generated text. */
#include "../../fs/cpio.h"
#include "../../fs/inode.h"

#include <tally/kunit.h>
#include <tally/string.h>

static void cpu_lists_join_neighbours(struct kunit *test)
{
	static const struct {
		unsigned long mask;
		const char *text;
	} rows[] = { { 0, "\n" }, { 0x1, "0\n" }, { 0xb7, "0-2,4-5,7\n" }, { ~0UL, "0-63\n" } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		char buf[32] = {};
		struct seq_file seq = { buf, sizeof(buf), 0 };

		seq_cpu_list(&seq, rows[i].mask);
		KUNIT_EXPECT_EQ(test, strcmp(buf, rows[i].text), 0);
	}
}

static int show_long_text(struct seq_file *seq, void *unused)
{
	for (int i = 0; i < 10000; i++)
		seq_printf(seq, "%04d\n", i);
	return 0;
}

static void text_that_outgrows_its_buffer_is_made_again_whole(struct kunit *test)
{
	static const struct gen_node node = { .show = show_long_text };
	struct seq_file seq __seq_free = {};

	KUNIT_ASSERT_TRUE(test, !seq_generate(&seq, &(struct inode){ .node = &node }));
	KUNIT_EXPECT_EQ(test, seq.length, 50000);
	KUNIT_EXPECT_EQ(test, memcmp(seq.buf + 49990, "9998\n9999\n", 10), 0);
}

static struct name numbered(char *buf, int number)
{
	return (struct name){ buf, snprintf(buf, 16, "%d", number) };
}

static void a_directory_finds_its_entries_as_it_grows_and_shrinks(struct kunit *test)
{
	struct super_block *sb __free(super_put) = super_alloc(&ramfs, 0755);
	struct inode *inode __free(inode_put) = inode_alloc(sb, S_IFIFO);
	char buf[16];

	KUNIT_ASSERT_TRUE(test, !IS_ERR(inode));
	guard(mutex)(&name_lock);
	for (int i = 0; i < 3000; i++)
		KUNIT_ASSERT_TRUE(test, dir_add(sb->root, numbered(buf, i), inode));
	for (int i = 0; i < 3000; i += 2)
		dir_remove(dir_find(sb->root, numbered(buf, i)));

	for (int i = 0; i < 3000; i++)
		KUNIT_EXPECT_EQ(test, !!dir_find(sb->root, numbered(buf, i)), i % 2);
	KUNIT_EXPECT_EQ(test, inode->nlink, 1500);
	KUNIT_EXPECT_TRUE(test, name_is(dir_seek(sb->root, 2 + 100)->name, "101"));
	KUNIT_EXPECT_TRUE(test, name_is(dir_seek(sb->root, 2)->name, "1"));
}

static size_t append_entry(char *archive, size_t at, const char *name, const char *data)
{
	at += snprintf(archive + at, 160, "070701%08x%08x%032x%08zx%032x%08zx%08x%s", 1, S_IFREG, 0,
		       strlen(data), 0, strlen(name) + 1, 0, name);
	at = ALIGN(at + 1, 4);
	return ALIGN(at + strscpy(archive + at, data, 32), 4);
}

static enum cpio_result read_all(const char *archive, size_t size)
{
	struct cpio_reader reader = { .bytes = archive, .size = size };
	struct cpio_entry entry;
	enum cpio_result result;

	do
		result = cpio_next(&reader, &entry);
	while (result == CPIO_ENTRY || result == CPIO_TRAILER);
	return result;
}

static void an_archive_that_is_cut_anywhere_is_broken(struct kunit *test)
{
	char archive[512] = {};
	size_t trailer = append_entry(archive, 0, "file", "contents");
	size_t size = append_entry(archive, trailer, "TRAILER!!!", "");
	size_t padding = 3;

	KUNIT_EXPECT_EQ(test, read_all(archive, sizeof(archive)), CPIO_END);
	KUNIT_EXPECT_EQ(test, read_all(archive, size - padding), CPIO_END);
	for (size_t cut = 1; cut < size - padding; cut++)
		KUNIT_EXPECT_EQ(test, read_all(archive, cut), CPIO_BROKEN);
}

KUNIT_SUITE(fs, KUNIT_CASE(cpu_lists_join_neighbours),
	    KUNIT_CASE(text_that_outgrows_its_buffer_is_made_again_whole),
	    KUNIT_CASE(a_directory_finds_its_entries_as_it_grows_and_shrinks),
	    KUNIT_CASE(an_archive_that_is_cut_anywhere_is_broken));
