/* The contracts of framework/dpm/dpm.h. Ports and names are checked by calling the module's table. */
#include "framework/dpm/dpm.h"
#include "base/clock.h"
#include "tools/tenon_check/contract.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const mca_dpm_module *module;
static char address[MCA_DPM_PORT_BYTES];

/* Rank 0 opens it, and both ranks learn its address. */
static bool open_port(void)
{
    module = plugin->table;
    if (!module->open_port)
        return false;
    size_t room = MCA_DPM_PORT_BYTES - strlen(plugin->name) - 1;
    REQUIRE(rank != 0 || module->open_port(true, address, room) == MPI_SUCCESS, "it cannot open a port");
    REQUIRE(strnlen(address, room) < room, "a port's address is longer than its room");
    MPI_Bcast(address, sizeof address, MPI_CHAR, 0, MPI_COMM_WORLD);
    return true;
}

static void close_port(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(rank != 0 || module->close_port(address) == MPI_SUCCESS, "it cannot close its port");
    MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange(mca_dpm_link *link, size_t bytes)
{
    void *mine = tenon_alloc(bytes + rank);
    pattern_fill(mine, bytes + rank, rank);
    void *theirs = NULL;
    size_t their_bytes = 0;
    REQUIRE(module->exchange(link, mine, bytes + rank, &theirs, &their_bytes) == MPI_SUCCESS,
            "an exchange of %zu bytes failed", bytes);
    REQUIRE(their_bytes == bytes + 1 - rank && pattern_holds(theirs, their_bytes, 1 - rank),
            "an exchange of %zu bytes changed them", bytes);
    tenon_free(mine);
    tenon_free(theirs);
}

static bool check_link(void)
{
    if (!open_port())
        return false;
    for (int connection = 0; connection < 2; connection++) {
        mca_dpm_link *link;
        REQUIRE((rank == 0 ? module->accept : module->connect)(address, MCA_DPM_NO_DEADLINE, &link) ==
                    MPI_SUCCESS,
                "connection %d to a port failed", connection + 1);
        exchange(link, 10);
        exchange(link, 1 << 20);
        module->close_link(link);
    }
    close_port();
    return true;
}

static bool check_deadline(void)
{
    if (!open_port())
        return false;
    mca_dpm_link *link;
    for (int turn = 0; turn < 2; turn++) {
        int64_t deadline = tenon_nanoseconds() + 50000000;
        if (rank == turn)
            REQUIRE((rank == 0 ? module->accept : module->connect)(address, deadline, &link) == MPI_ERR_PORT,
                    "%s with no partner gave no MPI_ERR_PORT", rank == 0 ? "accept" : "connect");
        MPI_Barrier(MPI_COMM_WORLD);
    }
    close_port();
    REQUIRE(module->connect(address, MCA_DPM_NO_DEADLINE, &link) == MPI_ERR_PORT,
            "connecting to a closed port gave no MPI_ERR_PORT");
    return true;
}

static bool check_names(void)
{
    module = plugin->table;
    if (!module->publish)
        return false;
    /* A name service may outlive the job, so the name is new each time. */
    char service[64];
    snprintf(service, sizeof service, "tenon_check/%d %lld", getpid(), (long long)tenon_nanoseconds());
    MPI_Bcast(service, sizeof service, MPI_CHAR, 0, MPI_COMM_WORLD);
    memset(address, 'p', sizeof address - 1);

    char found[MCA_DPM_PORT_BYTES];
    memset(found, 'x', sizeof found);
    REQUIRE(rank != 0 || module->publish(service, address) == MPI_SUCCESS, "it cannot publish a name");
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(module->lookup(service, found) == MPI_SUCCESS && memcmp(found, address, sizeof found) == 0,
            "looking a name up did not give the port that was published");
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(rank != 0 || module->unpublish(service) == MPI_SUCCESS, "it cannot unpublish a name");
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(module->lookup(service, found) == MPI_ERR_NAME,
            "looking up an unpublished name gave no MPI_ERR_NAME");
    REQUIRE(module->unpublish(service) == MPI_ERR_SERVICE,
            "unpublishing a name twice gave no MPI_ERR_SERVICE");
    return true;
}

/* The children run this too, since they are given the parent's arguments. */
static bool check_spawn(void)
{
    module = plugin->table;
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    bool is_child = other != MPI_COMM_NULL;
    if (!is_child && !module->spawn)
        return false;
    if (!is_child) {
        char self[PATH_MAX];
        REQUIRE(realpath("/proc/self/exe", self), "cannot find this program");
        char *arguments[] = {"dpm", (char *)plugin->name, "spawn", NULL};
        MPI_Comm_spawn(self, arguments, 3, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    }
    int count;
    MPI_Allreduce(&(int){1}, &count, 1, MPI_INT, MPI_SUM, other);
    REQUIRE(count == (is_child ? 2 : 3), "the other job has %d ranks", count);
    MPI_Comm_disconnect(&other);
    return !is_child && plugin_is_chosen();
}

static const contract contracts[] = {
    {"link", 2, check_link, "a port takes one connection after another, and a link carries bytes both ways"},
    {"deadline", 2, check_deadline,
     "accept and connect fail at their deadline, and at once on a closed port"},
    {"names", 2, check_names, "a name leads to its port from when it is published until it is unpublished"},
    {"spawn", 2, check_spawn, "a spawned job has its ranks and arguments, and can disconnect"},
    {0},
};

const suite dpm_suite = {"dpm", false, contracts};
