/* SPDX-License-Identifier: MIT */
/* The kernel image. Code, constants and variables each get pages of their own. */
#include <asm/memory.h>

OUTPUT_ARCH(aarch64)
ENTRY(_text)

SECTIONS
{
	. = IMAGE_BASE;
	.text : {
		_text = .;
		KEEP(*(.text.head))
		_stext = .;
		*(.text .text.*)
		. = ALIGN(PAGE_SIZE);
		_etext = .;
	}

	.notes : {
		__start_notes = .;
		*(.note.gnu.build-id)
		__stop_notes = .;
	}
	/* The linker puts ex_table and the table_* sections after this one. */
	.rodata : { *(.rodata .rodata.* .got .got.plt) }

	.data : ALIGN(PAGE_SIZE) {
		_data = .;
		*(.data .data.*)
	}

	.bss : ALIGN(PAGE_SIZE) {
		__bss_start = .;
		*(SORT_BY_ALIGNMENT(.bss*))
		. = ALIGN(PAGE_SIZE);
		__bss_stop = .;

		/* The first CPU's stack, in a slot like any other: its lower half is the guard. */
		. = ALIGN(2 * STACK_SIZE) + 2 * STACK_SIZE;
		_end = .;
	}

	image_size = ABSOLUTE(_end - _text);

	/DISCARD/ : { *(.comment .eh_frame .note.GNU-stack .note.gnu.property) }
}
