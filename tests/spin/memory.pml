/* SPDX-License-Identifier: MIT */
/*
 * Weak memory for two CPUs, with the reordering made explicit.
 *
 * A CPU issues its accesses in program order into a window, and performs them from there in any
 * order, except that an access never passes
 *
 *   - an earlier one to the same word,
 *   - an earlier acquire, or any earlier access if it is itself a release,
 *   - a barrier that orders its kind.
 *
 * Once performed, a store is visible to all, as on Armv8. A CPU runs past a load as a real one
 * speculates, and waits only where the model calls settle().
 *
 * Each ordering in a model is written BARRIER(n, kind). Compiling with -DWITHOUT=n removes it, and
 * -DWITHOUT=0 none.
 */
#define WINDOW 6

#define BARRIER(n, kind) (WITHOUT == n -> PLAIN : kind)

mtype = { LOAD, STORE, FENCE };
mtype = { PLAIN, ACQUIRE, RELEASE, LOADS, STORES };

typedef access {
	mtype what, order;
	byte word;
	byte operand /* the value to store, or the register to load */
};

byte memory[WORDS];

#define CPU_STATE access window[WINDOW]; byte pending, registers[REGISTERS], i, j; bool held

#define HOLDS_BACK(early, late) ( \
	early.order == ACQUIRE || late.order == RELEASE || late.what == FENCE || \
	(early.order == LOADS && late.what == LOAD) || \
	(early.order == STORES && late.what == STORE) || \
	(early.what != FENCE && early.word == late.word))

inline set(entry, its_what, its_order, its_word, its_operand) {
	entry.what = its_what; entry.order = its_order;
	entry.word = its_word; entry.operand = its_operand
}

/* Performs any one access that nothing holds back. The oldest can always go. */
inline perform() {
	atomic {
		do
		:: i + 1 < pending -> i++
		:: break
		od;
		d_step {
			for (j : 0 .. i - 1) {
				held = held || HOLDS_BACK(window[j], window[i])
			}
			i = (held -> 0 : i);
			if
			:: window[i].what == LOAD -> registers[window[i].operand] = memory[window[i].word]
			:: window[i].what == STORE -> memory[window[i].word] = window[i].operand
			:: else
			fi;
			pending--;
			for (j : i .. pending - 1) {
				set(window[j], window[j + 1].what, window[j + 1].order,
				    window[j + 1].word, window[j + 1].operand)
			}
			set(window[pending], 0, 0, 0, 0);
			i = 0; j = 0; held = false
		}
	}
}

/* Issuing as early as the window allows loses no behaviour: any access may still go first. */
inline issue(what_, order_, word_, operand_) {
	if
	:: pending == WINDOW -> perform()
	:: else
	fi;
	d_step { set(window[pending], what_, order_, word_, operand_); pending++ }
}

inline load(register, from, how) { issue(LOAD, how, from, register) }
inline store(to, value, how) { issue(STORE, how, to, value) }

inline fence(kind) {
	if
	:: kind != PLAIN -> issue(FENCE, kind, 0, 0)
	:: else
	fi
}

inline settle() {
	do
	:: pending > 0 -> perform()
	:: else -> break
	od
}
