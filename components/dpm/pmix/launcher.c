#include "components/dpm/pmix/launcher.h"

#include "base/memory.h"
#include "base/random.h"
#include "core/error/error.h"
#include "core/object/call.h"
#include "framework/rte/channel.h"
#include "framework/rte/rte.h"
#include "mca/location.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SERVED_DESCRIPTOR 3
#define AS_TEXT(number) #number
#define TEXT_OF(number) AS_TEXT(number)

mca_pmix_client launcher;
static bool is_open;

/* To the mpiexec that this process has started, if any. That one ends after this process and its children. */
static mca_channel own_channel = {.descriptor = -1, .is_tenon = true};

static int run_mpiexec(char *path, int socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, SERVED_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char *arguments[] = {path, "--serve-spawn", TEXT_OF(SERVED_DESCRIPTOR), NULL};
    pid_t process = 0;
    int error = posix_spawn(&process, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns NULL, or an allocated reason. */
static char *start_own_mpiexec(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tenon_string_format("cannot create a socket: %s", strerror(errno));
    char *path = mca_location(MCA_FOLDER_BIN, "mpiexec");
    int error = run_mpiexec(path, ends[1]);
    char *problem = error ? tenon_string_format("cannot run \"%s\": %s", path, strerror(error)) : NULL;
    tenon_free(path);
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        own_channel.descriptor = ends[0];
    return problem;
}

static char *find_server(void)
{
    mca_channel *inherited = mca_channel_inherited();
    if (inherited && inherited->is_tenon)
        return mca_channel_find_pmix(inherited);
    char *problem = own_channel.descriptor < 0 ? start_own_mpiexec() : NULL;
    return problem ? problem : mca_channel_find_pmix(&own_channel);
}

int launcher_open(int error_class)
{
    if (is_open)
        return TENON_SUCCESS;
    bool was_named = getenv("PMIX_NAMESPACE");
    char *not_found = was_named ? NULL : find_server();
    const char *problem = not_found ? not_found : mca_pmix_connect(&launcher);

    /* A program that this process runs must not take its place in the job. */
    if (!was_named)
        unsetenv("PMIX_NAMESPACE");
    is_open = !problem;
    int error = problem ? tenon_error(error_class, "cannot reach a PMIx server: %s", problem) : TENON_SUCCESS;
    tenon_free(not_found);
    return error;
}

void launcher_close(void)
{
    if (is_open)
        launcher.Finalize(NULL, 0);
    is_open = false;
    if (own_channel.descriptor < 0)
        return;
    /* No answer is awaited, since an interrupt from the terminal may have ended that mpiexec. */
    static const char farewell[] = "cmd=finalize\n";
    send(own_channel.descriptor, farewell, strlen(farewell), MSG_NOSIGNAL);
    close(own_channel.descriptor);
    own_channel.descriptor = -1;
}

bool launcher_is_tenon(void)
{
    const char *job = is_open ? launcher.self.nspace : getenv("PMIX_NAMESPACE");
    return !job || mca_rte_launcher_is_tenon(job);
}

void launcher_make_key(char key[LAUNCHER_KEY_BYTES])
{
    uint64_t secret[2];
    tenon_random(secret, sizeof secret);
    snprintf(key, LAUNCHER_KEY_BYTES, "tenon.%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
}

pmix_status_t launcher_publish(const char *key, const void *value, size_t bytes, bool read_once)
{
    pmix_persistence_t persistence = read_once ? PMIX_PERSIST_FIRST_READ : PMIX_PERSIST_APP;
    pmix_info_t info[] = {
        {.value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)value, bytes}}},
        {.key = PMIX_PERSISTENCE, .value = {.type = PMIX_PERSIST, .data.persist = persistence}},
    };
    snprintf(info[0].key, sizeof info[0].key, "%s", key);
    const char *call = tenon_call_suspend();
    pmix_status_t status = launcher.Publish(info, tenon_array_length(info));
    tenon_call_resume(call);
    return status;
}

pmix_status_t launcher_unpublish(const char *key)
{
    const char *call = tenon_call_suspend();
    pmix_status_t status = launcher.Unpublish((char *[]){(char *)key, NULL}, NULL, 0);
    tenon_call_resume(call);
    return status;
}

char *launcher_lookup(const char *key, size_t *bytes)
{
    pmix_pdata_t found = {0};
    snprintf(found.key, sizeof found.key, "%s", key);
    const char *call = tenon_call_suspend();
    pmix_status_t status = launcher.Lookup(&found, 1, NULL, 0);
    tenon_call_resume(call);

    char *value = NULL;
    if (status == PMIX_SUCCESS && found.value.type == PMIX_BYTE_OBJECT) {
        const pmix_byte_object_t *data = &found.value.data.bo;
        value = tenon_alloc_zeroed(data->size + 1, 1);
        if (data->size > 0)
            memcpy(value, data->bytes, data->size);
        if (bytes)
            *bytes = data->size;
    }
    launcher.Value_destruct(&found.value);
    return value;
}
