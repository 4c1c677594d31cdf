/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_FILE_H
#define NEPTUNE_FILE_H

#include <linux/fs.h>

struct drm_file;
struct drm_printer;

extern const struct file_operations neptune_fops;

void neptune_show_fdinfo(struct drm_printer *p, struct drm_file *file);

#endif
