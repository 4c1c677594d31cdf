/* SPDX-License-Identifier: GPL-2.0-only */
/* The virtio-gpu device: commands in, replies out. */
#ifndef DEVICE_H
#define DEVICE_H

#include "virtqueue.h"

/* How a command bears on what the guest must know about the device. */
enum effect {
	EFFECT_NONE,
	EFFECT_CREATES,
	EFFECT_CHANGES,
	EFFECT_ENDS,
};

struct command_type {
	u32 type;
	const char *name;
	u32 (*run)(struct request *request);	/* returns the response */
	u16 size;
	u16 resource_at;	/* offset of the resource's id, or 0 */
	enum effect effect;
	u64 features;		/* that it needs */
	u64 count;
};

/* Ends with an entry that has no name. */
extern struct command_type command_types[];

void device_kicked(u64 count);
/* Does all that is due. */
void device_run(void);
void device_reset(void);
void device_read_config(void *config);
void device_write_config(const void *config);

#endif
