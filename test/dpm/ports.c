/* Ports, names and MPI_Comm_join, between the ranks of one job. */
// run: -n 4 --mca dpm direct --mca dpm_direct_name_folder names
// run: -n 4 --mca dpm pmix
#include "check.h"

#include <sys/socket.h>
#include <sys/un.h>

static int rank;

static void broadcast_port(char *port)
{
    MPI_Bcast(port, MPI_MAX_PORT_NAME, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static int swap_ranks(MPI_Comm inter, int partner)
{
    int theirs = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, partner, 0, &theirs, 1, MPI_INT, partner, 0, inter, MPI_STATUS_IGNORE);
    CHECK_EQUAL(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
    return theirs;
}

static void two_groups_meet_by_a_published_name(void)
{
    const char *service = "../a s\xc3\xa9rvice";
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm half;
    MPI_Comm inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    if (rank == 1) {
        CHECK_EQUAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) {
        CHECK_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE);
        CHECK_EQUAL(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
    }
    if (rank < 2)
        CHECK_EQUAL(MPI_Comm_accept(rank == 1 ? port : NULL, MPI_INFO_NULL, 1, half, &inter), MPI_SUCCESS);
    else
        CHECK_EQUAL(MPI_Comm_connect(port, MPI_INFO_NULL, 0, half, &inter), MPI_SUCCESS);
    CHECK_EQUAL(swap_ranks(inter, rank % 2), rank ^ 2);
    if (rank == 1) {
        CHECK_EQUAL(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
        CHECK_EQUAL(MPI_Close_port(port), MPI_SUCCESS);
        CHECK_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME);
    }
    MPI_Comm_free(&half);
}

static void clients_queue_and_one_that_gave_up_is_passed_over(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    MPI_Info brief;
    MPI_Info_create(&brief);
    MPI_Info_set(brief, "timeout", "0.02");
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        CHECK_CLASS(MPI_Comm_accept(port, brief, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    }
    broadcast_port(port);
    if (rank == 1)
        CHECK_CLASS(MPI_Comm_connect(port, brief, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    MPI_Barrier(MPI_COMM_WORLD);

    int seen = 0;
    for (int i = 0; rank == 0 && i < 3; i++) {
        CHECK_EQUAL(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_SUCCESS);
        seen |= 1 << swap_ranks(inter, 0);
    }
    if (rank == 0) {
        CHECK_EQUAL(seen, 0xe);
        MPI_Close_port(port);
    } else {
        CHECK_EQUAL(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_SUCCESS);
        CHECK_EQUAL(swap_ranks(inter, 0), 0);
    }
    MPI_Info_free(&brief);
}

static void bad_ports_fail_on_every_rank(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    broadcast_port(port);
    for (size_t at = 0; at < strlen(port); at += 7) {
        char mistyped[MPI_MAX_PORT_NAME];
        strcpy(mistyped, port);
        mistyped[at] = mistyped[at] == '0' ? '1' : '0';
        CHECK_CLASS(MPI_Comm_connect(mistyped, MPI_INFO_NULL, 1, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
        mistyped[at] = '\0';
        CHECK_CLASS(MPI_Comm_accept(mistyped, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
    }

    /* The clients are waiting, or about to, when the port closes. */
    if (rank == 0) {
        usleep(20000);
        CHECK_EQUAL(MPI_Close_port(port), MPI_SUCCESS);
        CHECK_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
        CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    }
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
}

static int socket_between_ranks_0_and_1(void)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX, .sun_path = "join.socket"};
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    if (rank == 0)
        CHECK(bind(end, (struct sockaddr *)&name, sizeof name) == 0 && listen(end, 1) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        CHECK(connect(end, (struct sockaddr *)&name, sizeof name) == 0);
    return rank == 0 ? accept(end, NULL, NULL) : end;
}

static void join_leaves_its_socket_quiet(void)
{
    int end = socket_between_ranks_0_and_1();
    MPI_Comm inter;
    if (rank > 1) {
        CHECK_CLASS(MPI_Comm_join(end, &inter), MPI_ERR_OTHER);
        return;
    }
    char letter = 0;
    CHECK_EQUAL(MPI_Comm_join(end, &inter), MPI_SUCCESS);
    CHECK(write(end, "x", 1) == 1 && read(end, &letter, 1) == 1 && letter == 'x');
    CHECK_EQUAL(swap_ranks(inter, 0), 1 - rank);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    two_groups_meet_by_a_published_name();
    clients_queue_and_one_that_gave_up_is_passed_over();
    bad_ports_fail_on_every_rank();
    join_leaves_its_socket_quiet();
    MPI_Finalize();
    return 0;
}
