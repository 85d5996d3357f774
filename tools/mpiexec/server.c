#include "tools/mpiexec/server.h"

#include "base/memory.h"
#include "tools/mpiexec/server_private.h"
#include "tools/mpiexec/topology.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* PMIx calls the module on its own thread, which only posts these to the main loop. */
typedef struct rank_event {
    enum { EVENT_CONNECTED, EVENT_FINALIZED, EVENT_ABORTED } kind;
    pmix_proc_t process;
    int status;
    char *text;
} rank_event;

static bool is_open;

const pmix_value_t *server_find_info(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0)
            return &info[i].value;
    return NULL;
}

static void handle_event(void *context)
{
    rank_event *event = context;
    job_rank *rank = job_find_rank(event->process.nspace, event->process.rank);
    if (rank && event->kind == EVENT_CONNECTED)
        rank_initialized(rank, PROTOCOL_PMIX);
    else if (rank && event->kind == EVENT_FINALIZED)
        rank_finalized(rank, PROTOCOL_PMIX);
    else if (rank)
        rank_aborted(rank, event->status, event->text);
    tenon_free(event->text);
    tenon_free(event);
}

static pmix_status_t post_event(rank_event event)
{
    loop_post(&main_loop, handle_event, tenon_duplicate(&event, sizeof event));
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_connected(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done, void *data)
{
    (void)object, (void)done, (void)data;
    return post_event((rank_event){.kind = EVENT_CONNECTED, .process = *process});
}

static pmix_status_t on_finalized(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done, void *data)
{
    (void)object, (void)done, (void)data;
    return post_event((rank_event){.kind = EVENT_FINALIZED, .process = *process});
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int status, const char text[],
                              pmix_proc_t targets[], size_t target_count, pmix_op_cbfunc_t done, void *data)
{
    (void)object, (void)targets, (void)target_count;
    char *shown = text ? tenon_string_copy(text) : NULL;
    post_event((rank_event){.kind = EVENT_ABORTED, .process = *process, .status = status, .text = shown});
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

/* Every participant is on this host, so what the server has gathered is the whole result. */
static pmix_status_t on_fence(const pmix_proc_t processes[], size_t process_count, const pmix_info_t info[],
                              size_t info_count, char *gathered, size_t bytes, pmix_modex_cbfunc_t done,
                              void *data)
{
    (void)processes, (void)process_count, (void)info, (void)info_count;
    done(PMIX_SUCCESS, gathered, bytes, data, free, gathered);
    return PMIX_SUCCESS;
}

static bool succeeded(pmix_status_t status, const char *action, char **error)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return true;
    *error = tenon_string_format("the PMIx server cannot %s: %s", action, PMIx_Error_string(status));
    return false;
}

static bool open_server(char **error)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .publish = server_on_publish,
        .lookup = server_on_lookup,
        .unpublish = server_on_unpublish,
        .spawn = server_on_spawn,
        .job_control = server_on_job_control,
    };
    /* The hash store needs no files, and native credentials no daemon. */
    setenv("PMIX_MCA_gds", "hash", 1);
    setenv("PMIX_MCA_psec", "native", 1);

    pmix_topology_t shared = {.source = "hwloc", .topology = topology};
    pmix_info_t info[] = {
        {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &shared}},
        {.key = PMIX_SERVER_TOOL_SUPPORT, .value = {.type = PMIX_BOOL, .data.flag = false}},
        {.key = PMIX_HOSTNAME, .value = {.type = PMIX_STRING, .data.string = (char *)host_own_name()}},
    };
    is_open = succeeded(PMIx_server_init(&module, info, tenon_array_length(info)), "start", error);
    return is_open;
}

static void add_number(void *list, const char *key, uint32_t number)
{
    PMIx_Info_list_add(list, key, &number, PMIX_UINT32);
}

static void add_maps(void *list, const launch_job *job)
{
    word_list ranks = {0};
    for (int rank = 0; rank < job->size; rank++)
        words_add_format(&ranks, "%d", rank);
    char *peers = words_join(&ranks, ",");
    PMIx_Info_list_add(list, PMIX_NODE_MAP, host_own_name(), PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_PROC_MAP, peers, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_LOCAL_PEERS, peers, PMIX_STRING);
    tenon_free(peers);
    words_clear(&ranks);
}

static void add_rank(void *list, const job_rank *rank)
{
    pmix_info_t facts[] = {
        {.key = PMIX_RANK, .value = {.type = PMIX_PROC_RANK, .data.rank = rank->rank}},
        {.key = PMIX_APPNUM, .value = {.type = PMIX_UINT32, .data.uint32 = rank->program}},
        {.key = PMIX_LOCAL_RANK, .value = {.type = PMIX_UINT16, .data.uint16 = rank->rank}},
        {.key = PMIX_NODE_RANK, .value = {.type = PMIX_UINT16, .data.uint16 = rank->rank}},
    };
    pmix_data_array_t array = {.type = PMIX_INFO, .size = tenon_array_length(facts), .array = facts};
    PMIx_Info_list_add(list, PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
}

static bool register_job(launch_job *job, char **error)
{
    void *list = PMIx_Info_list_start();
    add_number(list, PMIX_JOB_SIZE, job->size);
    add_number(list, PMIX_UNIV_SIZE, job->universe_size);
    add_number(list, PMIX_LOCAL_SIZE, job->size);
    add_number(list, PMIX_MAX_PROCS, job->universe_size);
    add_maps(list, job);
    for (int rank = 0; rank < job->size; rank++)
        add_rank(list, &job->ranks[rank]);

    pmix_data_array_t facts = {0};
    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, job->name);
    pmix_status_t status = PMIx_Info_list_convert(list, &facts);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_register_nspace(name, job->size, facts.array, facts.size, NULL, NULL);
    PMIX_DATA_ARRAY_DESTRUCT(&facts);
    PMIx_Info_list_release(list);
    job->is_known_to_pmix = succeeded(status, "register the job", error);

    for (int rank = 0; rank < job->size && !*error; rank++) {
        pmix_proc_t process;
        PMIX_LOAD_PROCID(&process, job->name, rank);
        succeeded(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL),
                  "register a rank", error);
    }
    return !*error;
}

bool server_admit(const job_rank *rank, word_list *variables, char **error)
{
    if ((!is_open && !open_server(error)) ||
        (!rank->job->is_known_to_pmix && !register_job(rank->job, error)))
        return false;
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, rank->job->name, rank->rank);
    char **entries = NULL;
    pmix_status_t status = PMIx_server_setup_fork(&process, &entries);
    variables_set_all(variables, entries);
    PMIX_ARGV_FREE(entries);
    return succeeded(status, "admit the rank", error);
}

void server_forget_job(const launch_job *job)
{
    if (!job->is_known_to_pmix)
        return;
    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, job->name);
    PMIx_server_deregister_nspace(name, NULL, NULL);
    server_remove_names(job);
}

void server_close(void)
{
    if (is_open)
        PMIx_server_finalize();
}
