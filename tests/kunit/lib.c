// SPDX-License-Identifier: MIT
/* Copies, strings, formats and random bytes. */
#include <tally/errno.h>
#include <tally/kunit.h>
#include <tally/random.h>
#include <tally/string.h>

#define AREA	320
#define LONGEST 150

static void fill_with_pattern(u8 *area)
{
	for (int i = 0; i < AREA; i++)
		area[i] = i % 251;
}

static void memmove_is_right_for_every_size_and_overlap(struct kunit *test)
{
	const int from = AREA / 4;
	u8 area[AREA];
	int wrong = 0;

	for (int size = 0; size <= LONGEST; size++) {
		for (int to = from - 70; to <= from + 70; to++) {
			fill_with_pattern(area);
			memmove(area + to, area + from, size);
			for (int i = 0; i < AREA; i++)
				wrong += area[i] !=
					 (i >= to && i < to + size ? i - to + from : i) % 251;
		}
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static void memcpy_and_memset_touch_only_their_range(struct kunit *test)
{
	u8 source[AREA], area[AREA];
	int wrong = 0;

	fill_with_pattern(source);
	for (int size = 0; size <= LONGEST; size++) {
		fill_with_pattern(area);
		memcpy(area + 1, source + 7, size);
		memset(area + 163, 0xfe, size);
		for (int i = 0; i < AREA; i++) {
			int copied = i >= 1 && i < 1 + size ? i + 6 : i;

			wrong += area[i] != (i >= 163 && i < 163 + size ? 0xfe : copied % 251);
		}
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static void formats_pad_and_sign_as_printf_does(struct kunit *test)
{
	char text[96];

	snprintf(text, sizeof(text), "%d|%05d|%-4s|%#x|%04o|%lu|%.2s|%*c|%lld", -7, -42, "ab", 255,
		 8, ~0UL, "xyz", 3, 'q', -S64_MAX - 1);
	KUNIT_EXPECT_EQ(
		test,
		strcmp(text,
		       "-7|-0042|ab  |0xff|0010|18446744073709551615|xy|  q|-9223372036854775808"),
		0);
}

static void a_short_buffer_is_terminated_and_the_full_length_returned(struct kunit *test)
{
	char text[6] = "xxxxxx";
	volatile size_t size = 4;

	KUNIT_EXPECT_EQ(test, snprintf(text, size, "%u", 123456U), 6);
	KUNIT_EXPECT_EQ(test, memcmp(text, "123\0xx", 6), 0);
}

static void numbers_parse_in_every_base_and_refuse_overflow(struct kunit *test)
{
	const char *text = "0x1F,017,18446744073709551616";
	u64 value;

	KUNIT_EXPECT_EQ(test, parse_u64(&text, 0, &value) ?: (s64)value, 31);
	KUNIT_EXPECT_EQ(test, parse_u64(&text, 0, &value), -EINVAL);
	text++;
	KUNIT_EXPECT_EQ(test, parse_u64(&text, 0, &value) ?: (s64)value, 15);
	text++;
	KUNIT_EXPECT_EQ(test, parse_u64(&text, 10, &value), -ERANGE);
}

static void random_bytes_are_balanced_and_do_not_repeat(struct kunit *test)
{
	unsigned long first[64], second[64];
	int ones = 0;

	get_random_bytes(first, sizeof(first));
	get_random_bytes(second, sizeof(second));
	for (unsigned int i = 0; i < ARRAY_SIZE(first); i++) {
		KUNIT_EXPECT_NE(test, first[i], second[i]);
		KUNIT_EXPECT_NE(test, first[i], first[(i + 8) % ARRAY_SIZE(first)]);
		ones += count_bits(first[i]);
	}
	/* 4,096 bits: ten standard deviations are 320. */
	KUNIT_EXPECT_GE(test, ones, 2048 - 320);
	KUNIT_EXPECT_LE(test, ones, 2048 + 320);
}

KUNIT_SUITE(lib, KUNIT_CASE(memmove_is_right_for_every_size_and_overlap),
	    KUNIT_CASE(memcpy_and_memset_touch_only_their_range),
	    KUNIT_CASE(formats_pad_and_sign_as_printf_does),
	    KUNIT_CASE(a_short_buffer_is_terminated_and_the_full_length_returned),
	    KUNIT_CASE(numbers_parse_in_every_base_and_refuse_overflow),
	    KUNIT_CASE(random_bytes_are_balanced_and_do_not_repeat));
