// SPDX-License-Identifier: MIT
/*
 * A library that starts ASan before any other's constructor runs. UCX's would
 * call our preload without it, and p11-kit's would start it under a lock of libc.
 */
void start_asan(void) __asm__("__asan_init");

__attribute__((constructor)) static void start_first(void)
{
	start_asan();
}
