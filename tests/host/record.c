// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each line of a record is "SUBJECT: REMARK", and is written once. The subject is
 * a command and the kind of resource that it names. Remarks leave out whatever
 * differs from run to run, such as ids, sizes and addresses.
 */
#include "record.h"

#include <stdarg.h>
#include <stdio.h>

#include "context.h"
#include "display.h"
#include "monitor.h"

#define GPU(name)	VIRTIO_GPU_CMD_##name
#define RECT		"x y width height "
#define TRANSFER_3D	"x y z width height depth offset+ resource level stride layer_stride"
#define EXTENT		"width height depth array_size last_level nr_samples "
#define PLANES		"stride0 stride1 stride2 stride3 offset0 offset1 offset2 offset3"
#define CURSOR		"scanout x y padding resource hot_x hot_y padding"

/*
 * The 32-bit words behind a command's header. The record says whether each is zero,
 * or its value if "=" follows its name. One with "+" has 64 bits, and "-" is left out.
 */
static const struct {
	u32 type;
	const char *words;
} layouts[] = {
	{ GPU(GET_CAPSET_INFO), "index padding" },
	{ GPU(GET_CAPSET), "capset= version=" },
	{ GPU(GET_EDID), "scanout padding" },
	{ GPU(CTX_CREATE), "name context_init=" },
	{ GPU(CTX_ATTACH_RESOURCE), "resource padding" },
	{ GPU(CTX_DETACH_RESOURCE), "resource padding" },
	{ GPU(SUBMIT_3D), "size padding" },
	{ GPU(RESOURCE_CREATE_2D), "resource format= width height" },
	{ GPU(RESOURCE_CREATE_3D), "resource target= format= bind= " EXTENT "flags= padding" },
	{ GPU(RESOURCE_CREATE_BLOB), "resource memory= flags= entries blob_id+ size+" },
	{ GPU(RESOURCE_UNREF), "resource padding" },
	{ GPU(RESOURCE_ATTACH_BACKING), "resource entries" },
	{ GPU(RESOURCE_DETACH_BACKING), "resource padding" },
	{ GPU(RESOURCE_ASSIGN_UUID), "resource padding" },
	/* Where in the window a blob goes depends on timing. */
	{ GPU(RESOURCE_MAP_BLOB), "resource padding - -" },
	{ GPU(RESOURCE_UNMAP_BLOB), "resource padding" },
	{ GPU(TRANSFER_TO_HOST_2D), RECT "offset+ resource padding" },
	{ GPU(TRANSFER_TO_HOST_3D), TRANSFER_3D },
	{ GPU(TRANSFER_FROM_HOST_3D), TRANSFER_3D },
	{ GPU(SET_SCANOUT), RECT "scanout resource" },
	{ GPU(SET_SCANOUT_BLOB), RECT "scanout resource columns rows format= padding " PLANES },
	{ GPU(RESOURCE_FLUSH), RECT "resource padding" },
	{ GPU(UPDATE_CURSOR), CURSOR },
	/* The specification has the host ignore the rest. */
	{ GPU(MOVE_CURSOR), "scanout x y padding" },
};

static FILE *file;
static char subject[128];
/* Lines by their checksums, and the resources that each address has begun. */
static struct map written, first_pages;
static u64 last_fence_id;
static u64 display_infos;

static __printf(1, 2) void remark(const char *format, ...)
{
	char line[256];
	int length = snprintf(line, sizeof(line), "%s: ", subject);
	u64 key = 0;
	va_list args;

	va_start(args, format);
	vsnprintf(line + length, sizeof(line) - length, format, args);
	va_end(args);
	for (const char *letter = line; *letter; letter++)
		key = key * 1000003 + *letter;
	if (map_get(&written, key))
		return;
	map_set(&written, key, &written);
	fprintf(file, "%s\n", line);
	fflush(file);
}

bool record_to(const char *path)
{
	if (file)
		fclose(file);
	map_clear(&written, NULL);
	file = path ? fopen(path, "we") : NULL;
	return file || !path;
}

static const char *blob_kind(u32 memory)
{
	return memory == VIRTIO_GPU_BLOB_MEM_GUEST ? " of a guest blob" :
	       memory == VIRTIO_GPU_BLOB_MEM_HOST3D ? " of a host blob" : " of a blob in both";
}

static const char *resource_kind(const struct request *request, const struct resource *resource)
{
	if (request->hdr.type == GPU(RESOURCE_CREATE_BLOB))
		return blob_kind(request->command->create_blob.blob_mem);
	if (!resource)
		return "";
	if (resource->blob_mem)
		return blob_kind(resource->blob_mem);
	return resource->is_3d ? " of a 3D resource" : " of a 2D resource";
}

static void record_header(const struct request *request)
{
	const struct virtio_gpu_ctrl_hdr *hdr = &request->hdr;
	bool fenced = hdr->flags & VIRTIO_GPU_FLAG_FENCE;

	remark("header flags are %#x", hdr->flags);
	remark("%s context", hdr->ctx_id ? "names a" : "names no");
	if ((!fenced && hdr->fence_id) || hdr->padding[0] || hdr->padding[1] || hdr->padding[2] ||
	    (hdr->ring_idx && !(hdr->flags & VIRTIO_GPU_FLAG_INFO_RING_IDX)))
		remark("an unused part of the header is not 0");
	remark("has %s for a reply", request->reply_buffer->size ? "room" : "no room");
	if (!fenced)
		return;
	/* A host may keep one timeline for all fences. */
	if (hdr->fence_id <= last_fence_id)
		remark("its fence id is not above the device's last");
	if (hdr->fence_id > UINT32_MAX)
		remark("its fence id has over 32 bits");
	last_fence_id = hdr->fence_id;
}

static void record_words(const char *words, const u32 *word)
{
	for (; *words; word++) {
		int length = strcspn(words, " =+");
		u64 value = *word;

		if (words[length] == '+')
			value |= *++word;
		if (words[length] == '=')
			remark("%.*s is %ju", length, words, (uintmax_t)value);
		else if (*words != '-')
			remark("%.*s is %s", length, words, value ? "not 0" : "0");
		words += length + strspn(words + length, " =+");
	}
}

static bool is_on_a_scanout(const struct resource *resource)
{
	for (size_t i = 0; i < ARRAY_SIZE(scanouts); i++)
		if (scanouts[i].next.serial == resource->serial)
			return true;
	return false;
}

static void record_pages(const struct request *request, size_t size, u32 count)
{
	const struct virtio_gpu_mem_entry *first = (const void *)((u8 *)request->command + size);
	const struct resource *owner;

	if (!count || request->size < size + sizeof(*first))
		return;
	owner = resource_find((uintptr_t)map_get(&first_pages, first->addr));
	if (owner && owner->backing &&
	    owner->backing->spans[0].data == guest_memory(first->addr, 1))
		remark("its pages are another resource's too");
	map_set(&first_pages, first->addr, (void *)(uintptr_t)request->resource_id);
}

/* What a command means, given those before it. */
static void record_use(const struct request *request, const struct resource *resource)
{
	const union command *command = request->command;
	const struct context *context;

	switch (request->hdr.type) {
	case GPU(GET_DISPLAY_INFO):
		/* One is due at the start, and one for each change. */
		if (display_infos++ > display_changes)
			remark("nothing has changed since the last");
		break;
	case GPU(CTX_DESTROY):
		context = map_get(&contexts, request->hdr.ctx_id);
		if (context && context->fences)
			remark("fences are pending");
		break;
	case GPU(RESOURCE_CREATE_BLOB):
		record_pages(request, sizeof(command->create_blob),
			     command->create_blob.nr_entries);
		break;
	case GPU(RESOURCE_ATTACH_BACKING):
		record_pages(request, sizeof(command->attach_backing),
			     command->attach_backing.nr_entries);
		break;
	case GPU(RESOURCE_MAP_BLOB):
		if (resource && resource->was_mapped)
			remark("it has been mapped before");
		break;
	case GPU(RESOURCE_UNREF):
		if (resource && resource->mapped)
			remark("it is still mapped");
		break;
	case GPU(TRANSFER_TO_HOST_2D):
		if (resource && command->transfer_2d.offset && !is_on_a_scanout(resource))
			remark("starts at an offset, before it is on a scanout");
		break;
	case GPU(SET_SCANOUT):
	case GPU(UPDATE_CURSOR):
		if (resource && resource->format)
			remark("its format is %.4s", (const char *)&resource->format);
		break;
	case GPU(RESOURCE_FLUSH):
		if (resource && !is_on_a_scanout(resource))
			remark("it is on no scanout");
		break;
	}
}

void record_request(const char *name, const struct request *request)
{
	const struct resource *resource;

	if (!file)
		return;
	resource = resource_find(request->resource_id);
	snprintf(subject, sizeof(subject), "%s%s", name, resource_kind(request, resource));
	remark("is sent");
	record_header(request);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].type == request->hdr.type)
			record_words(layouts[i].words, (const u32 *)(&request->command->hdr + 1));
	record_use(request, resource);
}

void record_reset(void)
{
	last_fence_id = 0;
	display_infos = display_changes;
}
