// SPDX-License-Identifier: GPL-2.0-only
/* Inlining in the places where compilers put it: namespaces, members, templates and lambdas. */
#define FRAME	__attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

namespace shapes
{
template <typename Number> INLINED Number square(Number side)
{
	return side * side;
}

struct Box {
	volatile long side;

	INLINED long volume() const
	{
		return square<long>(side) * side;
	}
};

FRAME long total(const Box *boxes, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++) {
		if (__builtin_expect(boxes[i].side < 0, 0))
			__builtin_abort();
		sum += boxes[i].volume();
	}
	return sum;
}
} // namespace shapes

/* The linker may drop this, and leave its DWARF at address 0. */
long unused(const shapes::Box &box)
{
	return box.volume() + shapes::square(box.volume());
}

int main(int argc, char **)
{
	shapes::Box boxes[] = { { argc }, { 2 } };
	auto twice = [&](int nr) FRAME { return shapes::total(boxes, nr) + boxes[1].volume(); };

	return twice(argc) == 7;
}
