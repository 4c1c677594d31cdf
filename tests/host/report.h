/* SPDX-License-Identifier: GPL-2.0-only */
/* What the host tells about a run: counters, logs and violations. See hostctl.h. */
#ifndef REPORT_H
#define REPORT_H

#include "base.h"
#include "hostctl.h"

struct counters {
	u64 commands, kicks, interrupts, bytes, errors, transfers, bytes_copied, bytes_scanned;
	u64 frames, torn, overwrites, ring_commands, notifies, events_expired, late_uses;
	u64 waits, waits_met, waits_failed;
	u64 dropped, doubled, stray_writes, resets, violations, excused;
	u64 contexts, resources, mappings, window_used, rings, fences, flushes, slots, slots_peak;
};

extern struct counters counters;

enum rule {
	RULE_DRIVER,
	RULE_STRICT,	/* the in-tree driver breaks it; lenient=1 excuses that */
	RULE_USER,	/* userspace can break it; garbage=1 excuses that */
};

/* Returns VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER, the usual answer. */
u32 violation(enum rule rule, const char *format, ...) __printf(2, 3);
const char *last_violation(void);

/* What the next violations are about. */
struct scene {
	const char *command;
	u32 context;
	bool excused;	/* it follows from a refusal */
};

extern struct scene scene;
/* The guest was misled about the device's state, so nothing is its fault. */
extern bool guest_misled;

/* Records are rows of int64_t, numbered from the start of the run. */
struct log {
	int64_t *records;
	size_t record_size;
	u64 cleared, next;
};

extern struct log mark_log, command_log, frame_log;

void *log_append(struct log *log);
u64 log_oldest(const struct log *log);
/* NULL if the record is no longer kept. */
void *log_record(const struct log *log, u64 number);
void logs_clear(void);

void mark_arrive(u32 tag, u32 context, int ring);
void marks_finish(u64 first, u64 count);
struct hostctl_mark *mark_find(u32 tag);

#endif
