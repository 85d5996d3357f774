#include "mca/component.h"
#include "base/memory.h"
#include "components/dpm/pmix/launcher.h"
#include "core/error/error.h"

#include <stdio.h>
#include <string.h>

#define NAME_PREFIX "tenon.name."

static int prepare_name(const char *service, int error_class, pmix_key_t key)
{
    if (snprintf(key, sizeof(pmix_key_t), NAME_PREFIX "%s", service) > PMIX_MAX_KEYLEN)
        return tenon_error(error_class, "a service's name has at most %zu characters",
                           PMIX_MAX_KEYLEN - strlen(NAME_PREFIX));
    return launcher_open(error_class);
}

static int lookup(const char *service, char *port)
{
    pmix_key_t key;
    int error = prepare_name(service, TENON_ERR_NAME, key);
    if (error)
        return error;
    char *found = launcher_lookup(key, NULL);
    if (!found)
        return tenon_error(TENON_ERR_NAME, "no job of this launcher has published \"%.80s\"", service);
    snprintf(port, MCA_DPM_PORT_BYTES, "%s", found);
    tenon_free(found);
    return TENON_SUCCESS;
}

static int publish(const char *service, const char *port)
{
    pmix_key_t key;
    int error = prepare_name(service, TENON_ERR_SERVICE, key);
    if (error)
        return error;
    /* Some launchers would keep both. */
    char old[MCA_DPM_PORT_BYTES];
    if (lookup(service, old) == TENON_SUCCESS)
        return tenon_error(TENON_ERR_SERVICE, "\"%.80s\" is already published", service);
    pmix_status_t status = launcher_publish(key, port, strlen(port) + 1, false);
    if (status != PMIX_SUCCESS)
        return tenon_error(TENON_ERR_SERVICE, "the launcher cannot publish \"%.80s\": %s", service,
                           launcher.Error_string(status));
    return TENON_SUCCESS;
}

static int unpublish(const char *service)
{
    pmix_key_t key;
    int error = prepare_name(service, TENON_ERR_SERVICE, key);
    char old[MCA_DPM_PORT_BYTES];
    if (!error && (lookup(service, old) != TENON_SUCCESS || launcher_unpublish(key) != PMIX_SUCCESS))
        return tenon_error(TENON_ERR_SERVICE, "this job has not published \"%.80s\"", service);
    return error;
}

static const mca_dpm_module module = {
    .size = sizeof module,
    .open_port = launcher_open_port,
    .close_port = launcher_close_port,
    .accept = launcher_accept,
    .connect = launcher_connect,
    .exchange = launcher_exchange,
    .close_link = launcher_close_link,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
    .spawns_on_this_host = launcher_is_tenon,
    .spawn = launcher_spawn,
    .disconnect = launcher_disconnect,
    .close = launcher_close,
};

MCA_COMPONENT(dpm, pmix, .priority = 40, .summary = "Spawning, ports and names through the launcher",
              .table = &module);
