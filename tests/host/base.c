// SPDX-License-Identifier: GPL-2.0-only
#include "base.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ull

struct map_entry {
	struct map_entry *next;
	u64 key;
	void *value;
};

/* Soonest first. */
static struct list timers;

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("neptune-host: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(2);
}

void *zalloc(size_t size)
{
	void *data = calloc(1, size ?: 1);

	if (!data)
		die("out of memory");
	return data;
}

u32 random_next(u64 *state)
{
	*state = *state * 6364136223846793005ull + GOLDEN_RATIO;
	return (*state ^ *state >> 29) * GOLDEN_RATIO >> 32;
}

void random_fill(u64 *state, void *data, size_t size)
{
	for (u8 *byte = data; size--; byte++)
		*byte = random_next(state);
}

bool parse_number(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, text[1] == 'x' ? 16 : 10);
	return !errno && !*end;
}

int parse_choice(const char *word, const char *choices)
{
	for (int index = 0; *choices; index++) {
		size_t length = strcspn(choices, "|");

		if (strlen(word) == length && !memcmp(word, choices, length))
			return index;
		choices += length + !!choices[length];
	}
	return -1;
}

void list_insert(struct list *list, struct link *link, struct link *next)
{
	link->list = list;
	link->next = next;
	link->prev = next ? next->prev : list->last;
	*(link->prev ? &link->prev->next : &list->first) = link;
	*(next ? &next->prev : &list->last) = link;
}

void list_append(struct list *list, struct link *link)
{
	list_insert(list, link, NULL);
}

void list_remove(struct link *link)
{
	if (!link->list)
		return;
	*(link->prev ? &link->prev->next : &link->list->first) = link->next;
	*(link->next ? &link->next->prev : &link->list->last) = link->prev;
	link->list = NULL;
}

/* Where the key's entry is linked, or would be. */
static struct map_entry **map_slot(const struct map *map, u64 key)
{
	struct map_entry **slot = &map->buckets[(key * GOLDEN_RATIO >> 32) % map->num_buckets];

	while (*slot && (*slot)->key != key)
		slot = &(*slot)->next;
	return slot;
}

static void map_grow(struct map *map)
{
	struct map old = *map;

	map->num_buckets = old.num_buckets * 4 ?: 16;
	map->buckets = zalloc(map->num_buckets * sizeof(*map->buckets));
	for (size_t i = 0; i < old.num_buckets; i++) {
		for (struct map_entry *entry = old.buckets[i], *next; entry; entry = next) {
			next = entry->next;
			entry->next = NULL;
			*map_slot(map, entry->key) = entry;
		}
	}
	free(old.buckets);
}

void *map_get(const struct map *map, u64 key)
{
	struct map_entry *entry = map->count ? *map_slot(map, key) : NULL;

	return entry ? entry->value : NULL;
}

void map_set(struct map *map, u64 key, void *value)
{
	struct map_entry **slot;

	if (map->count == map->num_buckets)
		map_grow(map);
	slot = map_slot(map, key);
	if (!*slot) {
		*slot = zalloc(sizeof(**slot));
		(*slot)->key = key;
		map->count++;
	}
	(*slot)->value = value;
}

void map_remove(struct map *map, u64 key)
{
	struct map_entry **slot = map->count ? map_slot(map, key) : NULL;
	struct map_entry *entry = slot ? *slot : NULL;

	if (!entry)
		return;
	*slot = entry->next;
	free(entry);
	map->count--;
}

void map_for_each(const struct map *map, void (*visit)(void *value, void *data), void *data)
{
	for (size_t i = 0; i < map->num_buckets; i++)
		for (struct map_entry *entry = map->buckets[i]; entry; entry = entry->next)
			visit(entry->value, data);
}

void map_clear(struct map *map, void (*release)(void *value))
{
	struct map old = *map;

	*map = (struct map){};
	for (size_t i = 0; i < old.num_buckets; i++) {
		for (struct map_entry *entry = old.buckets[i], *next; entry; entry = next) {
			next = entry->next;
			if (release)
				release(entry->value);
			free(entry);
		}
	}
	free(old.buckets);
}

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static u64 due_time(struct link *link)
{
	return container_of(link, struct timer, link)->due;
}

void timer_start(struct timer *timer, u64 due)
{
	struct link *next = NULL;

	timer_stop(timer);
	timer->due = due;
	/* Nearly every timer is one of the soonest, or the last. */
	if (timers.last && due_time(timers.last) > due)
		for (next = timers.first; due_time(next) <= due; next = next->next)
			;
	list_insert(&timers, &timer->link, next);
}

void timer_stop(struct timer *timer)
{
	list_remove(&timer->link);
}

void timers_run(void)
{
	u64 now = timers.first ? now_ns() : 0;
	struct timer *timer;

	while ((timer = list_first(&timers, struct timer, link)) && timer->due <= now) {
		timer_stop(timer);
		timer->expire(timer);
	}
}

bool timers_next(u64 *due)
{
	if (timers.first)
		*due = due_time(timers.first);
	return timers.first;
}
