// SPDX-License-Identifier: GPL-2.0-only
/* The device helpers of the stand-in for libigt, on top of libdrm. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <drm/vgem_drm.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#include "igt_standin.h"

#define MAX_FILE_SIZE	(1 << 20)

#define must(call)	igt_assert_eq(call, 0)
#define error_of(call)	((call) ? -errno : 0)

/* Any generator will do: no test depends on the sequence. */
uint32_t hars_petruska_f54_1_random(uint32_t *state)
{
	return rand_r(state) << 16 ^ rand_r(state);
}

int igt_system_quiet(const char *command)
{
	char line[PATH_MAX];
	int status;

	snprintf(line, sizeof(line), "exec >/dev/null 2>&1; %s", command);
	status = system(line);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int igt_kmod_load(const char *name, const char *options)
{
	const char *command = standin_format("modprobe %s %s", name, options ?: "");

	return igt_system_quiet(command) ? -EINVAL : 0;
}

int igt_kmod_unload(const char *name)
{
	return igt_system_quiet(standin_format("rmmod %s", name)) ? -EBUSY : 0;
}

int drm_open_driver(int chipset)
{
	igt_assert_eq(chipset, DRIVER_VGEM);
	igt_require(!igt_kmod_load("vgem", NULL));
	for (int minor = 0; minor < DRM_MAX_MINOR; minor++) {
		int fd = open(standin_format(DRM_DEV_NAME, DRM_DIR_NAME, minor), O_RDWR);
		drmVersion *version = drmGetVersion(fd);
		bool found = version && !strcmp(version->name, "vgem");

		drmFreeVersion(version);
		if (found)
			return fd;
		close(fd);
	}
	igt_skip("vgem has no node\n");
}

int drm_reopen_driver(int fd)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = open(path, O_RDWR);
	igt_assert_fd(fd);
	return fd;
}

void igt_device_set_master(int fd)
{
	igt_require(!drmSetMaster(fd));
}

const char *igt_debugfs_mount(void)
{
	return "/sys/kernel/debug";
}

char *igt_sysfs_get(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY);
	ssize_t length = 0, got;
	char *text;

	if (fd < 0)
		return NULL;
	text = malloc(MAX_FILE_SIZE + 1);
	igt_assert(text);
	while ((got = TEMP_FAILURE_RETRY(read(fd, text + length, MAX_FILE_SIZE - length))) > 0)
		length += got;
	close(fd);
	while (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return text;
}

int igt_sysfs_printf(int dir, const char *name, const char *fmt, ...)
{
	int fd = openat(dir, name, O_WRONLY), written;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, fmt);
	written = vdprintf(fd, fmt, args);
	va_end(args);
	if (written < 0)
		written = -errno;
	close(fd);
	return written;
}

bool igt_sysfs_set(int dir, const char *name, const char *value)
{
	return igt_sysfs_printf(dir, name, "%s", value) == (int)strlen(value);
}

void bind_fbcon(bool enable)
{
	/* The dummy console is vtcon0. */
	igt_sysfs_set(AT_FDCWD, "/sys/class/vtconsole/vtcon1/bind", enable ? "1" : "0");
}

int igt_sysfs_scanf(int dir, const char *name, const char *fmt, ...)
{
	char *text = igt_sysfs_get(dir, name);
	va_list args;
	int fields;

	if (!text)
		return -1;
	va_start(args, fmt);
	fields = vsscanf(text, fmt, args);
	va_end(args);
	free(text);
	return fields;
}

void gem_close(int fd, uint32_t handle)
{
	must(drmCloseBufferHandle(fd, handle));
}

static int export_buffer(int fd, uint32_t handle, uint32_t flags)
{
	int dmabuf;

	must(drmPrimeHandleToFD(fd, handle, DRM_CLOEXEC | flags, &dmabuf));
	return dmabuf;
}

int prime_handle_to_fd(int fd, uint32_t handle)
{
	return export_buffer(fd, handle, 0);
}

int prime_handle_to_fd_for_mmap(int fd, uint32_t handle)
{
	return export_buffer(fd, handle, DRM_RDWR);
}

uint32_t prime_fd_to_handle(int fd, int dmabuf)
{
	uint32_t handle;

	must(drmPrimeFDToHandle(fd, dmabuf, &handle));
	return handle;
}

off_t prime_get_size(int dmabuf)
{
	return lseek(dmabuf, 0, SEEK_END);
}

static void sync_access(int dmabuf, uint64_t edge, bool write)
{
	struct dma_buf_sync sync = { edge | (write ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ) };

	must(drmIoctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
}

void prime_sync_start(int dmabuf, bool write)
{
	sync_access(dmabuf, DMA_BUF_SYNC_START, write);
}

void prime_sync_end(int dmabuf, bool write)
{
	sync_access(dmabuf, DMA_BUF_SYNC_END, write);
}

int dmabuf_export_sync_file(int dmabuf, uint32_t flags)
{
	struct dma_buf_export_sync_file args = { .flags = flags };

	must(drmIoctl(dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &args));
	return args.fd;
}

void dmabuf_import_sync_file(int dmabuf, uint32_t flags, int fence)
{
	struct dma_buf_import_sync_file args = { .flags = flags, .fd = fence };

	must(drmIoctl(dmabuf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &args));
}

static bool becomes_ready(int fd, short events, int timeout_ms)
{
	struct pollfd poller = { .fd = fd, .events = events };
	int ready = TEMP_FAILURE_RETRY(poll(&poller, 1, timeout_ms));

	igt_assert(ready >= 0 && !(poller.revents & (POLLERR | POLLNVAL)));
	return ready;
}

bool dmabuf_busy(int dmabuf, uint32_t flags)
{
	return !becomes_ready(dmabuf, flags & DMA_BUF_SYNC_WRITE ? POLLOUT : POLLIN, 0);
}

int sync_fence_wait(int fence, int timeout_ms)
{
	return becomes_ready(fence, POLLIN, timeout_ms) ? 0 : -ETIME;
}

int sync_fence_merge(int first, int second)
{
	struct sync_merge_data args = { .fd2 = second };

	return error_of(drmIoctl(first, SYNC_IOC_MERGE, &args)) ?: args.fence;
}

int sync_fence_status(int fence)
{
	struct sync_file_info info = {};

	return error_of(drmIoctl(fence, SYNC_IOC_FILE_INFO, &info)) ?: info.status;
}

uint64_t sync_fence_timestamp(int fence)
{
	struct sync_fence_info only = {};
	struct sync_file_info info = { .num_fences = 1, .sync_fence_info = (uintptr_t)&only };

	must(drmIoctl(fence, SYNC_IOC_FILE_INFO, &info));
	return only.timestamp_ns;
}

uint32_t syncobj_create(int fd, uint32_t flags)
{
	uint32_t handle;

	must(drmSyncobjCreate(fd, flags, &handle));
	return handle;
}

void syncobj_destroy(int fd, uint32_t handle)
{
	must(drmSyncobjDestroy(fd, handle));
}

int syncobj_handle_to_fd(int fd, uint32_t handle, uint32_t flags)
{
	struct drm_syncobj_handle args = { .handle = handle, .flags = flags };

	must(drmIoctl(fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &args));
	return args.fd;
}

uint32_t syncobj_fd_to_handle(int fd, int syncobj_fd, uint32_t flags)
{
	struct drm_syncobj_handle args = { .fd = syncobj_fd, .flags = flags };

	must(drmIoctl(fd, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args));
	return args.handle;
}

void syncobj_import_sync_file(int fd, uint32_t handle, int fence)
{
	must(drmSyncobjImportSyncFile(fd, handle, fence));
}

int syncobj_wait_err(int fd, uint32_t *handles, uint32_t count, uint64_t deadline_ns,
		     uint32_t flags)
{
	return drmSyncobjWait(fd, handles, count, deadline_ns, flags, NULL);
}

int syncobj_timeline_wait_err(int fd, uint32_t *handles, uint64_t *points, unsigned int count,
			      int64_t deadline_ns, unsigned int flags)
{
	return drmSyncobjTimelineWait(fd, handles, points, count, deadline_ns, flags, NULL);
}

void syncobj_timeline_query(int fd, uint32_t *handles, uint64_t *points, uint32_t count)
{
	must(drmSyncobjQuery(fd, handles, points, count));
}

void syncobj_timeline_signal(int fd, uint32_t *handles, uint64_t *points, uint32_t count)
{
	must(drmSyncobjTimelineSignal(fd, handles, points, count));
}

void syncobj_timeline_to_binary(int fd, uint32_t binary, uint32_t timeline, uint64_t point,
				uint32_t flags)
{
	must(drmSyncobjTransfer(fd, binary, 0, timeline, point, flags));
}

void syncobj_binary_to_timeline(int fd, uint32_t timeline, uint64_t point, uint32_t binary)
{
	must(drmSyncobjTransfer(fd, timeline, point, binary, 0, 0));
}

void vgem_create(int fd, struct vgem_bo *bo)
{
	must(drmModeCreateDumbBuffer(fd, bo->width, bo->height, bo->bpp, 0, &bo->handle,
				     &bo->pitch, &bo->size));
}

void *vgem_mmap(int fd, struct vgem_bo *bo, unsigned int prot)
{
	uint64_t offset;
	void *memory;

	must(drmModeMapDumbBuffer(fd, bo->handle, &offset));
	memory = mmap(NULL, bo->size, prot, MAP_SHARED, fd, offset);
	igt_assert(memory != MAP_FAILED);
	return memory;
}

uint32_t vgem_fence_attach(int fd, struct vgem_bo *bo, unsigned int flags)
{
	struct drm_vgem_fence_attach args = { .handle = bo->handle, .flags = flags };

	must(drmIoctl(fd, DRM_IOCTL_VGEM_FENCE_ATTACH, &args));
	return args.out_fence;
}

void vgem_fence_signal(int fd, uint32_t fence)
{
	struct drm_vgem_fence_signal args = { .fence = fence };

	must(drmIoctl(fd, DRM_IOCTL_VGEM_FENCE_SIGNAL, &args));
}
