// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Blobs take turns in the host memory window.");

#define HUGE_PAGE	(2 * MIB)
#define NUM_COPIES	2000
#define THP_SETTING	"/sys/kernel/mm/transparent_hugepage/enabled"

/* What Neptune's Wine driver asks for: 2 MiB of commands and a header. */
#define WINE_RING_DATA	(2 * MIB)
#define WINE_RING_SIZE	0x201000
#define APPLE_PAGE	(16 * KIB)

struct blob {
	struct bo bo;
	uint32_t *map;
};

static struct blob blob_map_new(int fd, uint64_t size)
{
	struct blob blob = { .bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, size) };

	blob.map = bo_map(&blob.bo);
	return blob;
}

static void blob_free(const struct blob *blob)
{
	neptune_munmap(blob->map);
	bo_close(&blob->bo);
}

/* The child starts with no mappings, so it can map a blob of any size. */
static void evict_all(int fd)
{
	igt_fork(child, 1) {
		struct bo whole = bo_create(fd, DRM_NEPTUNE_BO_HOST, neptune_window(fd).size);
		uint32_t *map;

		neptune_munmap_all();
		map = bo_map(&whole);
		fill_words(map, PAGE, ~PATTERN);
		bo_close(&whole);
	}
	igt_waitchildren();
}

/* A few words stand for the whole: the first, the last and one between. */
static size_t sample(const struct blob *blob, int i)
{
	return (blob->bo.size / sizeof(*blob->map) - 1) * i / 2;
}

static void stamp(const struct blob *blob, uint32_t value)
{
	for (int i = 0; i <= 2; i++)
		blob->map[sample(blob, i)] = value + i;
}

static void assert_stamp(const struct blob *blob, uint32_t value)
{
	for (int i = 0; i <= 2; i++)
		igt_assert_eq_u32(blob->map[sample(blob, i)], value + i);
}

static uint32_t host_word(const struct bo *bo, uint64_t offset)
{
	return host_get("value", "peek %u %" PRIu64, bo->resource, offset);
}

static void test_only_when_mapped(void)
{
	int fd = neptune_open_context();
	struct drm_neptune_window before = neptune_window(fd);
	struct bo half = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, before.size / 2);

	bo_create(fd, DRM_NEPTUNE_BO_HOST, before.size);
	bo_export(&half);
	host_sync();
	igt_assert_lte_u64(neptune_window(fd).used, before.used);
	igt_assert_eq(host_get("mapped", "resource %u", half.resource), 0);

	assert_words(bo_map(&half), PAGE, 0);
	igt_assert_lte_u64(half.size, neptune_window(fd).used);
	igt_assert_eq(host_get("mapped", "resource %u", half.resource), 1);
}

static void test_four_times(void)
{
	int fd = neptune_open_context();
	struct drm_neptune_window before = neptune_window(fd);
	int64_t strays = host_counter("stray_writes");
	struct blob blobs[32];
	const int count = ARRAY_SIZE(blobs);

	for (int i = 0; i < count; i++) {
		blobs[i] = blob_map_new(fd, 4 * before.size / count);
		stamp(&blobs[i], i << 8);
	}
	for (int i = 0; i < count; i++) {
		assert_stamp(&blobs[i], i << 8);
		stamp(&blobs[i], i << 16);
	}
	for (int i = count - 1; i >= 0; i--) {
		igt_assert_eq_u32(host_word(&blobs[i].bo, 0), i << 16);
		assert_stamp(&blobs[i], i << 16);
	}
	igt_assert_lte_u64(before.evictions + count * 3 / 4, neptune_window(fd).evictions);
	igt_assert_eq(host_counter("stray_writes"), strays);
}

/* A write that lands after its blob has left the window would be lost. */
static void count_in_own_blobs(void)
{
	const uint32_t turns = 6, writes = 20000;
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 5 * 2;
	struct blob blobs[] = { blob_map_new(fd, size), blob_map_new(fd, size) };

	for (uint32_t turn = 0; turn < turns * ARRAY_SIZE(blobs); turn++) {
		uint32_t *counter = blobs[turn % ARRAY_SIZE(blobs)].map;

		for (uint32_t i = 0; i < writes; i++)
			__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
	}
	for (size_t i = 0; i < ARRAY_SIZE(blobs); i++)
		igt_assert_eq_u32(blobs[i].map[0], turns * writes);
}

static void test_contended(void)
{
	int64_t strays = host_counter("stray_writes");

	igt_fork(child, 4)
		count_in_own_blobs();
	igt_waitchildren();
	igt_assert_eq(host_counter("stray_writes"), strays);
}

/* Goes on until the rival is through too. Without turns, each few bytes cost an eviction. */
static void copy_beside_rival(uint32_t *own, const uint32_t *rivals, uint64_t most_evictions)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 5 * 2;
	struct blob from = blob_map_new(fd, size), to = blob_map_new(fd, size);

	fill_words(from.map, BO_SIZE, PATTERN);
	while (*own < NUM_COPIES || __atomic_load_n(rivals, __ATOMIC_RELAXED) < NUM_COPIES) {
		memcpy(to.map, from.map, BO_SIZE);
		if (neptune_window(fd).evictions > most_evictions) {
			__atomic_store_n(own, NUM_COPIES, __ATOMIC_RELAXED);
			igt_assert_f(false, "the copies evict each other\n");
		}
		/* Only copies beside the rival's count. */
		if (!*own || __atomic_load_n(rivals, __ATOMIC_RELAXED))
			__atomic_fetch_add(own, 1, __ATOMIC_RELAXED);
	}
	assert_words(to.map, BO_SIZE, PATTERN);
}

static void test_take_turns(void)
{
	uint64_t most_evictions = neptune_window(neptune_open()).evictions + NUM_COPIES;
	uint32_t *copies = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
				-1, 0);

	igt_assert(copies != MAP_FAILED);
	igt_fork(child, 2)
		copy_beside_rival(&copies[child], &copies[!child], most_evictions);
	igt_waitchildren();
	munmap(copies, PAGE);
}

/*
 * A reset marks blobs as lost in the order of their ids, while the host still
 * runs. Unused blobs draw that out, so that late ones get to evict early ones.
 */
static void evict_during_reset(void)
{
	const int num_unused = 5000;
	struct blob early[256], late[ARRAY_SIZE(early)];
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / ARRAY_SIZE(early), evictions;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		early[i] = blob_map_new(fd, size);
	for (int i = 0; i < num_unused; i++)
		blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(late); i++)
		late[i] = blob_map_new(fd, size);
	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		early[i].map[0] = 1;
	evictions = neptune_window(fd).evictions;

	igt_fork(child, 1)
		for (size_t i = 0; i < ARRAY_SIZE(late); i++)
			late[i].map[0] = 1;
	wait_until(neptune_window(fd).evictions > evictions);
	neptune_reset();
	igt_waitchildren();

	for (size_t i = 0; i < ARRAY_SIZE(early); i++) {
		neptune_munmap(early[i].map);
		neptune_munmap(late[i].map);
	}
	close(fd);
}

static void test_evict_during_reset(void)
{
	for (int i = 0; i < 2; i++)
		evict_during_reset();
}

static void test_fragmentation(void)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size;
	struct blob blobs[16], half;
	const int count = ARRAY_SIZE(blobs);

	for (int i = 0; i < count; i++) {
		blobs[i] = blob_map_new(fd, size / count);
		stamp(&blobs[i], i << 8);
	}
	for (int i = 0; i < count; i += 2)
		blob_free(&blobs[i]);

	half = blob_map_new(fd, size / 2);
	stamp(&half, PATTERN);
	evict_all(fd);

	for (int i = 1; i < count; i += 2)
		assert_stamp(&blobs[i], i << 8);
	assert_stamp(&half, PATTERN);
}

static void test_never_together(void)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 2 + HUGE_PAGE;
	struct blob first = blob_map_new(fd, size);
	struct bo second = bo_create(fd, DRM_NEPTUNE_BO_HOST, size);
	void *map;

	stamp(&first, PATTERN);
	igt_assert_eq(__bo_map(&second, &map), -ENOSPC);
	igt_assert_eq(__neptune_mmap(bo_export(&second), 0, getpagesize(), &map), -ENOSPC);
	igt_assert_eq(__bo_map(&first.bo, &map), 0);
	neptune_munmap(map);

	/* It may take the other's place. */
	igt_assert(mmap(first.map, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd,
			bo_mmap_offset(&second)) == first.map);
	assert_words(first.map, PAGE, 0);
}

/* A blob that stands for an object of the host's, as a command ring does not. */
static struct blob object_map_new(int fd, uint64_t id, uint64_t size)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = BLOB_MAP_SHARE,
		.blob_id = id,
		.size = size,
	};
	struct job export = {};
	struct blob blob;

	job_export(&export, id, size);
	job_run(fd, &export);
	igt_assert_eq(__blob_create_from(fd, &args, &blob.bo), 0);
	blob.map = bo_map(&blob.bo);
	return blob;
}

static bool is_mapped(const struct blob *blob)
{
	return host_get("mapped", "resource %u", blob->bo.resource);
}

static void test_rings_last(void)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 8;
	struct blob ring, objects[16];

	evict_all(fd);
	ring = blob_map_new(fd, size);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		objects[i] = object_map_new(fd, i + 1, size);
		igt_assert(is_mapped(&ring));
	}
	igt_assert(!is_mapped(&objects[0]));
}

/* Sparing the rings must not make the two ends of a copy evict each other for ever. */
static void test_copy_beside_rings(void)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 8 * 3;
	struct blob from, to;

	evict_all(fd);
	blob_map_new(fd, size);
	from = object_map_new(fd, 1, size);
	stamp(&from, PATTERN);
	to = object_map_new(fd, 2, size);
	to.map[0] = from.map[0];
	igt_assert(is_mapped(&from) && is_mapped(&to));
}

static struct blob blob_create_and_settle(int fd, uint64_t size)
{
	struct blob blob = { .bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, size) };

	host_sync();
	return blob;
}

static void test_map_early(void)
{
	int fd = neptune_open_context();
	struct blob blob = blob_create_and_settle(fd, BO_SIZE);

	igt_assert(is_mapped(&blob));
	blob.map = bo_map(&blob.bo);
	stamp(&blob, PATTERN);
	igt_assert_eq_u32(host_word(&blob.bo, 0), PATTERN);

	blob = blob_create_and_settle(fd, neptune_window(fd).size / 4);
	igt_assert(!is_mapped(&blob));
}

/* Straight after a bind, when nothing is known of how fast the host unmaps. */
static void test_closed_beside_traffic(void)
{
	struct blob closed;
	int fd, maps = 0;

	neptune_rebind();
	fd = neptune_open_context();
	closed = blob_map_new(fd, neptune_window(fd).size / 4);
	blob_free(&closed);
	while (host_has_resource(closed.bo.resource)) {
		igt_assert_lt(maps++, 8);
		blob_map_new(fd, PAGE);
	}
}

static void test_private_eviction(void)
{
	int fd = neptune_open_context();
	struct blob blob = blob_map_new(fd, 2 * getpagesize());
	uint32_t *private = mmap(NULL, blob.bo.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd,
				 bo_mmap_offset(&blob.bo));

	igt_assert(private != MAP_FAILED);
	stamp(&blob, PATTERN);
	private[0] = 1;
	igt_assert_eq_u32(private[sample(&blob, 2)], PATTERN + 2);

	igt_assert_eq(madvise(private, blob.bo.size, MADV_DONTFORK), 0);
	evict_all(fd);
	igt_assert(!is_mapped(&blob));
	igt_assert_eq_u32(private[0], 1);
	igt_assert_eq_u32(private[sample(&blob, 2)], PATTERN + 2);
	assert_stamp(&blob, PATTERN);
	munmap(private, blob.bo.size);
}

static void test_too_large(void)
{
	int fd = neptune_open_context();
	struct blob small = blob_map_new(fd, BO_SIZE);
	struct drm_neptune_window before = neptune_window(fd);
	struct bo large = bo_create(fd, DRM_NEPTUNE_BO_HOST, before.size + PAGE);
	void *map;

	stamp(&small, PATTERN);
	igt_assert_eq(__bo_map(&large, &map), -ENOSPC);
	igt_assert_eq(__neptune_mmap(bo_export(&large), 0, large.size, &map), -ENOSPC);
	igt_assert_eq_u64(neptune_window(fd).evictions, before.evictions);
	assert_stamp(&small, PATTERN);
}

static void test_dmabuf_eviction(void)
{
	int owner = neptune_open_context(), fd = neptune_open_context();
	uint64_t most = neptune_window(fd).size / 4 * 3;
	struct blob shared = { .bo = bo_create(owner, DRM_NEPTUNE_BO_HOST, most) };
	int dmabuf = bo_export(&shared.bo);
	uint32_t *tail = neptune_mmap(dmabuf, most - getpagesize(), getpagesize());
	const size_t last = getpagesize() / sizeof(*tail) - 1;

	shared.map = neptune_mmap(dmabuf, 0, most);
	close(dmabuf);
	bo_close(&shared.bo);
	stamp(&shared, PATTERN);
	igt_assert_eq_u32(tail[last], PATTERN + 2);

	/* With stale page tables, these accesses would reach the other blob. */
	evict_all(fd);
	igt_assert(!is_mapped(&shared));
	igt_assert_eq_u32(tail[last], PATTERN + 2);
	assert_stamp(&shared, PATTERN);
	evict_all(fd);
	igt_fork(child, 1)
		stamp(&shared, 0);
	igt_waitchildren();
	assert_stamp(&shared, 0);
}

/* Sends one command through a ring that lies in @blob as Wine lays it out. */
static void use_command_ring(const struct blob *blob)
{
	struct npt_ring_create create = {
		NPT_HEADER(NPT_RING_CREATE, create),
		.id = 1,
		.resource = blob->bo.resource,
		.head_offset = NPT_RING_HEAD,
		.tail_offset = NPT_RING_TAIL,
		.status_offset = NPT_RING_STATUS,
		.workaround_offset = NPT_RING_WORKAROUND,
		.buffer_offset = NPT_RING_DATA,
		.buffer_size = WINE_RING_DATA,
	};
	struct npt_ring_id notify = { NPT_HEADER(NPT_RING_NOTIFY, notify), .id = create.id };
	struct npt_ring_id destroy = { NPT_HEADER(NPT_RING_DESTROY, destroy), .id = create.id };
	struct testdev_mark mark = { NPT_HEADER(TESTDEV_MARK, mark), .tag = 1 };
	struct job start = {}, wake = {}, stop = {};

	job_command(&start, &create.hdr);
	job_command(&wake, &notify.hdr);
	job_command(&stop, &destroy.hdr);

	job_exec_run(blob->bo.fd, &start);
	memcpy((char *)blob->map + NPT_RING_DATA, &mark, sizeof(mark));
	__atomic_store_n(&blob->map[NPT_RING_TAIL / sizeof(*blob->map)], sizeof(mark),
			 __ATOMIC_SEQ_CST);
	job_exec(blob->bo.fd, &wake);
	host_wait_arrival(mark.tag);
	job_exec_run(blob->bo.fd, &stop);
}

static void test_alignment(const char *host_settings)
{
	static const uint64_t sizes[] = { PAGE, 5 * PAGE, WINE_RING_SIZE };
	int fd, alignment;
	struct blob blob;

	rebind_with(host_settings);
	fd = virtgpu_open_context(0);
	igt_assert_eq(neptune_device(fd).blob_alignment, APPLE_PAGE);
	igt_assert_eq(__virtgpu_getparam(fd, VIRTGPU_PARAM_BLOB_ALIGNMENT, &alignment), 0);
	igt_assert_eq(alignment, APPLE_PAGE);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint64_t last = sizes[i] - sizeof(*blob.map);

		blob.bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, sizes[i]);
		blob.map = neptune_mmap(fd, bo_mmap_offset(&blob.bo), sizes[i]);
		blob.map[last / sizeof(*blob.map)] = PATTERN;
		igt_assert_eq_u32(host_word(&blob.bo, last), PATTERN);
		igt_assert_eq(host_get("size", "resource %u", blob.bo.resource) % APPLE_PAGE, 0);
		igt_assert_eq(host_get("offset", "resource %u", blob.bo.resource) % APPLE_PAGE, 0);
	}
	use_command_ring(&blob);
}

static bool has_huge_pages(void)
{
	char *setting = igt_sysfs_get(AT_FDCWD, THP_SETTING);
	bool enabled = setting && !strstr(setting, "[never]");

	free(setting);
	return enabled;
}

/* Small entries need a page of page table for each 2 MiB, and huge ones need none. */
static void test_huge_pages(void)
{
	int fd = neptune_open_context();
	uint64_t size = neptune_window(fd).size / 2, count = size / HUGE_PAGE;
	struct blob small = blob_map_new(fd, PAGE), large;
	int64_t tables = file_field("/proc/self/status", "VmPTE:") * KIB;

	igt_require(has_huge_pages());
	stamp(&small, 0);
	large = blob_map_new(fd, size);
	for (uint64_t i = 0; i < count; i++)
		large.map[i * HUGE_PAGE / sizeof(*large.map)] = i;
	igt_assert_lt_u64(file_field("/proc/self/status", "VmPTE:") * KIB,
			  tables + count * PAGE / 4);

	igt_fork(child, 1)
		igt_assert_eq_u32(large.map[HUGE_PAGE / sizeof(*large.map)], 1);
	igt_waitchildren();

	evict_all(fd);
	for (uint64_t i = 0; i < count; i++)
		igt_assert_eq_u32(large.map[i * HUGE_PAGE / sizeof(*large.map)], i);
}

/* Once the kernel tracks dirty pages, a mapping is read-only until it is written. */
static void test_write_protected(void)
{
	int fd = neptune_open_context(), refs = open("/proc/self/clear_refs", O_WRONLY);
	struct blob blob = blob_map_new(fd, 2 * HUGE_PAGE + PAGE);

	igt_assert_eq(mprotect(blob.map, blob.bo.size, PROT_READ), 0);
	igt_assert_eq_u32(*(volatile uint32_t *)blob.map, 0);
	igt_assert_eq(mprotect(blob.map, blob.bo.size, PROT_READ | PROT_WRITE), 0);
	igt_assert_eq(write(refs, "4", 1), 1);
	stamp(&blob, PATTERN);
	close(refs);

	evict_all(fd);
	assert_stamp(&blob, PATTERN);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("Creating and exporting a large blob takes no space; using it does.");
	neptune_subtest("only-when-mapped")
		test_only_when_mapped();

	igt_describe("A blob is mapped along with its create, while the window is nearly empty.");
	neptune_subtest("map-early")
		test_map_early();

	igt_describe("The host gets a closed blob back although others are mapped all the time.");
	neptune_subtest("closed-beside-traffic")
		test_closed_beside_traffic();

	igt_describe("Blobs of four times the window are mapped at once, and keep their contents.");
	neptune_subtest("four-times")
		test_four_times();

	igt_describe("Clients that evict each other's blobs make progress and lose no write.");
	neptune_subtest("contended")
		test_contended();

	igt_describe("Two clients whose copies do not fit the window together both get on.");
	neptune_subtest("take-turns")
		test_take_turns();

	igt_describe("A blob that a reset has lost is unmapped before its space is reused.");
	neptune_subtest("evict-during-reset")
		test_evict_during_reset();

	igt_describe("A window full of holes takes a blob of half its size, and of its full size.");
	neptune_subtest("fragmentation")
		test_fragmentation();

	igt_describe("A process cannot map two blobs that do not fit the window together.");
	neptune_subtest("never-together")
		test_never_together();

	igt_describe("Shared memory, which command rings are in, is evicted after other blobs.");
	neptune_subtest("rings-last")
		test_rings_last();

	igt_describe("It does make room for both ends of a copy.");
	neptune_subtest("copy-beside-rings")
		test_copy_beside_rings();

	igt_describe("Eviction revokes a private mapping, but for the pages that it has copied.");
	neptune_subtest("private-eviction")
		test_private_eviction();

	igt_describe("A blob larger than the window gets ENOSPC, and evicts nothing.");
	neptune_subtest("too-large")
		test_too_large();

	igt_describe("Eviction revokes whole, partial and inherited mappings of a dma-buf.");
	neptune_subtest("dmabuf-eviction")
		test_dmabuf_eviction();

	igt_describe("Sizes and offsets suit a host with 16 KiB pages, and Wine's ring works.");
	neptune_subtest("alignment-16k")
		test_alignment("alignment=16384");

	igt_describe("The same, where the host does not say so and the operator does.");
	neptune_subtest("alignment-parameter") {
		/* The bind that undoes this comes last, once the parameter is back. */
		rebind_with("page=16384");
		neptune_set_param("blob_alignment", APPLE_PAGE);
		test_alignment("page=16384");
	}

	igt_describe("A large blob gets 2 MiB page-table entries, which eviction revokes.");
	neptune_subtest("huge-pages")
		test_huge_pages();

	igt_describe("A write gets through entries that were made read-only, be they huge or not.");
	neptune_subtest("write-protected")
		test_write_protected();
}
