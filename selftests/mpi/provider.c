// SPDX-License-Identifier: MIT
/*
 * The parts of the provider that Debian's Open MPI leaves unused, through
 * libfabric itself. Rank 0 acts and rank 1 is its target.
 */
#include <complex.h>
#include <mpi.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

#define KEY 7
#define LARGE_BYTES 50000

static struct fid_ep *ep;
static struct fid_cq *cq;
static fi_addr_t peer;
static char window[64];

static void open_endpoint(int rank)
{
	struct fi_info *hints = fi_allocinfo(), *info;
	char name[FI_NAME_MAX], other[FI_NAME_MAX];
	size_t len = sizeof(name);
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	struct fid_mr *mr;

	hints->caps = FI_MSG | FI_MULTI_RECV | FI_RMA | FI_ATOMIC;
	CHECK(!fi_getinfo(FI_VERSION(1, 5), NULL, NULL, 0, hints, &info));
	CHECK(!fi_fabric(info->fabric_attr, &fabric, NULL));
	CHECK(!fi_domain(fabric, info, &domain, NULL));
	CHECK(!fi_av_open(domain, &(struct fi_av_attr){}, &av, NULL));
	CHECK(!fi_cq_open(domain,
			  &(struct fi_cq_attr){ .format = FI_CQ_FORMAT_TAGGED },
			  &cq, NULL));
	CHECK(!fi_endpoint(domain, info, &ep, NULL));
	CHECK(!fi_ep_bind(ep, &av->fid, 0) &&
	      !fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV));
	CHECK(!fi_enable(ep) && !fi_getname(&ep->fid, name, &len));
	CHECK(!fi_mr_reg(domain, window, sizeof(window),
			 FI_REMOTE_READ | FI_REMOTE_WRITE, 0, KEY, 0, &mr,
			 NULL));
	MPI_Sendrecv(name, len, MPI_BYTE, !rank, 0, other, len, MPI_BYTE, !rank,
		     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	CHECK(fi_av_insert(av, other, 1, &peer, 0, NULL) == 1);
}

static struct fi_cq_err_entry await(ssize_t started)
{
	struct fi_cq_err_entry entry = {};
	ssize_t ret;

	CHECK(!started);
	while ((ret = fi_cq_read(cq, &entry, 1)) == -FI_EAGAIN)
		;
	CHECK(ret == 1 || fi_cq_readerr(cq, &entry, 0) == 1);
	return entry;
}

static void put(const void *value, size_t bytes)
{
	CHECK(!await(fi_write(ep, value, bytes, NULL, peer, 1, KEY, NULL)).err);
}

static void get(void *value, size_t bytes)
{
	CHECK(!await(fi_read(ep, value, bytes, NULL, peer, 1, KEY, NULL)).err);
}

/* Each on the target 12, with the operand 10 and the compare value 6. */
static void integer_operations(void)
{
	static const int16_t results[] = {
		[FI_MIN] = 10,	       [FI_MAX] = 12,
		[FI_SUM] = 22,	       [FI_PROD] = 120,
		[FI_LOR] = 1,	       [FI_LAND] = 1,
		[FI_BOR] = 14,	       [FI_BAND] = 8,
		[FI_LXOR] = 0,	       [FI_BXOR] = 6,
		[FI_ATOMIC_READ] = 12, [FI_ATOMIC_WRITE] = 10,
		[FI_CSWAP] = 12,       [FI_CSWAP_NE] = 10,
		[FI_CSWAP_LE] = 10,    [FI_CSWAP_LT] = 10,
		[FI_CSWAP_GE] = 12,    [FI_CSWAP_GT] = 12,
		[FI_MSWAP] = 10,
	};
	const int16_t target[] = { 12, 12 }, operand[] = { 10, 10 },
		      compare[] = { 6, 6 };
	int16_t seen[2];
	enum fi_op op;

	for (op = FI_MIN; op <= FI_MSWAP; op++) {
		put(target, sizeof(target));
		memset(seen, 0, sizeof(seen));
		await(op < FI_CSWAP ?
			      fi_fetch_atomic(ep, operand, 2, NULL, seen, NULL,
					      peer, 1, KEY, FI_INT16, op,
					      NULL) :
			      fi_compare_atomic(ep, operand, 2, NULL, compare,
						NULL, seen, NULL, peer, 1, KEY,
						FI_INT16, op, NULL));
		CHECK(seen[0] == 12 && seen[1] == 12);
		get(seen, sizeof(seen));
		CHECK(seen[0] == results[op] && seen[1] == results[op]);
	}
}

static void complex_operations(void)
{
	double complex value = 1 + 2 * I;
	size_t count;

	put(&value, sizeof(value));
	await(fi_atomic(ep, &value, 1, NULL, peer, 1, KEY, FI_DOUBLE_COMPLEX,
			FI_PROD, NULL));
	get(&value, sizeof(value));
	CHECK(value == -3 + 4 * I);
	CHECK(fi_atomicvalid(ep, FI_DOUBLE_COMPLEX, FI_MAX, &count) ==
	      -FI_EOPNOTSUPP);
	CHECK(fi_atomicvalid(ep, FI_FLOAT, FI_BOR, &count) == -FI_EOPNOTSUPP);
}

static void wrong_accesses(void)
{
	CHECK(await(fi_write(ep, window, 1, NULL, peer, 0, KEY + 1, NULL)).err ==
	      FI_EACCES);
	CHECK(await(fi_read(ep, window, 2, NULL, peer, sizeof(window) - 1, KEY,
			    NULL))
		      .err == FI_EACCES);
	CHECK(fi_send(ep, window, 1, NULL, peer + 1, NULL) == -FI_EINVAL);
}

/* The small message overtakes, so the buffer must go with the large one. */
static void multi_receive(int rank)
{
	static char buffer[LARGE_BYTES + 5];
	struct fi_msg msg = { .msg_iov =
				      &(struct iovec){ buffer, sizeof(buffer) },
			      .iov_count = 1 };
	struct fi_cq_err_entry entry;

	if (!rank) {
		memset(buffer, 'x', LARGE_BYTES);
		CHECK(!fi_send(ep, buffer, LARGE_BYTES, NULL, peer, NULL));
		await(fi_injectdata(ep, "tiny", 5, 42, peer));
		return;
	}
	entry = await(fi_recvmsg(ep, &msg, FI_MULTI_RECV));
	CHECK(entry.data == 42 && !strcmp(entry.buf, "tiny") &&
	      !(entry.flags & FI_MULTI_RECV));
	entry = await(0);
	CHECK(entry.len == LARGE_BYTES && buffer[LARGE_BYTES - 1] == 'x' &&
	      entry.flags & FI_MULTI_RECV);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	open_endpoint(rank);
	if (!rank) {
		integer_operations();
		complex_operations();
		wrong_accesses();
	}
	MPI_Barrier(MPI_COMM_WORLD);
	multi_receive(rank);
	MPI_Finalize();
	return 0;
}
