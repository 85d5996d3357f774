/* The launcher framework. One module tells the process which job it belongs to, and passes one card of
 * addresses from each rank to the others. A slot that fails ends the job with tenon_fatal. */
#pragma once

#include "base/compiler.h"

typedef struct mca_rte_job {
    /* The same on all ranks, and different from any other job's. NULL makes the process a job of its own. */
    const char *name;
    int rank;
    int size;
    /* Among the job's ranks on this host. */
    int local_rank;
    int local_size;
    int host_count;
    /* The CPUs that this host's ranks have between them, or 0 if unknown. */
    int local_cpus;
    int universe_size;
    int app_number;
    bool spawned;
} mca_rte_job;

typedef struct mca_rte_module {
    size_t size;

    /* Returns NULL if this launcher started the process, or else why not. It only reads the environment. */
    const char *(*query)(void);

    /* Contacts the launcher and fills in `job`, which starts as a job of one rank. It is called again if
     * MPI is reopened after disconnect; cards published earlier must still be found. */
    void (*connect)(mca_rte_job *job);

    /* Tells the launcher that this process may now exit. */
    void (*disconnect)(void);

    /* Optional. Numbers a rank's host, from 0 to host_count - 1, without communicating. */
    int (*host_of)(int rank);

    /* Offers this rank's card, once. The other ranks can look it up after the next fence. */
    void (*publish)(const void *card, size_t bytes);

    /* Returns once every rank has called it. It waits in tenon_wait_until, so that messages keep moving. */
    void (*fence)(void);

    /* Returns a rank's card, in memory from tenon_alloc. It must not call the wait loop. */
    void *(*lookup)(int rank, size_t *bytes);

    /* Optional. Shows `text`, once for the job, and ends every rank with this exit status. */
    void (*abort)(int status, const char *text);
} mca_rte_module;

/* The selected module, with host_of filled in. Its abort may be NULL. */
extern mca_rte_module mca_rte;

/* Tenon's mpiexec names its jobs with this prefix. */
#define MCA_RTE_TENON_JOB_PREFIX "tenon-"
bool mca_rte_launcher_is_tenon(const char *job_name);

/* PMIx hides fences from the launcher, so rank 0 tells Tenon's of the first with this job-control key. */
#define MCA_RTE_STARTED_KEY "tenon.started"

/* For modules: fills in what `job` says about hosts, once it has its name, rank and size. `hosts` numbers
 * each rank's host from 0, or is NULL if there is one host. */
void mca_rte_describe_hosts(mca_rte_job *job, const int *hosts);
