#include "tools/mpiexec/job.h"

#include "base/memory.h"
#include "base/random.h"
#include "framework/rte/rte.h"
#include "tools/mpiexec/abi.h"
#include "tools/mpiexec/channel.h"
#include "tools/mpiexec/environment.h"
#include "tools/mpiexec/input.h"
#include "tools/mpiexec/keeper.h"
#include "tools/mpiexec/output.h"
#include "tools/mpiexec/process.h"
#include "tools/mpiexec/server.h"
#include "tools/mpiexec/stated_limits.h"
#include "tools/mpiexec/topology.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A program that has been found, with the environment of its ranks. */
typedef struct prepared_program {
    char *path;
    word_list variables;
    bool needs_server;
} prepared_program;

static const job_placement *placement;

void jobs_open(const job_placement *first_placement)
{
    placement = first_placement;
}

static int count_running(void)
{
    int count = 0;
    tenon_list_for_each(link, &jobs)
        count += tenon_container_of(link, launch_job, link)->running;
    return count;
}

static launch_job *create_job(const job_program *programs, int program_count, int size, bool is_first)
{
    static int spawned_count;
    uint64_t secret[2];
    tenon_random(secret, sizeof secret);

    launch_job *job = tenon_alloc_zeroed(1, sizeof *job);
    snprintf(job->name, sizeof job->name, MCA_RTE_TENON_JOB_PREFIX "%016" PRIx64 "%016" PRIx64, secret[0],
             secret[1]);
    job->number = is_first ? 1 : 2 + spawned_count++;
    job->size = size;
    job->universe_size = (int)tenon_max(placement->slots, count_running() + size);
    if (options.universe_size)
        job->universe_size = options.universe_size;
    job->cpu_count = is_first ? placement->cpu_count : hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    job->program_count = program_count;
    job->ranks = tenon_alloc_zeroed(size, sizeof *job->ranks);
    for (int program = 0, rank = 0; program < program_count; program++)
        for (int i = 0; i < programs[program].count; i++, rank++)
            job->ranks[rank] = (job_rank){.job = job, .rank = rank, .program = program};
    tenon_list_append(&jobs, &job->link);
    return job;
}

static hwloc_const_cpuset_t cpus_for(const job_rank *rank)
{
    /* A topology described in hwloc's variables is for trying out options; its CPUs do not exist. */
    if (!hwloc_topology_is_thissystem(topology))
        return NULL;
    if (rank->job->number == 1 && placement->bindings)
        return placement->bindings[rank->rank];
    return options.cpu_set ? hwloc_topology_get_topology_cpuset(topology) : NULL;
}

static bool open_streams(const job_rank *rank, int standard[3], char **error)
{
    const launch_job *job = rank->job;
    standard[STDIN_FILENO] = job->number == 1 ? input_for_rank(rank->rank) : input_empty();
    if (standard[STDIN_FILENO] < 0)
        *error = tenon_string_format("cannot create its input stream: %s", strerror(errno));
    for (int target = STDOUT_FILENO; target <= STDERR_FILENO && !*error; target++)
        standard[target] = output_add_stream(job->number, job->size, rank->rank, target, error);
    return !*error;
}

static void start_rank(job_rank *rank, const job_program *program, prepared_program *prepared, char **error)
{
    process_request request = {
        .path = prepared->path,
        .arguments = program->arguments.items,
        .directory = program->directory,
        .cpus = cpus_for(rank),
        .standard = {-1, -1, -1},
        .inherited = -1,
        .group = keeper_reserve(),
    };
    environment_set_rank(&prepared->variables, rank->rank);
    if (!request.group)
        *error = tenon_string_format("the limit is %d ranks on one host", RANKS_PER_HOST_LIMIT);
    if (!*error && prepared->needs_server)
        server_admit(rank, &prepared->variables, error);
    if (!*error)
        request.inherited = channel_create(rank, &prepared->variables, error);
    if (!*error && open_streams(rank, request.standard, error)) {
        request.environment = prepared->variables.items;
        pid_t process = process_start(&request, error);
        if (process > 0) {
            rank->process = process;
            rank->group = request.group;
            rank->job->running++;
        }
    }
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        if (request.standard[i] >= 0)
            close(request.standard[i]);
    if (request.inherited >= 0)
        close(request.inherited);
    if (*error) {
        char *reason = *error;
        *error = tenon_string_format("cannot start rank %d: %s", rank->rank, reason);
        tenon_free(reason);
    }
}

static void start_ranks(launch_job *job, const job_program *programs, char **error)
{
    /* Every program is found before any is started. */
    prepared_program *prepared = tenon_alloc_zeroed(job->program_count, sizeof *prepared);
    for (int i = 0; i < job->program_count && !*error; i++) {
        environment_for_program(&prepared[i].variables, job, &programs[i]);
        prepared[i].path = process_find(&programs[i], variables_get(&prepared[i].variables, "PATH"), error);
        if (!*error)
            prepared[i].needs_server = !abi_prepare(prepared[i].path, &prepared[i].variables, error);
        if (prepared[i].needs_server)
            abi_guide_vendors(&prepared[i].variables);
    }
    for (job_rank *rank = job->ranks; rank < job->ranks + job->size && !*error; rank++)
        start_rank(rank, &programs[rank->program], &prepared[rank->program], error);
    for (int i = 0; i < job->program_count; i++) {
        tenon_free(prepared[i].path);
        words_clear(&prepared[i].variables);
    }
    tenon_free(prepared);
}

launch_job *job_start(const job_program *programs, int program_count, launch_job *parent, char **error)
{
    int64_t size = 0;
    for (int i = 0; i < program_count; i++)
        size += programs[i].count;
    if (size < 1 || size > RANKS_PER_HOST_LIMIT) {
        *error = tenon_string_format("a job on one host has from 1 to %d ranks", RANKS_PER_HOST_LIMIT);
        return NULL;
    }
    launch_job *job = create_job(programs, program_count, (int)size, !parent);
    job->parent = parent;
    *error = NULL;
    start_ranks(job, programs, error);
    if (!*error)
        return job;
    job_end(job, SIGKILL);
    job_finish_if_gone(job);
    return NULL;
}

void job_adopt(int descriptor)
{
    launch_job *job = create_job(&(job_program){.count = 1}, 1, 1, true);
    job->running = 1;
    channel_adopt(job->ranks, descriptor);
    rank_initialized(job->ranks, PROTOCOL_PMI);
}
