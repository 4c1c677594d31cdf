// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("A full window, on hosts that do not say whether they can map a blob twice.");

/* The window holds this many blobs, less one for the ring's sake. */
#define PER_WINDOW	8
#define MAX_BLOBS	(PER_WINDOW + PER_WINDOW / 2)
#define LARGE_PAGE	(16 * KIB)

struct mapped {
	struct bo bo;
	uint32_t *words;
};

/* As Venus makes them: not shareable, and with a blob id unless it is a command ring. */
static int __map_new(int fd, uint64_t blob_id, uint64_t size, struct mapped *blob)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.blob_id = blob_id,
		.size = size,
	};
	struct job export = {};
	int error;

	if (blob_id) {
		job_export(&export, blob_id, size);
		args.cmd = to_user_pointer(export.stream);
		args.cmd_size = export.stream_size;
	}
	igt_assert_eq(__blob_create_from(fd, &args, &blob->bo), 0);
	error = __bo_map(&blob->bo, (void **)&blob->words);
	if (error) {
		bo_close(&blob->bo);
		return error;
	}
	igt_assert_eq(__touch(blob->words), 0);
	blob->words[1] = PATTERN + blob->bo.resource;
	return 0;
}

static struct mapped map_new(int fd, uint64_t blob_id, uint64_t size)
{
	struct mapped blob;

	igt_assert_eq(__map_new(fd, blob_id, size, &blob), 0);
	return blob;
}

static void unmap(const struct mapped *blob)
{
	neptune_munmap(blob->words);
	bo_close(&blob->bo);
}

static void assert_intact(const struct mapped *blob)
{
	igt_assert_f(!__touch(blob->words), "resource %u would raise SIGBUS\n", blob->bo.resource);
	igt_assert_eq_u32(blob->words[1], PATTERN + blob->bo.resource);
}

static void test_maps_once(void)
{
	struct mapped ring = map_new(virtgpu_open_context(0), 0, BO_SIZE), blobs[MAX_BLOBS];
	int fd = virtgpu_open_context(0), count = 0, error = 0;
	uint64_t size = neptune_window(fd).size / PER_WINDOW;

	while (count < MAX_BLOBS && !(error = __map_new(fd, count + 1, size, &blobs[count])))
		count++;
	assert_intact(&ring);
	for (int i = 0; i < count; i++)
		assert_intact(&blobs[i]);
	igt_assert_eq(error, -ENOSPC);
	igt_assert_eq(count, PER_WINDOW - 1);

	/* The space of a closed blob can be had at once, though a worker frees it. */
	for (int i = 0; i < 8; i++) {
		unmap(&blobs[0]);
		igt_assert_eq(__map_new(fd, MAX_BLOBS + i, size, &blobs[0]), 0);
	}
	for (int i = 0; i < count; i++)
		assert_intact(&blobs[i]);
}

static void test_maps_twice(void)
{
	struct mapped ring = map_new(virtgpu_open_context(0), 0, BO_SIZE), blobs[MAX_BLOBS];
	struct hostctl_command evicted = { .type = VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB };
	int fd = virtgpu_open_context(0);
	struct host_log log;
	char *traits;

	for (int i = 0; i < MAX_BLOBS; i++)
		blobs[i] = map_new(fd, i + 1, neptune_window(fd).size / PER_WINDOW);
	for (int i = 0; i < MAX_BLOBS; i++)
		assert_intact(&blobs[i]);
	assert_intact(&ring);

	log = host_log_read();
	evicted.resource = ring.bo.resource;
	igt_assert_f(!host_log_count(&log, &evicted), "the command ring was evicted\n");

	traits = neptune_debugfs_read("host");
	igt_assert(strstr(traits, "maps_twice probed"));
	free(traits);
}

static void test_unknown_host(void)
{
	int64_t contexts = host_counter("ctx_create");
	int fd = virtgpu_open_context(0);
	struct bo half = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, neptune_window(fd).size / 2);

	wait_until(host_has_resource(half.resource) &&
		   host_get("mapped", "resource %u", half.resource));
	bo_close(&half);

	/* That opens two more, and the probe would open a fourth. */
	test_maps_once();
	igt_assert_eq(host_counter("ctx_create"), contexts + 3);
}

static void test_refused_once(void)
{
	int64_t maps = host_counter("resource_map_blob");
	struct bo bo = blob_create(virtgpu_open_context(0), VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	void *map;

	for (int i = 0; i < 3; i++)
		igt_assert_lt(__bo_map(&bo, &map), 0);
	igt_assert_eq(host_counter("resource_map_blob"), maps + 1);
}

static void test_large_pages(void)
{
	int fd = virtgpu_open_context(0);
	struct mapped blobs[MAX_BLOBS];

	for (int i = 0; i < MAX_BLOBS; i++)
		blobs[i] = map_new(fd, i + 1, (2 * i + 1) * LARGE_PAGE);
	for (int i = 0; i < MAX_BLOBS; i += 2) {
		unmap(&blobs[i]);
		blobs[i] = map_new(fd, i + 1, neptune_window(fd).size / PER_WINDOW + LARGE_PAGE);
	}
	for (int i = 0; i < MAX_BLOBS; i++)
		assert_intact(&blobs[i]);
}

int igt_main()
{
	igt_describe("If a second map is refused, mmap() gives ENOSPC and nobody loses a blob.");
	neptune_subtest("refused") {
		host_assume("extension=off remap=refuse");
		test_maps_once();
	}

	igt_describe("The same if a second map seems to work, and maps nothing.");
	neptune_subtest("empty") {
		host_assume("extension=off remap=empty");
		test_maps_once();
	}

	igt_describe("If a second map works, blobs are evicted, and a command ring is not.");
	neptune_subtest("works") {
		host_assume("extension=off remap=yes");
		test_maps_twice();
	}

	igt_describe("An unknown host maps each blob with its create, and is never probed.");
	neptune_subtest("unknown-host") {
		host_assume("extension=off identity=unknown remap=yes");
		test_unknown_host();
	}

	igt_describe("Nor is it asked again for a map that it has refused.");
	neptune_subtest("refused-once") {
		host_assume("extension=off identity=unknown page=65536");
		test_refused_once();
	}

	igt_describe("Blobs of whole 16 KiB pages get offsets that such a host can map.");
	neptune_subtest("large-pages") {
		host_assume("extension=off page=16384");
		test_large_pages();
	}
}
