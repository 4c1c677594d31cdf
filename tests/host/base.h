/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists, maps, timers and other small things. The host has one thread. */
#ifndef BASE_H
#define BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define __printf(string, first)	__attribute__((format(printf, string, first)))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1ull << (n))
#define DIV_ROUND_UP(n, d)	howmany((u64)(n), d)
#define ALIGN(n, a)		roundup((u64)(n), a)
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

#define PAGE_BYTES	4096
#define NS_PER_US	1000ull
#define NS_PER_MS	1000000ull
#define NS_PER_S	1000000000ull

static inline bool range_fits(u64 offset, u64 length, u64 size)
{
	return offset <= size && length <= size - offset;
}

_Noreturn void die(const char *format, ...) __printf(1, 2);
void *zalloc(size_t size);
u32 random_next(u64 *state);
void random_fill(u64 *state, void *data, size_t size);
bool parse_number(const char *text, u64 *value);
/* The index of @word in a list of words that '|' separates, or -1. */
int parse_choice(const char *word, const char *choices);

/* A zeroed list is empty, and a zeroed link is on none. */
struct link {
	struct link *prev, *next;
	struct list *list;
};

struct list {
	struct link *first, *last;
};

/* Inserts in front of @next, or at the end if that is NULL. */
void list_insert(struct list *list, struct link *link, struct link *next);
void list_append(struct list *list, struct link *link);
void list_remove(struct link *link);

static inline void *link_owner(struct link *link, size_t offset)
{
	return link ? (char *)link - offset : NULL;
}

#define list_first(list, type, member) \
	((type *)link_owner((list)->first, offsetof(type, member)))

struct walk {
	struct link *next;
	size_t offset;
	bool in_body;
};

static inline void *walk_step(struct walk *walk)
{
	struct link *link = walk->next;

	walk->next = link->next;
	walk->in_body = true;
	return link_owner(link, walk->offset);
}

/* Runs once: only a loop can declare the item for the body that follows. */
#define walk_declare(item, type) \
	for (type *(item) = walk_step(&walk); walk.in_body; walk.in_body = false)

/* The body may remove the item, and no other. */
#define list_for_each(item, list, type, member) \
	for (struct walk walk = { (list)->first, offsetof(type, member), false }; \
	     walk.next && !walk.in_body;) \
		walk_declare(item, type)

/* From numbers to pointers other than NULL. A zeroed map is empty. */
struct map {
	struct map_entry **buckets;
	size_t num_buckets, count;
};

void *map_get(const struct map *map, u64 key);
void map_set(struct map *map, u64 key, void *value);
void map_remove(struct map *map, u64 key);
/* @visit must not change the map. */
void map_for_each(const struct map *map, void (*visit)(void *value, void *data), void *data);
/* Empties the map, then calls @release, unless NULL, for each former value. */
void map_clear(struct map *map, void (*release)(void *value));

struct timer {
	struct link link;
	u64 due;
	void (*expire)(struct timer *timer);
};

u64 now_ns(void);
/* A timer that is due at 0 runs before the host next sleeps. */
void timer_start(struct timer *timer, u64 due);
void timer_stop(struct timer *timer);
void timers_run(void);
bool timers_next(u64 *due);

#endif
