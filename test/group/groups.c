// Group operations against plain lists of world ranks.
// run: -n 7
#include "check.h"

enum { MOST = 16, ROUNDS = 400 };

typedef struct list {
    int size;
    int members[MOST];
} list;

static MPI_Group world;
static int world_rank;
static int world_size;
static unsigned seed = 20;

static int pick(int limit)
{
    return rand_r(&seed) % limit;
}

static int find(const list *group, int member)
{
    for (int rank = 0; rank < group->size; rank++) {
        if (group->members[rank] == member)
            return rank;
    }
    return MPI_UNDEFINED;
}

static void check_and_free(MPI_Group group, const list *expected)
{
    int size, rank;
    MPI_Group_size(group, &size);
    MPI_Group_rank(group, &rank);
    CHECK_EQUAL(size, expected->size);
    CHECK_EQUAL(rank, find(expected, world_rank));
    CHECK_EQUAL(group == MPI_GROUP_EMPTY, size == 0);
    for (int member = 0; member < world_size; member++) {
        MPI_Group_translate_ranks(world, 1, &member, group, &rank);
        CHECK_EQUAL(rank, find(expected, member));
    }
    MPI_Group_free(&group);
    CHECK(group == MPI_GROUP_NULL);
}

/* Half of the groups are ranges, which the library stores differently. */
static MPI_Group random_group(list *members)
{
    MPI_Group group;
    members->size = 0;
    if (pick(2)) {
        int range[1][3] = {{pick(world_size), pick(world_size), 1 + pick(3)}};
        int direction = range[0][1] < range[0][0] ? -1 : 1;
        range[0][2] *= direction;
        for (int rank = range[0][0]; rank * direction <= range[0][1] * direction; rank += range[0][2])
            members->members[members->size++] = rank;
        MPI_Group_range_incl(world, 1, range, &group);
        return group;
    }
    for (int tries = pick(2 * world_size); tries > 0; tries--) {
        int member = pick(world_size);
        if (find(members, member) == MPI_UNDEFINED)
            members->members[members->size++] = member;
    }
    MPI_Group_incl(world, members->size, members->members, &group);
    return group;
}

static list append_if(list start, const list *from, const list *other, int in_other)
{
    for (int rank = 0; rank < from->size; rank++) {
        if ((find(other, from->members[rank]) != MPI_UNDEFINED) == in_other)
            start.members[start.size++] = from->members[rank];
    }
    return start;
}

static void set_operations_follow_the_lists(void)
{
    list a, b;
    MPI_Group first = random_group(&a);
    MPI_Group second = random_group(&b);
    MPI_Group result;
    list both = append_if((list){0}, &a, &b, 1);
    list only_first = append_if((list){0}, &a, &b, 0);
    list either = append_if(a, &b, &a, 0);
    MPI_Group_intersection(first, second, &result);
    check_and_free(result, &both);
    MPI_Group_difference(first, second, &result);
    check_and_free(result, &only_first);
    MPI_Group_union(first, second, &result);
    check_and_free(result, &either);

    int comparison;
    MPI_Group_compare(first, second, &comparison);
    if (a.size != b.size || both.size != a.size)
        CHECK_EQUAL(comparison, MPI_UNEQUAL);
    else
        CHECK_EQUAL(comparison, memcmp(a.members, b.members, a.size * sizeof(int)) ? MPI_SIMILAR : MPI_IDENT);

    if (a.size > 0) {
        int backwards[1][3] = {{a.size - 1, 0, -2}};
        list taken = {0};
        for (int rank = a.size - 1; rank >= 0; rank -= 2)
            taken.members[taken.size++] = a.members[rank];
        list left = append_if((list){0}, &a, &taken, 0);
        MPI_Group_range_incl(first, 1, backwards, &result);
        check_and_free(result, &taken);
        MPI_Group_range_excl(first, 1, backwards, &result);
        check_and_free(result, &left);
    }
    check_and_free(first, &a);
    check_and_free(second, &b);
}

static void bad_ranks_are_refused(void)
{
    MPI_Group result;
    int translated;
    CHECK_CLASS(MPI_Group_incl(world, 2, (int[]){1, 1}, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(world, 1, &world_size, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, 0}}, &result), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{3, 0, 1}}, &result), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 2147483647, 1}}, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_excl(world, 2, (int[][3]){{0, 4, 2}, {4, 5, 1}}, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_translate_ranks(world, 1, (int[]){-7}, world, &translated), MPI_ERR_RANK);
    MPI_Group_translate_ranks(world, 1, (int[]){MPI_PROC_NULL}, MPI_GROUP_EMPTY, &translated);
    CHECK_EQUAL(translated, MPI_PROC_NULL);

    MPI_Group_excl(world, 1, (int[]){0}, &result);
    MPI_Group stale = result;
    MPI_Group_free(&result);
    CHECK_CLASS(MPI_Group_size(stale, &translated), MPI_ERR_GROUP);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int round = 0; round < ROUNDS; round++)
        set_operations_follow_the_lists();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    bad_ranks_are_refused();
    MPI_Group_free(&world);
    return MPI_Finalize();
}
