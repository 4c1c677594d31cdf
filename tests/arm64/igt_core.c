// SPDX-License-Identifier: GPL-2.0-only
/*
 * Debian builds IGT for x86 only. This file and igt_helpers.c stand in for the
 * part of libigt that igt_standin.h declares: here, subtests and processes.
 */
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "igt_standin.h"

#define MAX_CHILDREN		1024
#define MAX_EXIT_HANDLERS	16
#define SIGNAL_INTERVAL_US	2000

/* From best to worst, and named as igt_runner names them. */
enum result { SKIP, PASS, WARN, FAIL };
static const char * const result_names[] = { "skip", "pass", "warn", "fail" };

jmp_buf igt_subtest_jmpbuf, igt_dynamic_jmpbuf;

static struct {
	char *name;
	struct timespec start;
	bool is_container, in_dynamic;
	/* The worst of its dynamic subtests, warnings and other threads. */
	_Atomic enum result worst;
} subtest;

static const char *wanted = "*";
/* What a fixture has left for all later subtests. */
static enum result fixture_result = PASS;
static bool any_failed;
static pid_t main_process, signal_helper, children[MAX_CHILDREN];
static size_t num_children, num_exit_handlers;
static void (*exit_handlers[MAX_EXIT_HANDLERS])(int sig);

static void run_exit_handlers(void)
{
	while (getpid() == main_process && num_exit_handlers)
		exit_handlers[--num_exit_handlers](0);
}

void igt_install_exit_handler(void (*handler)(int sig))
{
	for (size_t i = 0; i < num_exit_handlers; i++)
		if (exit_handlers[i] == handler)
			return;
	igt_assert(num_exit_handlers < MAX_EXIT_HANDLERS);
	exit_handlers[num_exit_handlers++] = handler;
}

int igt_subtest_init_parse_opts(int *argc, char **argv, const char *short_opts,
				const struct option *long_opts, const char *help,
				int (*handler)(int, int, void *), void *data)
{
	if (*argc == 3 && !strcmp(argv[1], "--run-subtest")) {
		wanted = argv[2];
	} else if (*argc != 1) {
		fprintf(stderr, "usage: %s [--run-subtest PATTERN]\n", argv[0]);
		exit(EXIT_FAILURE);
	}
	setlinebuf(stdout);
	main_process = getpid();
	return atexit(run_exit_handlers);
}

void igt_exit(void)
{
	exit(any_failed || fixture_result == FAIL);
}

void igt_describe_f(const char *fmt, ...)
{
}

/* Only the rig looks at the kernel's log here, and only for WARN and BUG. */
void igt_emit_ignore_dmesg_regex(const char *regex)
{
}

uint64_t igt_nsec_elapsed(struct timespec *start)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!start->tv_sec && !start->tv_nsec)
		*start = now;
	return (now.tv_sec - start->tv_sec) * NSEC_PER_SEC + now.tv_nsec - start->tv_nsec;
}

static void note(enum result result)
{
	if (result > subtest.worst)
		subtest.worst = result;
}

static void print_result(const char *name, enum result result, double seconds)
{
	printf("\nresult: %s %s %.1f\n", name, result_names[result], seconds);
	any_failed |= result == FAIL;
}

void igt_kill_children(int signal)
{
	for (size_t i = 0; i < num_children; i++)
		kill(children[i], signal);
}

/* The status of the first child to fail, after which the others are killed. */
int __igt_waitchildren(void)
{
	int failure = 0;

	while (num_children) {
		int status = -1;

		TEMP_FAILURE_RETRY(waitpid(children[num_children - 1], &status, 0));
		num_children--;
		if (status && !failure) {
			failure = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
			igt_kill_children(SIGKILL);
		}
	}
	return failure;
}

/* Ends the innermost thing that is running. */
static _Noreturn void leave(enum result result)
{
	if (getpid() != main_process)
		_exit(EXIT_FAILURE);
	if (gettid() != main_process) {
		note(FAIL);
		pthread_exit(NULL);
	}

	igt_reset_timeout();
	igt_kill_children(SIGKILL);
	__igt_waitchildren();
	if (subtest.in_dynamic) {
		subtest.in_dynamic = false;
		note(result);
		siglongjmp(igt_dynamic_jmpbuf, 1);
	}

	if (subtest.name) {
		if (result != PASS || !subtest.is_container)
			note(result);
		print_result(subtest.name, subtest.worst,
			     (double)igt_nsec_elapsed(&subtest.start) / NSEC_PER_SEC);
		free(subtest.name);
		subtest.name = NULL;
	} else {
		fixture_result = result;
	}
	siglongjmp(igt_subtest_jmpbuf, 1);
}

void igt_success(void)
{
	leave(PASS);
}

bool __igt_fixture(void)
{
	return fixture_result == PASS;
}

void __igt_fixture_complete(void)
{
}

bool __igt_run_subtest(const char *name, const char *file, int line)
{
	if (fnmatch(wanted, name, FNM_EXTMATCH))
		return false;
	if (fixture_result != PASS) {
		print_result(name, fixture_result, 0);
		return false;
	}

	subtest.name = strdup(name);
	subtest.is_container = false;
	subtest.worst = SKIP;
	clock_gettime(CLOCK_MONOTONIC, &subtest.start);
	return true;
}

bool __igt_enter_dynamic_container(void)
{
	subtest.is_container = true;
	return true;
}

bool __igt_run_dynamic_subtest(const char *name)
{
	printf("dynamic subtest %s\n", name);
	subtest.in_dynamic = true;
	return true;
}

static __printf(1, 0) void print_message(const char *fmt, va_list args)
{
	if (fmt)
		vprintf(fmt, args);
	fflush(stdout);
}

/* For use where the last named parameter is "fmt". */
#define print_arguments()			\
	do {					\
		va_list args;			\
						\
		va_start(args, fmt);		\
		print_message(fmt, args);	\
		va_end(args);			\
	} while (0)

void igt_log(const char *domain, enum igt_log_level level, const char *fmt, ...)
{
	if (level >= IGT_LOG_WARN)
		note(WARN);
	if (level >= IGT_LOG_INFO)
		print_arguments();
}

void __igt_fail_assert(const char *domain, const char *file, int line, const char *func,
		       const char *check, const char *fmt, ...)
{
	printf("%s:%d: %s: failed: %s (errno %d)\n", file, line, func, check, errno);
	print_arguments();
	leave(FAIL);
}

void __igt_skip_check(const char *file, int line, const char *func, const char *check,
		      const char *fmt, ...)
{
	printf("%s:%d: %s: not met: %s\n", file, line, func, check);
	print_arguments();
	leave(SKIP);
}

void igt_skip(const char *fmt, ...)
{
	print_arguments();
	leave(SKIP);
}

bool __igt_fork(void)
{
	pid_t child;

	igt_assert(num_children < MAX_CHILDREN);
	fflush(stdout);
	child = fork();
	igt_assert(child >= 0);
	if (child)
		children[num_children++] = child;
	else
		num_children = 0;
	return !child;
}

void igt_waitchildren(void)
{
	igt_assert_eq(__igt_waitchildren(), 0);
}

static const char *timed_operation;

static void time_out(int sig)
{
	igt_assert_f(false, "timed out: %s\n", timed_operation ?: "");
}

void igt_set_timeout(unsigned int seconds, const char *operation)
{
	timed_operation = operation;
	signal(SIGALRM, time_out);
	alarm(seconds);
}

void igt_reset_timeout(void)
{
	alarm(0);
}

void igt_waitchildren_timeout(int seconds, const char *reason)
{
	igt_set_timeout(seconds, reason);
	igt_waitchildren();
	igt_reset_timeout();
}

static void interrupted(int sig)
{
}

void igt_fork_signal_helper(void)
{
	pid_t target = getpid();

	signal(SIGCONT, interrupted);
	signal_helper = fork();
	igt_assert(signal_helper >= 0);
	if (signal_helper)
		return;
	while (getppid() == target && !kill(target, SIGCONT))
		usleep(SIGNAL_INTERVAL_US);
	_exit(EXIT_SUCCESS);
}

void igt_stop_signal_helper(void)
{
	if (signal_helper <= 0)
		return;
	kill(signal_helper, SIGKILL);
	waitpid(signal_helper, NULL, 0);
	signal_helper = 0;
}
