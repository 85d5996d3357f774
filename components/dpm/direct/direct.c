#include "components/dpm/direct/direct.h"

#include "base/memory.h"
#include "core/dpm/stream.h"
#include "mca/component.h"

#include <netinet/tcp.h>
#include <unistd.h>

enum { KEEPALIVE_SECONDS = 10, KEEPALIVE_PROBES = 5 };

mca_dpm_link *direct_link_create(int socket)
{
    /* A Unix socket refuses the last four, and needs none of them. */
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
    return tenon_duplicate(&(mca_dpm_link){socket}, sizeof(mca_dpm_link));
}

static int exchange(mca_dpm_link *link, const void *mine, size_t bytes, void **theirs, size_t *their_bytes)
{
    return tenon_stream_exchange(link->socket, mine, bytes, theirs, their_bytes);
}

static void close_link(mca_dpm_link *link)
{
    close(link->socket);
    tenon_free(link);
}

static void close_all(void)
{
    direct_close_ports();
    direct_close_names();
}

static const mca_parameter_spec parameters[] = {
    MCA_STRING(
        "name_folder", &direct_name_folder, "",
        "The folder of published names; give one on a shared file system to reach other hosts. If empty, "
        "/tmp/tenon-names-UID"),
    {0},
};

static const mca_dpm_module module = {
    .size = sizeof module,
    .open_port = direct_open_port,
    .close_port = direct_close_port,
    .accept = direct_accept,
    .connect = direct_connect,
    .exchange = exchange,
    .close_link = close_link,
    .publish = direct_publish,
    .lookup = direct_lookup,
    .unpublish = direct_unpublish,
    .close = close_all,
};

MCA_COMPONENT(dpm, direct, .priority = 50, .summary = "Ports and names between any jobs, with no server",
              .parameters = parameters, .table = &module);
