// SPDX-License-Identifier: GPL-2.0-only
#include "device.h"

#include "blob.h"
#include "capset.h"
#include "display.h"
#include "held.h"
#include "job.h"
#include "lifetime.h"
#include "monitor.h"
#include "present.h"
#include "record.h"
#include "reply.h"
#include "settings.h"
#include "transfer.h"

#define F_3D		BIT(VIRTIO_GPU_F_VIRGL)
#define F_BLOB		BIT(VIRTIO_GPU_F_RESOURCE_BLOB)
#define F_EDID		BIT(VIRTIO_GPU_F_EDID)
#define F_UUID		BIT(VIRTIO_GPU_F_RESOURCE_UUID)
#define F_EXTENSION	BIT(63)
#define F_VERSION_2	BIT(62)

#define GPU(name)	VIRTIO_GPU_CMD_##name
#define NEPTUNE(name)	VIRTIO_NEPTUNE_CMD_##name
#define PLAIN(code, text, layout) \
	.type = code, .name = #text, .run = cmd_##text, .size = sizeof(struct virtio_##layout)
#define ON_RESOURCE(code, text, layout) \
	PLAIN(code, text, layout), .resource_at = offsetof(struct virtio_##layout, resource_id)

struct command_type command_types[] = {
	{ PLAIN(GPU(SUBMIT_3D), submit_3d, gpu_cmd_submit), .features = F_3D },
	{ PLAIN(GPU(GET_DISPLAY_INFO), get_display_info, gpu_ctrl_hdr) },
	{ PLAIN(GPU(GET_CAPSET_INFO), get_capset_info, gpu_get_capset_info) },
	{ PLAIN(GPU(GET_CAPSET), get_capset, gpu_get_capset) },
	{ PLAIN(GPU(GET_EDID), get_edid, gpu_cmd_get_edid), .features = F_EDID },
	{ PLAIN(GPU(CTX_CREATE), ctx_create, gpu_ctx_create), .effect = EFFECT_CREATES,
	  .features = F_3D },
	{ PLAIN(GPU(CTX_DESTROY), ctx_destroy, gpu_ctx_destroy), .effect = EFFECT_ENDS,
	  .features = F_3D },
	{ ON_RESOURCE(GPU(CTX_ATTACH_RESOURCE), ctx_attach_resource, gpu_ctx_resource),
	  .effect = EFFECT_CHANGES, .features = F_3D },
	{ ON_RESOURCE(GPU(CTX_DETACH_RESOURCE), ctx_detach_resource, gpu_ctx_resource),
	  .effect = EFFECT_CHANGES, .features = F_3D },
	{ ON_RESOURCE(GPU(RESOURCE_CREATE_2D), resource_create_2d, gpu_resource_create_2d),
	  .effect = EFFECT_CREATES },
	{ ON_RESOURCE(GPU(RESOURCE_CREATE_3D), resource_create_3d, gpu_resource_create_3d),
	  .effect = EFFECT_CREATES, .features = F_3D },
	{ ON_RESOURCE(GPU(RESOURCE_CREATE_BLOB), resource_create_blob, gpu_resource_create_blob),
	  .effect = EFFECT_CREATES, .features = F_BLOB },
	{ ON_RESOURCE(GPU(RESOURCE_UNREF), resource_unref, gpu_resource_unref),
	  .effect = EFFECT_ENDS },
	{ ON_RESOURCE(GPU(RESOURCE_ATTACH_BACKING), resource_attach_backing,
		      gpu_resource_attach_backing), .effect = EFFECT_CHANGES },
	{ ON_RESOURCE(GPU(RESOURCE_DETACH_BACKING), resource_detach_backing,
		      gpu_resource_detach_backing), .effect = EFFECT_CHANGES },
	{ ON_RESOURCE(GPU(RESOURCE_ASSIGN_UUID), resource_assign_uuid, gpu_resource_assign_uuid),
	  .features = F_UUID },
	{ ON_RESOURCE(GPU(RESOURCE_MAP_BLOB), resource_map_blob, gpu_resource_map_blob),
	  .effect = EFFECT_CHANGES, .features = F_BLOB },
	{ ON_RESOURCE(GPU(RESOURCE_UNMAP_BLOB), resource_unmap_blob, gpu_resource_unmap_blob),
	  .effect = EFFECT_ENDS, .features = F_BLOB },
	{ ON_RESOURCE(GPU(TRANSFER_TO_HOST_2D), transfer_to_host_2d, gpu_transfer_to_host_2d) },
	{ ON_RESOURCE(GPU(TRANSFER_TO_HOST_3D), transfer_to_host_3d, gpu_transfer_host_3d),
	  .features = F_3D },
	{ ON_RESOURCE(GPU(TRANSFER_FROM_HOST_3D), transfer_from_host_3d, gpu_transfer_host_3d),
	  .features = F_3D },
	{ ON_RESOURCE(GPU(SET_SCANOUT), set_scanout, gpu_set_scanout) },
	{ ON_RESOURCE(GPU(SET_SCANOUT_BLOB), set_scanout_blob, gpu_set_scanout_blob),
	  .features = F_BLOB },
	{ ON_RESOURCE(GPU(RESOURCE_FLUSH), resource_flush, gpu_resource_flush) },
	{ ON_RESOURCE(GPU(UPDATE_CURSOR), update_cursor, gpu_update_cursor) },
	{ PLAIN(GPU(MOVE_CURSOR), move_cursor, gpu_update_cursor) },
	{ PLAIN(NEPTUNE(GET_LAYOUT), get_layout, neptune_get_layout), .features = F_EXTENSION },
	{ ON_RESOURCE(NEPTUNE(SET_SCANOUT), neptune_set_scanout, neptune_set_scanout),
	  .features = F_EXTENSION },
	{ PLAIN(NEPTUNE(GET_CRC), get_crc, neptune_get_crc), .features = F_EXTENSION },
	{ PLAIN(NEPTUNE(PRESENT), present, neptune_present), .features = F_VERSION_2 },
	{ PLAIN(NEPTUNE(SET_GAMMA), set_gamma, neptune_set_gamma), .features = F_VERSION_2 },
	{ PLAIN(NEPTUNE(SET_OVERLAY), set_overlay, neptune_set_overlay), .features = F_VERSION_2,
	  .resource_at = offsetof(struct virtio_neptune_set_overlay, source.resource_id) },
	{ ON_RESOURCE(NEPTUNE(CREATE_IMAGE), create_image, neptune_create_image),
	  .effect = EFFECT_CREATES, .features = F_VERSION_2 },
	{ PLAIN(NEPTUNE(WAIT), wait, neptune_wait), .features = F_VERSION_2 },
	{}
};

struct config {
	u32 events_read, events_clear, num_scanouts, num_capsets, blob_alignment;
};

static struct map suspect_contexts;
static bool kicked;

static struct command_type *find_type(u32 code)
{
	for (struct command_type *type = command_types; type->name; type++)
		if (type->type == code)
			return type;
	return NULL;
}

/* A guest sends commands without waiting to hear whether earlier ones worked. */
static void track_failure(const struct command_type *type, struct request *request)
{
	struct map *suspects = type->resource_at ? &suspect_resources : &suspect_contexts;
	u32 id = type->resource_at ? request->resource_id : request->hdr.ctx_id;
	bool failed = is_error(request->response);

	if (type->type == GPU(RESOURCE_UNREF) || type->type == GPU(CTX_DESTROY) ||
	    (type->effect == EFFECT_CREATES && !failed))
		map_remove(suspects, id);
	else if (failed && type->effect != EFFECT_NONE)
		map_set(suspects, id, suspects);
}

/* A panic screen is sent with no room for replies. QEMU carries such commands out. */
static bool is_last_word(const struct request *request)
{
	u32 type = request->hdr.type;

	return !request->reply_buffer->size &&
	       (type == GPU(TRANSFER_TO_HOST_2D) || type == GPU(RESOURCE_FLUSH) ||
		type == NEPTUNE(SET_OVERLAY) || type == NEPTUNE(SET_GAMMA));
}

static u32 check_request(const struct command_type *type, const struct request *request)
{
	u64 features = transport.features | (bound.extension < EXTENSION_OFF ? F_EXTENSION : 0) |
		       (extension_has_version_2() ? F_VERSION_2 : 0);
	bool on_cursor_queue = request->queue == &transport.queues[CURSOR_QUEUE];
	const struct virtio_gpu_ctrl_hdr *hdr = &request->hdr;

	if (request->size < type->size)
		return violation(RULE_DRIVER, "only %zu bytes", request->size);
	if (type->features & ~features)
		return violation(RULE_DRIVER, "its feature or extension is off");
	if (on_cursor_queue != (hdr->type == GPU(UPDATE_CURSOR) || hdr->type == GPU(MOVE_CURSOR)))
		return violation(RULE_DRIVER, "on the wrong queue");
	if (!on_cursor_queue && !is_last_word(request) &&
	    request->reply_buffer->size < sizeof(*hdr))
		return violation(RULE_DRIVER, "no room for a reply");
	if (hdr->flags & ~(VIRTIO_GPU_FLAG_FENCE | VIRTIO_GPU_FLAG_INFO_RING_IDX))
		return violation(RULE_DRIVER, "unknown flags %#x", hdr->flags);
	if (hdr->flags & VIRTIO_GPU_FLAG_FENCE &&
	    (hdr->type == GPU(RESOURCE_UNREF) || hdr->type == GPU(RESOURCE_UNMAP_BLOB) ||
	     hdr->type == GPU(CTX_DESTROY)))
		return violation(RULE_DRIVER, "fenced, which QEMU may never answer");
	return RESP_OK;
}

static u32 carry_out(struct command_type *type, struct request *request)
{
	u32 response = check_request(type, request), refusal;

	type->count++;
	if (response != RESP_OK)
		return response;
	refusal = faults_choose(request);
	if ((request->lie && type->effect != EFFECT_NONE) ||
	    (refusal && type->effect == EFFECT_ENDS))
		guest_misled = true;
	if (refusal)
		return refusal;

	if (request->hdr.flags & VIRTIO_GPU_FLAG_FENCE || type->type == GPU(SUBMIT_3D))
		response = job_create(request);
	return response == RESP_OK ? type->run(request) : response;
}

static void log_command(const struct request *request)
{
	bool submit = request->hdr.type == GPU(SUBMIT_3D);

	*(struct hostctl_command *)log_append(&command_log) = (struct hostctl_command){
		.type = request->hdr.type,
		.context = request->hdr.ctx_id,
		.ring = request_ring(request),
		.fence = request->hdr.fence_id,
		.resource = request->resource_id,
		.size = submit ? request->command->submit.size : request->size,
		.tag = request->tag,
		.response = request->response,
	};
}

static void execute(struct request *request)
{
	struct command_type *type = find_type(request->hdr.type);

	if (type && type->resource_at)
		memcpy(&request->resource_id, (u8 *)request->command + type->resource_at,
		       sizeof(request->resource_id));
	scene = (struct scene){
		.command = type ? type->name : "command",
		.context = request->hdr.ctx_id,
		.excused = resource_is_suspect(request->resource_id) ||
			   map_get(&suspect_contexts, request->hdr.ctx_id),
	};

	record_request(scene.command, request);
	if (type) {
		request->response = carry_out(type, request);
		track_failure(type, request);
	} else {
		violation(RULE_DRIVER, "unknown type %#x", request->hdr.type);
		request->response = VIRTIO_GPU_RESP_ERR_UNSPEC;
	}
	log_command(request);
	if (request->hdr.type == NEPTUNE(WAIT) && !request->kept)
		held_refuse(request);

	/* As in QEMU, errors and replies with data do not wait for older fences. */
	if (request->job && request->response == RESP_OK) {
		job_start(request);
		return;
	}
	if (request->job)
		job_discard(request->job);
	if (!request->kept)
		reply_send(request);
}

static void dispatch(struct request *request)
{
	counters.commands++;
	counters.bytes += request->size;
	counters.slots += request->queue == &transport.queues[CONTROL_QUEUE];
	counters.slots_peak = MAX(counters.slots_peak, counters.slots);
	if (request->queue == &transport.queues[CONTROL_QUEUE])
		held_admit(request, execute);
	else
		execute(request);
}

void device_kicked(u64 count)
{
	counters.kicks += count;
	kicked = true;
}

static void take_requests(void)
{
	for (;;) {
		struct request *request = virtqueue_pop(&transport.queues[CONTROL_QUEUE]), *cursor;

		/* The queues have no order. A cursor that overtakes its image shows most. */
		while (settings.cursor_queue &&
		       (cursor = virtqueue_pop(&transport.queues[CURSOR_QUEUE])))
			dispatch(cursor);
		if (!request)
			return;
		dispatch(request);
	}
}

void device_run(void)
{
	/* One of them may end a stall. */
	timers_run();
	if (!faults.stalled)
		take_requests();
	timers_run();
	if (kicked)
		replies_poll_fences();
	kicked = false;
	replies_flush();
}

void device_reset(void)
{
	held_reset();
	jobs_reset();
	contexts_reset();
	presents_reset();
	display_reset();
	resources_reset(settings.reset == RESET_KEEP);
	replies_reset();
	record_reset();
	map_clear(&suspect_resources, NULL);
	map_clear(&suspect_contexts, NULL);
	for (int i = 0; i < NUM_QUEUES; i++)
		transport.queues[i].next_avail = 0;
	transport.broken = false;
	guest_misled = false;
	counters.resets++;
	if (settings.reset == RESET_FATAL) {
		scene = (struct scene){ .command = "reset" };
		faults_die("this host cannot be reset");
	}
}

void device_read_config(void *config)
{
	struct config values = {
		.events_read = display_changed ? VIRTIO_GPU_EVENT_DISPLAY : 0,
		.num_scanouts = scanouts_claimed(),
		.num_capsets = bound.num_capsets == SETTING_AUTO ? capsets_count() :
								   bound.num_capsets,
		.blob_alignment = bound.alignment,
	};

	memcpy(config, &values, sizeof(values));
}

void device_write_config(const void *config)
{
	struct config values;

	memcpy(&values, config, sizeof(values));
	if (values.events_clear & VIRTIO_GPU_EVENT_DISPLAY)
		display_changed = false;
}
