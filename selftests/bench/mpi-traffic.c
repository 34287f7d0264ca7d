// SPDX-License-Identifier: MIT
/*
 * mpi-traffic PATTERN BYTES ROUNDS prints the messages per second of wall time.
 * Every pattern is written out in sends and receives, so that each MPI library
 * moves the same messages. The ranks must be a power of two.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

/* No globals, which SMPI would have to swap as it goes from rank to rank. */
struct bench {
	int rank, size, bytes;
	char *out, *in;
};

static void exchange(const struct bench *b, int peer, size_t offset)
{
	MPI_Sendrecv(b->out + offset, b->bytes, MPI_BYTE, peer, 0,
		     b->in + offset, b->bytes, MPI_BYTE, peer, 0, WORLD,
		     MPI_STATUS_IGNORE);
}

/* Each returns how many messages a rank has sent. */

static int pingpong(const struct bench *b)
{
	if (!b->rank)
		MPI_Send(b->out, b->bytes, MPI_BYTE, 1, 0, WORLD);
	MPI_Recv(b->in, b->bytes, MPI_BYTE, !b->rank, 0, WORLD,
		 MPI_STATUS_IGNORE);
	if (b->rank)
		MPI_Send(b->out, b->bytes, MPI_BYTE, 0, 0, WORLD);
	return 1;
}

static int allreduce(const struct bench *b)
{
	int step;

	for (step = 0; 1 << step < b->size; step++)
		exchange(b, b->rank ^ 1 << step, 0);
	return step;
}

static int alltoall(const struct bench *b)
{
	int step;

	for (step = 1; step < b->size; step++)
		exchange(b, b->rank ^ step,
			 (size_t)(b->rank ^ step) * b->bytes);
	return b->size - 1;
}

/* On a grid that is as near a cube as can be, with the longer sides first. */
static int halo(const struct bench *b)
{
	int bits = __builtin_ctz(b->size), stride = 1, count = 0, axis, way;
	MPI_Request requests[12];

	for (axis = 0; axis < 3; axis++) {
		int side = 1 << (bits + 2 - axis) / 3,
		    at = b->rank / stride % side;

		for (way = 0; way < 2; way++, count += 2) {
			int peer = b->rank +
				   ((at + (way ? 1 : side - 1)) % side - at) *
					   stride;
			size_t offset = (size_t)count / 2 * b->bytes;

			MPI_Irecv(b->in + offset, b->bytes, MPI_BYTE, peer,
				  !way, WORLD, &requests[count]);
			MPI_Isend(b->out + offset, b->bytes, MPI_BYTE, peer,
				  way, WORLD, &requests[count + 1]);
		}
		stride *= side;
	}
	MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
	return count / 2;
}

/* Both simulators replace the C library's clocks. */
static double wall_s(void)
{
	struct timespec now;

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int (*pattern)(const struct bench *b);
	double start_s, messages = 0;
	struct bench b;
	size_t room;
	long rounds;

	MPI_Init(&argc, &argv);
	if (argc != 4)
		return MPI_Abort(WORLD, 2);
	MPI_Comm_rank(WORLD, &b.rank);
	MPI_Comm_size(WORLD, &b.size);
	pattern = !strcmp(argv[1], "pingpong")	? pingpong :
		  !strcmp(argv[1], "allreduce") ? allreduce :
		  !strcmp(argv[1], "alltoall")	? alltoall :
						  halo;
	b.bytes = (int)strtol(argv[2], NULL, 10);
	room = (size_t)b.bytes * (pattern == alltoall ? b.size : 6);
	b.out = malloc(2 * room);
	b.in = b.out + room;
	memset(b.out, 1, 2 * room);

	pattern(&b);
	MPI_Barrier(WORLD);
	start_s = wall_s();
	for (rounds = strtol(argv[3], NULL, 10); rounds > 0; rounds--)
		messages += b.size * pattern(&b);
	MPI_Barrier(WORLD);
	if (!b.rank)
		printf("%.0f\n", messages / (wall_s() - start_s));
	free(b.out);
	MPI_Finalize();
	return 0;
}
