/* Each operation's algorithms, under Open MPI's names and in its order, which gives their numbers. A row is
 * X(name, function, restrictions, settings). Many names are one function with other settings. */
#pragma once

#include "algorithms.h"

/* What an algorithm needs of a call. */
enum { ANY = 0, TWO_RANKS = 1, EVEN_SIZE = 2, POWER_OF_TWO = 4, COMMUTATIVE = 8 };

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* A radix that is left out is 2. A request limit or segment that is left out is unbounded. */
#define PLAIN .radix = 0
#define FLAT .radix = ALL
#define BINOMIAL .shape = TREE_KNOMIAL
#define BINARY .shape = TREE_KARY
#define CHAINS(count) .shape = TREE_CHAINS, .radix = (count)

/* clang-format off */
#define ALLGATHER_ALGORITHMS(X) \
    X("linear", tuned_allgather_tree, ANY, FLAT) \
    X("bruck", tuned_allgather_bruck, ANY, PLAIN) \
    X("recursive_doubling", tuned_allgather_doubling, POWER_OF_TWO, PLAIN) \
    X("ring", tuned_allgather_ring, ANY, PLAIN) \
    X("neighbor", tuned_allgather_neighbor, EVEN_SIZE, PLAIN) \
    X("two_proc", tuned_allgather_direct, TWO_RANKS, PLAIN) \
    X("sparbit", tuned_allgather_bruck, ANY, PLAIN) \
    X("direct-messaging", tuned_allgather_direct, ANY, PLAIN)

#define ALLGATHERV_ALGORITHMS(X) \
    X("default", tuned_allgather_tree, ANY, BINOMIAL) \
    X("bruck", tuned_allgather_bruck, ANY, PLAIN) \
    X("ring", tuned_allgather_ring, ANY, PLAIN) \
    X("neighbor", tuned_allgather_neighbor, EVEN_SIZE, PLAIN) \
    X("two_proc", tuned_allgather_direct, TWO_RANKS, PLAIN) \
    X("sparbit", tuned_allgather_bruck, ANY, PLAIN) \
    X("direct-messaging", tuned_allgather_direct, ANY, PLAIN)

#define ALLREDUCE_ALGORITHMS(X) \
    X("basic_linear", tuned_allreduce_tree, ANY, FLAT, .segment = MIB) \
    X("nonoverlapping", tuned_allreduce_tree, ANY, BINOMIAL, .segment = 256 * KIB) \
    X("recursive_doubling", tuned_allreduce_doubling, ANY, .segment = MIB) \
    X("ring", tuned_allreduce_ring, COMMUTATIVE, .segment = MIB) \
    X("segmented_ring", tuned_allreduce_ring, COMMUTATIVE, .segment = 128 * KIB) \
    X("rabenseifner", tuned_allreduce_rabenseifner, COMMUTATIVE, .segment = 2 * MIB) \
    X("allgather_reduce", tuned_allreduce_gather, ANY, .segment = MIB)

#define ALLTOALL_ALGORITHMS(X) \
    X("linear", tuned_alltoall_direct, ANY, PLAIN) \
    X("pairwise", tuned_alltoall_direct, ANY, .max_requests = 1) \
    X("modified_bruck", tuned_alltoall_bruck, ANY, PLAIN) \
    X("linear_sync", tuned_alltoall_direct, ANY, .max_requests = 32) \
    X("two_proc", tuned_alltoall_direct, TWO_RANKS, PLAIN)

#define ALLTOALLV_ALGORITHMS(X) \
    X("basic_linear", tuned_alltoall_direct, ANY, PLAIN) \
    X("pairwise", tuned_alltoall_direct, ANY, .max_requests = 1) \
    X("linear_sync", tuned_alltoall_direct, ANY, .max_requests = 32)

#define BARRIER_ALGORITHMS(X) \
    X("linear", tuned_barrier_tree, ANY, FLAT) \
    X("double_ring", tuned_barrier_tree, ANY, CHAINS(1)) \
    X("recursive_doubling", tuned_barrier_doubling, ANY, PLAIN) \
    X("bruck", tuned_barrier_dissemination, ANY, PLAIN) \
    X("two_proc", tuned_barrier_dissemination, TWO_RANKS, PLAIN) \
    X("tree", tuned_barrier_tree, ANY, BINOMIAL)

#define BCAST_ALGORITHMS(X) \
    X("basic_linear", tuned_bcast_tree, ANY, FLAT) \
    X("chain", tuned_bcast_tree, ANY, CHAINS(4), .segment = 64 * KIB, .takes_radix = true) \
    X("pipeline", tuned_bcast_tree, ANY, CHAINS(1), .segment = 64 * KIB) \
    X("split_binary_tree", tuned_bcast_tree, ANY, BINARY, .segment = 32 * KIB) \
    X("binary_tree", tuned_bcast_tree, ANY, BINARY, .segment = 128 * KIB) \
    X("binomial", tuned_bcast_tree, ANY, BINOMIAL) \
    X("knomial", tuned_bcast_tree, ANY, .radix = 4, .takes_radix = true) \
    X("scatter_allgather", tuned_bcast_scatter_bruck, ANY, BINOMIAL) \
    X("scatter_allgather_ring", tuned_bcast_scatter_ring, ANY, BINOMIAL)

#define SCAN_ALGORITHMS(X) \
    X("linear", tuned_scan_chain, ANY, .segment = 128 * KIB) \
    X("recursive_doubling", tuned_scan_doubling, ANY, .segment = MIB)

#define GATHER_ALGORITHMS(X) \
    X("basic_linear", tuned_gather_direct, ANY, PLAIN) \
    X("binomial", tuned_gather_tree, ANY, BINOMIAL) \
    X("linear_sync", tuned_gather_in_turn, ANY, .max_requests = 8)

#define GATHERV_ALGORITHMS(X) X("basic_linear", tuned_gather_direct, ANY, PLAIN)

#define REDUCE_ALGORITHMS(X) \
    X("linear", tuned_reduce_tree, ANY, FLAT, .segment = MIB) \
    X("chain", tuned_reduce_tree, ANY, CHAINS(4), .segment = 64 * KIB, .takes_radix = true) \
    X("pipeline", tuned_reduce_tree, ANY, CHAINS(1), .segment = 64 * KIB) \
    X("binary", tuned_reduce_tree, ANY, BINARY, .segment = 128 * KIB) \
    X("binomial", tuned_reduce_tree, ANY, BINOMIAL, .segment = 256 * KIB) \
    X("in-order_binary", tuned_reduce_tree, ANY, BINARY, .segment = 128 * KIB) \
    X("rabenseifner", tuned_reduce_rabenseifner, COMMUTATIVE, BINOMIAL, .segment = 2 * MIB) \
    X("knomial", tuned_reduce_tree, ANY, .radix = 4, .segment = 256 * KIB, .takes_radix = true)

#define REDUCE_SCATTER_ALGORITHMS(X) \
    X("non-overlapping", tuned_reduce_scatter_tree, ANY, BINOMIAL, .segment = MIB) \
    X("recursive_halving", tuned_reduce_scatter_halving, COMMUTATIVE, .segment = 2 * MIB) \
    X("ring", tuned_reduce_scatter_ring, COMMUTATIVE, .segment = 2 * MIB) \
    X("butterfly", tuned_reduce_scatter_halving, COMMUTATIVE, .segment = 2 * MIB)

#define REDUCE_SCATTER_BLOCK_ALGORITHMS(X) \
    X("basic_linear", tuned_reduce_scatter_tree, ANY, BINOMIAL, .segment = MIB) \
    X("recursive_doubling", tuned_reduce_scatter_doubling, ANY, .segment = MIB) \
    X("recursive_halving", tuned_reduce_scatter_halving, COMMUTATIVE, .segment = 2 * MIB) \
    X("butterfly", tuned_reduce_scatter_halving, COMMUTATIVE, .segment = 2 * MIB)

#define SCATTER_ALGORITHMS(X) \
    X("basic_linear", tuned_scatter_direct, ANY, .max_requests = 1) \
    X("binomial", tuned_scatter_tree, ANY, BINOMIAL) \
    X("linear_nb", tuned_scatter_direct, ANY, PLAIN)

#define SCATTERV_ALGORITHMS(X) X("basic_linear", tuned_scatter_direct, ANY, PLAIN)

#define NEIGHBOR_ALGORITHMS(X) X("direct", tuned_neighbor_direct, ANY, PLAIN)

/* Operations with a choice of algorithm, which have parameters, and those without. */
#define TUNABLE_OPERATIONS(X) \
    X(ALLGATHER, "allgather", ALLGATHER_ALGORITHMS) \
    X(ALLGATHERV, "allgatherv", ALLGATHERV_ALGORITHMS) \
    X(ALLREDUCE, "allreduce", ALLREDUCE_ALGORITHMS) \
    X(ALLTOALL, "alltoall", ALLTOALL_ALGORITHMS) \
    X(ALLTOALLV, "alltoallv", ALLTOALLV_ALGORITHMS) \
    X(ALLTOALLW, "alltoallw", ALLTOALLV_ALGORITHMS) \
    X(BARRIER, "barrier", BARRIER_ALGORITHMS) \
    X(BCAST, "bcast", BCAST_ALGORITHMS) \
    X(EXSCAN, "exscan", SCAN_ALGORITHMS) \
    X(GATHER, "gather", GATHER_ALGORITHMS) \
    X(REDUCE, "reduce", REDUCE_ALGORITHMS) \
    X(REDUCE_SCATTER, "reduce_scatter", REDUCE_SCATTER_ALGORITHMS) \
    X(REDUCE_SCATTER_BLOCK, "reduce_scatter_block", REDUCE_SCATTER_BLOCK_ALGORITHMS) \
    X(SCAN, "scan", SCAN_ALGORITHMS) \
    X(SCATTER, "scatter", SCATTER_ALGORITHMS)

#define FIXED_OPERATIONS(X) \
    X(GATHERV, "gatherv", GATHERV_ALGORITHMS) \
    X(SCATTERV, "scatterv", SCATTERV_ALGORITHMS) \
    X(NEIGHBOR_ALLGATHER, "neighbor_allgather", NEIGHBOR_ALGORITHMS) \
    X(NEIGHBOR_ALLGATHERV, "neighbor_allgatherv", NEIGHBOR_ALGORITHMS) \
    X(NEIGHBOR_ALLTOALL, "neighbor_alltoall", NEIGHBOR_ALGORITHMS) \
    X(NEIGHBOR_ALLTOALLV, "neighbor_alltoallv", NEIGHBOR_ALGORITHMS) \
    X(NEIGHBOR_ALLTOALLW, "neighbor_alltoallw", NEIGHBOR_ALGORITHMS)
/* clang-format on */
