/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_MPI_CHECK_H
#define SELFTESTS_MPI_CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void check_failed(int line, const char *condition)
{
	fprintf(stderr, "line %d: %s\n", line, condition);
	MPI_Abort(MPI_COMM_WORLD, 1);
	abort();
}

#define CHECK(condition) \
	((condition) ? (void)0 : check_failed(__LINE__, #condition))

#endif
