// A window may span jobs, and waiting on a member that has died returns an error.
// test_other_job.py pipes the server's port name into the client.
#include "check.h"

#include <signal.h>

static MPI_Comm meet(int is_server)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter, both;
    if (is_server) {
        MPI_Open_port(MPI_INFO_NULL, port);
        printf("%s\n", port);
        fflush(stdout);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    } else {
        CHECK_EQUAL(scanf("%255s", port), 1);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    }
    MPI_Intercomm_merge(inter, !is_server, &both);
    return both;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int is_server = strcmp(argv[1], "server") == 0;
    MPI_Comm both = meet(is_server);
    int value = 0;
    MPI_Win win;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, both, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    MPI_Put((int[]){5 + is_server}, 1, MPI_INT, is_server, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(value, 6 - is_server);
    MPI_Group all, client;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, (int[]){1}, &client);
    if (is_server)
        MPI_Win_post(client, 0, win);
    MPI_Barrier(both);
    if (!is_server)
        raise(SIGKILL);

    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_PROC_ABORTED);
    CHECK_CLASS(MPI_Win_start(client, 0, win), MPI_ERR_PROC_ABORTED);
    MPI_Group_free(&client);
    MPI_Group_free(&all);
    return MPI_Finalize();
}
