/* What mpiexec --explain prints from inside the job. */
#include "base/memory.h"
#include "core/runtime/private.h"
#include "mca/registry.h"

#include <stdio.h>
#include <string.h>

static bool is_wanted;
static const mca_parameter_spec parameters[] = {
    MCA_BOOL(
        "mpi_explain", &is_wanted, "false",
        "Whether rank 0 tells which components, transports and parameters are in use (mpiexec --explain)"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static void append_transport(char **text, const char *whom, int peer)
{
    const tenon_route *route = tenon_peer_route(peer);
    if (route)
        tenon_string_append(text, "transport to %s: %s\n", whom, route->btl_name);
    else
        tenon_string_append(text, "transport to %s: none (%s)\n", whom, tenon_peer_failure(peer));
}

/* The first rank besides 0 that is, or is not, on its host; 0 if there is none. */
static int find_example(bool on_this_host)
{
    for (int rank = 1; rank < tenon_job.size; rank++)
        if ((tenon_peer_host(rank) == tenon_peer_host(0)) == on_this_host)
            return rank;
    return 0;
}

void tenon_runtime_explain(void)
{
    if (!is_wanted || tenon_job.rank != 0)
        return;
    char *text = tenon_string_format("the job has %d rank%s on %d host%s\n", tenon_job.size,
                                     tenon_job.size > 1 ? "s" : "", tenon_job.host_count,
                                     tenon_job.host_count > 1 ? "s" : "");
    append_transport(&text, "a rank itself", 0);
    if (find_example(true))
        append_transport(&text, "ranks on the same host", find_example(true));
    if (find_example(false))
        append_transport(&text, "ranks on other hosts", find_example(false));
    char *choices = mca_registry_explain();
    tenon_string_append(&text, "%s", choices);
    tenon_free(choices);

    /* One write, so that other ranks' output does not land inside it. */
    char *shown = NULL;
    for (char *rest = text; rest && *rest;)
        tenon_string_append(&shown, "tenon: %s\n", strsep(&rest, "\n"));
    fputs(shown, stderr);
    tenon_free(shown);
    tenon_free(text);
}
