// SPDX-License-Identifier: GPL-2.0-only
/* Conversion between pixel formats and 0xRRGGBB. */
#include "format.h"

#define VIRTIO(name)	VIRTIO_GPU_FORMAT_##name##_UNORM
#define HALF_BITS	16

const struct format formats[] = {
	{ DRM_FORMAT_XRGB8888, 4, 8, 16, 8, 0, true, VIRTIO(B8G8R8X8) },
	{ DRM_FORMAT_ARGB8888, 4, 8, 16, 8, 0, true, VIRTIO(B8G8R8A8) },
	{ DRM_FORMAT_XBGR8888, 4, 8, 0, 8, 16, true, VIRTIO(R8G8B8X8) },
	{ DRM_FORMAT_ABGR8888, 4, 8, 0, 8, 16, true, VIRTIO(R8G8B8A8) },
	{ DRM_FORMAT_BGRX8888, 4, 8, 8, 16, 24, false, VIRTIO(X8R8G8B8) },
	{ DRM_FORMAT_BGRA8888, 4, 8, 8, 16, 24, false, VIRTIO(A8R8G8B8) },
	{ DRM_FORMAT_RGBX8888, 4, 8, 24, 16, 8, false, VIRTIO(X8B8G8R8) },
	{ DRM_FORMAT_RGBA8888, 4, 8, 24, 16, 8, false, VIRTIO(A8B8G8R8) },
	{ DRM_FORMAT_XRGB2101010, 4, 10, 20, 10, 0, true, 0 },
	{ DRM_FORMAT_ARGB2101010, 4, 10, 20, 10, 0, true, 0 },
	{ DRM_FORMAT_XBGR2101010, 4, 10, 0, 10, 20, true, 0 },
	{ DRM_FORMAT_ABGR2101010, 4, 10, 0, 10, 20, true, 0 },
	{ DRM_FORMAT_XRGB16161616F, 8, HALF_BITS, 32, 16, 0, true, 0 },
	{ DRM_FORMAT_ARGB16161616F, 8, HALF_BITS, 32, 16, 0, true, 0 },
	{ DRM_FORMAT_XBGR16161616F, 8, HALF_BITS, 0, 16, 32, true, 0 },
	{ DRM_FORMAT_ABGR16161616F, 8, HALF_BITS, 0, 16, 32, true, 0 },
	{ DRM_FORMAT_NV12, 1, 8, 0, 0, 0, true, 0 },
	{}
};

const struct format *format_find(u32 fourcc)
{
	for (const struct format *format = formats; format->fourcc; format++)
		if (format->fourcc == fourcc)
			return format;
	return NULL;
}

u32 format_from_virtio(u32 virtio)
{
	for (const struct format *format = formats; virtio && format->fourcc; format++)
		if (format->virtio == virtio)
			return format->fourcc;
	return 0;
}

#define HALF_ONE	0x3c00
#define HALF_SIGN	0x8000
#define HALF_MANTISSA	10
#define HALF_BIAS	15

static u64 half_from_byte(u32 byte)
{
	u32 exponent = HALF_BIAS;

	if (!byte)
		return 0;
	for (; byte < 255; byte *= 2)
		exponent--;
	/* The rounded mantissa includes the hidden bit, which carries into the exponent. */
	return ((exponent - 1) << HALF_MANTISSA) + ((byte << HALF_MANTISSA) + 127) / 255;
}

static u32 byte_from_half(u32 half)
{
	u32 mantissa = half % BIT(HALF_MANTISSA) + BIT(HALF_MANTISSA), shift;

	if (half >= HALF_ONE)
		return half & HALF_SIGN ? 0 : 255;
	shift = HALF_BIAS + HALF_MANTISSA - (half >> HALF_MANTISSA);
	return (mantissa * 255 + BIT(shift - 1)) >> shift;
}

static u64 widen(const struct format *format, u8 byte)
{
	if (format->bits == HALF_BITS)
		return half_from_byte(byte);
	return format->bits == 8 ? byte : byte << 2 | byte >> 6;
}

static u32 narrow(const struct format *format, u64 channel)
{
	if (format->bits == HALF_BITS)
		return byte_from_half((u16)channel);
	return (u8)(channel >> (format->bits - 8));
}

static bool is_native(const struct format *format)
{
	return format->fourcc == DRM_FORMAT_XRGB8888 || format->fourcc == DRM_FORMAT_ARGB8888;
}

void format_pack(const struct format *format, const u32 *pixels, void *bytes, u32 count)
{
	u64 mask = BIT(format->bits) - 1;
	u64 opaque = ~(mask << format->red | mask << format->green | mask << format->blue);

	if (is_native(format)) {
		for (u32 i = 0; i < count; i++)
			((u32 *)bytes)[i] = pixels[i] | opaque;
		return;
	}
	if (format->bits == HALF_BITS)
		opaque = (u64)HALF_ONE << 3 * HALF_BITS;
	for (u32 i = 0; i < count; i++) {
		u64 value = opaque | widen(format, pixels[i] >> 16) << format->red |
			    widen(format, pixels[i] >> 8) << format->green |
			    widen(format, pixels[i]) << format->blue;

		if (format->cpp == sizeof(u64))
			((u64 *)bytes)[i] = value;
		else
			((u32 *)bytes)[i] = value;
	}
}

void format_unpack(const struct format *format, const void *bytes, u32 *pixels, u32 count)
{
	const u32 *words = bytes;

	if (is_native(format)) {
		for (u32 i = 0; i < count; i++)
			pixels[i] = words[i] & 0xffffff;
		return;
	}
	for (u32 i = 0; i < count; i++) {
		u64 value = format->cpp == sizeof(u64) ? ((const u64 *)bytes)[i] : words[i];

		pixels[i] = narrow(format, value >> format->red) << 16 |
			    narrow(format, value >> format->green) << 8 |
			    narrow(format, value >> format->blue);
	}
}

/* BT.601, limited range, with coefficients in 256ths. */
void rgb_to_yuv(u32 rgb, u8 yuv[3])
{
	int r = (u8)(rgb >> 16), g = (u8)(rgb >> 8), b = (u8)rgb;

	yuv[0] = 16 + ((66 * r + 129 * g + 25 * b + 128) >> 8);
	yuv[1] = 128 + ((-38 * r - 74 * g + 112 * b + 128) >> 8);
	yuv[2] = 128 + ((112 * r - 94 * g - 18 * b + 128) >> 8);
}

static u32 clamp_channel(int scaled)
{
	return MIN(MAX((scaled + 128) >> 8, 0), 255);
}

u32 yuv_to_rgb(u8 y, u8 u, u8 v)
{
	int luma = 298 * (y - 16), cb = u - 128, cr = v - 128;

	return clamp_channel(luma + 409 * cr) << 16 |
	       clamp_channel(luma - 100 * cb - 208 * cr) << 8 | clamp_channel(luma + 516 * cb);
}
