// SPDX-License-Identifier: MIT
/*
 * Stands in for your own program in the documentation. In each step a rank
 * computes, passes a block to the rank half the job away, and joins a sum.
 *
 *	mpicc -O2 -o my_program my_program.c
 */
#include <mpi.h>
#include <stdio.h>

#define STEPS 20
#define CELLS 4096

static double cells[CELLS], theirs[CELLS];

int main(int argc, char **argv)
{
	int rank, size, step, i;
	double start_s, sum = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	start_s = MPI_Wtime();
	for (step = 0; step < STEPS; step++) {
		for (i = 0; i < CELLS; i++)
			cells[i] = (cells[i] + theirs[i] + rank) / 2;
		MPI_Sendrecv(cells, CELLS, MPI_DOUBLE, (rank + size / 2) % size,
			     0, theirs, CELLS, MPI_DOUBLE,
			     (rank + size - size / 2) % size, 0, MPI_COMM_WORLD,
			     MPI_STATUS_IGNORE);
		MPI_Allreduce(cells, &sum, 1, MPI_DOUBLE, MPI_SUM,
			      MPI_COMM_WORLD);
	}
	if (!rank)
		printf("%d ranks: %.2f us a step, sum %.1f\n", size,
		       (MPI_Wtime() - start_s) * 1e6 / STEPS, sum);
	MPI_Finalize();
	return 0;
}
