#include "base/clock.h"
#include "base/memory.h"
#include "components/dpm/pmix/launcher.h"
#include "core/error/error.h"
#include "core/object/call.h"
#include "core/request/wait.h"

#include <stdatomic.h>
#include <string.h>

typedef struct spawn_answer {
    atomic_bool has_come; /* releases the other fields */
    pmix_status_t status;
} spawn_answer;

/* Runs on PMIx's thread. */
static void take_answer(pmix_status_t status, pmix_nspace_t job, void *context)
{
    (void)job;
    spawn_answer *answer = context;
    answer->status = status;
    atomic_store_explicit(&answer->has_come, true, memory_order_release);
    tenon_wait_interrupt();
}

static bool answer_has_come(void *context)
{
    spawn_answer *answer = context;
    return atomic_load_explicit(&answer->has_come, memory_order_acquire);
}

static pmix_status_t request_job(const pmix_info_t *info, size_t info_count, const pmix_app_t *apps,
                                 int count)
{
    spawn_answer answer = {0};
    pmix_status_t status = launcher.Spawn_nb(info, info_count, apps, count, take_answer, &answer);
    if (status != PMIX_SUCCESS)
        return status;
    tenon_wait_until(answer_has_come, &answer, NULL);
    return answer.status;
}

static pmix_status_t ask_tenon(pmix_app_t *apps, int count, int64_t deadline, const char *ticket)
{
    int given = 0;
    while (apps[0].env[given])
        given++;
    int64_t patience_ms = tenon_min(tenon_max((deadline - tenon_nanoseconds()) / 1000000, 0), INT32_MAX);
    char **variables = tenon_alloc_zeroed(given + 3, sizeof(char *));
    variables[0] = tenon_string_format(MCA_DPM_TICKET_VARIABLE "=%s", ticket);
    variables[1] = tenon_string_format(MCA_DPM_PATIENCE_VARIABLE "=%d", (int)patience_ms);
    memcpy(variables + 2, apps[0].env, given * sizeof(char *));
    apps[0].env = variables;
    pmix_status_t status = request_job(NULL, 0, apps, count);
    tenon_free(variables[0]);
    tenon_free(variables[1]);
    tenon_free(variables);
    return status;
}

/* Open MPI's launchers would otherwise refuse more ranks than cores. */
static pmix_status_t ask_other_launcher(const pmix_app_t *apps, int count)
{
    const pmix_info_t info[] = {
        {.key = PMIX_MAPBY, .value = {.type = PMIX_STRING, .data.string = "slot:OVERSUBSCRIBE"}},
        {.key = PMIX_BINDTO, .value = {.type = PMIX_STRING, .data.string = "none"}},
    };
    return request_job(info, tenon_array_length(info), apps, count);
}

int launcher_spawn(const mca_dpm_program *programs, int count, int64_t deadline, char **job)
{
    int error = launcher_open(TENON_ERR_SPAWN);
    if (error)
        return error;
    pmix_app_t *apps = tenon_alloc_zeroed(count, sizeof *apps);
    pmix_info_t *hosts = tenon_alloc_zeroed(count, sizeof *hosts);
    for (int i = 0; i < count; i++) {
        const mca_dpm_program *program = &programs[i];
        hosts[i] =
            (pmix_info_t){.key = PMIX_HOST, .value = {PMIX_STRING, .data.string = (char *)program->host}};
        apps[i] = (pmix_app_t){
            .cmd = program->arguments[0],
            .argv = program->arguments,
            .env = program->variables,
            .cwd = (char *)program->directory,
            .maxprocs = program->count,
            .info = program->host ? &hosts[i] : NULL,
            .ninfo = program->host ? 1 : 0,
        };
    }
    char ticket[LAUNCHER_KEY_BYTES];
    launcher_make_key(ticket);
    pmix_status_t status =
        launcher_is_tenon() ? ask_tenon(apps, count, deadline, ticket) : ask_other_launcher(apps, count);
    tenon_free(hosts);
    tenon_free(apps);
    if (status == PMIX_SUCCESS) {
        *job = tenon_string_copy(ticket);
        return TENON_SUCCESS;
    }

    char *reason = launcher_is_tenon() ? launcher_lookup(ticket, NULL) : NULL;
    error = reason ? tenon_error(TENON_ERR_SPAWN, "%s", reason)
                   : tenon_error(TENON_ERR_SPAWN, "the launcher did not start \"%s\": %s",
                                 programs[0].arguments[0], launcher.Error_string(status));
    tenon_free(reason);
    return error;
}

/* Other launchers have no such order, and follow their own rules when a job fails. */
int launcher_disconnect(const char *job)
{
    if (!job || !launcher_is_tenon())
        return TENON_SUCCESS;
    pmix_info_t order = {.key = MCA_DPM_DETACH_KEY,
                         .value = {.type = PMIX_STRING, .data.string = (char *)job}};
    const char *call = tenon_call_suspend();
    pmix_status_t status = launcher.Job_control(&launcher.self, 1, &order, 1, NULL, NULL);
    tenon_call_resume(call);
    if (status != PMIX_SUCCESS)
        return tenon_error(TENON_ERR_OTHER, "the launcher did not part the jobs: %s",
                           launcher.Error_string(status));
    return TENON_SUCCESS;
}
