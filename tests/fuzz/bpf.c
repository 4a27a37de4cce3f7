// SPDX-License-Identifier: MIT
/* BPF programs: whatever the load checks accept ends, and touches only its own memory. */
#include "../../kernel/bpf/vm.h"
#include "fuzz.h"

#define CONTEXT_SIZE 44
#define VALUE_SIZE   12
#define VALUE_STRIDE 16
#define NR_VALUES    3

/* Stands for all helpers: uses (address, size), and returns an address in the map. */
static u64 helper(struct bpf_vm *vm, const u64 *args)
{
	const void *memory = bpf_translate(vm, args[0], args[1], false);

	if (memory)
		touch(memory, (u32)args[1]);
	return bpf_address(BPF_REGION_MAPS, args[1] % NR_VALUES, 0);
}

const struct bpf_helper bpf_helpers[BPF_NR_HELPERS] = { [1] = { helper, 2 } };

static void run(const struct bpf_insn *insns)
{
	static _Alignas(8) u8 context[CONTEXT_SIZE], values[NR_VALUES][VALUE_STRIDE];
	static struct bpf_region map = { values, NR_VALUES, VALUE_SIZE, VALUE_STRIDE, true };
	static const struct bpf_map_table maps = { 1, { &map } };
	struct bpf_vm vm = { .context = { context, 1, CONTEXT_SIZE }, .maps = &maps };

	bpf_interpret(&vm, insns);
	promise(vm.depth < BPF_MAX_FRAMES && vm.maps == &maps && vm.context.base == context);
	promise(vm.regs[BPF_REG_10] == bpf_address(BPF_REGION_STACK, vm.depth, BPF_FRAME_SIZE));
	for (int i = 0; i < CONTEXT_SIZE; i++)
		promise(!context[i]);
	for (int i = 0; i < NR_VALUES * VALUE_STRIDE; i++)
		promise(i % VALUE_STRIDE < VALUE_SIZE ||
			!values[i / VALUE_STRIDE][i % VALUE_STRIDE]);
	__builtin_memset(values, 0, sizeof(values));
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
	const struct bpf_insn *insns = (const struct bpf_insn *)data;
	u32 len = size / sizeof(*insns);
	struct bpf_verdict verdict;
	u16 *scratch;

	if (!len)
		return 0;
	scratch = __builtin_calloc(len, sizeof(*scratch));
	if (bpf_check(insns, len, scratch, &verdict))
		promise(verdict.reason && verdict.insn < len);
	else
		run(insns);
	__builtin_free(scratch);
	return 0;
}
