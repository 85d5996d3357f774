/* Ports made of published data, which the two sides poll.
 *
 * An open port is a key. A client publishes a random key of its own under PORT.call, the server takes it and
 * publishes CLIENT.accepted, and each exchange is then CLIENT.SIDE.NUMBER. All but the port are read once. */
#include "base/clock.h"
#include "base/memory.h"
#include "components/dpm/pmix/launcher.h"
#include "core/dpm/stream.h"
#include "core/error/error.h"

#include <stdio.h>
#include <string.h>

#define SHORTEST_PAUSE INT64_C(100000)
#define LONGEST_PAUSE INT64_C(20000000)

/* Both groups have assembled before their leaders meet, so a leader that is silent this long has died. */
#define EXCHANGE_PATIENCE INT64_C(30000000000)

enum { DERIVED_KEY_BYTES = LAUNCHER_KEY_BYTES + 32 };

struct mca_dpm_link {
    char client[LAUNCHER_KEY_BYTES];
    bool is_server;
    int exchange_count;
};

/* Pauses for a share of the time waited so far. Returns false at the deadline. */
static bool pause_until_next_try(int64_t started, int64_t deadline)
{
    int64_t now = tenon_nanoseconds();
    int64_t pause = tenon_min(tenon_max((now - started) / 8, SHORTEST_PAUSE), LONGEST_PAUSE);
    tenon_stream_wait(NULL, 0, tenon_min(now + pause, deadline));
    return now < deadline;
}

static const char *derive(char key[DERIVED_KEY_BYTES], const char *base, const char *ending)
{
    snprintf(key, DERIVED_KEY_BYTES, "%.*s.%s", LAUNCHER_KEY_BYTES - 1, base, ending);
    return key;
}

static bool is_published(const char *key)
{
    char *value = launcher_lookup(key, NULL);
    bool exists = value;
    tenon_free(value);
    return exists;
}

static int check_port(const char *address)
{
    int error = launcher_open(TENON_ERR_PORT);
    if (error || (strlen(address) == LAUNCHER_KEY_BYTES - 1 && is_published(address)))
        return error;
    return tenon_error(TENON_ERR_PORT, "the port is closed or mistyped, or belongs to another launcher");
}

int launcher_open_port(bool this_host_only, char *address, size_t room)
{
    (void)this_host_only;
    int error = launcher_open(TENON_ERR_PORT);
    if (error)
        return error;
    char key[LAUNCHER_KEY_BYTES];
    launcher_make_key(key);
    pmix_status_t status = launcher_publish(key, "", 1, false);
    if (status != PMIX_SUCCESS)
        return tenon_error(TENON_ERR_PORT, "the launcher cannot keep a port: %s",
                           launcher.Error_string(status));
    snprintf(address, room, "%s", key);
    return TENON_SUCCESS;
}

int launcher_close_port(const char *address)
{
    int error = check_port(address);
    if (!error && launcher_unpublish(address) != PMIX_SUCCESS)
        return tenon_error(TENON_ERR_PORT, "another job opened the port");
    return error;
}

int launcher_accept(const char *address, int64_t deadline, mca_dpm_link **link)
{
    char key[DERIVED_KEY_BYTES];
    int64_t started = tenon_nanoseconds();
    do {
        int error = check_port(address);
        if (error)
            return error;
        char *client = launcher_lookup(derive(key, address, "call"), NULL);
        if (client) {
            launcher_publish(derive(key, client, "accepted"), "", 1, true);
            *link = tenon_duplicate(&(mca_dpm_link){.is_server = true}, sizeof **link);
            snprintf((*link)->client, LAUNCHER_KEY_BYTES, "%s", client);
            tenon_free(client);
            return TENON_SUCCESS;
        }
    } while (pause_until_next_try(started, deadline));
    return tenon_error(TENON_ERR_PORT, "no job connected to the port within the time limit");
}

int launcher_connect(const char *address, int64_t deadline, mca_dpm_link **link)
{
    mca_dpm_link made = {0};
    launcher_make_key(made.client);
    char key[DERIVED_KEY_BYTES];
    int64_t started = tenon_nanoseconds();
    bool has_called = false;
    int error = TENON_SUCCESS;
    while (!error) {
        /* The server may close its port right after accepting, so the answer is looked for second. */
        error = check_port(address);
        if (has_called && is_published(derive(key, made.client, "accepted"))) {
            *link = tenon_duplicate(&made, sizeof made);
            return TENON_SUCCESS;
        }
        /* This fails while another client's call is waiting. */
        if (!error && !has_called)
            has_called = launcher_publish(derive(key, address, "call"), made.client, sizeof made.client,
                                          true) == PMIX_SUCCESS;
        if (!error && !pause_until_next_try(started, deadline))
            error = tenon_error(TENON_ERR_PORT, "the port's owner did not accept within the time limit");
    }
    if (has_called)
        launcher_unpublish(derive(key, address, "call"));
    return error;
}

static const char *exchange_key(char key[DERIVED_KEY_BYTES], const mca_dpm_link *link, bool of_server)
{
    snprintf(key, DERIVED_KEY_BYTES, "%s.%s.%d", link->client, of_server ? "server" : "client",
             link->exchange_count);
    return key;
}

int launcher_exchange(mca_dpm_link *link, const void *mine, size_t bytes, void **theirs, size_t *their_bytes)
{
    char key[DERIVED_KEY_BYTES];
    link->exchange_count++;
    pmix_status_t status = launcher_publish(exchange_key(key, link, link->is_server), mine, bytes, true);
    if (status != PMIX_SUCCESS)
        return tenon_error(TENON_ERR_OTHER, "the launcher cannot carry a message: %s",
                           launcher.Error_string(status));
    int64_t started = tenon_nanoseconds();
    while (!(*theirs = launcher_lookup(exchange_key(key, link, !link->is_server), their_bytes)))
        if (!pause_until_next_try(started, started + EXCHANGE_PATIENCE))
            return tenon_error(TENON_ERR_OTHER, "the other job's leader has stopped answering");
    return TENON_SUCCESS;
}

void launcher_close_link(mca_dpm_link *link)
{
    tenon_free(link);
}
