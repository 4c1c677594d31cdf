// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps Wine's server and desktop alive between programs. Starting them is slow,
 * and a program that starts while they shut down cannot make a window.
 */
#include <stdio.h>
#include <windows.h>

int main(void)
{
	if (!GetDesktopWindow())
		return 1;
	printf("desktop: %dx%d\n", GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN));
	fflush(stdout);
	Sleep(INFINITE);
	return 0;
}
