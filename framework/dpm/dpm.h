/* The framework of dynamic processes. A module supplies any of three services: ports, names and spawning.
 * Priority picks the module for each, except that a port's name starts with the name of its module and a
 * colon. Core builds the intercommunicator, from bytes that the two leaders exchange over a link.
 *
 * Only one process of a group calls these slots. They return an MPI error class, described with tenon_error,
 * and wait only in ways that keep messages moving. A deadline is a value of tenon_nanoseconds. */
#pragma once

#include "base/compiler.h"

#define MCA_DPM_NO_DEADLINE INT64_MAX

/* Every ABI has room for this much, the terminator included. */
enum { MCA_DPM_PORT_BYTES = 256 };

/* What Tenon's mpiexec understands in PMIx requests. A spawn gives a ticket, under which mpiexec publishes
 * why it failed, and the milliseconds that the new job has to reach MPI_Init. Both are variables of the first
 * program, since PMIx 5's client leaks every info of a spawn. The job-control order to let that job outlive
 * its parent has the ticket as its value. */
#define MCA_DPM_TICKET_VARIABLE "TENON_JOB_TICKET"
#define MCA_DPM_PATIENCE_VARIABLE "TENON_JOB_PATIENCE"
#define MCA_DPM_DETACH_KEY "tenon.detach"

/* A connection between two leaders, defined by its module. */
typedef struct mca_dpm_link mca_dpm_link;

typedef struct mca_dpm_program {
    char **arguments; /* the command first; ends with NULL */
    char **variables; /* NAME=VALUE, to add to the launcher's; ends with NULL */
    const char *directory;
    const char *host; /* NULL to let the launcher choose */
    int count;
} mca_dpm_program;

typedef struct mca_dpm_module {
    size_t size;

    /* Ports: all of these, or none. `address` is the port's name after the colon, and must be unguessable.
     * With `this_host_only`, nothing may listen beyond this host. */
    int (*open_port)(bool this_host_only, char *address, size_t room);
    int (*close_port)(const char *address);
    /* Both fail with TENON_ERR_PORT at the deadline, and at once if the port is not open. */
    int (*accept)(const char *address, int64_t deadline, mca_dpm_link **link);
    int (*connect)(const char *address, int64_t deadline, mca_dpm_link **link);
    /* Both leaders call it at once. `*theirs` comes from tenon_alloc. */
    int (*exchange)(mca_dpm_link *link, const void *mine, size_t bytes, void **theirs, size_t *their_bytes);
    void (*close_link)(mca_dpm_link *link);

    /* Names: all of these, or none. `port` has room for MCA_DPM_PORT_BYTES. */
    int (*publish)(const char *service, const char *port);
    int (*lookup)(const char *service, char *port);
    int (*unpublish)(const char *service);

    /* Spawning. The first says whether new jobs will run on this host alone; leave it out if unknown. The
     * second starts one, and gives an allocated name for it. */
    bool (*spawns_on_this_host)(void);
    int (*spawn)(const mca_dpm_program *programs, int count, int64_t deadline, char **job);

    /* Optional. A connection that this module made has ended. `job` is the name that spawn gave, or NULL for
     * a connection through a port. From now on neither job's end may harm the other. */
    int (*disconnect)(const char *job);

    /* Optional. The process is exiting: close what is still open. */
    void (*close)(void);
} mca_dpm_module;
