// SPDX-License-Identifier: GPL-2.0-only
// Code that clang clones after it has read a profile: a coroutine, and a specialized function.
// A comment gives how often its line runs in each round of main().
#include <coroutine>

volatile long sink;

struct Generator {
	struct promise_type {
		Generator get_return_object()
		{
			return { Handle::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	using Handle = std::coroutine_handle<promise_type>;
	Handle handle;
};

[[gnu::noinline]] Generator make_generator()
{
	for (;;) {
		sink = sink + 3; // runs: 1
		co_await std::suspend_always{};
	}
}

// Its only caller inlines it, and then its resuming part too.
static Generator make_elided_generator()
{
	for (;;) {
		sink = sink ^ 5; // runs: 1
		co_await std::suspend_always{};
	}
}

static long increment(long value)
{
	return value + 1;
}

static long triple(long value)
{
	return value * 3;
}

[[gnu::noinline]] static void apply_function(long (*function)(long))
{
	sink = function(sink); // runs: 2
}

int main()
{
	Generator generator = make_generator(), elided = make_elided_generator();

	for (volatile int round = 0; round < 3000; round = round + 1) {
		generator.handle.resume();
		elided.handle.resume();
		apply_function(increment);
		apply_function(triple);
		sink = sink - 1; // runs: 1
	}
	generator.handle.destroy();
	elided.handle.destroy();
}
