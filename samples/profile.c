// SPDX-License-Identifier: MIT
/*
 * profile: samples its own three threads, and prints each function's share beside the truth.
 *
 * Each thread opens a sampling event on itself and maps a ring that holds all its samples, so
 * nobody reads until the threads are done. ring.c shows a reader that keeps up as it goes.
 * Function names come from the program's own ELF symbol table.
 */
#include "sample.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#define NR_THREADS 3
#define PERIOD	   100003 /* a prime, so as not to beat with the loops */
#define DATA_PAGES 16
#define PERCENT	   200000UL /* rounds of spin() in 1% of a thread's work */

/* The program under study. */

static __attribute__((noinline)) void parse(void)
{
	spin(50 * PERCENT);
}

static __attribute__((noinline)) void optimise(void)
{
	spin(30 * PERCENT);
}

static __attribute__((noinline)) void emit(void)
{
	spin(20 * PERCENT);
}

static const char *true_share(const char *function)
{
	if (!strcmp(function, "parse"))
		return "50.0%";
	if (!strcmp(function, "optimise"))
		return "30.0%";
	return !strcmp(function, "emit") ? "20.0%" : "0.0%";
}

static void *sampled_thread(void *unused)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
	};
	struct perf_event_mmap_page *ring = map_event(open_event(&attr, 0, -1), DATA_PAGES);

	parse();
	optimise();
	emit();
	return ring;
}

/* The profiler. */

struct function {
	const char *name;
	uint64_t start, size, samples;
};

struct profile {
	struct function *functions;
	size_t nr_functions;
	uint64_t samples;
};

static const char *map_own_file(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	const char *file = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);

	if (file == MAP_FAILED)
		err(1, "/proc/self/exe");
	return file;
}

static void load_functions(struct profile *profile)
{
	const char *file = map_own_file();
	const Elf64_Ehdr *elf = (const void *)file;
	const Elf64_Shdr *sections = (const void *)(file + elf->e_shoff), *table = sections;
	const Elf64_Sym *symbols;
	const char *names;
	size_t count;

	while (table->sh_type != SHT_SYMTAB) {
		if (++table == sections + elf->e_shnum)
			errx(1, "the program has no symbol table");
	}
	symbols = (const void *)(file + table->sh_offset);
	names = file + sections[table->sh_link].sh_offset;
	count = table->sh_size / sizeof(*symbols);
	profile->functions = calloc(count, sizeof(struct function));
	if (!profile->functions)
		err(1, "calloc");
	for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
			profile->functions[profile->nr_functions++] =
				(struct function){ names + symbol->st_name, symbol->st_value,
						   symbol->st_size, 0 };
	}
}

static void add_sample(struct profile *profile, uint64_t ip)
{
	profile->samples++;
	for (size_t i = 0; i < profile->nr_functions; i++) {
		struct function *function = &profile->functions[i];

		if (ip - function->start < function->size) {
			function->samples++;
			return;
		}
	}
}

static void add_ring(struct profile *profile, const struct perf_event_mmap_page *ring)
{
	const char *data = (const char *)ring + ring->data_offset;

	for (uint64_t at = 0; at < ring->data_head;) {
		const struct perf_event_header *header = (const void *)(data + at);

		if (header->type == PERF_RECORD_SAMPLE)
			add_sample(profile, *(const uint64_t *)(header + 1));
		at += header->size;
	}
}

static int most_samples_first(const void *a, const void *b)
{
	const struct function *left = a, *right = b;

	return (left->samples < right->samples) - (left->samples > right->samples);
}

static void print_top(struct profile *profile)
{
	qsort(profile->functions, profile->nr_functions, sizeof(struct function),
	      most_samples_first);
	printf("%lu samples of cycles from %d threads\n", profile->samples, NR_THREADS);
	printf("%-12s %8s %8s\n", "function", "share", "truth");
	for (const struct function *f = profile->functions; f->samples; f++)
		printf("%-12s %7.1f%% %8s\n", f->name,
		       100.0 * (double)f->samples / (double)profile->samples, true_share(f->name));
}

int main(void)
{
	struct profile profile = { 0 };
	pthread_t threads[NR_THREADS];

	load_functions(&profile);
	for (int i = 0; i < NR_THREADS; i++) {
		if (pthread_create(&threads[i], NULL, sampled_thread, NULL))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < NR_THREADS; i++) {
		void *ring;

		pthread_join(threads[i], &ring);
		add_ring(&profile, ring);
	}
	if (!profile.samples)
		errx(1, "no samples");
	print_top(&profile);
	free(profile.functions);
	return 0;
}
