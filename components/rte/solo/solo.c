/* A process that no launcher started is a job of one rank. */
#include "base/message.h"
#include "framework/rte/rte.h"
#include "mca/component.h"

#include <stdlib.h>

static const char *solo_query(void)
{
    return NULL;
}

/* Each of N processes would otherwise run the whole program as rank 0 of 1. */
static void refuse_if_one_of_many(void)
{
    static const struct {
        const char *variable;
        const char *advice;
    } signs[] = {
        {"OMPI_COMM_WORLD_SIZE",
         "start it with Tenon's mpiexec, and let it keep the variables PMIX_* and PMI_*"},
        {"PMI_SIZE", "start it with Tenon's mpiexec, or let it keep the descriptor in PMI_FD"},
        {"SLURM_STEP_NUM_TASKS", "start it with srun --mpi=pmix"},
    };
    for (size_t i = 0; i < tenon_array_length(signs); i++) {
        const char *count = getenv(signs[i].variable);
        if (count && strtol(count, NULL, 10) > 1)
            tenon_fatal(
                "%s=%s shows a job of several ranks, but no launcher answers: %s. To run each process "
                "alone, set TENON_MCA_rte=solo",
                signs[i].variable, count, signs[i].advice);
    }
}

static void solo_connect(mca_rte_job *job)
{
    (void)job;
    if (!mca_is_requested("rte", "solo"))
        refuse_if_one_of_many();
}

static void nobody_to_tell(void)
{
}

static void solo_publish(const void *card, size_t bytes)
{
    (void)card;
    (void)bytes;
}

static void *solo_lookup(int rank, size_t *bytes)
{
    *bytes = 0;
    tenon_fatal("a process that was started alone knows no rank %d", rank);
}

static const mca_rte_module module = {
    .size = sizeof module,
    .query = solo_query,
    .connect = solo_connect,
    .disconnect = nobody_to_tell,
    .publish = solo_publish,
    .fence = nobody_to_tell,
    .lookup = solo_lookup,
};

MCA_COMPONENT(rte, solo, .priority = 0, .summary = "No launcher: a job of one rank", .table = &module);
