// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: sharing fence|semaphore|timeline|layout
 *
 * Two processes share memory and synchronize their work on it. With "layout", one
 * checks what the kernel tells an importer about an image.
 */
#include <drm_fourcc.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <xf86drm.h>

#include "gpu.h"
#include "neptune_drm.h"

#define SIZE		(16 << 20)
#define LAST_WORD	(SIZE / sizeof(uint32_t) - 1)
/* So that a reader which did not wait finds the writer still at work. */
#define FILLS		100
#define ROUNDS		6
#define RENDER_NODE	"/dev/dri/renderD128"

static int parent, channel[2];

static void send_fd(int fd)
{
	MUST(write(channel[1], &fd, sizeof(fd)));
}

static int receive_fd(void)
{
	int fd;

	EXPECT(read(channel[0], &fd, sizeof(fd)) == sizeof(fd));
	return MUST(pidfd_getfd(parent, fd, 0));
}

static bool fork_child(void)
{
	bool child;

	parent = MUST(pidfd_open(getpid(), 0));
	MUST(pipe(channel));
	child = !MUST(fork());
	close(channel[child]);
	return child;
}

static void await_child(void)
{
	int status;

	EXPECT(wait(&status) > 0 && !status);
}

static void fill_slowly(VkCommandBuffer commands, const struct buffer *buffer, uint32_t value)
{
	for (int i = 1; i <= FILLS; i++) {
		vkCmdFillBuffer(commands, buffer->handle, 0, SIZE, i < FILLS ? ~value : value);
		gpu_barrier(commands);
	}
}

static void copy_last_word(VkCommandBuffer commands, const struct buffer *from,
			   const struct buffer *to)
{
	VkBufferCopy word = { .srcOffset = SIZE - sizeof(uint32_t), .size = sizeof(uint32_t) };

	vkCmdCopyBuffer(commands, from->handle, to->handle, 1, &word);
	gpu_barrier(commands);
}

static void write_and_export(const struct gpu *gpu, bool as_fence)
{
	struct buffer shared = gpu_buffer(gpu, SIZE, -1);
	struct work work = { .commands = gpu_record(gpu) };

	/* Wait until the reader is ready. */
	send_fd(gpu_export_memory(gpu, shared.memory));
	while (!__atomic_load_n(shared.words, __ATOMIC_ACQUIRE))
		EXPECT(!usleep(1000) && !waitpid(-1, NULL, WNOHANG));

	if (as_fence)
		work.fence = gpu_fence(gpu);
	else
		work.signals[0] = gpu_semaphore(gpu, VK_SEMAPHORE_TYPE_BINARY);
	fill_slowly(work.commands, &shared, 0x1234);
	VK(gpu_submit(gpu, work));
	send_fd(as_fence ? gpu_export_fence(gpu, work.fence) :
			   gpu_export_semaphore(gpu, work.signals[0]));
	await_child();
}

static void import_and_read(const struct gpu *gpu, bool as_fence)
{
	struct buffer shared = gpu_buffer(gpu, SIZE, receive_fd()), own = gpu_buffer(gpu, 4, -1);
	struct work work = { .commands = gpu_record(gpu), .fence = gpu_fence(gpu) };

	copy_last_word(work.commands, &shared, &own);
	__atomic_store_n(shared.words, 1, __ATOMIC_RELEASE);
	if (as_fence)
		VK(gpu_wait_fence(gpu, gpu_import_fence(gpu, receive_fd())));
	else
		work.wait = gpu_import_semaphore(gpu, receive_fd());
	VK(gpu_submit(gpu, work));
	VK(gpu_wait_fence(gpu, work.fence));
	EXPECT(own.words[0] == 0x1234 && shared.words[LAST_WORD] == 0x1234);
}

static void test_sync_file(bool as_fence)
{
	bool child = fork_child();
	struct gpu gpu = gpu_open();

	(child ? import_and_read : write_and_export)(&gpu, as_fence);
}

/*
 * Venus exports no timeline semaphore, so each process has one of its own. They are
 * joined by a timeline syncobj, as a compositor and its clients are.
 */
static void test_timeline(void)
{
	int fd = MUST(open(RENDER_NODE, O_RDWR)), file;
	struct buffer shared, own;
	uint32_t joint, binary;
	VkSemaphore timeline;
	struct gpu gpu;
	bool child;

	MUST(drmSyncobjCreate(fd, 0, &joint));
	child = fork_child();
	MUST(drmSyncobjCreate(fd, 0, &binary));
	gpu = gpu_open();
	timeline = gpu_semaphore(&gpu, VK_SEMAPHORE_TYPE_TIMELINE);
	own = gpu_buffer(&gpu, 4, -1);
	shared = gpu_buffer(&gpu, SIZE, child ? receive_fd() : -1);
	if (!child)
		send_fd(gpu_export_memory(&gpu, shared.memory));

	for (uint64_t point = 1 + child; point <= ROUNDS; point += 2) {
		struct work work = {
			.commands = gpu_record(&gpu),
			.signals = { timeline },
			.signal_value = point,
			.fence = gpu_fence(&gpu),
		};

		if (point > 1) {
			MUST(drmSyncobjTimelineWait(fd, &joint, &(uint64_t){ point - 1 }, 1,
						    INT64_MAX,
						    DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE, NULL));
			MUST(drmSyncobjTransfer(fd, binary, 0, joint, point - 1, 0));
			MUST(drmSyncobjExportSyncFile(fd, binary, &file));
			work.wait = gpu_import_semaphore(&gpu, file);
		}
		copy_last_word(work.commands, &shared, &own);
		fill_slowly(work.commands, &shared, point);
		VK(gpu_submit(&gpu, work));
		MUST(drmSyncobjImportSyncFile(fd, binary, gpu_export_fence(&gpu, work.fence)));
		MUST(drmSyncobjTransfer(fd, joint, point, binary, 0, 0));

		VK(gpu_wait_timeline(&gpu, timeline, point));
		EXPECT(own.words[0] == point - 1);
	}
	if (!child)
		await_child();
}

static void test_layout(void)
{
	VkImageDrmFormatModifierListCreateInfoEXT modifiers = {
		STYPE(IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT), .drmFormatModifierCount = 1,
		.pDrmFormatModifiers = &(uint64_t){ DRM_FORMAT_MOD_LINEAR },
	};
	VkExternalMemoryImageCreateInfo external = {
		STYPE(EXTERNAL_MEMORY_IMAGE_CREATE_INFO), .pNext = &modifiers,
		.handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
	};
	VkImageCreateInfo create = {
		STYPE(IMAGE_CREATE_INFO), .pNext = &external, .imageType = VK_IMAGE_TYPE_2D,
		.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = { 250, 33, 1 }, .mipLevels = 1,
		.arrayLayers = 1, .samples = 1, .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
		.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
	};
	VkImageSubresource plane = { .aspectMask = VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT };
	int fd = MUST(open(RENDER_NODE, O_RDWR)), dmabuf;
	struct drm_neptune_bo_info info = {};
	struct gpu gpu = gpu_open();
	VkMemoryRequirements needs;
	VkSubresourceLayout place;
	VkImage image;

	VK(vkCreateImage(gpu.device, &create, NULL, &image));
	vkGetImageMemoryRequirements(gpu.device, image, &needs);
	vkGetImageSubresourceLayout(gpu.device, image, &plane, &place);
	dmabuf = gpu_export_memory(&gpu, gpu_allocate(&gpu, needs, image, -1));

	MUST(drmPrimeFDToHandle(fd, dmabuf, &info.handle));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info));
	EXPECT(!memcmp(&info.layout, &(struct drm_neptune_layout){
		DRM_FORMAT_MOD_LINEAR, 250, 33, DRM_FORMAT_ABGR8888, 1, { place.rowPitch },
		{ place.offset } }, sizeof(info.layout)));
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	if (!strcmp(name, "fence") || !strcmp(name, "semaphore"))
		test_sync_file(!strcmp(name, "fence"));
	else if (!strcmp(name, "timeline"))
		test_timeline();
	else if (!strcmp(name, "layout"))
		test_layout();
	else
		errx(2, "usage: sharing fence|semaphore|timeline|layout");
	return EXIT_SUCCESS;
}
