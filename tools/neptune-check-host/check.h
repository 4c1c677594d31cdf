/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>

/* What a guest goes without if a check fails. */
enum need {
	NEED_NOTHING = 0,
	NEED_KVM = 1 << 0,
	NEED_GL = 1 << 1,
	NEED_BLOBS = 1 << 2,
	NEED_VENUS = 1 << 3,
	NEED_ZERO_COPY = 1 << 4,
};

/* Prints a line, and @fix unless the check @passed. Returns @passed. */
bool check(bool passed, enum need need, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

void check_kvm(void);
void check_render_node(void);
void check_udmabuf(void);
void check_virglrenderer(void);
void check_egl(void);
void check_vulkan(void);

#endif
