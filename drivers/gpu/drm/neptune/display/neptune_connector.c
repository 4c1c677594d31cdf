// SPDX-License-Identifier: GPL-2.0-only
/* Connectors: the host's displays, their sizes and their EDIDs. */

#include <drm/drm_atomic_state_helper.h>
#include <drm/drm_drv.h>
#include <drm/drm_edid.h>
#include <drm/drm_encoder.h>
#include <drm/drm_managed.h>
#include <drm/drm_modeset_helper_vtables.h>
#include <drm/drm_probe_helper.h>

#include "core/neptune_device.h"
#include "display/neptune_connector.h"
#include "display/neptune_vblank.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"

#define DEFAULT_WIDTH		1024
#define DEFAULT_HEIGHT		768
#define DEFAULT_REFRESH		60
#define DEFAULT_DPI		96
/* No display is slower. An EDID says so only because its 16-bit pixel clock has wrapped. */
#define MIN_REFRESH		24
/* CVT timings are in cells of so many pixels. */
#define CVT_CELL		8

static struct neptune_connector *to_neptune_connector(struct drm_connector *connector)
{
	return container_of(connector, struct neptune_connector, base);
}

/* A host's EDID has no range for variable refresh: the limits are the driver's. */
static void neptune_connector_set_refresh_range(struct drm_connector *connector)
{
	struct drm_monitor_range_info *range = &connector->display_info.monitor_range;
	struct drm_display_mode *mode;

	list_for_each_entry(mode, &connector->probed_modes, head) {
		if (!(mode->type & DRM_MODE_TYPE_PREFERRED))
			continue;
		range->max_vfreq = drm_mode_vrefresh(mode);
		range->min_vfreq = min_t(u16, range->max_vfreq, NEPTUNE_VARIABLE_MIN_HZ);
	}
}

/* The host's window can have any width, so the picture gets just that. */
static int neptune_connector_add_preferred(struct drm_connector *connector, u32 width, u32 height)
{
	struct drm_display_mode *mode;

	mode = drm_cvt_mode(connector->dev, round_up(width, CVT_CELL), height, DEFAULT_REFRESH,
			    false, false, false);
	if (!mode)
		return 0;

	mode->hdisplay = width;
	mode->type |= DRM_MODE_TYPE_DRIVER | DRM_MODE_TYPE_PREFERRED;
	drm_mode_set_name(mode);
	drm_mode_probed_add(connector, mode);

	return 1;
}

/* The mode paces flips, so a slow one stays on offer, but is not preferred. */
static int neptune_connector_replace_slow_mode(struct drm_connector *connector)
{
	struct drm_display_mode *mode;

	list_for_each_entry(mode, &connector->probed_modes, head) {
		if (!(mode->type & DRM_MODE_TYPE_PREFERRED) ||
		    drm_mode_vrefresh(mode) >= MIN_REFRESH)
			continue;

		mode->type &= ~DRM_MODE_TYPE_PREFERRED;
		return neptune_connector_add_preferred(connector, mode->hdisplay, mode->vdisplay);
	}

	return 0;
}

/* Desktops choose a scale by the size, so the host's window gets that of a usual monitor. */
static int neptune_connector_describe_without_edid(struct neptune_connector *conn)
{
	struct drm_connector *connector = &conn->base;

	connector->display_info.width_mm = DRM_MODE_RES_MM(conn->width, DEFAULT_DPI);
	connector->display_info.height_mm = DRM_MODE_RES_MM(conn->height, DEFAULT_DPI);

	return drm_add_modes_noedid(connector, NEPTUNE_MAX_DIM, NEPTUNE_MAX_DIM) +
	       neptune_connector_add_preferred(connector, conn->width, conn->height);
}

static int neptune_connector_read_edid(void *data, u8 *buf, unsigned int block, size_t len)
{
	struct neptune_connector *conn = data;
	const struct virtio_gpu_resp_edid *reply;

	lockdep_assert_held(&conn->lock);

	if (!conn->edid)
		return -ENODEV;

	reply = neptune_rpc_reply(conn->edid);
	if (block * EDID_LENGTH + len > min(le32_to_cpu(reply->size), sizeof(reply->edid)))
		return -EINVAL;

	memcpy(buf, &reply->edid[block * EDID_LENGTH], len);

	return 0;
}

static int neptune_connector_get_modes(struct drm_connector *connector)
{
	struct neptune_connector *conn = to_neptune_connector(connector);
	const struct drm_edid *edid;
	int count;

	guard(mutex)(&conn->lock);

	/* It is the core's reader that knows of edid_firmware and edid_override. */
	edid = drm_edid_read_custom(connector, neptune_connector_read_edid, conn);
	drm_edid_connector_update(connector, edid);
	drm_edid_free(edid);

	count = drm_edid_connector_add_modes(connector);
	if (count)
		count += neptune_connector_replace_slow_mode(connector);
	else
		count = neptune_connector_describe_without_edid(conn);

	if (connector->vrr_capable_property)
		neptune_connector_set_refresh_range(connector);

	return count;
}

static enum drm_connector_status neptune_connector_detect(struct drm_connector *connector,
							  bool force)
{
	struct neptune_connector *conn = to_neptune_connector(connector);

	guard(mutex)(&conn->lock);

	return conn->enabled && !drm_dev_is_unplugged(connector->dev) ?
	       connector_status_connected : connector_status_disconnected;
}

static const struct drm_connector_helper_funcs neptune_connector_helper_funcs = {
	.get_modes = neptune_connector_get_modes,
};

static const struct drm_connector_funcs neptune_connector_funcs = {
	.detect = neptune_connector_detect,
	.fill_modes = drm_helper_probe_single_connector_modes,
	.reset = drm_atomic_helper_connector_reset,
	.atomic_duplicate_state = drm_atomic_helper_connector_duplicate_state,
	.atomic_destroy_state = drm_atomic_helper_connector_destroy_state,
};

/* Returns NULL for a display that has no EDID: its size alone will do. */
static struct neptune_rpc *neptune_fetch_edid(struct neptune_device *ndev, unsigned int index,
					      long timeout)
{
	struct neptune_rpc *rpc __free(neptune_rpc) =
		neptune_rpc_alloc(sizeof(struct virtio_gpu_resp_edid));

	if (!rpc || !ndev->host.has_edid)
		return NULL;

	neptune_cmd_get_edid(&rpc->req, index, neptune_rpc_reply(rpc));
	if (neptune_queue_run_rpc(ndev->control, rpc, timeout))
		return NULL;

	return_ptr(rpc);
}

static void neptune_connector_set(struct neptune_connector *conn,
				  const struct virtio_gpu_display_one *info,
				  struct neptune_rpc *edid)
{
	u32 width = le32_to_cpu(READ_ONCE(info->r.width));
	u32 height = le32_to_cpu(READ_ONCE(info->r.height));
	bool sane = min(width, height) >= NEPTUNE_MIN_DIM && max(width, height) <= NEPTUNE_MAX_DIM;

	guard(mutex)(&conn->lock);

	conn->enabled = info->enabled;
	conn->width = sane ? width : DEFAULT_WIDTH;
	conn->height = sane ? height : DEFAULT_HEIGHT;
	neptune_rpc_put(conn->edid);
	conn->edid = edid;
}

/**
 * neptune_connectors_refresh() - Ask the host about all of its displays
 * @ndev: The device.
 * @connectors: One for each scanout.
 * @timeout: For each answer, in jiffies.
 *
 * Return: 0, or a negative errno with the connectors as they were.
 */
int neptune_connectors_refresh(struct neptune_device *ndev, struct neptune_connector **connectors,
			       long timeout)
{
	struct virtio_gpu_resp_display_info *reply;
	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(sizeof(*reply));
	unsigned int i;
	int ret;

	if (!rpc)
		return -ENOMEM;

	reply = neptune_rpc_reply(rpc);
	neptune_cmd_get_display_info(&rpc->req, reply);
	ret = neptune_queue_run_rpc(ndev->control, rpc, timeout);
	if (ret)
		return ret;

	/* A display that userspace forces on has an EDID too. */
	for (i = 0; i < ndev->num_scanouts; i++)
		neptune_connector_set(connectors[i], &reply->pmodes[i],
				      neptune_fetch_edid(ndev, i, timeout));

	return 0;
}

static void neptune_connector_release(struct drm_device *drm, void *data)
{
	struct neptune_connector *conn = data;

	neptune_rpc_put(conn->edid);
}

struct neptune_connector *neptune_connector_create(struct neptune_device *ndev, unsigned int index)
{
	struct drm_device *drm = &ndev->drm;
	struct neptune_connector *conn;
	struct drm_encoder *encoder;
	int ret;

	encoder = drmm_plain_encoder_alloc(drm, NULL, DRM_MODE_ENCODER_VIRTUAL, NULL);
	if (IS_ERR(encoder))
		return ERR_CAST(encoder);
	encoder->possible_crtcs = BIT(index);

	conn = drmm_kzalloc(drm, sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return ERR_PTR(-ENOMEM);

	/* Until the host says otherwise. */
	conn->enabled = !index;
	conn->width = DEFAULT_WIDTH;
	conn->height = DEFAULT_HEIGHT;

	ret = drmm_mutex_init(drm, &conn->lock);
	if (ret)
		return ERR_PTR(ret);

	ret = drmm_add_action(drm, neptune_connector_release, conn);
	if (ret)
		return ERR_PTR(ret);

	ret = drmm_connector_init(drm, &conn->base, &neptune_connector_funcs,
				  DRM_MODE_CONNECTOR_VIRTUAL, NULL);
	if (ret)
		return ERR_PTR(ret);

	ret = drm_connector_attach_encoder(&conn->base, encoder);
	if (ret)
		return ERR_PTR(ret);

	drm_connector_helper_add(&conn->base, &neptune_connector_helper_funcs);
	drm_connector_attach_edid_property(&conn->base);

	if (ndev->host.shows_on_demand) {
		ret = drm_connector_attach_vrr_capable_property(&conn->base);
		if (ret)
			return ERR_PTR(ret);
		drm_connector_set_vrr_capable_property(&conn->base, true);
	}

	return conn;
}
