// SPDX-License-Identifier: MIT
/* A C++ program with a known profile: three quarters in one method, and a quarter in another. */
#include <cstdio>
#include <cstdlib>

namespace shapes
{
template <int Weight> struct Mill {
	__attribute__((noinline)) static void grind(long turns)
	{
		turns *= Weight;
		__asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(turns) : : "cc");
	}
};

__attribute__((noinline)) void work(long turns)
{
	Mill<3>::grind(turns);
	Mill<1>::grind(turns);
	std::puts("done");
}
} // namespace shapes

int main(int argc, char **argv)
{
	shapes::work(argc > 1 ? std::atol(argv[1]) : 1000000);
	return 0;
}
