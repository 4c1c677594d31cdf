/* SPDX-License-Identifier: GPL-2.0-only */
/* Fences as sync files, and a fence of another driver that the test signals. */
#ifndef NEPTUNE_FENCE_H
#define NEPTUNE_FENCE_H

#include <linux/dma-buf.h>

#include "common.h"

/* Waits, and returns 0 or the fence's negative errno. */
int fence_result(int fence);
bool fence_pending(int fence);
/* Waits for success and closes the fence. */
void fence_finish(int fence);

#define assert_fence_ok(fence)		igt_assert_eq(fence_result(fence), 0)
#define assert_fence_error(fence, error) igt_assert_eq(fence_result(fence), -(error))

/* Point 0 means a binary syncobj. */
int syncobj_to_fence(int fd, uint32_t syncobj, uint64_t point);
uint32_t syncobj_from_fence(int fd, int fence);
bool syncobj_has_fence(int fd, uint32_t syncobj);
/* The newest point that has signalled. */
uint64_t syncobj_point(int fd, uint32_t syncobj);
void syncobj_finish(int fd, uint32_t syncobj, uint64_t point);

/* A vgem fence. vgem signals it by itself after ten seconds. */
struct gate {
	int vgem;
	struct vgem_bo bo;
	uint32_t id;
	int dmabuf;	/* has the fence as its writer */
	int fence;
};

int vgem_open(void);
struct gate gate_create(void);
void gate_open(const struct gate *gate);

#endif
