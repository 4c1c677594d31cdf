// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "fuzzer.h"

#define DAMAGE_ONE_IN	8
#define AFFORDABLE	(4 * MIB)

const int fuzz_file_counts[FUZZ_NUM_FILES] = {
	[FUZZ_RENDER] = 3, [FUZZ_PRIMARY] = 1, [FUZZ_FENCE] = FUZZ_POOL, [FUZZ_DMABUF] = FUZZ_POOL,
};

int fuzz_files[FUZZ_NUM_FILES][FUZZ_POOL];
static uint64_t max_bo_size;

/* Where there is no such file yet, or the device is away, /dev/null holds the place. */
void fuzz_open_files(void)
{
	struct drm_neptune_limits limits = { .max_bo_size = UINT32_MAX };
	struct drm_neptune_dev_query query = {
		DRM_NEPTUNE_QUERY_LIMITS, sizeof(limits), to_user_pointer(&limits),
	};

	for (int kind = 0; kind < FUZZ_NUM_FILES; kind++) {
		for (int i = 0; i < fuzz_file_counts[kind]; i++) {
			int fd = kind == FUZZ_RENDER ? __neptune_open_node("renderD") :
				 kind == FUZZ_PRIMARY ? __neptune_open_node("card") : -1;

			if (fd >= 0)
				__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, NUM_RINGS, "fuzz");
			else
				fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
			igt_assert_fd(fd);
			fuzz_files[kind][i] = fd;
		}
	}
	__neptune_ioctl(fuzz_files[FUZZ_RENDER][0], DRM_IOCTL_NEPTUNE_DEV_QUERY, &query);
	max_bo_size = limits.max_bo_size;
}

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
	return fuzz_files[kind][fuzz_below(f, fuzz_file_counts[kind])];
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

/* A wait that times out has been carried out, and the core explains its own ioctls. */
static bool driver_refused(unsigned long request, int error)
{
	if ((request == DRM_IOCTL_NEPTUNE_BO_WAIT && error == -ETIMEDOUT) ||
	    (request == DRM_IOCTL_VIRTGPU_WAIT && error == -EBUSY))
		return false;
	return error && _IOC_NR(request) >= DRM_COMMAND_BASE && _IOC_NR(request) < DRM_COMMAND_END;
}

/* One call at a time, so that a line in the log is known to be that call's. */
static int audited_ioctl(struct fuzz_audit *audit, int fd, unsigned long request, void *args)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	char text[32];
	int error;

	pthread_mutex_lock(&lock);
	lseek(audit->log, 0, SEEK_END);
	error = __neptune_ioctl(fd, request, args);
	if (driver_refused(request, error)) {
		snprintf(text, sizeof(text), "refused with %d: ", error);
		audit->refused++;
		/* Readers stop at a line that another CPU has begun and not yet finished. */
		if (!poll_until(kernel_log_count(audit->log, text), 1000)) {
			igt_info("ioctl %#lx failed with %d in silence\n", _IOC_NR(request), error);
			audit->silent++;
		}
	}
	pthread_mutex_unlock(&lock);
	return error;
}

int fuzz_ioctl(struct fuzzer *f, unsigned long request, void *args)
{
	fuzz_damage(f, args, _IOC_SIZE(request));
	if (f->audit)
		return audited_ioctl(f->audit, f->fd, request, args);
	return __neptune_ioctl(f->fd, request, args);
}

bool fuzz_too_costly(double bytes)
{
	return bytes > AFFORDABLE && bytes <= 16.0 * max_bo_size;
}
