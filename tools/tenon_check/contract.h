/* The conformance program that tenon_check runs, once for each contract of a framework. */
#pragma once

#include "base/memory.h"
#include "base/message.h"
#include "mca/registry.h"

#include <mpi.h>

typedef struct contract {
    const char *name;
    int ranks; /* 0 for a process started without a launcher */
    /* Runs between MPI_Init and MPI_Finalize. Returns whether the plugin took part. */
    bool (*check)(void);
    const char *text;
} contract;

typedef struct suite {
    const char *framework;
    /* Whether the plugin must be its framework's whole include list, not just first by priority. */
    bool runs_alone;
    const contract *contracts;
} suite;

extern const suite bsend_suite, btl_suite, coll_suite, dpm_suite, io_suite, osc_suite, pml_suite, rte_suite;

extern mca_component *plugin;
extern int rank;
extern int size;

#define REQUIRE(condition, ...) ((condition) ? (void)0 : tenon_fatal(__VA_ARGS__))

/* Bytes that differ by place and by seed. */
void pattern_fill(void *memory, size_t bytes, unsigned seed);
bool pattern_holds(const void *memory, size_t bytes, unsigned seed);

bool plugin_is_chosen(void);
