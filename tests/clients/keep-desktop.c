// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps Wine's server and desktop alive between programs. Starting them is slow,
 * and a program that starts while they shut down cannot make a window.
 */
#include <stdbool.h>
#include <stdio.h>
#include <windows.h>

/* Wine would start it too, but give up after a time that a busy emulator exceeds. */
static bool start_explorer(void)
{
	char command[] = "C:\\windows\\system32\\explorer.exe /desktop";
	STARTUPINFOA startup = { .cb = sizeof(startup) };
	PROCESS_INFORMATION explorer;

	return CreateProcessA(NULL, command, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL,
			      &startup, &explorer) &&
	       !WaitForInputIdle(explorer.hProcess, INFINITE);
}

int main(void)
{
	if (!start_explorer() || !GetDesktopWindow())
		return 1;
	printf("desktop: %dx%d\n", GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN));
	fflush(stdout);
	Sleep(INFINITE);
	return 0;
}
