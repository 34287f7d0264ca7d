/* SPDX-License-Identifier: MIT */
#ifndef HARNESS_H
#define HARNESS_H

#include <kselftest_harness.h>

#include "traffic.h"

/* The harness's 30 s are too few for an emulated guest on a busy machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1500

#define RIG_MAIN                                     \
	int main(int argc, char **argv)              \
	{                                            \
		rig_need_module();                   \
		return test_harness_run(argc, argv); \
	}

#endif
