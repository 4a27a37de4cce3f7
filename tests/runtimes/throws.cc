// SPDX-License-Identifier: MIT
// Threads that throw, also out of a signal handler, and spend 3 parts in heavy() to 1 in light().
#include <atomic>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <vector>

namespace work
{
constexpr long TURNS = 500000;

[[gnu::noipa]] void heavy()
{
	for (long i = 0; i < 3 * TURNS; i++)
		asm volatile("");
	throw std::runtime_error("heavy");
}

[[gnu::noipa]] void light(volatile int *nowhere)
{
	for (long i = 0; i < TURNS; i++)
		asm volatile("");
	*nowhere = 1;
}
} // namespace work

static std::atomic<int> caught;

static void run()
{
	for (int round = 0; round < 4; round++) {
		try {
			work::heavy();
		} catch (const std::runtime_error &) {
			caught++;
		}
		try {
			work::light(nullptr);
		} catch (const std::logic_error &) {
			caught++;
		}
	}
}

int main()
{
	struct sigaction action = {};
	std::vector<std::thread> threads(4);

	action.sa_handler = [](int) { throw std::logic_error("fault"); };
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	for (auto &thread : threads)
		thread = std::thread(run);
	for (auto &thread : threads)
		thread.join();
	std::printf("caught %d\n", caught.load());
}
