/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzer's operations draw on: numbers, shared files and damage. */
#ifndef NEPTUNE_FUZZER_H
#define NEPTUNE_FUZZER_H

#include "workload.h"

/* Handles, syncobjs and the like are drawn from this many. */
#define FUZZ_POOL	8

/* Threads replace these files under each other, but the numbers stay open. */
enum fuzz_file { FUZZ_RENDER, FUZZ_PRIMARY, FUZZ_FENCE, FUZZ_DMABUF, FUZZ_NUM_FILES };

/* Counts the driver's refusals, and those of them that gave no reason in @log. */
struct fuzz_audit {
	int log;
	unsigned int refused, silent;
};

/* One thread. */
struct fuzzer {
	struct fuzz_audit *audit;	/* or NULL */
	uint32_t random;
	int fd;		/* for this operation */
	char *scratch;
	size_t scratch_used;
	struct {
		void *address;
		size_t size;
	} maps[FUZZ_POOL];
};

struct fuzz_op {
	const char *name;
	unsigned int weight;
	/* Returns 0 or a negative errno. */
	int (*run)(struct fuzzer *f);
};

extern const int fuzz_file_counts[FUZZ_NUM_FILES];
extern int fuzz_files[FUZZ_NUM_FILES][FUZZ_POOL];

void fuzz_open_files(void);

uint32_t fuzz_below(struct fuzzer *f, uint32_t limit);
bool fuzz_one_in(struct fuzzer *f, uint32_t count);
#define fuzz_pick(f, array)	((array)[fuzz_below(f, ARRAY_SIZE(array))])
uint32_t fuzz_handle(struct fuzzer *f);

int fuzz_file(struct fuzzer *f, enum fuzz_file kind);
/* Puts @fd in the place of one of that kind, and closes it. */
void fuzz_keep_file(struct fuzzer *f, enum fuzz_file kind, int fd);

/* Now and then, replaces a word or two. */
void fuzz_damage(struct fuzzer *f, void *data, size_t size);
/*
 * Copies what an ioctl points to, perhaps damaged, to where a damaged pointer
 * can reach nothing else. The copy lasts for this operation.
 */
uint64_t fuzz_pointer(struct fuzzer *f, const void *data, size_t size);
int fuzz_ioctl(struct fuzzer *f, unsigned long request, void *args);

/* True of a size that the driver would accept, at the price of the guest's memory. */
bool fuzz_too_costly(double bytes);

#endif
