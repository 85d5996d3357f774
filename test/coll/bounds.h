/* Textbook bounds for P ranks, with L = ceil(log2 P): on the longest chain of rounds, and on the blocks that
 * one rank sends or receives. A v form's blocks count as their mean. */
#pragma once

#include "problem.h"

typedef struct formula {
    double one;
    double L;
    double P;
    double PL;
    double PP;
} formula;

enum {
    SPLITS = 1,    /* its bound needs a block that divides among the ranks */
    QUADRATIC = 2, /* every rank takes about P actions */
};

typedef struct bound {
    unsigned operations;
    const char *names; /* each between spaces */
    formula rounds;
    formula blocks;
    unsigned traits;
} bound;

enum {
    ALLGATHERS = 1 << ALLGATHER | 1 << ALLGATHERV,
    REDUCE_SCATTERS = 1 << REDUCE_SCATTER | 1 << REDUCE_SCATTER_BLOCK,
    SCANS = 1 << SCAN | 1 << EXSCAN,
    GATHERS = 1 << GATHER | 1 << GATHERV,
    SCATTERS = 1 << SCATTER | 1 << SCATTERV,
};

static const bound bounds[] = {
    {1 << ALLGATHER, " linear ", {2}, {.PP = 1}, 0},
    {1 << ALLGATHERV, " default ", {.L = 2}, {.P = 1, .PL = 1}, QUADRATIC},
    {1 << ALLGATHER, " bruck sparbit recursive_doubling ", {.L = 1}, {.P = 1}, 0},
    {1 << ALLGATHERV, " bruck sparbit ", {.L = 1}, {.L = 1, .P = 1}, QUADRATIC},
    {ALLGATHERS, " ring ", {-1, .P = 1}, {1, .P = 1}, QUADRATIC},
    {ALLGATHERS, " neighbor ", {.P = 0.5}, {2, .P = 1}, QUADRATIC},
    {1 << ALLGATHER, " two_proc direct-messaging ", {1}, {-1, .P = 1}, QUADRATIC},
    {1 << ALLGATHERV, " two_proc direct-messaging ", {1}, {-2, .P = 2}, QUADRATIC},
    {1 << ALLREDUCE, " basic_linear ", {.P = 1}, {-1, .P = 1}, 0},
    {1 << ALLREDUCE, " nonoverlapping ", {.L = 2}, {.L = 1}, 0},
    {1 << ALLREDUCE, " recursive_doubling ", {1, .L = 1}, {.L = 1}, 0},
    {1 << ALLREDUCE, " ring segmented_ring ", {-2, .P = 2}, {2}, SPLITS | QUADRATIC},
    {1 << ALLREDUCE, " rabenseifner ", {.L = 2}, {2}, SPLITS},
    {1 << ALLREDUCE, " allgather_reduce ", {.L = 1}, {-1, .P = 1}, QUADRATIC},
    {EXCHANGING, " linear basic_linear two_proc ", {1}, {1, .P = 1}, QUADRATIC},
    {EXCHANGING, " pairwise ", {-1, .P = 1}, {1, .P = 1}, QUADRATIC},
    {EXCHANGING, " linear_sync ", {1, .P = 1.0 / 32}, {1, .P = 1}, QUADRATIC},
    {EXCHANGING, " modified_bruck ", {.L = 1}, {.PL = 0.5}, QUADRATIC},
    {1 << BARRIER, " linear ", {2}, {0}, 0},
    {1 << BARRIER, " double_ring ", {-2, .P = 2}, {0}, 0},
    {1 << BARRIER, " recursive_doubling ", {1, .L = 1}, {0}, 0},
    {1 << BARRIER, " bruck two_proc ", {.L = 1}, {0}, 0},
    {1 << BARRIER, " tree ", {.L = 2}, {0}, 0},
    {1 << BCAST, " basic_linear ", {1}, {-1, .P = 1}, 0},
    {1 << BCAST, " chain ", {1, .P = 0.25}, {4}, 0},
    {1 << BCAST, " pipeline ", {-1, .P = 1}, {1}, 0},
    {1 << BCAST, " split_binary_tree binary_tree ", {.L = 1}, {2}, 0},
    {1 << BCAST, " binomial ", {.L = 1}, {.L = 1}, 0},
    {1 << BCAST, " knomial ", {0.5, .L = 0.5}, {1.5, .L = 1.5}, 0},
    {1 << BCAST, " scatter_allgather ", {.L = 2}, {2}, SPLITS},
    {1 << BCAST, " scatter_allgather_ring ", {-1, .L = 1, .P = 1}, {2}, SPLITS | QUADRATIC},
    {SCANS, " linear ", {-1, .P = 1}, {2}, 0},
    {SCANS, " recursive_doubling ", {1, .L = 1}, {1, .L = 1}, 0},
    {GATHERS, " basic_linear ", {1}, {1, .P = 1}, 0},
    {GATHERS | SCATTERS, " binomial ", {.L = 1}, {-1, .P = 1}, 0},
    {GATHERS, " linear_sync ", {2, .P = 0.25}, {-1, .P = 1}, 0},
    {1 << REDUCE, " linear ", {-1, .P = 1}, {-1, .P = 1}, 0},
    {1 << REDUCE, " chain ", {4, .P = 0.25}, {4}, 0},
    {1 << REDUCE, " pipeline ", {-1, .P = 1}, {1}, 0},
    {1 << REDUCE, " binary in-order_binary ", {.L = 2}, {2}, 0},
    {1 << REDUCE, " binomial ", {.L = 1}, {.L = 1}, 0},
    {1 << REDUCE, " rabenseifner ", {.L = 2}, {2}, SPLITS},
    {1 << REDUCE, " knomial ", {1.5, .L = 1.5}, {1.5, .L = 1.5}, 0},
    {REDUCE_SCATTERS, " non-overlapping basic_linear ", {.L = 2}, {.L = 1, .PL = 1}, 0},
    {REDUCE_SCATTERS, " recursive_doubling ", {1, .L = 1}, {.PL = 1}, 0},
    {REDUCE_SCATTERS, " recursive_halving butterfly ", {.L = 1}, {.L = 2, .P = 1}, 0},
    {REDUCE_SCATTERS, " ring ", {-1, .P = 1}, {1, .P = 1}, QUADRATIC},
    {SCATTERS, " basic_linear ", {-1, .P = 1}, {1, .P = 1}, 0},
    {SCATTERS, " linear_nb ", {1}, {-1, .P = 1}, 0},
};
