// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>
#include <glob.h>
#include <limits.h>
#include <sys/syscall.h>

#include "workload.h"

#define MAX_CLIENTS	8
#define IMAGE_SIDE	64
#define RETRY_US	20000
/* Dozens of clients may share the machine. */
#define HUNG_MS		(6 * PATIENCE_MS)

struct round {
	int fd, fence;
	struct bo guest, host, blob;
	uint32_t *guest_map, *host_map;
};

struct load {
	bool stop;
	unsigned int successes;
	int count;
	struct client *clients[MAX_CLIENTS];
};

int __neptune_open_node(const char *prefix)
{
	char path[PATH_MAX];
	glob_t found;
	int fd;

	snprintf(path, sizeof(path), "/sys/bus/virtio/drivers/neptune/virtio*/../drm/%s*", prefix);
	if (glob(path, 0, NULL, &found))
		return -ENODEV;
	snprintf(path, sizeof(path), "/dev/dri%s", strrchr(found.gl_pathv[0], '/'));
	globfree(&found);
	fd = open(path, O_RDWR | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int __touch(void *address)
{
	return syscall(SYS_getcpu, address, NULL, NULL) ? -errno : 0;
}

static int read_capset(struct round *round)
{
	struct npt_capset capset;
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = TESTDEV_CAPSET_NEPTUNE,
		.addr = to_user_pointer(&capset),
		.size = sizeof(capset),
	};

	return __neptune_ioctl(round->fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args);
}

static int create_image(struct round *round)
{
	struct drm_neptune_format best = { .format = DRM_FORMAT_XRGB8888 };
	struct drm_neptune_dev_query query = {
		DRM_NEPTUNE_QUERY_FORMATS, sizeof(best), to_user_pointer(&best),
	};
	int error = __neptune_ioctl(round->fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query);
	struct drm_neptune_bo_create args = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.num_modifiers = 1,
		.modifiers = to_user_pointer(&best.modifier),
		.layout = { .width = IMAGE_SIDE, .height = IMAGE_SIDE, .format = best.format },
	};
	struct bo image;

	return error ?: __bo_create_from(round->fd, &args, &image);
}

static int transfer_texture(struct round *round)
{
	struct drm_virtgpu_resource_create create = texture_args(IMAGE_SIDE, IMAGE_SIDE);
	int error = __neptune_ioctl(round->fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &create);
	struct drm_virtgpu_3d_transfer_to_host transfer = {
		.bo_handle = create.bo_handle,
		.box = { .w = IMAGE_SIDE, .h = IMAGE_SIDE, .d = 1 },
	};

	return error ?: __neptune_ioctl(round->fd, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, &transfer);
}

static int map(const struct bo *bo, uint32_t **words)
{
	int error = __bo_map(bo, (void **)words);

	if (error)
		*words = NULL;
	return error ?: __touch(*words);
}

static int create_buffers(struct round *round)
{
	int fd = round->fd;

	return __bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_MAP_SHARE, BO_SIZE, &round->guest) ?:
	       __bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_MAP_SHARE, BO_SIZE, &round->host) ?:
	       __blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BLOB_MAP_SHARE, BO_SIZE, &round->blob) ?:
	       map(&round->guest, &round->guest_map) ?: map(&round->host, &round->host_map);
}

/* The value travels from ring to ring, and from buffer to buffer. */
static int run_jobs(struct round *round, uint32_t value)
{
	struct job first[] = { { .ring = 1 }, { .ring = 2 } }, last = { .ring = 3 };
	struct drm_virtgpu_execbuffer args;
	int error;

	job_fill(&first[0], &round->blob, value);
	job_write(&first[0], &round->blob);
	job_copy(&first[1], &round->host, &round->blob);
	job_read(&first[1], &round->blob);
	job_write(&first[1], &round->host);
	job_copy(&last, &round->guest, &round->host);
	job_read(&last, &round->host);
	job_write(&last, &round->guest);

	args = execbuffer_args(&last);
	args.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;
	error = __jobs_submit(round->fd, first, ARRAY_SIZE(first)) ?:
		__neptune_ioctl(round->fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args);
	if (error)
		return error;

	round->fence = args.fence_fd;
	if (sync_fence_wait(round->fence, HUNG_MS))
		return WORKLOAD_HUNG;
	return fence_result(round->fence);
}

/* Wrong contents need an excuse: the context has to know that something failed. */
static int check_contents(struct round *round, uint32_t value)
{
	struct drm_neptune_ctx_get_state state = {};
	size_t last = BO_SIZE / sizeof(value) - 1;
	int error = __touch(round->host_map + last - 1);

	if (error || (round->guest_map[last] == value && round->host_map[last] == value))
		return error;
	return __neptune_ioctl(round->fd, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &state) ?:
	       state.state == DRM_NEPTUNE_CTX_HEALTHY ? WORKLOAD_CORRUPTED : -EIO;
}

int __workload_round(void)
{
	struct round round = { .fd = __neptune_open_node("renderD"), .fence = -1 };
	uint32_t value = now_ns() | 1;
	int error;

	if (round.fd < 0)
		return round.fd;
	error = read_capset(&round) ?:
		__neptune_ctx_create(round.fd, TESTDEV_CAPSET_NEPTUNE, NUM_RINGS, "workload") ?:
		create_image(&round) ?: transfer_texture(&round) ?: create_buffers(&round) ?:
		run_jobs(&round, value) ?: check_contents(&round, value);

	if (round.guest_map)
		neptune_munmap(round.guest_map);
	if (round.host_map)
		neptune_munmap(round.host_map);
	if (round.fence >= 0)
		close(round.fence);
	close(round.fd);
	return error;
}

static void repeat_rounds(struct load *load)
{
	while (!__atomic_load_n(&load->stop, __ATOMIC_RELAXED)) {
		int error = __workload_round();

		igt_assert_neq(error, WORKLOAD_HUNG);
		igt_assert_neq(error, WORKLOAD_CORRUPTED);
		if (error)
			usleep(RETRY_US);
		else
			__atomic_fetch_add(&load->successes, 1, __ATOMIC_RELAXED);
	}
}

struct load *load_start(int clients)
{
	struct load *load = shared_alloc(sizeof(*load));

	igt_assert_lte(clients, MAX_CLIENTS);
	for (; load->count < clients; load->count++) {
		load->clients[load->count] = client_alloc();
		client_fork(load->clients[load->count])
			repeat_rounds(load);
	}
	load_wait_progress(load);
	return load;
}

void load_wait_progress(const struct load *load)
{
	/* A round that has all but ended does not count. */
	unsigned int enough = __atomic_load_n(&load->successes, __ATOMIC_RELAXED) + load->count;

	wait_until(__atomic_load_n(&load->successes, __ATOMIC_RELAXED) > enough);
}

void load_stop(struct load *load)
{
	__atomic_store_n(&load->stop, true, __ATOMIC_RELAXED);
	for (int i = 0; i < load->count; i++)
		client_finish(load->clients[i]);
}
