// run: -n 1
// run: -n 3
/* Matching order, against two naive queues. Every rank draws the same seeded script of sends to rank 0 and of
 * receives, probes and cancels there. Rank 0 lets one sender go at a time, which fixes the order of arrival.
 */
#include "messages.h"

enum { SEEDS = 12, STEPS = 600, COMMS = 2, TAGS = 4, LONG_MESSAGE = 20000, NONE = -1 };

typedef struct envelope {
    int comm;
    int source;
    int tag;
} envelope;

typedef struct operation {
    envelope envelope;
    int partner; /* the index of the matching operation of the other kind, or NONE */
    int cancelled;
    int count;
    int *data;
    MPI_Request request;
} operation;

static MPI_Comm comms[COMMS];
static operation sends[STEPS], recvs[2 * STEPS];
static int send_count, recv_count;
static unsigned long long random_state;

static int draw(int bound)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((random_state >> 33) % bound);
}

static envelope draw_envelope(int wild)
{
    envelope drawn;
    drawn.comm = draw(COMMS);
    drawn.source = wild && draw(3) == 0 ? MPI_ANY_SOURCE : draw(size);
    drawn.tag = wild && draw(3) == 0 ? MPI_ANY_TAG : draw(TAGS);
    return drawn;
}

static int matches(envelope wanted, envelope sent)
{
    return wanted.comm == sent.comm && (wanted.source == MPI_ANY_SOURCE || wanted.source == sent.source) &&
           (wanted.tag == MPI_ANY_TAG || wanted.tag == sent.tag);
}

static int oldest_unmatched_send(envelope wanted)
{
    for (int i = 0; i < send_count; i++)
        if (sends[i].partner == NONE && matches(wanted, sends[i].envelope))
            return i;
    return NONE;
}

static void signal_between(int from, int to)
{
    if (rank == from && from != to)
        MPI_Send(NULL, 0, MPI_INT, to, 0, MPI_COMM_WORLD);
    if (rank == to && from != to)
        MPI_Recv(NULL, 0, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void add_send(envelope sent)
{
    int index = send_count++;
    operation *send = &sends[index];
    *send = (operation){.envelope = sent, .partner = NONE, .request = MPI_REQUEST_NULL};
    send->count = draw(10) == 0 ? LONG_MESSAGE : 1 + draw(100);
    int synchronous = draw(5) == 0;
    for (int i = 0; i < recv_count && send->partner == NONE; i++) {
        if (recvs[i].partner == NONE && !recvs[i].cancelled && matches(recvs[i].envelope, sent)) {
            recvs[i].partner = index;
            send->partner = i;
        }
    }

    signal_between(0, sent.source);
    if (rank == sent.source) {
        send->data = calloc(send->count, sizeof(int));
        send->data[send->count - 1] = index;
        (synchronous ? MPI_Issend : MPI_Isend)(send->data, send->count, MPI_INT, 0, sent.tag,
                                               comms[sent.comm], &send->request);
    }
    signal_between(sent.source, 0);
    if (rank == 0 && sent.source == 0)
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void check_status(const MPI_Status *status, int send)
{
    CHECK_EQUAL(status->MPI_SOURCE, sends[send].envelope.source);
    CHECK_EQUAL(status->MPI_TAG, sends[send].envelope.tag);
    CHECK_EQUAL(count_of(status, MPI_INT), sends[send].count);
}

static void add_recv(envelope wanted)
{
    int index = recv_count++;
    operation *recv = &recvs[index];
    *recv = (operation){.envelope = wanted, .partner = oldest_unmatched_send(wanted)};
    if (recv->partner != NONE)
        sends[recv->partner].partner = index;
    int by_probe = draw(3) == 0 && recv->partner != NONE;
    if (rank != 0)
        return;

    recv->data = malloc(LONG_MESSAGE * sizeof(int));
    if (by_probe) {
        MPI_Message message;
        MPI_Mprobe(wanted.source, wanted.tag, comms[wanted.comm], &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(recv->data, LONG_MESSAGE, MPI_INT, &message, &recv->request);
    } else {
        MPI_Irecv(recv->data, LONG_MESSAGE, MPI_INT, wanted.source, wanted.tag, comms[wanted.comm],
                  &recv->request);
    }
}

static void probe(envelope wanted)
{
    if (rank != 0)
        return;
    int found;
    MPI_Status status;
    MPI_Iprobe(wanted.source, wanted.tag, comms[wanted.comm], &found, &status);
    CHECK_EQUAL(found, oldest_unmatched_send(wanted) != NONE);
    if (found)
        check_status(&status, oldest_unmatched_send(wanted));
}

static void cancel_recv(operation *recv)
{
    recv->cancelled = recv->partner == NONE;
    if (rank == 0)
        MPI_Cancel(&recv->request);
}

static void check_recv(operation *recv)
{
    MPI_Status status;
    MPI_Wait(&recv->request, &status);
    CHECK_EQUAL(was_cancelled(&status), recv->cancelled);
    if (!recv->cancelled) {
        check_status(&status, recv->partner);
        CHECK_EQUAL(recv->data[sends[recv->partner].count - 1], recv->partner);
    }
    free(recv->data);
}

static void run_script(int seed)
{
    random_state = seed;
    send_count = recv_count = 0;
    for (int step = 0; step < STEPS; step++) {
        /* Each queue in turn grows long. */
        int send_share = (step / 100 + seed) % 2 ? 7 : 1;
        int choice = draw(10);
        if (choice < send_share)
            add_send(draw_envelope(0));
        else if (choice < 8)
            add_recv(draw_envelope(seed % 3));
        else if (choice == 8 && recv_count > 0)
            cancel_recv(&recvs[draw(recv_count)]);
        else
            probe(draw_envelope(seed % 3));
    }

    for (int i = 0; i < send_count; i++)
        if (sends[i].partner == NONE)
            add_recv(sends[i].envelope);
    for (int i = 0; i < recv_count && rank == 0; i++) {
        cancel_recv(&recvs[i]);
        check_recv(&recvs[i]);
    }
    for (int i = 0; i < send_count; i++) {
        MPI_Wait(&sends[i].request, MPI_STATUS_IGNORE);
        free(sends[i].data);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    join_ring();
    for (int seed = 0; seed < SEEDS; seed++) {
        for (int i = 0; i < COMMS; i++)
            MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        run_script(seed);
        for (int i = 0; i < COMMS; i++)
            MPI_Comm_free(&comms[i]);
    }
    return MPI_Finalize();
}
