#include "tools/mpiexec/channel.h"

#include "base/memory.h"
#include "base/message.h"
#include "framework/rte/channel.h"
#include "tools/mpiexec/server.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct rank_channel {
    loop_watch watch;
    char *pending; /* the start of a line; may be NULL */
    bool is_adopted;
} rank_channel;

typedef struct stored_value {
    char *key;
    char *value;
} stored_value;

TENON_PRINTF(2, 3) static void reply(const job_rank *rank, const char *format, ...)
{
    if (!rank->channel)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = tenon_string_vformat(format, arguments);
    va_end(arguments);
    tenon_string_append(&line, "\n");
    /* A rank awaits each answer, so there is always room. One that has died shows in its exit status. */
    send(rank->channel->watch.descriptor, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
    tenon_free(line);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const stored_value *)a)->key, ((const stored_value *)b)->key);
}

static void free_value(void *context)
{
    stored_value *stored = context;
    tenon_free(stored->key);
    tenon_free(stored->value);
    tenon_free(stored);
}

static void on_put(job_rank *rank, const char *line)
{
    stored_value *given = tenon_alloc(sizeof *given);
    *given = (stored_value){mca_channel_field(line, "key"), mca_channel_field(line, "value")};
    stored_value **place =
        given->key && given->value ? tsearch(given, &rank->job->store, compare_keys) : NULL;
    reply(rank, "cmd=put_result %s", place ? "rc=0 msg=success" : "rc=-1 msg=not_stored");
    if (!place || *place != given)
        free_value(place ? *place : given);
    if (place)
        *place = given;
}

static void on_get(job_rank *rank, const char *line)
{
    stored_value wanted = {.key = mca_channel_field(line, "key")};
    stored_value **found = wanted.key ? tfind(&wanted, &rank->job->store, compare_keys) : NULL;
    if (found)
        reply(rank, "cmd=get_result rc=0 msg=success value=%s", (*found)->value);
    else if (wanted.key && strcmp(wanted.key, "PMI_process_mapping") == 0)
        reply(rank, "cmd=get_result rc=0 msg=success value=(vector,(0,1,%d))", rank->job->size);
    else
        reply(rank, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
    tenon_free(wanted.key);
}

static void on_barrier(job_rank *rank)
{
    launch_job *job = rank->job;
    if (++job->barrier_count < job->size)
        return;
    job->barrier_count = 0;
    for (int i = 0; i < job->size; i++)
        reply(&job->ranks[i], "cmd=barrier_out rc=0");
    job_settle_start(job, NULL);
}

static void on_abort(job_rank *rank, const char *line)
{
    char *digits = mca_channel_field(line, "text");
    char *text = digits ? mca_channel_decode(digits, NULL) : NULL;
    rank_aborted(rank, mca_channel_number(line, "exitcode", 1), text);
    tenon_free(text);
    tenon_free(digits);
}

/* Answers with the variables that lead to the PMIx server, starting it if need be. */
static void on_pmix_request(job_rank *rank)
{
    word_list variables = {0};
    char *error = NULL;
    char *text = server_admit(rank, &variables, &error) ? words_join(&variables, "\n") : error;
    char *digits = mca_channel_encode(text, strlen(text));
    reply(rank, "cmd=tenon_pmix_result rc=%d text=%s", error ? -1 : 0, digits);
    tenon_free(digits);
    tenon_free(text);
    words_clear(&variables);
}

static void refuse(job_rank *rank, const char *line)
{
    char *name = rank_describe(rank);
    job_fail(
        rank->job, 1,
        "tenon: %s runs on another MPI library, which asked for \"%.40s\"; mpiexec does not offer that. To "
        "run the program on Tenon, give --abi mpich",
        name, line);
    tenon_free(name);
}

static void handle_line(job_rank *rank, const char *line)
{
    char *field = mca_channel_field(line, "cmd");
    const char *command = field ? field : "";
    if (strcmp(command, "init") == 0 && mca_channel_number(line, "pmi_version", 1) == 1) {
        rank_initialized(rank, PROTOCOL_PMI);
        reply(rank, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
    } else if (strcmp(command, "finalize") == 0) {
        rank_finalized(rank, PROTOCOL_PMI);
        reply(rank, "cmd=finalize_ack rc=0");
    } else if (strcmp(command, "get_maxes") == 0) {
        reply(rank, "cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
    } else if (strcmp(command, "get_appnum") == 0) {
        reply(rank, "cmd=appnum rc=0 appnum=%d", rank->program);
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        reply(rank, "cmd=my_kvsname rc=0 kvsname=%s", rank->job->name);
    } else if (strcmp(command, "get_universe_size") == 0) {
        reply(rank, "cmd=universe_size rc=0 size=%d", rank->job->universe_size);
    } else if (strcmp(command, "put") == 0) {
        on_put(rank, line);
    } else if (strcmp(command, "get") == 0) {
        on_get(rank, line);
    } else if (strcmp(command, "barrier_in") == 0) {
        on_barrier(rank);
    } else if (strcmp(command, "abort") == 0) {
        on_abort(rank, line);
    } else if (strcmp(command, "tenon_pmix") == 0) {
        on_pmix_request(rank);
    } else {
        refuse(rank, line);
    }
    tenon_free(field);
}

/* Returns the bytes read: 0 at the end, and -1 if there are none now. */
static ssize_t read_lines(job_rank *rank)
{
    rank_channel *channel = rank->channel;
    char piece[4096];
    ssize_t bytes = recv(channel->watch.descriptor, piece, sizeof piece, MSG_DONTWAIT);
    if (bytes <= 0)
        return bytes < 0 && errno == EAGAIN ? -1 : 0;
    tenon_string_append(&channel->pending, "%.*s", (int)bytes, piece);
    char *rest = channel->pending;
    while (strchr(rest, '\n'))
        handle_line(rank, strsep(&rest, "\n"));
    memmove(channel->pending, rest, strlen(rest) + 1);
    return strlen(channel->pending) > MCA_CHANNEL_LINE_LIMIT ? 0 : bytes;
}

static void release(job_rank *rank)
{
    loop_remove(&main_loop, &rank->channel->watch);
    close(rank->channel->watch.descriptor);
    tenon_free(rank->channel->pending);
    tenon_free(rank->channel);
    rank->channel = NULL;
}

static void serve(void *context)
{
    job_rank *rank = context;
    if (read_lines(rank) != 0)
        return;
    bool is_adopted = rank->channel->is_adopted;
    release(rank);
    if (is_adopted)
        rank_adopted_has_left(rank);
}

static void attach(job_rank *rank, int descriptor, bool is_adopted)
{
    rank->channel = tenon_alloc(sizeof *rank->channel);
    *rank->channel = (rank_channel){.watch = {descriptor, serve, rank}, .is_adopted = is_adopted};
    loop_add(&main_loop, &rank->channel->watch);
}

int channel_create(job_rank *rank, word_list *variables, char **error)
{
    int ends[2];
    struct stat facts;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || fstat(ends[1], &facts) != 0) {
        *error = tenon_string_format("cannot create its socket: %s", strerror(errno));
        return -1;
    }
    attach(rank, ends[0], false);
    variables_set(variables, "PMI_FD", "%d", ends[1]);
    variables_set(variables, MCA_CHANNEL_INODE_VARIABLE, "%llu", (unsigned long long)facts.st_ino);
    return ends[1];
}

void channel_adopt(job_rank *rank, int descriptor)
{
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
        tenon_fatal("--serve-spawn %d: %s", descriptor, strerror(errno));
    attach(rank, descriptor, true);
}

void channel_close(job_rank *rank)
{
    if (!rank->channel)
        return;
    while (read_lines(rank) > 0)
        continue;
    release(rank);
}

void channel_forget_job(launch_job *job)
{
    for (int i = 0; i < job->size; i++)
        if (job->ranks[i].channel)
            release(&job->ranks[i]);
    tdestroy(job->store, free_value);
}
