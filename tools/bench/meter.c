// SPDX-License-Identifier: GPL-2.0-only
/* The counts come from perf events outside either driver, and cover the whole guest. */
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "meter.h"
#include "must.h"

#define MAX_CPUS	64
#define MAX_SAMPLES	20000
#define WARM_UP_NS	(NS_PER_S / 4)

/* Events of one name are added up. */
static struct counter {
	const char *name, *function, *tracepoint;
	int software;
	int cpus, fds[MAX_CPUS];
	uint64_t before;
} counters[] = {
	{ .name = "commands", .function = "virtqueue_add_sgs" },
	{ .name = "kicks", .function = "virtqueue_notify" },
	{ .name = "interrupts", .tracepoint = "irq/irq_handler_entry" },
	{ .name = "allocations", .tracepoint = "kmem/kmalloc" },
	{ .name = "allocations", .tracepoint = "kmem/kmem_cache_alloc" },
	{ .name = "switches", .software = PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ .name = "faults", .software = PERF_COUNT_SW_PAGE_FAULTS },
};

static int counted_cpus;
static char row[64];
static double samples[MAX_SAMPLES];
static int num_samples;
static const char *cpu_command;
static int64_t cpu_start;

void sleep_ns(int64_t ns)
{
	nanosleep(&(struct timespec){ ns / NS_PER_S, ns % NS_PER_S }, NULL);
}

static int read_number(const char *format, const char *part)
{
	char path[128];
	FILE *file;
	int number;

	snprintf(path, sizeof(path), format, part);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%d", &number) != 1)
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
	return number;
}

static void open_counter(struct counter *counter, int cpus)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = counter->software,
	};

	if (counter->function) {
		attr.type = read_number("/sys/bus/event_source/devices/%s/type", "kprobe");
		attr.kprobe_func = (uintptr_t)counter->function;
	} else if (counter->tracepoint) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = read_number("/sys/kernel/tracing/events/%s/id", counter->tracepoint);
	}

	EXPECT(cpus <= MAX_CPUS);
	for (counter->cpus = 0; counter->cpus < cpus; counter->cpus++)
		counter->fds[counter->cpus] =
			MUST(syscall(SYS_perf_event_open, &attr, -1, counter->cpus, -1, 0));
}

static uint64_t read_counter(const struct counter *counter)
{
	uint64_t part, sum = 0;

	for (int cpu = 0; cpu < counter->cpus; cpu++) {
		MUST(read(counter->fds[cpu], &part, sizeof(part)));
		sum += part;
	}
	return sum;
}

void meter_count(void)
{
	counted_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		open_counter(&counters[i], counted_cpus);
}

long count_calls(const char *function, int64_t ns)
{
	struct counter counter = { .function = function };
	long count;

	open_counter(&counter, sysconf(_SC_NPROCESSORS_ONLN));
	sleep_ns(ns);
	count = read_counter(&counter);
	while (counter.cpus)
		close(counter.fds[--counter.cpus]);
	return count;
}

void row_begin(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(row, sizeof(row), format, args);
	va_end(args);

	num_samples = 0;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i].before = read_counter(&counters[i]);
}

void row_sample(double microseconds)
{
	EXPECT(num_samples < MAX_SAMPLES);
	samples[num_samples++] = microseconds;
}

static void print_counts(long operations)
{
	uint64_t counts[ARRAY_SIZE(counters)];

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counts[i] = read_counter(&counters[i]) - counters[i].before;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		printf("{\"row\":\"%s\",\"counter\":\"%s\",\"count\":%.4f}\n", row,
		       counters[i].name, (double)counts[i] / operations);
}

void row_end(long operations)
{
	if (counted_cpus) {
		print_counts(operations);
		return;
	}

	printf("{\"row\":\"%s\",\"samples\":[", row);
	for (int i = 0; i < num_samples; i++)
		printf("%s%.3f", i ? "," : "", samples[i]);
	puts("]}");
}

static int64_t host_cpu_ns(void)
{
	FILE *pipe = popen(cpu_command, "r");
	long long ns;

	EXPECT(pipe && fscanf(pipe, "%lld", &ns) == 1);
	EXPECT(!pclose(pipe));
	return ns;
}

/* Asking takes time too, so this asks twice and allows for the difference. */
static void cpu_begin_with(const char *command)
{
	int64_t first, second;

	cpu_command = command;
	first = host_cpu_ns();
	second = host_cpu_ns();
	cpu_start = second + (second - first);
}

void cpu_begin(void)
{
	cpu_begin_with("vmctl cpu-time");
}

void cpu_begin_main(void)
{
	cpu_begin_with("vmctl cpu-time main");
}

double cpu_end(void)
{
	return (double)(host_cpu_ns() - cpu_start) / NS_PER_US;
}

void row_value(double value, const char *format, ...)
{
	va_list args;

	if (counted_cpus)
		return;

	fputs("{\"row\":\"", stdout);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\",\"samples\":[%.3f]}\n", value);
}

void row_repeat(const char *name, void (*work)(int arg), int arg)
{
	int64_t start, end;

	for (end = now_ns() + WARM_UP_NS; now_ns() < end;)
		work(arg);

	cpu_begin();
	row_begin("%s", name);
	for (end = now_ns() + NS_PER_S; (start = now_ns()) < end && num_samples < MAX_SAMPLES;) {
		work(arg);
		row_lap(start, 1);
	}
	row_end(num_samples);
	row_value(cpu_end() / num_samples, "%s-cpu", name);
}
