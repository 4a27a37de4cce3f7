// SPDX-License-Identifier: MIT
/*
 * The interpreter: RFC 9669's base, division and atomic groups, 32 and 64 bits wide.
 *
 * It runs only what bpf_check() has accepted, and checks the rest itself: each access that is not
 * relative to r10, the depth of calls and the number of steps. A run that breaks one of these
 * rules ends at once with the result 0.
 */
#include "vm.h"

/* A program may access memory at any alignment, and through any type. */
typedef u16 __attribute__((aligned(1), may_alias)) any_u16;
typedef u32 __attribute__((aligned(1), may_alias)) any_u32;
typedef u64 __attribute__((aligned(1), may_alias)) any_u64;

/* Division never traps: x / 0 is 0, x % 0 is x, and the one signed overflow wraps. */
static u64 divide(u64 a, u64 b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return (s64)b == -1 ? -a : (u64)((s64)a / (s64)b);
}

static u32 divide32(u32 a, u32 b, bool is_signed)
{
	return is_signed ? divide((s32)a, (s32)b, true) : divide(a, b, false);
}

static u64 sign_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static u64 swap_bytes(u64 value, unsigned int bits)
{
	return __builtin_bswap64(value) >> (64 - bits);
}

static inline void *locate(struct bpf_vm *vm, unsigned int base, s16 offset, u32 size, bool write)
{
	if (base == BPF_REG_10)
		return (u8 *)vm->stack + (vm->depth + 1UL) * BPF_FRAME_SIZE + offset;
	return bpf_translate(vm, vm->regs[base] + offset, size, write);
}

static u64 atomic_result(s32 operation, u64 old, u64 operand)
{
	switch (operation & ~BPF_FETCH) {
	case BPF_ADD:
		return old + operand;
	case BPF_OR:
		return old | operand;
	case BPF_AND:
		return old & operand;
	case BPF_XOR:
		return old ^ operand;
	default:
		return operand;
	}
}

/* Stores @new if the word holds @old. Returns what it held. */
static u64 compare_and_swap(void *word, u32 size, u64 old, u64 new)
{
	if (size == sizeof(u32))
		return __sync_val_compare_and_swap((u32 *)word, (u32)old, (u32) new);
	return __sync_val_compare_and_swap((u64 *)word, old, new);
}

static bool run_atomic(struct bpf_vm *vm, const struct bpf_insn *insn)
{
	u32 size = bpf_access_size(insn->code);
	void *word = locate(vm, insn->dst_reg, insn->off, size, true);
	u64 *operand = &vm->regs[insn->src_reg];
	u64 old, seen = 0;

	if (!word || (unsigned long)word % size)
		return false;

	if (insn->imm == BPF_CMPXCHG) {
		vm->regs[BPF_REG_0] = compare_and_swap(word, size, vm->regs[BPF_REG_0], *operand);
		return true;
	}
	do {
		old = seen;
		seen = compare_and_swap(word, size, old, atomic_result(insn->imm, old, *operand));
	} while (seen != old);
	if (insn->imm & BPF_FETCH)
		*operand = old;
	return true;
}

static bool push_frame(struct bpf_vm *vm, const struct bpf_insn *call)
{
	struct bpf_frame *frame;

	if (vm->depth == BPF_MAX_FRAMES - 1)
		return false;
	frame = &vm->frames[vm->depth++];
	frame->call = call;
	__builtin_memcpy(frame->preserved, &vm->regs[BPF_REG_6], sizeof(frame->preserved));
	vm->regs[BPF_REG_10] = bpf_address(BPF_REGION_STACK, vm->depth, BPF_FRAME_SIZE);
	return true;
}

static const struct bpf_insn *pop_frame(struct bpf_vm *vm)
{
	const struct bpf_frame *frame = &vm->frames[--vm->depth];

	__builtin_memcpy(&vm->regs[BPF_REG_6], frame->preserved, sizeof(frame->preserved));
	return frame->call;
}

#define DST (vm->regs[insn->dst_reg])
#define SRC (vm->regs[insn->src_reg])
#define IMM ((u64)insn->imm)

/* One opcode, whose @statement sees the operands as a and b of the given type. */
#define WITH_OPERANDS(code, type, operand, statement)       \
	case (code): {                                      \
		__attribute__((unused)) type a = (type)DST; \
		type b = (type)(operand);                   \
		statement;                                  \
		continue;                                   \
	}

/* An operation has four opcodes: 64 or 32 bits, with a register or an immediate. */
#define ARITHMETIC(op, result64, result32)                                     \
	WITH_OPERANDS(BPF_ALU64 | BPF_X | (op), u64, SRC, DST = (result64))    \
	WITH_OPERANDS(BPF_ALU64 | BPF_K | (op), u64, IMM, DST = (result64))    \
	WITH_OPERANDS(BPF_ALU | BPF_X | (op), u32, SRC, DST = (u32)(result32)) \
	WITH_OPERANDS(BPF_ALU | BPF_K | (op), u32, IMM, DST = (u32)(result32))

#define BRANCH(op, type64, type32, taken)                                                  \
	WITH_OPERANDS(BPF_JMP | BPF_X | (op), type64, SRC, if (taken) insn += insn->off)   \
	WITH_OPERANDS(BPF_JMP | BPF_K | (op), type64, IMM, if (taken) insn += insn->off)   \
	WITH_OPERANDS(BPF_JMP32 | BPF_X | (op), type32, SRC, if (taken) insn += insn->off) \
	WITH_OPERANDS(BPF_JMP32 | BPF_K | (op), type32, IMM, if (taken) insn += insn->off)

/* One opcode, whose @statement sees the memory as *p. */
#define WITH_MEMORY(code, type, base, write, statement)                                   \
	case (code): {                                                                    \
		typeof(type) *p = locate(vm, insn->base, insn->off, sizeof(type), write); \
		if (!p)                                                                   \
			goto abort;                                                       \
		statement;                                                                \
		continue;                                                                 \
	}

#define ACCESS(size, type)                                                      \
	WITH_MEMORY(BPF_LDX | BPF_MEM | (size), type, src_reg, false, DST = *p) \
	WITH_MEMORY(BPF_STX | BPF_MEM | (size), type, dst_reg, true, *p = SRC)  \
	WITH_MEMORY(BPF_ST | BPF_MEM | (size), type, dst_reg, true, *p = IMM)

#define SIGNED_LOAD(size, type)                                         \
	WITH_MEMORY(BPF_LDX | BPF_MEMSX | (size), type, src_reg, false, \
		    DST = sign_extend(*p, 8 * sizeof(type)))

/* Runs the program that starts at @insn, and returns its result. */
u64 bpf_interpret(struct bpf_vm *vm, const struct bpf_insn *insn)
{
	long steps_left = BPF_MAX_STEPS; /* in a register, except while a helper may spend them */

	vm->depth = 0;
	vm->faulted = false;
	vm->regs[BPF_REG_1] = bpf_address(BPF_REGION_CONTEXT, 0, 0);
	vm->regs[BPF_REG_10] = bpf_address(BPF_REGION_STACK, 0, BPF_FRAME_SIZE);

	for (; --steps_left >= 0; insn++) {
		switch (insn->code) {
			ARITHMETIC(BPF_ADD, a + b, a + b)
			ARITHMETIC(BPF_SUB, a - b, a - b)
			ARITHMETIC(BPF_MUL, (a * b), (a * b))
			ARITHMETIC(BPF_DIV, divide(a, b, insn->off), divide32(a, b, insn->off))
			ARITHMETIC(BPF_MOD, a - b * divide(a, b, insn->off),
				   a - b * divide32(a, b, insn->off))
			ARITHMETIC(BPF_OR, a | b, a | b)
			ARITHMETIC(BPF_AND, (a & b), (a & b))
			ARITHMETIC(BPF_XOR, a ^ b, a ^ b)
			ARITHMETIC(BPF_LSH, a << b % 64, a << b % 32)
			ARITHMETIC(BPF_RSH, a >> b % 64, a >> b % 32)
			ARITHMETIC(BPF_ARSH, (s64)a >> b % 64, (s32)a >> b % 32)
			ARITHMETIC(BPF_MOV, insn->off ? sign_extend(b, insn->off) : b,
				   insn->off ? sign_extend(b, insn->off) : b)

			BRANCH(BPF_JEQ, u64, u32, a == b)
			BRANCH(BPF_JNE, u64, u32, a != b)
			BRANCH(BPF_JSET, u64, u32, (a & b))
			BRANCH(BPF_JGT, u64, u32, a > b)
			BRANCH(BPF_JGE, u64, u32, a >= b)
			BRANCH(BPF_JLT, u64, u32, a < b)
			BRANCH(BPF_JLE, u64, u32, a <= b)
			BRANCH(BPF_JSGT, s64, s32, a > b)
			BRANCH(BPF_JSGE, s64, s32, a >= b)
			BRANCH(BPF_JSLT, s64, s32, a < b)
			BRANCH(BPF_JSLE, s64, s32, a <= b)

			ACCESS(BPF_B, u8)
			ACCESS(BPF_H, any_u16)
			ACCESS(BPF_W, any_u32)
			ACCESS(BPF_DW, any_u64)
			SIGNED_LOAD(BPF_B, u8)
			SIGNED_LOAD(BPF_H, any_u16)
			SIGNED_LOAD(BPF_W, any_u32)

		case BPF_ALU64 | BPF_NEG:
			DST = -DST;
			continue;
		case BPF_ALU | BPF_NEG:
			DST = (u32)-DST;
			continue;
		case BPF_ALU | BPF_END | BPF_TO_LE:
			DST &= ~0ULL >> (64 - insn->imm);
			continue;
		case BPF_ALU | BPF_END | BPF_TO_BE:
		case BPF_ALU64 | BPF_END:
			DST = swap_bytes(DST, insn->imm);
			continue;
		case BPF_LD_IMM64:
			DST = (u32)insn[0].imm | (u64)insn[1].imm << 32;
			insn++;
			continue;
		case BPF_STX | BPF_ATOMIC | BPF_W:
		case BPF_STX | BPF_ATOMIC | BPF_DW:
			if (!run_atomic(vm, insn))
				goto abort;
			continue;
		case BPF_JMP | BPF_JA:
			insn += insn->off;
			continue;
		case BPF_JMP32 | BPF_JA:
			insn += insn->imm;
			continue;
		case BPF_JMP | BPF_CALL:
			if (insn->src_reg == BPF_PSEUDO_CALL) {
				if (!push_frame(vm, insn))
					goto abort;
				insn += insn->imm;
				continue;
			}
			vm->steps_left = steps_left;
			vm->regs[BPF_REG_0] = bpf_helpers[insn->imm].call(vm, &vm->regs[BPF_REG_1]);
			steps_left = vm->steps_left;
			if (vm->faulted)
				goto abort;
			continue;
		case BPF_JMP | BPF_EXIT:
			if (!vm->depth) {
				vm->steps_left = steps_left;
				return vm->regs[BPF_REG_0];
			}
			insn = pop_frame(vm);
			continue;
		default:
			__builtin_unreachable();
		}
	}
abort:
	vm->steps_left = steps_left;
	vm->faulted = true;
	return 0;
}
