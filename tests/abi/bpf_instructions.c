// SPDX-License-Identifier: MIT
/* The instruction set, against C's arithmetic. */
#include "bpf.h"

#define MAX_ROWS 1024

typedef uint8_t u8;
typedef int64_t s64;
typedef int32_t s32;

static const s64 operands[] = { 0,  1,	 7,	    31,	       33,	  63,
				-1, -13, INT32_MIN, INT32_MAX, INT64_MIN, 0x123456789abcdef0 };

static u64 expect_division(u8 op, bool is_signed, bool wide, u64 a, u64 b)
{
	__int128 x = !is_signed ? (__int128)a : wide ? (s64)a : (s32)a;
	__int128 y = !is_signed ? (__int128)b : wide ? (s64)b : (s32)b;

	if (!y)
		return op == BPF_DIV ? 0 : a;
	return op == BPF_DIV ? x / y : x % y;
}

static u64 expect_arithmetic(struct bpf_insn insn, bool wide, u64 a, u64 b)
{
	int shift = (int)(b % (wide ? 64 : 32));

	switch (BPF_OP(insn.code)) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_OR:
		return a | b;
	case BPF_AND:
		return a & b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << shift;
	case BPF_RSH:
		return a >> shift;
	case BPF_ARSH:
		return wide ? (s64)a >> shift : (s32)a >> shift;
	case BPF_NEG:
		return -a;
	case BPF_MOV:
		return insn.off == 8	? (u64)(int8_t)b
		       : insn.off == 16 ? (u64)(int16_t)b
		       : insn.off == 32 ? (u64)(s32)b
					: b;
	default:
		return expect_division(BPF_OP(insn.code), insn.off, wide, a, b);
	}
}

static u64 expect_swap(struct bpf_insn insn, u64 a)
{
	if (insn.code == (BPF_ALU | BPF_END | BPF_TO_LE))
		return insn.imm == 16 ? (uint16_t)a : insn.imm == 32 ? (u32)a : a;
	return insn.imm == 16	? __builtin_bswap16(a)
	       : insn.imm == 32 ? __builtin_bswap32(a)
				: __builtin_bswap64(a);
}

static bool expect_taken(u8 op, bool wide, u64 a, u64 b)
{
	s64 x = wide ? (s64)a : (s32)a, y = wide ? (s64)b : (s32)b;
	const bool taken[] = {
		[BPF_JEQ] = (a == b), [BPF_JNE] = (a != b),  [BPF_JSET] = (a & b),
		[BPF_JGT] = (a > b),  [BPF_JGE] = (a >= b),  [BPF_JLT] = (a < b),
		[BPF_JLE] = (a <= b), [BPF_JSGT] = (x > y),  [BPF_JSGE] = (x >= y),
		[BPF_JSLT] = (x < y), [BPF_JSLE] = (x <= y),
	};

	return taken[op];
}

static bool is_jump(struct bpf_insn insn)
{
	return BPF_CLASS(insn.code) == BPF_JMP || BPF_CLASS(insn.code) == BPF_JMP32;
}

static u64 expect(struct bpf_insn insn, u64 a, u64 b)
{
	bool wide = BPF_CLASS(insn.code) == BPF_ALU64 || BPF_CLASS(insn.code) == BPF_JMP;
	u64 mask = wide ? ~0UL : ~0U;

	if (BPF_SRC(insn.code) == BPF_K)
		b = insn.imm;
	if (is_jump(insn))
		return expect_taken(BPF_OP(insn.code), wide, a & mask, b & mask);
	if (BPF_OP(insn.code) == BPF_END)
		return expect_swap(insn, a);
	return expect_arithmetic(insn, wide, a & mask, b & mask) & mask;
}

/* Each row is an instruction on r1 and r2. A jump skips one instruction. */
static struct bpf_insn rows[MAX_ROWS];
static size_t nr_rows;

static void add_rows(u8 code, int16_t off, const s32 *immediates)
{
	rows[nr_rows++] = INSN(code | BPF_X, 1, 2, off, 0);
	for (; *immediates; immediates++)
		rows[nr_rows++] = INSN(code | BPF_K, 1, 0, off, *immediates);
}

/* One program runs every row on words 0 and 1, and leaves row n's result in word n + 2. */
static void check_rows(void)
{
	static struct bpf_insn code[6 * MAX_ROWS];
	struct globals globals = new_globals(4 * PAGE);
	struct bpf_insn *at = code, start[] = { GLOBALS(6, globals.fd), SET(0, 0) };

	at = mempcpy(at, start, sizeof(start));
	for (size_t i = 0; i < nr_rows; i++) {
		int16_t result = (int16_t)(16 + 8 * i);

		*at++ = LOAD(DW, 1, 6, 0);
		*at++ = LOAD(DW, 2, 6, 8);
		*at++ = STORE_IMM(DW, 6, result, 1);
		*at++ = rows[i];
		*at++ = STORE(DW, 6, result, is_jump(rows[i]) ? 0 : 1);
	}
	*at++ = EXIT;
	attach_to(TRIGGER, code, at - code);

	for (size_t pair = 0; pair < ARRAY_SIZE(operands) * ARRAY_SIZE(operands); pair++) {
		s64 a = operands[pair / ARRAY_SIZE(operands)];
		s64 b = operands[pair % ARRAY_SIZE(operands)];

		globals.words[0] = a;
		globals.words[1] = b;
		trigger(0);
		for (size_t i = 0; i < nr_rows; i++)
			if ((u64)globals.words[i + 2] != expect(rows[i], a, b))
				FAIL("opcode %#x, off %d, imm %d on %#lx and %#lx gave %#lx",
				     rows[i].code, rows[i].off, rows[i].imm, a, b,
				     globals.words[i + 2]);
	}
}

static const s32 any_immediates[] = { 1, 7, -1, -13, INT32_MIN, INT32_MAX, 0 };

TEST(bpf_arithmetic_matches_c)
{
	static const u8 plain[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_MOD,
				    BPF_OR,  BPF_AND, BPF_XOR, BPF_MOV };
	static const u8 shifts[] = { BPF_LSH, BPF_RSH, BPF_ARSH };

	for (u8 class = BPF_ALU; class <= BPF_ALU64; class += BPF_ALU64 - BPF_ALU) {
		for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
			add_rows(class | plain[i], 0, any_immediates);
		for (size_t i = 0; i < ARRAY_SIZE(shifts); i++)
			add_rows(class | shifts[i], 0, (s32[]){ 1, 31, 0 });
		add_rows(class | BPF_DIV, 1, any_immediates);
		add_rows(class | BPF_MOD, 1, any_immediates);
		rows[nr_rows++] = INSN(class | BPF_NEG, 1, 0, 0, 0);
		rows[nr_rows++] = INSN(class | BPF_MOV | BPF_X, 1, 2, 8, 0);
		rows[nr_rows++] = INSN(class | BPF_MOV | BPF_X, 1, 2, 16, 0);
	}
	rows[nr_rows++] = INSN(BPF_ALU64 | BPF_MOV | BPF_X, 1, 2, 32, 0);
	for (int bits = 16; bits <= 64; bits *= 2) {
		rows[nr_rows++] = INSN(BPF_ALU | BPF_END | BPF_TO_LE, 1, 0, 0, bits);
		rows[nr_rows++] = INSN(BPF_ALU | BPF_END | BPF_TO_BE, 1, 0, 0, bits);
		rows[nr_rows++] = INSN(BPF_ALU64 | BPF_END, 1, 0, 0, bits);
	}
	check_rows();
}

TEST(bpf_comparisons_match_c)
{
	static const u8 ops[] = { BPF_JEQ, BPF_JNE,  BPF_JSET, BPF_JGT,	 BPF_JGE, BPF_JLT,
				  BPF_JLE, BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE };

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		add_rows(BPF_JMP | ops[i], 1, any_immediates);
		add_rows(BPF_JMP32 | ops[i], 1, any_immediates);
	}
	check_rows();
}

TEST(bpf_loads_and_stores_have_their_width_and_sign)
{
	struct globals g = new_globals(PAGE);

	g.words[0] = (long)0x8899aabbccddeeff;
	attach(GLOBALS(6, g.fd), LOAD(B, 1, 6, 0), STORE(DW, 6, 8, 1), LOAD(H, 1, 6, 0),
	       STORE(DW, 6, 16, 1), LOAD(W, 1, 6, 0), STORE(DW, 6, 24, 1),
	       INSN(BPF_LDX | BPF_MEMSX | BPF_B, 1, 6, 1, 0), STORE(DW, 6, 32, 1),
	       INSN(BPF_LDX | BPF_MEMSX | BPF_H, 1, 6, 2, 0), STORE(DW, 6, 40, 1),
	       INSN(BPF_LDX | BPF_MEMSX | BPF_W, 1, 6, 4, 0), STORE(DW, 6, 48, 1),
	       WIDE(1, 0, -1, 0x12345678), STORE(DW, 6, 56, 1), STORE_IMM(DW, FP, -8, -2),
	       STORE_IMM(W, FP, -8, 0x11111111), STORE_IMM(H, FP, -8, 0x2222), STORE(B, FP, -8, 1),
	       LOAD(DW, 1, FP, -8), STORE(DW, 6, 64, 1), RETURN(0));
	trigger(0);
	CHECK_EQ(g.words[1], 0xff);
	CHECK_EQ(g.words[2], 0xeeff);
	CHECK_EQ(g.words[3], 0xccddeeff);
	CHECK_EQ(g.words[4], (int8_t)0xee);
	CHECK_EQ(g.words[5], (int16_t)0xccdd);
	CHECK_EQ(g.words[6], (s32)0x8899aabb);
	CHECK_EQ(g.words[7], 0x12345678ffffffff);
	CHECK_EQ(g.words[8], 0xffffffff111122ff);
}

TEST(bpf_atomics_update_and_fetch)
{
	static const struct {
		s32 op;
		long r0, after;
	} cases[] = {
		{ BPF_ADD, 0, 22 },
		{ BPF_ADD | BPF_FETCH, 0, 22 },
		{ BPF_OR | BPF_FETCH, 0, 14 },
		{ BPF_AND, 0, 8 },
		{ BPF_XOR | BPF_FETCH, 0, 6 },
		{ BPF_XCHG, 0, 10 },
		{ BPF_CMPXCHG, 12, 10 },
		{ BPF_CMPXCHG, 13, 12 },
	};
	struct globals g = new_globals(PAGE);
	const long upper = 5L << 32;

	open_self(TRACEPOINT(TRIGGER)); /* Linux is slow to close the last one. */
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		s32 op = cases[i].op;
		int fetched = op == BPF_CMPXCHG ? 0 : 1;
		int fd = attach(GLOBALS(6, g.fd), SET(0, cases[i].r0), SET(1, 10),
				ATOMIC(DW, op, 6, 0, 1), STORE(DW, 6, 8, fetched),
				SET(0, cases[i].r0), SET(1, 10), ATOMIC(W, op, 6, 16, 1),
				STORE(DW, 6, 24, fetched), RETURN(0));

		note("row %zu", i);
		g.words[0] = 12;
		g.words[2] = upper + 12;
		trigger(0);
		CHECK_EQ(g.words[0], cases[i].after);
		CHECK_EQ(g.words[2], upper + cases[i].after);
		CHECK_EQ(g.words[1], op & BPF_FETCH ? 12 : 10);
		CHECK_EQ(g.words[3], g.words[1]);
		OK(close(fd));
	}
}

TEST(bpf_atomics_lose_nothing_between_cpus, .on = SMP)
{
	struct globals g = new_globals(PAGE);
	pid_t children[4];

	attach(GLOBALS(6, g.fd), SET(1, 1), SET(2, 100), ATOMIC(DW, BPF_ADD, 6, 0, 1), ADD(2, -1),
	       JUMP(JNE, 2, 0, -3), RETURN(0));
	for (int cpu = 0; cpu < 4; cpu++)
		children[cpu] = CHILD(pin_to_cpu(cpu); for (int i = 0; i < 1000; i++) trigger(0));
	for (int cpu = 0; cpu < 4; cpu++)
		CHECK_EXITS(children[cpu], 0);
	CHECK_EQ(g.words[0], 400000);
}

TEST(a_bpf_function_has_its_own_frame_and_may_use_its_callers)
{
	struct globals g = new_globals(PAGE);

	attach(GLOBALS(6, g.fd), STORE_IMM(DW, FP, -8, 1), STORE_IMM(DW, FP, -16, 2),
	       ADDRESS(1, FP, -16), CALL(7), STORE(DW, 6, 0, 0), LOAD(DW, 1, FP, -8),
	       STORE(DW, 6, 8, 1), LOAD(DW, 1, FP, -16), STORE(DW, 6, 16, 1), RETURN(0),
	       /* the function */
	       SET(6, 0), STORE_IMM(DW, FP, -8, 30), STORE_IMM(DW, 1, 0, 20), GOTO(1),
	       INSN(BPF_JMP32 | BPF_JA, 0, 0, 0, 2), LOAD(DW, 0, FP, -8), GOTO(-3), EXIT);
	trigger(0);
	CHECK_EQ(g.words[0], 30);
	CHECK_EQ(g.words[1], 1);
	CHECK_EQ(g.words[2], 20);
}
