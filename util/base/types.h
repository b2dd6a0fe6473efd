/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_BASE_TYPES_H
#define PERFX_BASE_TYPES_H

#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stddef.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

/* Records have any size, so the words inside them have any alignment. */
typedef u64 __attribute__((aligned(1), may_alias)) unaligned_u64;

#define __printf(format_index, first_argument) \
	__attribute__((format(printf, format_index, first_argument)))

/* Calls @function with the address of a local variable when that goes out of scope. */
#define __cleanup(function) [[gnu::cleanup(function)]]

/* Gives @function a second name, which the public plugin header declares with its own types. */
#define EXPORT_AS(public_name, function) \
	[[gnu::alias(#function)]] extern typeof(function) public_name

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array)     (sizeof(array) / sizeof((array)[0]))
#define BIT(nr)		      (1ULL << (nr))
#define round_up(value, unit) (((value) + (unit) - 1) / (unit) * (unit))

#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer) - offsetof(type, member)))

/* These three evaluate their arguments twice. compare() gives -1, 0 or 1. */
#define min(a, b)     ((a) < (b) ? (a) : (b))
#define max(a, b)     ((a) > (b) ? (a) : (b))
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

#define KiB 1024UL
#define MiB (1024 * KiB)
#define GiB (1024 * MiB)

#define NSEC_PER_USEC 1000UL
#define NSEC_PER_MSEC 1000000UL
#define NSEC_PER_SEC  1000000000UL

static inline double percent_of(u64 part, u64 total)
{
	return total ? 100.0 * (double)part / (double)total : 0;
}

#endif
