/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CONNECTOR_H
#define NEPTUNE_CONNECTOR_H

#include <linux/mutex.h>

#include <drm/drm_connector.h>

struct neptune_device;
struct neptune_rpc;

#define NEPTUNE_MIN_DIM		32
#define NEPTUNE_MAX_DIM		8192

/**
 * struct neptune_connector - What the host last said of a display
 * @base: The DRM connector.
 * @lock: Guards the rest.
 * @enabled: The display is connected.
 * @width: The size that the host would like.
 * @height: Likewise.
 * @edid: The answered request for its EDID, or NULL.
 */
struct neptune_connector {
	struct drm_connector base;
	struct mutex lock; /* guards the rest */
	bool enabled;
	u32 width;
	u32 height;
	struct neptune_rpc *edid;
};

struct neptune_connector *neptune_connector_create(struct neptune_device *ndev, unsigned int index);
int neptune_connectors_refresh(struct neptune_device *ndev, struct neptune_connector **connectors,
			       long timeout);

#endif
