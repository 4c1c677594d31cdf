// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: PROGRAM --list|--run [REGEX]
 *
 * Runs the cases that the device can, and prints a line of tab-separated fields
 * for each: name, "pass" or "fail", the driver that had the device, facts, what
 * went wrong, and milliseconds.
 */
#include <glob.h>
#include <regex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "stall.h"
#include "virtgpu.h"

#define CASE_LIMIT_MS		120000
#define SLOW_CASE_LIMIT_MS	600000

static struct test_case *cases, **last_case = &cases;

void case_register(struct test_case *test)
{
	*last_case = test;
	last_case = &test->next;
}

static unsigned int device_offers(void)
{
	int fd = open_render();
	unsigned int offers = get_param(fd, VIRTGPU_PARAM_3D_FEATURES) ? VIRGL : ONLY_2D;

	if (get_param(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs) & 1 << VIRTGPU_DRM_CAPSET_VENUS)
		offers |= VENUS;
	close(fd);
	return offers;
}

/* Both drivers have the same DRM name, so only sysfs tells them apart. */
static void print_driver(void)
{
	char *target;
	glob_t link;

	EXPECT(!glob(SYSFS_DEVICE "/virtio*/driver", 0, NULL, &link));
	target = realpath(link.gl_pathv[0], NULL);
	EXPECT(target);
	printf("%s\t", basename(target));
	free(target);
	globfree(&link);
}

/* Of a long text, the end says most. */
static void print_field(int file)
{
	char text[256];
	off_t start = MUST(lseek(file, 0, SEEK_END)) - sizeof(text);
	ssize_t length = MUST(pread(file, text, sizeof(text), start > 0 ? start : 0));

	while (length && text[length - 1] == '\n')
		length--;
	for (int i = 0; i < length; i++)
		putchar(text[i] == '\n' || text[i] == '\t' ? ' ' : text[i]);
	putchar('\t');
	close(file);
}

static bool child_passes(pid_t child, int limit_ms, int messages)
{
	int process = MUST(pidfd_open(child, 0)), status = -1;

	if (!is_readable(process, limit_ms)) {
		dprintf(messages, "did not finish\n");
		kill(child, SIGKILL);
	}
	/* The child may have died, or be unable to, with the host stalled. */
	host_resume();
	if (is_readable(process, PATIENCE_MS))
		MUST(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		dprintf(messages, "%s\n", strsignal(WTERMSIG(status)));
	close(process);
	return !status;
}

static void run_case(const struct test_case *test)
{
	int facts = MUST(memfd_create("facts", 0)), messages = MUST(memfd_create("messages", 0));
	long start = now_ms();
	pid_t child = MUST(fork());
	bool passed;

	if (!child) {
		MUST(dup2(facts, STDOUT_FILENO));
		MUST(dup2(messages, STDERR_FILENO));
		test->run(test->variant);
		exit(EXIT_SUCCESS);
	}
	passed = child_passes(child, test->needs & SLOW ? SLOW_CASE_LIMIT_MS : CASE_LIMIT_MS,
			      messages);
	printf("%s\t%s\t", test->name, passed ? "pass" : "fail");
	print_driver();
	print_field(facts);
	print_field(messages);
	printf("%ld\n", now_ms() - start);
	MUST(fflush(stdout));
}

int main(int argc, char **argv)
{
	unsigned int offers = getenv("NEPTUNE_SLOW") ? SLOW : 0;
	bool list = argc > 1 && !strcmp(argv[1], "--list");
	regex_t pattern;

	if (argc < 2 || argc > 3 || (!list && strcmp(argv[1], "--run")) ||
	    regcomp(&pattern, argv[2] ? argv[2] : "", REG_EXTENDED | REG_NOSUB))
		errx(2, "usage: %s --list|--run [REGEX]", argv[0]);
	offers |= list ? ONLY_2D | VIRGL | VENUS : device_offers();

	for (const struct test_case *test = cases; test; test = test->next) {
		if ((test->needs & ~offers) || regexec(&pattern, test->name, 0, NULL, 0))
			continue;
		if (list)
			puts(test->name);
		else
			run_case(test);
	}
	return EXIT_SUCCESS;
}
