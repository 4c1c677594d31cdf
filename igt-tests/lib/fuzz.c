// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "fuzz_ops.h"

#define THREADS		4
#define MAX_OPS		32
#define DAMAGE_ONE_IN	8
#define RELEASE_US	30000
#define AFFORDABLE	(4 * MIB)

/* Whatever happens to the low half of a pointer, it stays in its 4 GiB. */
#define REGION		(4096 * MIB)
#define SCRATCH_SIZE	(64 * KIB)

static const int file_counts[FUZZ_NUM_FILES] = {
	[FUZZ_RENDER] = 3, [FUZZ_PRIMARY] = 1, [FUZZ_FENCE] = FUZZ_POOL, [FUZZ_DMABUF] = FUZZ_POOL,
};

static struct {
	const struct fuzz_options *options;
	uint64_t max_bo_size;
	int files[FUZZ_NUM_FILES][FUZZ_POOL];
	int running;
	unsigned int num_ops, total_weight;
	struct tally {
		const struct fuzz_op *op;
		enum fuzz_file file;
		unsigned int calls, successes;
	} tallies[MAX_OPS];
} fuzz;

uint32_t fuzz_below(struct fuzzer *f, uint32_t limit)
{
	return (uint64_t)hars_petruska_f54_1_random(&f->random) * limit >> 32;
}

bool fuzz_one_in(struct fuzzer *f, uint32_t count)
{
	return !fuzz_below(f, count);
}

/* The kernel hands out the lowest free handle, so low ones are the likeliest to exist. */
uint32_t fuzz_handle(struct fuzzer *f)
{
	return 1 + fuzz_below(f, 1 + fuzz_below(f, FUZZ_POOL));
}

int fuzz_file(struct fuzzer *f, enum fuzz_file kind)
{
	return fuzz.files[kind][fuzz_below(f, file_counts[kind])];
}

void fuzz_keep_file(struct fuzzer *f, enum fuzz_file kind, int fd)
{
	dup3(fd, fuzz_file(f, kind), O_CLOEXEC);
	close(fd);
}

static uint32_t damaged(struct fuzzer *f, uint32_t word)
{
	static const uint32_t edges[] = {
		0, 1, 2, 3, 4, 8, 63, 64, 65, 255, 4095, 4096, 4097, 65536,
		INT32_MAX, (uint32_t)INT32_MIN, UINT32_MAX - 3, UINT32_MAX,
	};

	switch (fuzz_below(f, 4)) {
	case 0:
		return word ^ 1u << fuzz_below(f, 32);
	case 1:
		return word + fuzz_below(f, 9) - 4;
	default:
		return fuzz_pick(f, edges);
	}
}

void fuzz_damage(struct fuzzer *f, void *data, size_t size)
{
	uint32_t word;

	if (size < sizeof(word) || !fuzz_one_in(f, DAMAGE_ONE_IN))
		return;
	do {
		char *at = (char *)data + fuzz_below(f, size / sizeof(word)) * sizeof(word);

		memcpy(&word, at, sizeof(word));
		word = damaged(f, word);
		memcpy(at, &word, sizeof(word));
	} while (fuzz_one_in(f, 2));
}

uint64_t fuzz_pointer(struct fuzzer *f, const void *data, size_t size)
{
	char *copy = f->scratch + f->scratch_used;

	f->scratch_used += (size + 7) & ~7UL;
	memcpy(copy, data, size);
	fuzz_damage(f, copy, size);
	return to_user_pointer(copy);
}

int fuzz_ioctl(struct fuzzer *f, unsigned long request, void *args)
{
	fuzz_damage(f, args, _IOC_SIZE(request));
	return __neptune_ioctl(f->fd, request, args);
}

bool fuzz_too_costly(double bytes)
{
	return bytes > AFFORDABLE && bytes <= 16.0 * fuzz.max_bo_size;
}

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

/* Where there is no such file yet, or the device is away, /dev/null holds the place. */
static void open_files(void)
{
	struct drm_neptune_limits limits = { .max_bo_size = UINT32_MAX };
	struct drm_neptune_dev_query query = {
		DRM_NEPTUNE_QUERY_LIMITS, sizeof(limits), to_user_pointer(&limits),
	};

	for (int kind = 0; kind < FUZZ_NUM_FILES; kind++) {
		for (int i = 0; i < file_counts[kind]; i++) {
			int fd = kind == FUZZ_RENDER ? __neptune_open_node("renderD") :
				 kind == FUZZ_PRIMARY ? __neptune_open_node("card") : -1;

			if (fd >= 0)
				__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, NUM_RINGS, "fuzz");
			else
				fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
			igt_assert_fd(fd);
			fuzz.files[kind][i] = fd;
		}
	}
	__neptune_ioctl(fuzz.files[FUZZ_RENDER][0], DRM_IOCTL_NEPTUNE_DEV_QUERY, &query);
	fuzz.max_bo_size = limits.max_bo_size;
}

static bool releases(int fence)
{
	host_do("release");
	return sync_fence_wait(fence, 0) != -ETIME;
}

static void close_files(void)
{
	fuzz_hide_cursor(fuzz.files[FUZZ_PRIMARY][0]);
	for (int i = 0; i < file_counts[FUZZ_FENCE]; i++)
		wait_until(releases(fuzz.files[FUZZ_FENCE][i]));
	for (int kind = 0; kind < FUZZ_NUM_FILES; kind++)
		for (int i = 0; i < file_counts[kind]; i++)
			close(fuzz.files[kind][i]);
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
	open_files();

	for (int i = 0; i < THREADS; i++) {
		struct fuzzer *f = &fuzzers[i];

		f->random = testdev_sum_add(testdev_sum_add(TESTDEV_SUM_START, options->seed), i);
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
