// SPDX-License-Identifier: MIT
/* What exec makes of ELF files and scripts, sound and broken. The files are written here. */
#include "mm.h"

#include <elf.h>
#include <sys/stat.h>

#define BASE 0x10000

/* A whole program, which exits with a given status plus the first word of its bss. */
struct tiny {
	Elf64_Ehdr header;
	Elf64_Phdr load, interp;
	uint32_t code[6];
	char interpreter[16];
	char not_loaded[16]; /* where the bss begins */
};

static struct tiny tiny_program(int type, int status)
{
	const uintptr_t base = type == ET_EXEC ? BASE : 0;
	const uint32_t to_bss = offsetof(struct tiny, not_loaded) - offsetof(struct tiny, code);

	return (struct tiny){
		.header = { .e_ident = ELFMAG "\2\1\1", .e_type = type, .e_machine = EM_AARCH64,
			    .e_version = EV_CURRENT, .e_entry = base + offsetof(struct tiny, code),
			    .e_phoff = offsetof(struct tiny, load), .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 1 },
		.load = { .p_type = PT_LOAD, .p_flags = PF_R | PF_W | PF_X, .p_vaddr = base,
			  .p_filesz = offsetof(struct tiny, not_loaded), .p_memsz = 3 * PAGE,
			  .p_align = PAGE },
		.interp = { .p_type = PT_INTERP, .p_offset = offsetof(struct tiny, interpreter),
			    .p_filesz = sizeof("./loader") },
		.code = {
			0x18000000 | to_bss / 4 << 5, /* ldr w0, bss */
			0x11000000 | status << 10, /* add w0, w0, #status */
			0xd2800ba8, /* mov x8, #SYS_exit */
			0xd4000001, /* svc #0 */
		},
		.interpreter = "./loader",
		.not_loaded = "\1\1\1\1",
	};
}

static const char *install(const char *name, const void *contents, size_t size)
{
	int fd = OK(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0755));

	CHECK_EQ(write(fd, contents, size), size);
	OK(close(fd));
	return name;
}

static const char *install_text(const char *name, const char *text)
{
	return install(name, text, strlen(text));
}

static const char *install_tiny(const char *name, struct tiny program)
{
	return install(name, &program, sizeof(program));
}

static int run(const char *path)
{
	return execl(path, "name", "last", NULL);
}

TEST(fixed_and_position_independent_programs_run_with_a_zeroed_bss)
{
	CHECK_EXITS(CHILD(OK(run(install_tiny("fixed", tiny_program(ET_EXEC, 42))))), 42);
	CHECK_EXITS(CHILD(OK(run(install_tiny("pie", tiny_program(ET_DYN, 43))))), 43);
}

TEST(a_dynamic_program_starts_in_its_interpreter)
{
	struct tiny program = tiny_program(ET_DYN, 1), foreign = tiny_program(ET_DYN, 2);

	program.header.e_phnum = 2;
	install_tiny("program", program);
	FAILS(run("program"), ENOENT);
	foreign.header.e_machine = EM_X86_64;
	install_tiny("loader", foreign);
	FAILS(run("program"), ELIBBAD);
	install_tiny("loader", tiny_program(ET_DYN, 3));
	CHECK_EXITS(CHILD(OK(run("program"))), 3);

	program.interp.p_filesz--;
	FAILS(run(install_tiny("unterminated", program)), ENOEXEC);
}

#define REFUSED_WITH(field, value)                                   \
	({                                                           \
		struct tiny broken = tiny_program(ET_EXEC, 1);       \
                                                                     \
		broken.field = value;                                \
		FAILS(run(install_tiny("broken", broken)), ENOEXEC); \
	})

TEST(a_broken_header_is_enoexec)
{
	REFUSED_WITH(header.e_ident[1], 'X');
	REFUSED_WITH(header.e_machine, EM_X86_64);
	REFUSED_WITH(header.e_type, ET_REL);
	REFUSED_WITH(header.e_phentsize, 8);
	REFUSED_WITH(header.e_phnum, 0);
	REFUSED_WITH(header.e_phnum, 1000);
	REFUSED_WITH(header.e_phoff, -8UL);
	FAILS(run(install_text("empty", "")), ENOEXEC);
	FAILS(run(install_text("short", ELFMAG)), ENOEXEC);
}

TEST(a_broken_segment_leaves_the_caller_alive, .tally_only = "Linux kills the caller")
{
	REFUSED_WITH(load.p_filesz, 4 * PAGE);
	REFUSED_WITH(load.p_filesz, PAGE);
	REFUSED_WITH(load.p_memsz, -PAGE);
	REFUSED_WITH(load.p_vaddr, -PAGE);
	REFUSED_WITH(load.p_vaddr, BASE + 1);
	REFUSED_WITH(load.p_offset, -PAGE);
	REFUSED_WITH(load.p_type, PT_NULL);
}

TEST(only_an_executable_regular_file_runs)
{
	install_tiny("program", tiny_program(ET_EXEC, 1));
	FAILS(run("missing"), ENOENT);
	FAILS(run("program/below"), ENOTDIR);
	FAILS(run("."), EACCES);
	FAILS(run("/dev/null"), EACCES);
	OK(chmod("program", 0644));
	FAILS(run("program"), EACCES);
}

TEST(execveat_runs_a_descriptor_or_a_name_below_one)
{
	char *const argv[] = { "name", NULL };
	int fd = OK(open(install_tiny("program", tiny_program(ET_EXEC, 7)), O_RDONLY | O_CLOEXEC));
	int script = OK(open(install_text("script", "#!program\n"), O_RDONLY | O_CLOEXEC));

	CHECK_EXITS(CHILD(OK(execveat(fd, "", argv, environ, AT_EMPTY_PATH))), 7);
	CHECK_EXITS(CHILD(OK(execveat(OK(open(".", O_PATH)), "program", argv, environ, 0))), 7);
	FAILS(execveat(fd, "", argv, environ, 0), ENOENT);
	FAILS(execveat(AT_FDCWD, "program", argv, environ, 1), EINVAL);
	FAILS(execveat(script, "", argv, environ, AT_EMPTY_PATH), ENOENT);
}

/* What @path prints when it runs with the argument "last". */
static char *output_of(const char *path)
{
	IN_CHILD(OK(dup2(OK(creat("output", 0644)), STDOUT_FILENO)); OK(run(path)));
	return read_file("output");
}

TEST(a_script_gets_one_optional_argument_and_its_own_path)
{
	CHECK_STR(output_of(install_text("s", "#!/bin/echo\nignored\n")), "s last\n");
	CHECK_STR(output_of(install_text("s", "#! \t/bin/echo  a  b \t\n")), "a  b s last\n");
	CHECK_STR(output_of(install_text("s", "#!/bin/echo a")), "a s last\n");
	CHECK_STR(output_of(install_text("t", "#!s b\n")), "a s b t last\n");
}

TEST(a_long_first_line_may_lose_its_argument_but_not_its_interpreter)
{
	char line[400] = "#!/bin/echo ";

	memset(line + strlen(line), 'x', 300);
	CHECK_EQ(strspn(output_of(install_text("s", line)), "x"), 255 - strlen("#!/bin/echo "));
	line[strlen("#!/bin/echo")] = 'x';
	FAILS(run(install_text("s", line)), ENOEXEC);
}

TEST(a_script_without_a_usable_interpreter_is_refused)
{
	FAILS(run(install_text("s", "echo\n")), ENOEXEC);
	FAILS(run(install_text("s", "#!  \n")), ENOEXEC);
	FAILS(run(install_text("s", "#!/missing\n")), ENOENT);
	FAILS(run(install_text("s", "#!s\n")), ELOOP);
}
