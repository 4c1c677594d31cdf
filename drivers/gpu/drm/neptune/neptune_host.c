// SPDX-License-Identifier: GPL-2.0-only
/* Learning what the host is and what it can do: &struct neptune_traits. */

#include <linux/pci.h>
#include <linux/virtio_config.h>

#include <drm/drm_edid.h>
#include <drm/drm_print.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "formats/neptune_format.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"
#include "neptune_host.h"

/* The maker, RHT, and the product. libkrun has the same maker. */
#define QEMU_EDID_ID	"\x49\x14\x34\x12"
/* The name that libkrun gives its monitor, and where in the EDID. */
#define LIBKRUN_EDID_NAME	"krun-display"
#define LIBKRUN_EDID_NAME_AT	offsetof(struct edid, detailed_timings[1].data.other_data.data.str)
/* Where virgl's second capset has the host's GL_RENDERER. */
#define VIRGL_RENDERER_AT	696
#define VIRGL_RENDERER_SIZE	64

/**
 * struct neptune_trait_rule - What gives a host a trait
 * @name: That of its member of &struct neptune_traits.
 * @offset: That member's.
 * @features: The virtio feature that announces it, as a mask.
 * @flag: The flag of the wire extension that announces it.
 * @extension: Every host that speaks the extension has it.
 * @qemu: QEMU has it.
 *
 * A trait with none of the last four is set by the code that finds it out.
 */
struct neptune_trait_rule {
	const char *name;
	size_t offset;
	u64 features;
	u32 flag;
	bool extension;
	bool qemu;
};

#define TRAIT(member, ...)	{ #member, offsetof(struct neptune_traits, member), __VA_ARGS__ }

static const struct neptune_trait_rule neptune_trait_rules[] = {
	TRAIT(has_3d,		 .features = BIT(VIRTIO_GPU_F_VIRGL)),
	TRAIT(has_context_init,	 .features = BIT(VIRTIO_GPU_F_CONTEXT_INIT)),
	TRAIT(has_blob,		 .features = BIT(VIRTIO_GPU_F_RESOURCE_BLOB)),
	TRAIT(has_uuid,		 .features = BIT(VIRTIO_GPU_F_RESOURCE_UUID)),
	TRAIT(has_edid,		 .features = BIT(VIRTIO_GPU_F_EDID)),
	TRAIT(has_virgl),

	TRAIT(has_extension,	 .extension = true),
	TRAIT(has_crc,		 .flag = VIRTIO_NEPTUNE_F_CRC),
	TRAIT(has_present,	 .flag = VIRTIO_NEPTUNE_F_PRESENT),
	TRAIT(has_gamma,	 .flag = VIRTIO_NEPTUNE_F_GAMMA),
	TRAIT(has_cursor_size,	 .flag = VIRTIO_NEPTUNE_F_CURSOR_SIZE),
	TRAIT(has_overlay,	 .flag = VIRTIO_NEPTUNE_F_OVERLAY),
	TRAIT(has_images,	 .flag = VIRTIO_NEPTUNE_F_IMAGES),
	TRAIT(has_waits,	 .flag = VIRTIO_NEPTUNE_F_WAIT),
	TRAIT(shows_on_demand,	 .flag = VIRTIO_NEPTUNE_F_ON_DEMAND),
	TRAIT(prompt_fences,	 .flag = VIRTIO_NEPTUNE_F_PROMPT_FENCES),

	TRAIT(is_qemu,		 .qemu = true),
	TRAIT(survives_reset,	 .qemu = true, .extension = true),
	TRAIT(takes_pings,	 .qemu = true, .extension = true),
	TRAIT(partial_transfers, .qemu = true, .extension = true),
	TRAIT(reads_back,	 .qemu = true, .extension = true),
	TRAIT(names_errors,	 .qemu = true, .extension = true),
	TRAIT(maps_late,	 .qemu = true, .extension = true),
	TRAIT(takes_map_probe,	 .qemu = true),
	TRAIT(maps_twice,	 .extension = true),
	TRAIT(mixes_fence_ids,	 .qemu = true),
	TRAIT(may_poll_fences,	 .qemu = true),
	TRAIT(shows_bgr_textures, .qemu = true),
	TRAIT(takes_aliases,	 .qemu = true, .extension = true),
	TRAIT(fenced_flushes,	 .qemu = true, .extension = true),
	TRAIT(resizes_scanout,	 .qemu = true, .extension = true),
	TRAIT(blanks_late),
	TRAIT(shows_linear_blobs),
	TRAIT(dies_of_blob_scanout),
};

static_assert(ARRAY_SIZE(neptune_trait_rules) ==
	      sizeof(struct neptune_traits) / sizeof(enum drm_neptune_source));

#define for_each_rule(rule)	\
	for ((rule) = neptune_trait_rules; (rule) < neptune_trait_rules +	\
	     ARRAY_SIZE(neptune_trait_rules); (rule)++)

static enum drm_neptune_source *neptune_trait(struct neptune_device *ndev,
					      const struct neptune_trait_rule *rule)
{
	return (void *)&ndev->host + rule->offset;
}

/* The traits that are known before the device starts. */
void neptune_host_read_features(struct neptune_device *ndev)
{
	const struct neptune_trait_rule *rule;

	for_each_rule(rule)
		if (rule->features && virtio_has_feature(ndev->vdev, __ffs64(rule->features)))
			*neptune_trait(ndev, rule) = DRM_NEPTUNE_SOURCE_ANNOUNCED;

	/* Command streams are in the guest's byte order, and hosts take them as little-endian. */
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		ndev->host.has_3d = DRM_NEPTUNE_SOURCE_NONE;
}

/* The class tells its GPUs from its generic vhost-user device, behind which may be anything. */
static bool neptune_host_has_qemu_pci_id(struct device *parent)
{
	struct pci_dev *pdev = to_pci_dev(parent);

	return dev_is_pci(parent) && pdev->class >> 16 == PCI_BASE_CLASS_DISPLAY &&
	       pdev->subsystem_vendor == PCI_SUBVENDOR_ID_REDHAT_QUMRANET &&
	       pdev->subsystem_device == PCI_SUBDEVICE_ID_QEMU;
}

/* Returns 1 for QEMU, 0 for any other host, or a negative errno. */
static int neptune_host_recognise(struct neptune_device *ndev)
{
	struct virtio_gpu_resp_edid *reply;
	int ret;

	if (neptune_host_has_qemu_pci_id(ndev->drm.dev))
		return 1;
	if (!ndev->host.has_edid || !ndev->num_scanouts)
		return 0;

	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(sizeof(*reply));

	if (!rpc)
		return -ENOMEM;

	reply = neptune_rpc_reply(rpc);
	neptune_cmd_get_edid(&rpc->req, 0, reply);
	ret = neptune_queue_run_rpc(ndev->control, rpc, NEPTUNE_PROBE_TIMEOUT);
	if (ret == -ETIMEDOUT || ret == -ERESTARTSYS)
		return ret;
	if (ret)
		return 0;

	if (!memcmp(&reply->edid[LIBKRUN_EDID_NAME_AT], LIBKRUN_EDID_NAME,
		    strlen(LIBKRUN_EDID_NAME)))
		ndev->host.dies_of_blob_scanout = DRM_NEPTUNE_SOURCE_RECOGNISED;

	return !memcmp(&reply->edid[offsetof(struct edid, mfg_id)], QEMU_EDID_ID,
		       strlen(QEMU_EDID_ID));
}

/*
 * QEMU's display uses the same GL driver as virgl, and binds a blob as an ordinary
 * texture. Mesa's drivers take LINEAR for that. Without virgl there is no sign against it.
 */
static bool neptune_qemu_shows_linear(struct neptune_device *ndev)
{
	char renderer[VIRGL_RENDERER_SIZE + 1] = {};
	const struct drm_neptune_capset *virgl;
	struct neptune_rpc *rpc;

	virgl = neptune_capset_find(ndev, VIRTIO_GPU_CAPSET_VIRGL2);
	if (!virgl || virgl->max_size < VIRGL_RENDERER_AT + VIRGL_RENDERER_SIZE)
		return !ndev->host.has_virgl;

	rpc = neptune_capset_read(ndev, virgl, 0, NEPTUNE_PROBE_TIMEOUT);
	if (IS_ERR(rpc))
		return false;

	memcpy(renderer, neptune_capset_data(rpc) + VIRGL_RENDERER_AT, VIRGL_RENDERER_SIZE);
	neptune_rpc_put(rpc);

	/* Intel's, AMD's, and llvmpipe, whose name virglrenderer puts in capitals. */
	return strstr(renderer, "Mesa") || strstr(renderer, "radeonsi") || strstr(renderer, "LLVM");
}

/* The traits that follow from the capsets, and from who the host is. Returns 0 or an errno. */
int neptune_host_identify(struct neptune_device *ndev)
{
	const struct neptune_formats *formats = ndev->formats;
	const struct neptune_trait_rule *rule;
	int qemu = neptune_host_recognise(ndev);

	if (qemu < 0)
		return qemu;

	/* QEMU's device on rutabaga has its name, and the habits of crosvm and libkrun. */
	if (neptune_capset_find(ndev, VIRTIO_GPU_CAPSET_GFXSTREAM_VULKAN) ||
	    neptune_capset_find(ndev, VIRTIO_GPU_CAPSET_CROSS_DOMAIN))
		qemu = false;

	for_each_rule(rule) {
		if ((rule->extension && formats->version) || (rule->flag & formats->flags))
			*neptune_trait(ndev, rule) = DRM_NEPTUNE_SOURCE_ANNOUNCED;
		else if (rule->qemu && qemu)
			*neptune_trait(ndev, rule) = DRM_NEPTUNE_SOURCE_RECOGNISED;
	}

	if (ndev->host.prompt_fences)
		ndev->host.may_poll_fences = DRM_NEPTUNE_SOURCE_NONE;
	if (neptune_capset_find(ndev, VIRTIO_GPU_CAPSET_VIRGL) ||
	    neptune_capset_find(ndev, VIRTIO_GPU_CAPSET_VIRGL2))
		ndev->host.has_virgl = DRM_NEPTUNE_SOURCE_ANNOUNCED;

	if (qemu && !formats->version && ndev->host.has_3d)
		ndev->host.blanks_late = DRM_NEPTUNE_SOURCE_RECOGNISED;
	if (qemu && !formats->version && neptune_qemu_shows_linear(ndev))
		ndev->host.shows_linear_blobs = DRM_NEPTUNE_SOURCE_RECOGNISED;

	return 0;
}

/* Returns false if @index is past the last trait. */
bool neptune_host_get_trait(struct neptune_device *ndev, unsigned int index,
			    struct drm_neptune_trait *trait)
{
	if (index >= ARRAY_SIZE(neptune_trait_rules))
		return false;

	strscpy_pad(trait->name, neptune_trait_rules[index].name);
	trait->source = READ_ONCE(*neptune_trait(ndev, &neptune_trait_rules[index]));

	return true;
}

void neptune_host_print(struct neptune_device *ndev, struct drm_printer *p)
{
	static const char * const sources[] = {
		[DRM_NEPTUNE_SOURCE_NONE] = "no",
		[DRM_NEPTUNE_SOURCE_ANNOUNCED] = "announced",
		[DRM_NEPTUNE_SOURCE_RECOGNISED] = "recognised",
		[DRM_NEPTUNE_SOURCE_PROBED] = "probed",
	};
	const struct neptune_trait_rule *rule;

	for_each_rule(rule)
		drm_printf(p, "%s %s\n", rule->name,
			   sources[READ_ONCE(*neptune_trait(ndev, rule))]);
}
