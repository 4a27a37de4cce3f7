/* SPDX-License-Identifier: MIT */
/* The kernel's own functions by address, its build id and its version. */
#pragma once

#include <tally/types.h>

struct symbol {
	unsigned long address;
	const char *name;
	char type; /* as nm prints it */
};

/* In address order, with _text, _stext and _etext among them. False past the last one. */
bool symbol_by_index(unsigned int index, struct symbol *symbol);

/* The function that contains @address. */
bool symbol_by_address(unsigned long address, struct symbol *symbol);

/* From the linker script. The notes are ELF notes, with the GNU build id among them. */
extern const char _text[], _stext[], _etext[], _end[], __start_notes[], __stop_notes[];

/* As uname(2) reports them. Programs choose features by the release, so it names the ABI. */
#define UTS_SYSNAME "Linux"
#define UTS_RELEASE "6.12.0-tally"
#define UTS_VERSION "#1 SMP Tally " TALLY_VERSION
#define UTS_MACHINE "aarch64"
