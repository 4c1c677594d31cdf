/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Included before the main function of one of Wine's tests. That then runs only the
 * cases which $CASES names between blanks, and gives each $PATIENCE seconds.
 */

#define CASE(name, start)			\
do {						\
	HANDLE timer = begin_case(name);	\
						\
	if (timer) {				\
		start;				\
		end_case(timer);		\
	}					\
} while (0)

/* Only Wine's own ntdll has this, which makes strings for messages last. */
const char *__cdecl __wine_dbg_strdup(const char *text)
{
	return _strdup(text);
}

static void CALLBACK give_up(void *unused, BOOLEAN fired)
{
	puts("\nout of time");
	TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

static HANDLE begin_case(const char *name)
{
	HANDLE timer = NULL;
	char word[128];

	snprintf(word, sizeof(word), " %s ", name);
	if (!strstr(getenv("CASES"), word))
		return NULL;

	printf("\nbegin %s\n", name);
	winetest_successes = 0;
	CreateTimerQueueTimer(&timer, NULL, give_up, NULL, 1000 * atoi(getenv("PATIENCE")), 0, 0);
	return timer;
}

static void end_case(HANDLE timer)
{
	run_queued_tests();
	mt_test_count = 0;
	DeleteTimerQueueTimer(NULL, timer, NULL);
	printf("\nend %ld\n", winetest_successes);
}
