// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>
#include <fcntl.h>
#include <strings.h>
#include <xf86drm.h>

#include "must.h"
#include "output.h"

static void use_connector(struct output *output, const drmModeRes *resources,
			  const drmModeConnector *connector)
{
	drmModeEncoder *encoder = drmModeGetEncoder(output->fd, connector->encoders[0]);
	drmModeCrtc *crtc;

	EXPECT(encoder && encoder->possible_crtcs);
	crtc = drmModeGetCrtc(output->fd, resources->crtcs[ffs(encoder->possible_crtcs) - 1]);
	EXPECT(crtc);
	output->connector = connector->connector_id;
	output->crtc = crtc->crtc_id;
	output->mode = connector->modes[0];
	drmModeFreeCrtc(crtc);
	drmModeFreeEncoder(encoder);
}

void output_open(struct output *output, const char *node)
{
	drmModeRes *resources;

	*output = (struct output){ .fd = MUST(open(node, O_RDWR | O_CLOEXEC)) };
	resources = drmModeGetResources(output->fd);
	EXPECT(resources);
	for (int i = 0; i < resources->count_connectors && !output->connector; i++) {
		drmModeConnector *connector;

		connector = drmModeGetConnector(output->fd, resources->connectors[i]);
		EXPECT(connector);
		if (connector->connection == DRM_MODE_CONNECTED && connector->count_modes)
			use_connector(output, resources, connector);
		drmModeFreeConnector(connector);
	}
	drmModeFreeResources(resources);
	EXPECT(output->connector);
}

uint32_t output_show(const struct output *output, int dmabuf, uint32_t pitch)
{
	uint32_t handles[4] = {}, pitches[4] = { pitch }, offsets[4] = {};
	uint32_t connector = output->connector, framebuffer;
	drmModeModeInfo mode = output->mode;

	MUST(drmPrimeFDToHandle(output->fd, dmabuf, &handles[0]));
	MUST(drmModeAddFB2(output->fd, mode.hdisplay, mode.vdisplay, DRM_FORMAT_XRGB8888, handles,
			   pitches, offsets, &framebuffer, 0));
	MUST(drmCloseBufferHandle(output->fd, handles[0]));
	MUST(drmModeSetCrtc(output->fd, output->crtc, framebuffer, 0, 0, &connector, 1, &mode));
	return framebuffer;
}
