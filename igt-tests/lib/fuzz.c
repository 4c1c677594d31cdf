// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "fuzz.h"
#include "fuzz_kms.h"
#include "fuzz_render.h"

#define THREADS		4
#define MAX_OPS		32
#define RELEASE_US	30000

/* Whatever happens to the low half of a pointer, it stays in its 4 GiB. */
#define REGION		(4096 * MIB)
#define SCRATCH_SIZE	(64 * KIB)

static struct {
	const struct fuzz_options *options;
	int running;
	unsigned int num_ops, total_weight;
	struct tally {
		const struct fuzz_op *op;
		enum fuzz_file file;
		unsigned int calls, successes;
	} tallies[MAX_OPS];
} fuzz;

static struct tally *pick_op(struct fuzzer *f)
{
	uint32_t ticket = fuzz_below(f, fuzz.total_weight);
	struct tally *tally = fuzz.tallies;

	for (; ticket >= tally->op->weight; tally++)
		ticket -= tally->op->weight;
	return tally;
}

static void *run_thread(void *data)
{
	struct fuzzer *f = data;

	for (unsigned int i = 0; i < fuzz.options->calls; i++) {
		struct tally *tally = pick_op(f);

		/* The primary node takes the render ioctls too. */
		f->fd = fuzz_file(f, fuzz_one_in(f, 8) ? FUZZ_PRIMARY : tally->file);
		f->scratch_used = 0;
		__atomic_fetch_add(&tally->successes, !tally->op->run(f), __ATOMIC_RELAXED);
		__atomic_fetch_add(&tally->calls, 1, __ATOMIC_RELAXED);
	}
	for (int i = 0; i < FUZZ_POOL; i++)
		if (f->maps[i].address)
			munmap(f->maps[i].address, f->maps[i].size);
	__atomic_fetch_sub(&fuzz.running, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void add_ops(const struct fuzz_op *op, enum fuzz_file file)
{
	for (; op->name; op++) {
		igt_assert_lt(fuzz.num_ops, MAX_OPS);
		fuzz.tallies[fuzz.num_ops++] = (struct tally){ .op = op, .file = file };
		fuzz.total_weight += op->weight;
	}
}

static bool releases(int fence)
{
	host_do("release");
	return sync_fence_wait(fence, 0) != -ETIME;
}

static void close_files(void)
{
	fuzz_hide_cursor(fuzz_files[FUZZ_PRIMARY][0]);
	for (int i = 0; i < fuzz_file_counts[FUZZ_FENCE]; i++)
		wait_until(releases(fuzz_files[FUZZ_FENCE][i]));
	for (int kind = 0; kind < FUZZ_NUM_FILES; kind++)
		for (int i = 0; i < fuzz_file_counts[kind]; i++)
			close(fuzz_files[kind][i]);
}

static void report(void)
{
	for (unsigned int i = 0; i < fuzz.num_ops; i++) {
		const struct tally *tally = &fuzz.tallies[i];

		igt_debug("%s: %u of %u succeeded\n", tally->op->name, tally->successes,
			  tally->calls);
		igt_assert_f(tally->successes || !fuzz.options->honest_host,
			     "none of %u calls of %s succeeded\n", tally->calls, tally->op->name);
	}
}

void fuzz_run(const struct fuzz_options *options)
{
	char *reserved = mmap(NULL, 2 * REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *region = reserved + REGION - (uintptr_t)reserved % REGION;
	struct fuzzer fuzzers[THREADS] = {};
	pthread_t threads[THREADS];

	igt_assert(reserved != MAP_FAILED);
	memset(&fuzz, 0, sizeof(fuzz));
	fuzz.options = options;
	fuzz.running = THREADS;
	add_ops(fuzz_render_ops, FUZZ_RENDER);
	add_ops(fuzz_kms_ops, FUZZ_PRIMARY);
	fuzz_open_files();

	for (int i = 0; i < THREADS; i++) {
		struct fuzzer *f = &fuzzers[i];

		f->random = testdev_sum_add(testdev_sum_add(TESTDEV_SUM_START, options->seed), i);
		f->audit = options->audit;
		f->scratch = region + (i + 1) * MIB;
		igt_assert_eq(mprotect(f->scratch, SCRATCH_SIZE, PROT_READ | PROT_WRITE), 0);
		igt_assert_eq(pthread_create(&threads[i], NULL, run_thread, f), 0);
	}

	/* Damaged streams and event rings make jobs that would never end. */
	while (__atomic_load_n(&fuzz.running, __ATOMIC_ACQUIRE)) {
		usleep(RELEASE_US);
		hostctl("release");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	close_files();
	munmap(reserved, 2 * REGION);
	report();
}
