/* Every collective in every form, in place or not, with ranks that describe the same data by different types.
 * The argument, if any, is the number of words in the largest blocks. */
// flags: -O1
// run: -n 1 -- 6
// run: -n 2
// run: -n 5 -- 6000
// run: -n 2 --mca coll tuned
// run: -n 6 --mca coll tuned -- 4500
// run: -n 3 --mca coll_check_enable 1 -- 300
#include "forms.h"
#include "problem.h"

static MPI_Op composition;

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int size;
    MPI_Aint lb;
    MPI_Aint extent;
    MPI_Type_size(*type, &size);
    MPI_Type_get_extent(*type, &lb, &extent);
    for (long i = 0; i < *count * extent / 4; i += extent / size) {
        ((uint32_t *)inout)[i] = compose(((uint32_t *)in)[i], ((uint32_t *)inout)[i]);
    }
}

static MPI_Datatype type_of(shape form)
{
    MPI_Datatype spaced;
    MPI_Datatype type;
    if (form.words == 1 && form.stride == 1) {
        return MPI_UNSIGNED;
    }
    MPI_Type_vector(form.words, 1, form.stride, MPI_UNSIGNED, &spaced);
    MPI_Type_create_resized(spaced, 0, (MPI_Aint)sizeof(unsigned) * form.words * form.stride, &type);
    MPI_Type_free(&spaced);
    MPI_Type_commit(&type);
    return type;
}

static void begin_alltoallw(int form, MPI_Request *request, const participant *self, MPI_Datatype types[2],
                            MPI_Comm comm)
{
    const side *sides[2] = {&self->send, &self->recv};
    static MPI_Datatype each[2][64];
    static int places[2][64];
    for (int i = 0; i < 2; i++) {
        for (int block = 0; block < sides[i]->blocks; block++) {
            each[i][block] = types[i];
            places[i][block] = (int)((char *)word_at(sides[i], block, 0) - (char *)sides[i]->data);
        }
    }
    bool sends = !self->in_place;
    BEGIN(form, request, Alltoallw, alltoallw, sends ? self->send.data : MPI_IN_PLACE,
          sends ? self->send.counts : NULL, sends ? places[0] : NULL, sends ? each[0] : NULL, self->recv.data,
          self->recv.counts, places[1], each[1], comm);
}

/* Whatever MPI ignores on this rank is given a value that would be an error. */
static void begin(int form, MPI_Request *request, const problem *task, const participant *self,
                  MPI_Datatype types[2], MPI_Comm comm)
{
    bool scatters = task->what == SCATTER || task->what == SCATTERV;
    bool sends = self->send.blocks > 0 && !(self->in_place && !scatters);
    bool receives = self->recv.blocks > 0 && !(self->in_place && scatters);
    void *send = sends ? self->send.data : self->in_place ? MPI_IN_PLACE : NULL;
    void *recv = result_is_in_send(task, self) ? self->send.data
                 : receives                    ? self->recv.data
                 : self->in_place              ? MPI_IN_PLACE
                                               : NULL;
    int send_count = sends ? self->send.counts[0] : -1;
    int recv_count = receives ? self->recv.counts[0] : -1;
    const int *send_counts = sends ? self->send.counts : NULL;
    const int *recv_counts = receives ? self->recv.counts : NULL;
    const int *send_places = sends ? self->send.displacements : NULL;
    const int *recv_places = receives ? self->recv.displacements : NULL;
    MPI_Datatype send_type = sends ? types[0] : MPI_DATATYPE_NULL;
    MPI_Datatype recv_type = receives ? types[1] : MPI_DATATYPE_NULL;
    MPI_Op op = task->commutes ? MPI_SUM : composition;
    int count = task->words / self->recv.form.words;
    int root = task->root;
    switch (task->what) {
    case ALLGATHER:
        BEGIN(form, request, Allgather, allgather, send, send_count, send_type, recv, recv_count, recv_type,
              comm);
        break;
    case ALLGATHERV:
        BEGIN(form, request, Allgatherv, allgatherv, send, send_count, send_type, recv, recv_counts,
              recv_places, recv_type, comm);
        break;
    case ALLREDUCE:
        BEGIN(form, request, Allreduce, allreduce, send, recv, count, types[1], op, comm);
        break;
    case ALLTOALL:
        BEGIN(form, request, Alltoall, alltoall, send, send_count, send_type, recv, recv_count, recv_type,
              comm);
        break;
    case ALLTOALLV:
        BEGIN(form, request, Alltoallv, alltoallv, send, send_counts, send_places, send_type, recv,
              recv_counts, recv_places, recv_type, comm);
        break;
    case ALLTOALLW:
        begin_alltoallw(form, request, self, types, comm);
        break;
    case BCAST:
        BEGIN(form, request, Bcast, bcast, sends ? send : recv, sends ? send_count : recv_count,
              sends ? send_type : recv_type, root, comm);
        break;
    case EXSCAN:
        BEGIN(form, request, Exscan, exscan, send, recv, count, types[1], op, comm);
        break;
    case GATHER:
        BEGIN(form, request, Gather, gather, send, send_count, send_type, recv, recv_count, recv_type, root,
              comm);
        break;
    case GATHERV:
        BEGIN(form, request, Gatherv, gatherv, send, send_count, send_type, recv, recv_counts, recv_places,
              recv_type, root, comm);
        break;
    case REDUCE:
        BEGIN(form, request, Reduce, reduce, send, recv, count, types[1], op, root, comm);
        break;
    case REDUCE_SCATTER:
        BEGIN(form, request, Reduce_scatter, reduce_scatter, send, recv, self->send.counts, types[1], op,
              comm);
        break;
    case REDUCE_SCATTER_BLOCK:
        BEGIN(form, request, Reduce_scatter_block, reduce_scatter_block, send, recv, count, types[1], op,
              comm);
        break;
    case SCAN:
        BEGIN(form, request, Scan, scan, send, recv, count, types[1], op, comm);
        break;
    case SCATTER:
        BEGIN(form, request, Scatter, scatter, send, send_count, send_type, recv, recv_count, recv_type, root,
              comm);
        break;
    case SCATTERV:
        BEGIN(form, request, Scatterv, scatterv, send, send_counts, send_places, send_type, recv, recv_count,
              recv_type, root, comm);
        break;
    default:
        BEGIN(form, request, Barrier, barrier, comm);
        break;
    }
}

static const shape shapes[] = {{1, 1}, {3, 2}, {3, 1}, {1, 2}};

static void solve(problem task, int form, int variant, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    /* A reduction needs one type everywhere. */
    bool differs = variant > 0 && !IS_ONE_OF(task.what, REDUCING);
    problem_prepare(&task);
    participant self = participant_create(&task, rank, shapes[(variant + differs * rank) % 4],
                                          shapes[(variant + differs * (rank + 1)) % 4]);
    MPI_Datatype types[2] = {type_of(self.send.form), type_of(self.recv.form)};
    MPI_Request request;
    begin(form, &request, &task, &self, types, comm);
    for (int i = 0; i < 2; i++) {
        if (types[i] != MPI_UNSIGNED) {
            MPI_Type_free(&types[i]);
        }
    }
    for (int start = 0; start < (form == PERSISTENT ? 2 : 1); start++) {
        if (form == PERSISTENT) {
            participant_fill(&task, &self);
        }
        complete(form, &request);
        if (!participant_is_right(&task, &self)) {
            fprintf(stderr,
                    "rank %d: wrong result: operation %d, form %d, %d words, root %d, in place %d, commutes "
                    "%d, variant %d\n",
                    rank, task.what, form, task.words, task.root, task.in_place, task.commutes, variant);
            check_fail();
        }
    }
    release(&request);
    participant_free(&self);
    free(task.sums);
}

static void test_operation(operation what, int largest, MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    const int lengths[] = {0, 3, 132, 1203, largest};
    for (int length = 0; length < 5; length++) {
        for (int variant = 0; variant < 8; variant++) {
            problem task = {.what = what,
                            .size = size,
                            .root = (length * 3 + variant) % size,
                            .words = lengths[length],
                            .in_place = variant >= 4 && what != BCAST,
                            .commutes = (variant + length) % 4 != 1};
            solve(task, (variant + length) % FORMS, variant % 4, comm);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Op_create(compose_all, 0, &composition);
    for (operation what = 0; what < OPERATIONS; what++) {
        test_operation(what, argc > 1 ? atoi(argv[1]) : 36000, MPI_COMM_WORLD);
    }
    MPI_Op_free(&composition);
    MPI_Finalize();
    return 0;
}
