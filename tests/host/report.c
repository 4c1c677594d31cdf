// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"

#include <linux/virtio_gpu.h>
#include <stdarg.h>
#include <stdio.h>

#include "settings.h"

#define LOG_RECORDS		65536
#define PRINTED_VIOLATIONS	20

struct counters counters;
struct scene scene;
bool guest_misled;

struct log mark_log = { .record_size = sizeof(struct hostctl_mark) };
struct log command_log = { .record_size = sizeof(struct hostctl_command) };
struct log frame_log = { .record_size = sizeof(struct hostctl_frame) };

static char violation_text[256];
static struct map marks_by_tag;
static int64_t mark_clock;

u32 violation(enum rule rule, const char *format, ...)
{
	int length = snprintf(violation_text, sizeof(violation_text), "%s, context %u: ",
			      scene.command ?: "queue", scene.context);
	va_list args;

	va_start(args, format);
	vsnprintf(violation_text + length, sizeof(violation_text) - length, format, args);
	va_end(args);

	if (scene.excused || guest_misled || (rule == RULE_STRICT && settings.lenient) ||
	    (rule == RULE_USER && settings.garbage))
		counters.excused++;
	else if (counters.violations++ < PRINTED_VIOLATIONS)
		fprintf(stderr, "%s: %s%s\n", __func__, violation_text,
			rule == RULE_STRICT ? " (lenient=1 excuses this)" :
			rule == RULE_USER ? " (garbage=1 excuses this)" : "");
	return VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER;
}

const char *last_violation(void)
{
	return violation_text;
}

u64 log_oldest(const struct log *log)
{
	return log->next - MIN(log->next - log->cleared, LOG_RECORDS);
}

void *log_record(const struct log *log, u64 number)
{
	if (number < log_oldest(log) || number >= log->next)
		return NULL;
	return (u8 *)log->records + number % LOG_RECORDS * log->record_size;
}

void *log_append(struct log *log)
{
	if (!log->records)
		log->records = zalloc(LOG_RECORDS * log->record_size);
	return log_record(log, log->next++);
}

void logs_clear(void)
{
	mark_log.cleared = mark_log.next;
	command_log.cleared = command_log.next;
	frame_log.cleared = frame_log.next;
	map_clear(&marks_by_tag, NULL);
	counters.slots_peak = counters.slots;
}

void mark_arrive(u32 tag, u32 context, int ring)
{
	struct hostctl_mark *mark = log_append(&mark_log);

	if (mark_find(mark->tag) == mark)
		map_remove(&marks_by_tag, mark->tag);
	*mark = (struct hostctl_mark){
		.tag = tag, .context = context, .ring = ring, .arrived = ++mark_clock,
	};
	map_set(&marks_by_tag, tag, mark);
}

void marks_finish(u64 first, u64 count)
{
	for (u64 number = first; number < first + count; number++) {
		struct hostctl_mark *mark = log_record(&mark_log, number);

		if (mark)
			mark->finished = ++mark_clock;
	}
}

struct hostctl_mark *mark_find(u32 tag)
{
	return map_get(&marks_by_tag, tag);
}
