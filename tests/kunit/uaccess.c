// SPDX-License-Identifier: MIT
/* Copies that may fault: each reaches only the kind of memory that it is meant for. */
#include <tally/kunit.h>
#include <tally/page.h>
#include <tally/uaccess.h>

static void user_copies_refuse_kernel_memory(struct kunit *test)
{
	char secret[128] = "secret", copy[128] = "";
	char __user *disguised = (__force char __user *)secret;
	u32 found;

	KUNIT_EXPECT_EQ(test, raw_copy_from_user(copy, disguised, sizeof(copy)), sizeof(copy));
	KUNIT_EXPECT_EQ(test, copy_from_user_nofault(copy, disguised, 8), 0);
	KUNIT_EXPECT_EQ(test, strncpy_from_user(copy, disguised, sizeof(copy)), -EFAULT);
	KUNIT_EXPECT_EQ(test, clear_user(disguised, sizeof(secret)), -EFAULT);
	KUNIT_EXPECT_EQ(test, put_user(0, disguised), -EFAULT);
	KUNIT_EXPECT_EQ(test, cmpxchg_user((u32 __user *)disguised, 0, 0, &found), -EFAULT);
	KUNIT_EXPECT_EQ(test, copy[0], 0);
	KUNIT_EXPECT_EQ(test, secret[0], 's');
}

static void a_kernel_probe_reads_neither_devices_nor_user_space(struct kunit *test)
{
	phys_addr_t page = virt_to_phys(zero_page);
	const void *device = (__force void *)ioremap((struct phys_range){ page, page + 1 });
	char byte;

	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(&byte, "x", 1), 1);
	KUNIT_EXPECT_EQ(test, byte, 'x');
	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(&byte, device, 1), 0);
	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(&byte, NULL, 1), 0);
}

KUNIT_SUITE(uaccess, KUNIT_CASE(user_copies_refuse_kernel_memory),
	    KUNIT_CASE(a_kernel_probe_reads_neither_devices_nor_user_space));
