// SPDX-License-Identifier: GPL-2.0-only
#include "control.h"

#include <inttypes.h>
#include <png.h>
#include <stdarg.h>
#include <stdio.h>

#include "device.h"
#include "display.h"
#include "job.h"
#include "monitor.h"
#include "record.h"
#include "reply.h"
#include "settings.h"

#define MAX_WORDS	32
/* Room for one more record of a log, and for the start of the line. */
#define LINE_RESERVE	512

struct args {
	char **words;
	u64 numbers[MAX_WORDS];
	int count;
};

static char fields[HOSTCTL_LINE_MAX - LINE_RESERVE / 2];
static size_t fields_used;

static __printf(1, 2) void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fields_used += vsnprintf(fields + fields_used, sizeof(fields) - fields_used, format, args);
	fields_used = MIN(fields_used, sizeof(fields) - 1);
	va_end(args);
}

static void field(const char *name, int64_t value)
{
	say(" %s=%" PRId64, name, value);
}

static void say_record(const void *record, size_t size)
{
	for (size_t i = 0; i < size / sizeof(int64_t); i++)
		say("%c%" PRId64, i ? ',' : ' ', ((const int64_t *)record)[i]);
}

#define COUNTER(name)	{ #name, &counters.name }

static const char *do_counters(struct args *args)
{
	static const struct {
		const char *name;
		const u64 *value;
	} table[] = {
		COUNTER(commands), COUNTER(kicks), COUNTER(interrupts), COUNTER(bytes),
		COUNTER(errors), COUNTER(transfers), COUNTER(bytes_copied), COUNTER(bytes_scanned),
		COUNTER(frames), COUNTER(torn), COUNTER(overwrites), COUNTER(ring_commands),
		COUNTER(notifies), COUNTER(events_expired), COUNTER(late_uses),
		COUNTER(stray_writes), COUNTER(resets), COUNTER(violations), COUNTER(excused),
		COUNTER(contexts), COUNTER(resources), COUNTER(mappings), COUNTER(window_used),
		COUNTER(rings), COUNTER(fences), COUNTER(flushes), COUNTER(slots),
		COUNTER(slots_peak), COUNTER(dropped), COUNTER(doubled),
		COUNTER(waits), COUNTER(waits_met), COUNTER(waits_failed),
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		field(table[i].name, *table[i].value);
	for (const struct command_type *type = command_types; type->name; type++)
		field(type->name, type->count);
	return NULL;
}

static const char *do_violation(struct args *args)
{
	say(" text=%s", last_violation());
	return NULL;
}

static u64 list_length(const struct list *list)
{
	u64 length = 0;

	for (const struct link *link = list->first; link; link = link->next)
		length++;
	return length;
}

struct search {
	const char *name;
	struct context *found;
};

static void match_name(void *value, void *data)
{
	struct context *context = value;
	struct search *search = data;

	if (!strcmp(context->name, search->name) &&
	    (!search->found || context->id > search->found->id))
		search->found = context;
}

static struct context *find_context(const char *word)
{
	struct search search = { .name = word };
	u64 id;

	if (parse_number(word, &id))
		return map_get(&contexts, id);
	map_for_each(&contexts, match_name, &search);
	return search.found;
}

static const char *do_context(struct args *args)
{
	struct context *context = find_context(args->words[0]);

	if (!context)
		return "no such context";
	field("id", context->id);
	field("capset", context->capset);
	field("attached", context->attachments.count);
	field("fences", context->fences);
	field("rings", list_length(&context->rings));
	field("dead", context->dead);
	return NULL;
}

static const char *do_resource(struct args *args)
{
	struct resource *resource = resource_find(args->numbers[0]);

	if (!resource)
		return "no such resource";
	field("blob_mem", resource->blob_mem);
	field("size", resource->memory ? resource->memory->size : 0);
	field("mapped", resource->mapped);
	field("offset", resource->mapped ? window_offset(resource->memory) : 0);
	field("contexts", list_length(&resource->attachments));
	field("backing", resource->backing ? resource->backing->size : 0);
	field("kept", resource->kept);
	return NULL;
}

static const char *do_peek(struct args *args)
{
	struct resource *resource = resource_find(args->numbers[0]);
	u32 value;

	if (!resource || !resource->memory ||
	    !range_fits(args->numbers[1], sizeof(value), resource->memory->size))
		return "no such resource, or no such offset";
	memory_read(resource->memory, args->numbers[1], &value, sizeof(value));
	say(" value=0x%08x", value);
	return NULL;
}

static const char *do_mark(struct args *args)
{
	const struct hostctl_mark *mark = mark_find(args->numbers[0]);

	if (!mark)
		return "no such mark";
	say_record(mark, sizeof(*mark));
	return NULL;
}

static const char *do_log(struct args *args)
{
	static const struct log * const logs[] = { &mark_log, &command_log, &frame_log };
	int index = parse_choice(args->words[0], "marks|commands|frames");
	char records[sizeof(fields)];
	const struct log *log;
	u64 number;

	if (index < 0)
		return "no such log";
	log = logs[index];
	number = MAX(log->cleared + args->numbers[1], log_oldest(log));
	for (; number < log->next && fields_used < sizeof(fields) - LINE_RESERVE; number++)
		say_record(log_record(log, number), log->record_size);
	strcpy(records, fields);
	fields_used = 0;
	field("next", number - log->cleared);
	say("%s", records);
	return NULL;
}

static const char *do_clear(struct args *args)
{
	logs_clear();
	return NULL;
}

static const char *do_record(struct args *args)
{
	return record_to(args->count ? args->words[0] : NULL) ? NULL : "cannot write the file";
}

static const char *do_scanout(struct args *args)
{
	const struct scanout *scanout = &scanouts[args->numbers[0]];
	const struct source *shown = &scanout->shown;

	field("enabled", !!scanout_size(scanout).width);
	field("resource", shown->resource);
	field("width", scanout_size(scanout).width);
	field("height", scanout_size(scanout).height);
	field("x", shown->rect.x);
	field("y", shown->rect.y);
	say(" format=%#x modifier=%#" PRIx64, shown->image.format, shown->image.modifier);
	field("pitch", shown->image.pitches[0]);
	field("frames", scanout->frames);
	field("cursor", scanout->cursor.resource);
	field("cursor_x", scanout->cursor.x);
	field("cursor_y", scanout->cursor.y);
	field("hot_x", scanout->cursor.hot_x);
	field("hot_y", scanout->cursor.hot_y);
	field("overlay", scanout->effects.overlay.resource);
	field("gamma", scanout->effects.has_gamma);
	return NULL;
}

static const char *do_pixel(struct args *args)
{
	const struct scanout *scanout = &scanouts[args->numbers[0]];
	struct virtio_gpu_rect at = { args->numbers[1], args->numbers[2], 1, 1 };
	u32 *pixel;

	if (at.x >= scanout_size(scanout).width || at.y >= scanout_size(scanout).height)
		return "outside the picture";
	pixel = scanout_read(scanout, &at);
	say(" value=0x%06x", *pixel);
	free(pixel);
	return NULL;
}

static const char *do_checksum(struct args *args)
{
	u64 before = counters.bytes_scanned;

	say(" value=0x%08x", scanout_sum(&scanouts[args->numbers[0]]));
	field("bytes", counters.bytes_scanned - before);
	return NULL;
}

static int distance(u8 a, u8 b)
{
	return abs(a - b);
}

static const char *do_compare(struct args *args)
{
	const struct scanout *scanout = &scanouts[args->numbers[0]];
	u32 *pixels = scanout_read_all(scanout), *pixel = pixels;
	int different = 0, error = 0;

	for (u32 y = 0; y < scanout_size(scanout).height; y++) {
		for (u32 x = 0; x < scanout_size(scanout).width; x++, pixel++) {
			u32 wanted = testdev_pixel(args->numbers[1], args->numbers[2], x, y);

			different += *pixel != (wanted & 0xffffff);
			for (int shift = 0; shift < 24; shift += 8)
				error = MAX(error, distance(*pixel >> shift, wanted >> shift));
		}
	}
	free(pixels);
	field("different", different);
	field("error", error);
	return NULL;
}

static const char *do_png(struct args *args)
{
	const struct scanout *scanout = &scanouts[args->numbers[0]];
	png_image png = {
		.version = PNG_IMAGE_VERSION, .format = PNG_FORMAT_BGR,
		.flags = PNG_IMAGE_FLAG_FAST,
		.width = scanout_size(scanout).width, .height = scanout_size(scanout).height,
	};
	u32 *pixels = scanout_read_all(scanout);
	bool written;

	for (size_t i = 0; i < (size_t)png.width * png.height; i++)
		memmove((u8 *)pixels + i * 3, &pixels[i], 3);
	written = png_image_write_to_file(&png, args->words[1], false, pixels, 0, NULL);
	free(pixels);
	return written ? NULL : "cannot write the file";
}

static const char *set_gates(struct args *args, bool open)
{
	u64 last = args->numbers[args->count - 1];

	if (args->numbers[0] > last || last >= TESTDEV_NUM_GATES)
		return "no such gate";
	gates_set(args->numbers[0], last, open);
	return NULL;
}

static const char *do_open(struct args *args)
{
	return set_gates(args, true);
}

static const char *do_close(struct args *args)
{
	return set_gates(args, false);
}

static const char *do_release(struct args *args)
{
	waits_release();
	return NULL;
}

static void fire_in(void *value, void *data)
{
	struct context *context = value;
	struct args *args = data;

	for (u64 i = 0; i < (args->count > 1 ? args->numbers[1] : 1); i++)
		event_fire(&context->events, args->numbers[0], 0);
}

static const char *do_fire(struct args *args)
{
	if (args->numbers[1] > INT32_MAX)
		return "too many";
	map_for_each(&contexts, fire_in, args);
	return NULL;
}

static const char *do_message(struct args *args)
{
	struct context *context = find_context(args->words[0]);

	return context && jobs_send_message(context) ? NULL : "no such context polls";
}

static const char *do_display(struct args *args)
{
	u64 width = 0, height = args->numbers[2];

	if (args->count == 2 ? strcmp(args->words[1], "off") :
			       !parse_number(args->words[1], &width))
		return "give a width and a height, or off";
	monitor_plug(args->numbers[0], width, height);
	return NULL;
}

static const char *do_present(struct args *args)
{
	field("count", waits_present(args->count ? args->numbers[0] : UINT64_MAX));
	return NULL;
}

static const char *do_set(struct args *args)
{
	struct settings before = settings;

	for (int i = 0; i < args->count; i++) {
		const char *error = settings_parse(args->words[i], false);

		if (error) {
			settings = before;
			say(" (%s)", args->words[i]);
			return error;
		}
	}
	return NULL;
}

static const char *do_has(struct args *args)
{
	const struct settings now = settings, *both[] = { &now, &bound };
	const char *error = NULL;
	bool same = true;

	for (size_t i = 0; i < ARRAY_SIZE(both) && !error; i++) {
		settings = *both[i];
		error = do_set(args);
		same &= !memcmp(&settings, both[i], sizeof(settings));
	}
	settings = now;
	if (!error)
		field("value", same);
	return error;
}

static const char *do_defaults(struct args *args)
{
	/* What is still queued was sent under the old settings. */
	faults_stall(false, 0);
	faults = (struct faults){};
	settings.pace = 0;
	device_run();
	waits_present(UINT64_MAX);
	timers_run();
	waits_release();
	replies_poll_fences();
	gates_set(0, TESTDEV_NUM_GATES - 1, false);
	monitors_restore();
	settings = startup;
	delay_random = settings.seed;
	return NULL;
}

static const char *do_stall(struct args *args)
{
	faults_stall(true, MIN(args->numbers[0], UINT32_MAX));
	return NULL;
}

static const char *do_resume(struct args *args)
{
	faults_stall(false, 0);
	return NULL;
}

static const char *set_trap(struct trap *traps, struct args *args, u32 value)
{
	const struct command_type *type = command_types;
	u64 code = ANY_TYPE;

	while (type->name && strcmp(type->name, args->words[0]))
		type++;
	if (type->name)
		code = type->type;
	else if (strcmp(args->words[0], "any") && !parse_number(args->words[0], &code))
		return "no such command";
	return trap_set(traps, code, args->numbers[1], value) ? NULL : "too many faults";
}

static const char *do_refuse(struct args *args)
{
	if (args->count > 2 && args->numbers[2] < VIRTIO_GPU_RESP_ERR_UNSPEC)
		return "that response is no error";
	return set_trap(faults.refusals, args, args->numbers[2] ?: RESP_NO_MEMORY);
}

static const char *do_lie(struct args *args)
{
	int how = parse_choice(args->words[2], "empty|short|header|long|unknown|fence|noise");

	return how < 0 ? "no such lie" : set_trap(faults.lies, args, LIE_EMPTY + how);
}

static const char *do_fuzz(struct args *args)
{
	faults.fuzz_state = args->numbers[0];
	faults.fuzz_percent = args->numbers[1];
	return NULL;
}

static const char *do_reorder(struct args *args)
{
	faults.reorder = args->numbers[0];
	return NULL;
}

static const char *do_drop_interrupts(struct args *args)
{
	faults.drop_interrupts = args->numbers[0];
	return NULL;
}

static const char *do_bad_used_id(struct args *args)
{
	if (!transport.queues[CONTROL_QUEUE].running)
		return "no driver has started the device";
	faults_bad_used_id();
	return NULL;
}

static void crash(void *context, void *data)
{
	jobs_crash(context);
}

static const char *do_crash(struct args *args)
{
	struct context *context = find_context(args->words[0]);

	if (!strcmp(args->words[0], "all"))
		map_for_each(&contexts, crash, NULL);
	else if (context)
		jobs_crash(context);
	else
		return "no such context";
	return NULL;
}

/*
 * Each letter stands for an argument: a Word, a Number (or "all"), a Scanout, or a
 * scanout with a Picture. Those in lower case may be left out.
 */
static const struct verb {
	const char *name, *arguments;
	const char *(*run)(struct args *args);	/* returns what is wrong, or NULL */
} verbs[] = {
	{ "counters", "", do_counters },
	{ "violation", "", do_violation },
	{ "context", "W", do_context },
	{ "resource", "N", do_resource },
	{ "peek", "NN", do_peek },
	{ "mark", "N", do_mark },
	{ "log", "Wn", do_log },
	{ "clear", "", do_clear },
	{ "record", "w", do_record },
	{ "scanout", "S", do_scanout },
	{ "pixel", "PNN", do_pixel },
	{ "checksum", "P", do_checksum },
	{ "compare", "PNN", do_compare },
	{ "png", "PW", do_png },
	{ "open", "Nn", do_open },
	{ "close", "Nn", do_close },
	{ "release", "", do_release },
	{ "fire", "Nn", do_fire },
	{ "message", "W", do_message },
	{ "display", "SWn", do_display },
	{ "present", "n", do_present },
	{ "set", "Wwwwwwwwwwwwwwwwwwwwwwww", do_set },
	{ "has", "Wwwwwwwwwwwwwwwwwwwwwwww", do_has },
	{ "defaults", "", do_defaults },
	{ "stall", "n", do_stall },
	{ "resume", "", do_resume },
	{ "refuse", "WNn", do_refuse },
	{ "lie", "WNW", do_lie },
	{ "fuzz", "NN", do_fuzz },
	{ "reorder", "N", do_reorder },
	{ "drop-interrupts", "N", do_drop_interrupts },
	{ "bad-used-id", "", do_bad_used_id },
	{ "crash", "W", do_crash },
};

static const char *parse_argument(char kind, const char *word, u64 *number)
{
	if (strchr("Ww", kind))
		return NULL;
	if (!strcmp(word, "all"))
		*number = UINT64_MAX;
	else if (!parse_number(word, number))
		return "not a number";
	if (strchr("SP", kind) && *number >= VIRTIO_GPU_MAX_SCANOUTS)
		return "no such scanout";
	return kind == 'P' && !scanout_size(&scanouts[*number]).width ? "the scanout is off" : NULL;
}

static const char *run(const char *name, struct args *args)
{
	const struct verb *verb = verbs;

	while (strcmp(verb->name, name))
		if (++verb == verbs + ARRAY_SIZE(verbs))
			return "unknown request";
	if (args->count < (int)strcspn(verb->arguments, "wn") ||
	    args->count > (int)strlen(verb->arguments))
		return "wrong number of arguments";
	for (int i = 0; i < args->count; i++) {
		const char *error = parse_argument(verb->arguments[i], args->words[i],
						   &args->numbers[i]);

		if (error)
			return error;
	}
	return verb->run(args);
}

const char *control_answer(char *request)
{
	static char answer[HOSTCTL_LINE_MAX];
	char *words[MAX_WORDS], **name = words;
	const char *label = "", *error;
	struct args args = {};
	int count = 0;

	for (char *word = strtok(request, " \t\r"); word && count < MAX_WORDS;
	     word = strtok(NULL, " \t\r"))
		words[count++] = word;
	if (count && words[0][0] == '@')
		label = *name++;
	if (name == words + count)
		return "";
	args.words = name + 1;
	args.count = words + count - args.words;

	/* The guest sent its commands before it asked, and looks for effects afterwards. */
	device_run();
	fields_used = 0;
	fields[0] = '\0';
	error = run(*name, &args);
	device_run();
	snprintf(answer, sizeof(answer), "%.64s%s%s%.64s%s\n", label, *label ? " " : "",
		 error ? "error " : "ok", error ?: "", fields);
	return answer;
}
