/* PMIx's requests to start a job, and to let it outlive its parent. */
#include "base/memory.h"
#include "framework/dpm/dpm.h"
#include "framework/rte/rte.h"
#include "tools/mpiexec/server_private.h"

#include <stdio.h>
#include <string.h>

/* PMIx keeps the arrays until `done` is called. */
typedef struct spawn_request {
    pmix_proc_t parent;
    const pmix_app_t *apps;
    size_t app_count;
    pmix_spawn_cbfunc_t done;
    void *data;
    launch_job *job;
    loop_timer patience;
} spawn_request;

static const char *find_text(const pmix_info_t info[], size_t count, const char *key)
{
    const pmix_value_t *value = server_find_info(info, count, key);
    return value && value->type == PMIX_STRING ? value->data.string : NULL;
}

static const char *find_variable(const spawn_request *request, const char *name)
{
    word_list variables = {.items = request->app_count ? request->apps[0].env : NULL};
    while (variables.items && variables.items[variables.count])
        variables.count++;
    return variables_get(&variables, name);
}

static void answer_spawn(void *context, const char *failure)
{
    spawn_request *request = context;
    /* PMIx's answer has no room for a reason. */
    const char *ticket = find_variable(request, MCA_DPM_TICKET_VARIABLE);
    if (failure && ticket && job_find(request->parent.nspace))
        server_leave_text(&request->parent, ticket, failure);

    /* PMIx's client keeps 50 kB for ever for each job that it hears of, so one with a ticket hears of none.
     */
    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, failure || ticket ? "" : request->job->name);
    loop_stop_timer(&request->patience);
    request->done(failure ? PMIX_ERR_JOB_FAILED_TO_LAUNCH : PMIX_SUCCESS, name, request->data);
    tenon_free(request);
}

static void lose_patience(void *context)
{
    const spawn_request *request = context;
    job_fail(request->job, 1, "tenon: the new processes did not reach MPI_Init within the time limit");
}

static job_program read_app(const pmix_app_t *app, char **error)
{
    job_program program = {.count = app->maxprocs, .directory = app->cwd && *app->cwd ? app->cwd : NULL};
    words_add(&program.arguments, app->cmd ? app->cmd : "");
    words_add_all(&program.arguments, app->argv && app->argv[0] ? app->argv + 1 : NULL);
    for (char **entry = app->env; entry && *entry; entry++)
        if (strchr(*entry, '='))
            words_add(&program.variables, *entry);

    const char *hosts = find_text(app->info, app->ninfo, PMIX_HOST);
    words_add_split(&program.hosts, hosts ? hosts : "", ", ");
    for (int i = 0; i < program.hosts.count && !*error; i++) {
        char *name = program.hosts.items[i];
        name[strcspn(name, ":")] = '\0';
        if (!host_is_this_one(name))
            *error = tenon_string_format("\"%s\" is another host; to spawn there, run under prterun", name);
    }
    return program;
}

static void start_spawned_job(void *context)
{
    spawn_request *request = context;
    char *error = NULL;
    job_program *programs = tenon_alloc_zeroed(request->app_count, sizeof *programs);
    for (size_t i = 0; i < request->app_count; i++)
        programs[i] = read_app(&request->apps[i], &error);
    launch_job *parent = job_find(request->parent.nspace);
    if (!error && (!parent || parent->ending))
        error = tenon_string_copy("the parent's job is ending");
    launch_job *job = error ? NULL : job_start(programs, (int)request->app_count, parent, &error);
    for (size_t i = 0; i < request->app_count; i++) {
        words_clear(&programs[i].arguments);
        words_clear(&programs[i].variables);
        words_clear(&programs[i].hosts);
    }
    tenon_free(programs);

    if (!job) {
        answer_spawn(request, error);
        tenon_free(error);
        return;
    }
    /* The answer waits until the ranks have met in MPI_Init, so the parent never waits for a dead job. */
    request->job = job;
    const char *ticket = find_variable(request, MCA_DPM_TICKET_VARIABLE);
    snprintf(job->ticket, sizeof job->ticket, "%s", ticket ? ticket : "");
    job->report_start = answer_spawn;
    job->start_context = request;
    const char *patience = find_variable(request, MCA_DPM_PATIENCE_VARIABLE);
    int patience_ms = 0;
    if (patience && word_to_number(patience, 0, INT32_MAX, &patience_ms))
        loop_start_timer(&main_loop, &request->patience, patience_ms, lose_patience, request);
}

pmix_status_t server_on_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
                              const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done, void *data)
{
    (void)info, (void)info_count;
    spawn_request request = {*parent, apps, app_count, done, data, .job = NULL};
    loop_post(&main_loop, start_spawned_job, tenon_duplicate(&request, sizeof request));
    return PMIX_SUCCESS;
}

typedef struct control_request {
    pmix_proc_t sender;
    const char *ticket; /* of the job to detach; NULL if the sender's job has started */
    pmix_info_cbfunc_t done;
    void *data;
} control_request;

static void control_job(void *context)
{
    control_request *request = context;
    launch_job *sender = job_find(request->sender.nspace);
    if (sender && !request->ticket)
        job_settle_start(sender, NULL);
    tenon_list_for_each(link, &jobs) {
        launch_job *job = tenon_container_of(link, launch_job, link);
        if (request->ticket && strcmp(job->ticket, request->ticket) == 0) {
            job->parent = NULL;
            job->is_detached = true;
        }
    }
    request->done(PMIX_SUCCESS, NULL, 0, request->data, NULL, NULL);
    tenon_free(request);
}

pmix_status_t server_on_job_control(const pmix_proc_t *sender, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[], size_t info_count,
                                    pmix_info_cbfunc_t done, void *data)
{
    (void)targets, (void)target_count;
    const char *ticket = find_text(info, info_count, MCA_DPM_DETACH_KEY);
    if (!ticket && !server_find_info(info, info_count, MCA_RTE_STARTED_KEY))
        return PMIX_ERR_NOT_SUPPORTED;
    control_request request = {*sender, ticket, done, data};
    loop_post(&main_loop, control_job, tenon_duplicate(&request, sizeof request));
    return PMIX_SUCCESS;
}
