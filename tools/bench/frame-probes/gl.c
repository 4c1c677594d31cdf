// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into any QEMU, this does for wined3d's GL what gpu.c does for Vulkan. It holds
 * the frame's fence back in virglrenderer's thread, and with it every later one.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "frame.h"
#include "stamp.h"

#define VIRGL_DRAW	8
#define MAX_CONTEXTS	256

/* Debian's QEMU loads the library with a module, where RTLD_NEXT does not look. */
#define NEXT(function) ({								\
	static typeof(function) *next;							\
	next = next ?: dlsym(dlopen("libvirglrenderer.so.1", RTLD_LAZY), #function);	\
})

/* The start of what QEMU gives to the library. */
struct callbacks {
	int version;
	void (*write_fence)(void *cookie, uint32_t fence);
};

static void (*write_fence)(void *cookie, uint32_t fence);
static bool is_wine[MAX_CONTEXTS], has_drawn;
static _Atomic uint32_t held_fence;
static _Atomic double held_until;

static void write_fence_late(void *cookie, uint32_t fence)
{
	if (fence == held_fence) {
		double left = held_until - seconds_now();

		hurry();
		usleep(left > 0 ? left * 1e6 : 0);
		stamp("rendered");
	}
	write_fence(cookie, fence);
}

int virgl_renderer_init(void *cookie, int flags, struct callbacks *callbacks)
{
	if (callbacks->write_fence != write_fence_late)
		write_fence = callbacks->write_fence;
	callbacks->write_fence = write_fence_late;
	return NEXT(virgl_renderer_init)(cookie, flags, callbacks);
}

int virgl_renderer_context_create_with_flags(uint32_t id, uint32_t flags, uint32_t length,
					     const char *name)
{
	is_wine[id % MAX_CONTEXTS] = !strncmp(name, "triangle", 8) || !strncmp(name, "wined3d", 7);
	return NEXT(virgl_renderer_context_create_with_flags)(id, flags, length, name);
}

int virgl_renderer_submit_cmd(uint32_t *words, int id, int count)
{
	for (int i = 0; is_wine[id % MAX_CONTEXTS] && i < count; i += 1 + (words[i] >> 16))
		has_drawn |= (words[i] & 0xff) == VIRGL_DRAW && frames_are_spaced();
	return NEXT(virgl_renderer_submit_cmd)(words, id, count);
}

int virgl_renderer_create_fence(int fence, uint32_t id)
{
	if (has_drawn) {
		held_until = seconds_now() + FRAME_US / 1e6;
		held_fence = fence;
	}
	has_drawn = false;
	return NEXT(virgl_renderer_create_fence)(fence, id);
}
