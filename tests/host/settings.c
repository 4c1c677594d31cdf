// SPDX-License-Identifier: GPL-2.0-only
#include "settings.h"

#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>
#include <stdio.h>

#include "format.h"
#include "hostctl.h"
#include "testdev.h"

#define ALL_MODIFIERS \
	"afbc,ccs,4,y,x,apple,interchange,apple-compressed,amd-dcc,nvidia,linear"
#define FEATURE_NAMES \
	"virgl|edid|uuid|blob|context_init|alignment|indirect|event_idx|access_platform"
/* In the order of enum extension. */
#define USABLE_EXTENSIONS "on|no-crc|future|v1"
#define BAD_HEADERS	"bad-magic|bad-version|truncated|no-formats|too-many"
#define BAD_LISTS	"bad-offset|odd-offset|overlap|overrun|bad-modifier|no-planes|many-planes"

struct settings settings, bound, startup;
u64 delay_random;

struct setting {
	const char *key;
	const char *initial;
	u64 *value;
	u64 min, max;		/* numbers that are allowed, if @max is not 0 */
	const char *words;	/* stand for their index or, beside numbers, for UINT64_MAX */
	bool (*parse)(char *text);
	bool startup_only;
};

static bool parse_mode(char *text)
{
	const char *width = strsep(&text, "x");

	return text && parse_number(width, &settings.width) &&
	       parse_number(text, &settings.height) && settings.width && settings.height &&
	       settings.width <= MAX_DIMENSION && settings.height <= MAX_DIMENSION;
}

static bool modifier_by_name(const char *name, u64 *modifier)
{
	static const struct {
		const char *name;
		u64 modifier;
	} names[] = {
		{ "linear", DRM_FORMAT_MOD_LINEAR },
		{ "x", I915_FORMAT_MOD_X_TILED },
		{ "y", I915_FORMAT_MOD_Y_TILED },
		{ "4", I915_FORMAT_MOD_4_TILED },
		{ "ccs", I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS },
		{ "afbc", TESTDEV_MOD_AFBC },
		{ "apple", TESTDEV_MOD_APPLE_TILED },
		{ "nvidia", TESTDEV_MOD_NVIDIA },
		{ "apple-compressed", TESTDEV_MOD_APPLE_COMPRESSED },
		{ "interchange", TESTDEV_MOD_APPLE_INTERCHANGE },
		{ "amd-dcc", TESTDEV_MOD_AMD_DCC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(names[i].name, name)) {
			*modifier = names[i].modifier;
			return true;
		}
	}
	return false;
}

static bool parse_modifiers(char *text)
{
	char all[] = ALL_MODIFIERS;

	if (!strcmp(text, "all"))
		text = all;
	for (settings.num_modifiers = 0; text; settings.num_modifiers++)
		if (settings.num_modifiers == MAX_MODIFIERS ||
		    !modifier_by_name(strsep(&text, ","),
				      &settings.modifiers[settings.num_modifiers]))
			return false;
	return true;
}

static bool parse_pair(char *text, struct virtio_neptune_format *pair)
{
	const char *fourcc = strsep(&text, ":"), *code = strsep(&text, ":");
	u64 modifier, planes;

	if (!text || strlen(fourcc) != sizeof(pair->format) || !parse_number(code, &modifier) ||
	    !parse_number(text, &planes) || !planes || planes > VIRTIO_NEPTUNE_MAX_PLANES)
		return false;
	memcpy(&pair->format, fourcc, sizeof(pair->format));
	pair->modifier = modifier;
	pair->num_planes = planes;
	return true;
}

static bool parse_pairs(char *text)
{
	if (!strcmp(text, "none"))
		text = NULL;
	for (settings.num_pairs = 0; text; settings.num_pairs++)
		if (settings.num_pairs == MAX_EXTRA_PAIRS ||
		    !parse_pair(strsep(&text, ","), &settings.pairs[settings.num_pairs]))
			return false;
	return true;
}

static bool parse_features(char *text)
{
	static const u8 bits[] = {
		VIRTIO_GPU_F_VIRGL, VIRTIO_GPU_F_EDID, VIRTIO_GPU_F_RESOURCE_UUID,
		VIRTIO_GPU_F_RESOURCE_BLOB, VIRTIO_GPU_F_CONTEXT_INIT, VIRTIO_GPU_F_BLOB_ALIGNMENT,
		VIRTIO_RING_F_INDIRECT_DESC, VIRTIO_RING_F_EVENT_IDX, VIRTIO_F_ACCESS_PLATFORM,
	};

	settings.features = 0;
	while (text && *text) {
		int index = parse_choice(strsep(&text, ","), FEATURE_NAMES);

		if (index < 0)
			return false;
		settings.features |= BIT(bits[index]);
	}
	return true;
}

static bool parse_all(const char * const *words)
{
	while (*words)
		if (settings_parse(*words++, true))
			return false;
	return true;
}

static bool parse_profile(char *text)
{
	/* Both programs are built on this library. */
	static const char * const rutabaga[] = {
		"extension=off", "virgl=1", "cross_domain=1", "ringless=virgl", "fence_ids=rising",
		"identity=unknown", "errors=unspec", "reset=fatal", NULL
	};
	static const char * const crosvm[] = {
		"features=virgl,edid,uuid,blob,context_init,event_idx", "queue=512",
		"remap=refuse", "bgr_2d=swapped", "bgr_3d=swapped", "blob_scanout=no-xbgr", NULL
	};
	static const char * const libkrun[] = {
		"features=virgl,edid,uuid,blob,context_init", "queue=256", "remap=empty",
		"blob_scanout=fatal", "readback=fatal", "cursor_queue=0", "offset_2d=dropped",
		"display_info=needs-scanout", "identity=libkrun", NULL
	};

	if (!strcmp(text, "crosvm"))
		return parse_all(rutabaga) && parse_all(crosvm);
	if (!strcmp(text, "libkrun"))
		return parse_all(rutabaga) && parse_all(libkrun);
	return !strcmp(text, "none");
}

static const struct setting table[] = {
	{ "identity", "qemu", &settings.identity, .words = "qemu|unknown|libkrun" },
	{ "garbage", "0", &settings.garbage, .max = 1 },
	{ "lenient", "0", &settings.lenient, .max = 1 },
	{ "seed", "1", &settings.seed, .max = UINT64_MAX },
	{ "wait_ms", "250", &settings.wait_ms, .max = UINT32_MAX },
	{ "event_ms", "30000", &settings.event_ms, .max = UINT32_MAX },
	{ "poll_ms", "0", &settings.poll_ms, .max = UINT32_MAX },
	{ "pace", "0", &settings.pace, .max = 1000, .words = "hold" },
	{ "display_mhz", "0", &settings.display_mhz, .max = 1000000 },
	{ "watch", "0", &settings.watch, .max = 1 },
	{ "decode", "lazy", &settings.eager, .words = "lazy|eager" },
	{ "layout", "good", &settings.layout, .words = "good|small|pitch|planes|overlap|huge" },
	{ "remap", "yes", &settings.remap, .words = "yes|refuse|empty" },
	{ "page", "4096", &settings.page, .min = PAGE_BYTES, .max = UINT32_MAX },
	{ "ringless", "always", &settings.ringless, .words = "always|virgl" },
	{ "fence_ids", "any", &settings.fence_ids, .words = "any|rising" },
	{ "ring_fences", "apart", &settings.ring_fences, .words = "apart|end-ringless" },
	{ "bgr_2d", "right", &settings.bgr_2d, .words = "right|swapped" },
	{ "bgr_3d", "right", &settings.bgr_3d, .words = "right|swapped" },
	{ "offset_2d", "used", &settings.offset_2d, .words = "used|dropped" },
	{ "display_info", "always", &settings.display_info, .words = "always|needs-scanout" },
	{ "errors", "exact", &settings.errors, .words = "exact|unspec" },
	{ "blob_scanout", "yes", &settings.blob_scanout, .words = "yes|no-xbgr|fatal" },
	{ "readback", "yes", &settings.readback, .words = "yes|fatal" },
	{ "cursor_queue", "1", &settings.cursor_queue, .max = 1 },
	{ "reset", "forget", &settings.reset, .words = "forget|keep|fatal" },
	{ "virgl", "0", &settings.virgl, .max = 1 },
	{ "cross_domain", "0", &settings.cross_domain, .max = 1 },
	{ "scanouts", "1", &settings.scanouts, .max = VIRTIO_GPU_MAX_SCANOUTS },
	{ "mode", "1024x768", .parse = parse_mode },
	{ "extension", "on", &settings.extension,
	  .words = USABLE_EXTENSIONS "|off|" BAD_HEADERS "|" BAD_LISTS },
	{ "modifiers", "afbc,ccs,4,y,x,apple,linear", .parse = parse_modifiers },
	{ "pairs", "none", .parse = parse_pairs },
	{ "alignment", "4096", &settings.alignment, .max = UINT32_MAX },
	{ "num_scanouts", "auto", &settings.num_scanouts, .max = UINT32_MAX, .words = "auto" },
	{ "num_capsets", "auto", &settings.num_capsets, .max = UINT32_MAX, .words = "auto" },
	{ "capset_id", "auto", &settings.capset_id, .max = UINT32_MAX, .words = "auto" },
	{ "capset_size", "auto", &settings.capset_size, .max = UINT32_MAX, .words = "auto" },
	{ "edid", "good", &settings.edid, .words = "good|empty|huge|checksum|noise|extensions" },
	{ "refresh", "60", &settings.refresh, .min = 1, .max = 1000 },
	{ "window", "256", &settings.window_mib, .max = 65536, .startup_only = true },
	{ "features", "virgl,edid,uuid,blob,context_init,alignment,indirect,event_idx",
	  .parse = parse_features, .startup_only = true },
	{ "queue", "auto", &settings.queue_size, .max = 32768, .words = "auto",
	  .startup_only = true },
	{ "profile", "none", .parse = parse_profile, .startup_only = true },
};

static bool apply(const struct setting *setting, const char *value)
{
	int word = setting->words ? parse_choice(value, setting->words) : -1;
	char text[HOSTCTL_LINE_MAX];

	if (setting->parse) {
		snprintf(text, sizeof(text), "%s", value);
		return setting->parse(text);
	}
	if (word >= 0) {
		*setting->value = setting->max ? UINT64_MAX : (u64)word;
		return true;
	}
	if (!setting->max || !parse_number(value, setting->value))
		return false;
	if (setting->value == &settings.seed)
		delay_random = settings.seed;
	return *setting->value >= setting->min && *setting->value <= setting->max;
}

void settings_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		apply(&table[i], table[i].initial);
	startup = settings;
	bound = settings;
}

const char *settings_parse(const char *word, bool at_startup)
{
	size_t length = strcspn(word, "=");
	struct settings before = settings;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		const struct setting *setting = &table[i];

		if (strlen(setting->key) != length || memcmp(setting->key, word, length))
			continue;
		if (setting->startup_only && !at_startup)
			return "can be set only on the command line";
		if (!word[length] || !apply(setting, word + length + 1)) {
			settings = before;
			return "bad value";
		}
		if (at_startup) {
			startup = settings;
			bound = settings;
		}
		return NULL;
	}
	return "unknown setting";
}
