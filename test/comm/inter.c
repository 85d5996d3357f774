// run: -n 2
// run: -n 5
#include "traffic.h"

static int rank;
static int size;
static int side;

static MPI_Comm join_even_and_odd(void)
{
    MPI_Comm local, inter;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &local);
    use_up_ids_unevenly();
    /* Each side's last rank leads, and only it has a meaningful bridge. */
    int leader = size_of(local) - 1;
    int remote_leader = (size - 1) % 2 == side ? size - 2 : size - 1;
    MPI_Comm bridge = rank_in(local) == leader ? MPI_COMM_WORLD : MPI_COMM_NULL;
    MPI_Intercomm_create(local, leader, bridge, remote_leader, 3, &inter);
    MPI_Comm_free(&local);
    return inter;
}

static void merge_puts_the_high_side_last(MPI_Comm inter)
{
    MPI_Comm merged[3];
    MPI_Intercomm_merge(inter, side == 0 ? 9 : 0, &merged[0]);
    CHECK_EQUAL(rank_in(merged[0]), rank / 2 + (side == 0 ? size / 2 : 0));
    MPI_Intercomm_merge(inter, 0, &merged[1]);
    MPI_Intercomm_merge(inter, 1, &merged[2]);
    check_traffic_and_free(merged, 3);
}

static void parts_need_members_on_both_sides(MPI_Comm inter)
{
    MPI_Comm part;
    MPI_Comm_split(inter, rank / 2, 0, &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, (rank ^ 1) >= size);
    if (part != MPI_COMM_NULL) {
        int peer_count;
        CHECK_EQUAL(world_rank_of(part, 0, &peer_count), rank ^ 1);
        check_traffic_and_free(&part, 1);
    }

    MPI_Group local, first;
    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 1, (int[]){0}, &first);
    MPI_Comm_create(inter, side == 0 ? local : first, &part);
    CHECK_EQUAL(part != MPI_COMM_NULL, side == 0 || rank == 1);
    if (part != MPI_COMM_NULL)
        check_traffic_and_free(&part, 1);
    MPI_Comm_create(inter, side == 0 ? local : MPI_GROUP_EMPTY, &part);
    CHECK(part == MPI_COMM_NULL);
    MPI_Group_free(&first);
    MPI_Group_free(&local);
}

static void groups_alone_make_the_same_intercommunicator(MPI_Comm inter)
{
    MPI_Group local, remote;
    MPI_Comm_group(inter, &local);
    MPI_Comm_remote_group(inter, &remote);
    MPI_Comm twins[2];
    for (int i = 0; i < 2; i++) {
        MPI_Intercomm_create_from_groups(local, 0, remote, 0, "twins", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                         &twins[i]);
        int result;
        MPI_Comm_compare(inter, twins[i], &result);
        CHECK_EQUAL(result, MPI_CONGRUENT);
    }
    check_traffic_and_free(twins, 2);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
}

static void a_leaders_mistake_reaches_its_whole_group(void)
{
    MPI_Comm inter;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, size, MPI_COMM_WORLD, 0, 0, &inter), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, size, 0, &inter), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 1, 0, &inter), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_NULL, 1, 0, &inter), MPI_ERR_COMM);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    side = rank % 2;
    MPI_Comm inter = join_even_and_odd();
    int peer_count;
    CHECK_EQUAL(world_rank_of(inter, 0, &peer_count), !side);
    CHECK_EQUAL(peer_count, size - size_of(inter));
    check_traffic(&inter, 1);
    merge_puts_the_high_side_last(inter);
    parts_need_members_on_both_sides(inter);
    groups_alone_make_the_same_intercommunicator(inter);
    check_duplicates(inter);
    MPI_Comm_disconnect(&inter);
    a_leaders_mistake_reaches_its_whole_group();
    return MPI_Finalize();
}
