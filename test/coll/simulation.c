/* Runs every algorithm of coll/tuned on simulated ranks. The arguments are one of:
 *   small             every size up to 33, in every variant
 *   bounds P WHICH    P ranks, within the textbook bounds: "all", "most" (none that take P^2 steps), or
 *                     "light" (none that hold P^2 data either)
 *   memory            scratch of large reductions
 *   defaults P        the built-in choice against the cheapest algorithm, in the cost model */
#include "bounds.h"
#include "core/op/op.h"
#include "framework/coll/framework.h"
#include "framework/constants.h"
#include "simulator.h"

static const mca_coll_component *tuned;
static tenon_op *composition;
static tenon_type *word;

static void compose_all(void *context, const void *in, void *inout, int64_t count, tenon_type *type)
{
    (void)context;
    (void)type;
    for (int64_t i = 0; i < count; i++) {
        ((uint32_t *)inout)[i] = compose(((const uint32_t *)in)[i], ((uint32_t *)inout)[i]);
    }
}

typedef struct arrays {
    int64_t counts[MAX_RANKS];
    int64_t displacements[MAX_RANKS];
    tenon_type *types[MAX_RANKS];
} arrays;

static mca_coll_buffer buffer_of(const problem *task, const side *given, bool has_blocks, arrays *room)
{
    mca_coll_buffer buffer = {given->data, word, given->counts[0]};
    if (given->blocks == 0) {
        return (mca_coll_buffer){0};
    }
    if (has_blocks && IS_ONE_OF(task->what, DISPLACED | 1 << REDUCE_SCATTER)) {
        for (int i = 0; i < given->blocks; i++) {
            room->counts[i] = given->counts[i];
            room->displacements[i] = given->displacements[i] * (task->what == ALLTOALLW ? word->size : 1);
            room->types[i] = word;
        }
        buffer.counts = room->counts;
        buffer.displacements = room->displacements;
        buffer.types = task->what == ALLTOALLW ? room->types : NULL;
    }
    return buffer;
}

static mca_coll_buffer block_of(const side *given, int block)
{
    return (mca_coll_buffer){word_at(given, block, 0), word, given->counts[block]};
}

static int64_t common_bytes(const problem *task)
{
    if (task->what == ALLGATHERV || task->what == REDUCE_SCATTER) {
        /* The blocks are 1, 2, 0, 1, 2, 0... times the typical one. */
        return word->size * task->words * (task->size + (task->size % 3 == 2));
    }
    return IS_ONE_OF(task->what, DISPLACED | 1 << BARRIER) ? 0 : word->size * task->words;
}

static mca_coll_call call_for(const problem *task, mca_coll_team *team)
{
    tenon_op *op = task->commutes ? tenon_op_predefined(TENON_SUM) : composition;
    return (mca_coll_call){.operation = (mca_coll_operation)task->what,
                           .root = task->root,
                           .team = team,
                           .op = IS_ONE_OF(task->what, REDUCING) ? op : NULL,
                           .bytes = common_bytes(task)};
}

static mca_coll_recording *record(const problem *task, const participant *self, const mca_coll_choice *choice)
{
    static arrays rooms[2];
    mca_coll_team team = {.rank = self->rank, .size = task->size};
    mca_coll_call call = call_for(task, &team);
    call.in_place = self->in_place;
    call.send = buffer_of(task, &self->send, IS_ONE_OF(task->what, SENDING_BLOCKS), &rooms[0]);
    call.recv = buffer_of(task, &self->recv, IS_ONE_OF(task->what, RECEIVING_BLOCKS), &rooms[1]);
    if (task->what == BCAST) {
        call.send = call.recv = self->rank == task->root ? call.send : call.recv;
    } else if (result_is_in_send(task, self)) {
        call.recv.base = call.send.base;
    } else if (self->in_place && IS_ONE_OF(task->what, SCATTERS)) {
        call.recv = block_of(&self->send, self->rank);
    } else if (self->in_place) {
        call.send =
            IS_ONE_OF(task->what, GATHERS | ALLGATHERS) ? block_of(&self->recv, self->rank) : call.recv;
    }
    return mca_coll_record(tuned->run[task->what], &call, choice, NULL);
}

static const char *name_of(operation what, int number)
{
    return tuned->algorithm_name((mca_coll_operation)what, number);
}

static void require(bool holds, const char *fault, const problem *task, const mca_coll_choice *choice)
{
    if (!holds) {
        fprintf(stderr,
                "%s %s: %s (%d ranks, root %d, %d words, in place %d, commutes %d, radix %d, segment %lld)\n",
                mca_coll_operation_name((mca_coll_operation)task->what),
                choice->algorithm ? name_of(task->what, choice->algorithm) : "by default", fault, task->size,
                task->root, task->words, task->in_place, task->commutes, choice->radix,
                (long long)choice->segment_bytes);
        check_fail();
    }
}

static mca_coll_recording *plans[MAX_RANKS];

/* Returns false if the algorithm declines, which it must do on all ranks or none. */
static bool solve(problem task, mca_coll_choice choice, outcome *result)
{
    static participant ranks[MAX_RANKS];
    problem_prepare(&task);
    int accepted = 0;
    for (int rank = 0; rank < task.size; rank++) {
        ranks[rank] = participant_create(&task, rank, (shape){1, 1}, (shape){1, 1});
        plans[rank] = record(&task, &ranks[rank], &choice);
        accepted += plans[rank] != NULL;
    }
    require(accepted == 0 || accepted == task.size, "only some ranks decline", &task, &choice);
    if (accepted && task.what == BARRIER) {
        require(simulate(plans, task.size, true, task.root, result) == 0, "a rank leaves early", &task,
                &choice);
    }
    require(!accepted || simulate(plans, task.size, true, -1, result) == task.size, "deadlock", &task,
            &choice);
    for (int rank = 0; rank < task.size; rank++) {
        if (accepted) {
            require(participant_is_right(&task, &ranks[rank]), "wrong result", &task, &choice);
            mca_coll_recording_free(plans[rank]);
        }
        participant_free(&ranks[rank]);
    }
    free(task.sums);
    return accepted;
}

static bool may_decline(const problem *task, const char *name)
{
    return (strcmp(name, "two_proc") == 0 && task->size != 2) ||
           (strcmp(name, "neighbor") == 0 && task->size % 2) ||
           (task->what == ALLGATHER && strcmp(name, "recursive_doubling") == 0 &&
            (task->size & (task->size - 1))) ||
           (!task->commutes && IS_ONE_OF(task->what, REDUCING) &&
            strstr("segmented_ring rabenseifner recursive_halving butterfly", name));
}

static const bound *bound_of(operation what, int number)
{
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %s ", name_of(what, number));
    const bound *found = bounds;
    while (!IS_ONE_OF(what, found->operations) || !strstr(found->names, spaced)) {
        CHECK(++found < bounds + tenon_array_length(bounds));
    }
    return found;
}

static double evaluate(formula terms, int size)
{
    double log = ceil(log2(size));
    return terms.one + terms.L * log + terms.P * size + terms.PL * size * log + terms.PP * size * size;
}

static void check_bounds(operation what, int number, int size)
{
    const bound *limit = bound_of(what, number);
    problem task = {.what = what,
                    .size = size,
                    .root = size / 3,
                    .words = limit->traits & SPLITS ? size : 1,
                    .commutes = true};
    mca_coll_choice choice = {.algorithm = number};
    outcome result;
    if (may_decline(&task, name_of(what, number))) {
        return;
    }
    require(solve(task, choice, &result), "declines", &task, &choice);
    require(result.rounds <= evaluate(limit->rounds, size), "too many rounds", &task, &choice);
    require((double)result.bytes <= evaluate(limit->blocks, size) * task.words * 4, "too many bytes", &task,
            &choice);
}

static void check_variants(operation what, int number, int size)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_segmented = (variant + size / 2) % 2;
        problem task = {.what = what,
                        .size = size,
                        .root = (size - 1) * variant / 3,
                        .words =
                            IS_ONE_OF(what, SENDING_BLOCKS | RECEIVING_BLOCKS) ? 3 : 5 + variant * size / 2,
                        .in_place = (variant + size) % 2 && what != BCAST,
                        .commutes = variant < 2};
        mca_coll_choice choice = {number, is_segmented * (1 + size % 5), is_segmented * 3,
                                  is_segmented * (10 + size)};
        outcome result;
        require(solve(task, choice, &result) || (number && may_decline(&task, name_of(what, number))),
                "declines", &task, &choice);
    }
}

/* Plays a call without its data, so it can be large. Returns false if the algorithm declines. */
static bool estimate(problem task, mca_coll_choice choice, outcome *result, const char **algorithm)
{
    for (int rank = 0; rank < task.size; rank++) {
        mca_coll_team team = {.rank = rank, .size = task.size};
        mca_coll_call call = call_for(&task, &team);
        call.send = (mca_coll_buffer){&call.send, word, task.words};
        call.recv = (mca_coll_buffer){&call.recv, word, task.words};
        plans[rank] = mca_coll_record(tuned->run[task.what], &call, &choice, NULL);
        if (!plans[rank]) {
            return false;
        }
    }
    *algorithm = plans[0]->algorithm;
    CHECK_EQUAL(simulate(plans, task.size, false, -1, result), task.size);
    for (int rank = 0; rank < task.size; rank++) {
        mca_coll_recording_free(plans[rank]);
    }
    return true;
}

static void check_memory(operation what, int number)
{
    for (int variant = 0; variant < 4; variant++) {
        problem task = {.what = what, .size = 7, .root = 2, .words = 4 << 20, .commutes = variant % 2};
        mca_coll_choice choice = {.algorithm = number, .segment_bytes = variant < 2 ? 0 : 256 << 10};
        outcome result;
        const char *algorithm;
        if (estimate(task, choice, &result, &algorithm)) {
            require(result.scratch_bytes <= (choice.segment_bytes ? 4 * choice.segment_bytes : 4 << 20),
                    "too much scratch", &task, &choice);
        }
    }
}

static bool check_default(operation what, int size, int bytes)
{
    problem task = {.what = what, .size = size, .words = bytes / 4, .commutes = true};
    outcome chosen;
    const char *chosen_name;
    CHECK(estimate(task, (mca_coll_choice){0}, &chosen, &chosen_name));
    double best = chosen.microseconds;
    const char *best_name = chosen_name;
    for (int number = 1; name_of(what, number); number++) {
        outcome other;
        const char *name;
        /* It would take P^2 actions for each of many segments, and is never the cheapest there. */
        if (bytes > 512 && strcmp(name_of(what, number), "allgather_reduce") == 0) {
            continue;
        }
        if (estimate(task, (mca_coll_choice){.algorithm = number}, &other, &name) &&
            other.microseconds < best) {
            best = other.microseconds;
            best_name = name;
        }
    }
    bool is_close = chosen.microseconds <= 1.5 * best;
    printf("%-20s %8d B: %-22s %10.1f us; cheapest %-22s %10.1f us%s\n",
           mca_coll_operation_name((mca_coll_operation)what), bytes, chosen_name, chosen.microseconds,
           best_name, best, is_close ? "" : "  POOR CHOICE");
    return is_close;
}

static void check_defaults(int size)
{
    bool are_close = true;
    for (operation what = 0; what < OPERATIONS; what++) {
        int largest = what == BARRIER                                      ? 8
                      : IS_ONE_OF(what, SENDING_BLOCKS | RECEIVING_BLOCKS) ? 32 << 10
                                                                           : 2 << 20;
        for (int bytes = 8; bytes <= largest && !IS_ONE_OF(what, DISPLACED | 1 << REDUCE_SCATTER);
             bytes *= 8) {
            are_close &= check_default(what, size, bytes);
        }
    }
    CHECK(are_close);
}

static bool is_included(operation what, int number, const char *which)
{
    unsigned traits = bound_of(what, number)->traits;
    bool is_light = traits == 0 && !IS_ONE_OF(what, ALLGATHERS | REDUCE_SCATTERS);
    return is_light || strcmp(which, "all") == 0 || (strcmp(which, "most") == 0 && !(traits & QUADRATIC));
}

static void check_algorithm(operation what, int number, char **arguments)
{
    if (strcmp(arguments[0], "small") == 0) {
        for (int size = 1; size <= 33; size++) {
            check_variants(what, number, size);
            if (number) {
                check_bounds(what, number, size);
            }
        }
    } else if (strcmp(arguments[0], "memory") == 0) {
        if (IS_ONE_OF(what, REDUCING) && what != REDUCE_SCATTER) {
            check_memory(what, number);
        }
    } else if (number && is_included(what, number, arguments[2])) {
        check_bounds(what, number, atoi(arguments[1]));
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    tuned = mca_framework_load(&mca_coll_framework, "tuned")->table;
    word = tenon_type_predefined(TENON_UNSIGNED);
    tenon_op_create((tenon_callback){.function = (void (*)(void))compose_all}, 0, &composition);
    if (strcmp(argv[1], "defaults") == 0) {
        check_defaults(atoi(argv[2]));
    } else {
        for (operation what = 0; what < OPERATIONS; what++) {
            for (int number = 0; number == 0 || name_of(what, number); number++) {
                check_algorithm(what, number, argv + 1);
            }
        }
    }
    free(posts);
    tenon_op_free(&composition);
    MPI_Finalize();
    return 0;
}
