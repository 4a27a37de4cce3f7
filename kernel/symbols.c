// SPDX-License-Identifier: MIT
/* The kernel's functions by address. scripts/symbols.py makes the table from a first link. */
#include <tally/symbols.h>

struct packed_symbol {
	u32 offset; /* from _text */
	u32 name;   /* in symbol_names: the type's letter, then the name */
};

extern const u32 nr_symbols;
extern const struct packed_symbol symbol_table[];
extern const char symbol_names[];

bool symbol_by_index(unsigned int index, struct symbol *symbol)
{
	const char *name;

	if (index >= nr_symbols)
		return false;
	name = symbol_names + symbol_table[index].name;
	*symbol = (struct symbol){ (unsigned long)_text + symbol_table[index].offset, name + 1,
				   name[0] };
	return true;
}

bool symbol_by_address(unsigned long address, struct symbol *symbol)
{
	unsigned int index = 0;

	if (address < (unsigned long)_text || address >= (unsigned long)_etext)
		return false;
	while (index + 1 < nr_symbols &&
	       symbol_table[index + 1].offset <= address - (unsigned long)_text)
		index++;
	return symbol_by_index(index, symbol);
}
