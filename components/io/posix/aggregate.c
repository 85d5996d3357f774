/* Two-phase collective access.
 *
 * In each round, the aggregators take consecutive windows of the file, starting at the first byte that any
 * rank still has to move. A rank cuts the part of its view that falls in a window out as a datatype, and
 * sends that to the aggregator. The data then travels straight between the rank's buffer and the window. */
#include "posix.h"

#include "base/memory.h"
#include "base/message.h"
#include "core/coll/coll.h"

#include <string.h>

enum { PAGE_BYTES = 4096 };

/* What one rank exchanges with each other in a round, as a client or as an aggregator. */
typedef struct side {
    int64_t *description_bytes;
    int64_t *description_offsets;
    char *descriptions;
    int64_t *counts;    /* 1 if there is data, or 0 */
    tenon_type **types; /* where the data lies, in the client's buffer or in the window */
} side;

typedef struct aggregation {
    enum { FIND_START, DESCRIBE, SEND_DESCRIPTIONS, MOVE_DATA, END_ROUND } next;
    mca_io_file *file;
    mca_io_access *access;
    int error;
    int64_t bounds[2];     /* in the file: the first byte left, and minus the end */
    int64_t all_bounds[2]; /* the least of each over all ranks */
    int64_t window_start;
    /* The part of this rank's window that is in use. */
    int64_t low;
    int64_t high;
    side client;
    side server;
    int64_t *zeros;
} aggregation;

static void note(aggregation *state, int error)
{
    if (!state->error)
        state->error = error;
}

static side new_side(size_t ranks)
{
    return (side){
        .description_bytes = tenon_alloc_zeroed(ranks, sizeof(int64_t)),
        .description_offsets = tenon_alloc_zeroed(ranks, sizeof(int64_t)),
        .counts = tenon_alloc_zeroed(ranks, sizeof(int64_t)),
        .types = (tenon_type **)tenon_alloc_zeroed(ranks, sizeof(void *)),
    };
}

static void clear_side(side *cleared, int ranks)
{
    tenon_type *byte = tenon_type_predefined(TENON_BYTE);
    for (int rank = 0; rank < ranks; rank++) {
        if (cleared->counts[rank])
            tenon_object_release(&cleared->types[rank]->object);
        cleared->counts[rank] = 0;
        cleared->types[rank] = byte;
        cleared->description_bytes[rank] = 0;
    }
    tenon_free(cleared->descriptions);
    cleared->descriptions = NULL;
}

static void free_side(side *freed)
{
    tenon_free(freed->description_bytes);
    tenon_free(freed->description_offsets);
    tenon_free(freed->counts);
    tenon_free((void *)freed->types);
}

static aggregation *begin(mca_io_file *file, mca_io_access *access)
{
    size_t ranks = (size_t)file->comm->size;
    aggregation *state = tenon_alloc(sizeof *state);
    *state = (aggregation){
        .file = file,
        .access = access,
        .client = new_side(ranks),
        .server = new_side(ranks),
        .zeros = tenon_alloc_zeroed(ranks, sizeof(int64_t)),
    };
    if (!access->writing && access->bytes > 0) {
        int64_t size = 0;
        note(state, posix_get_size(file, &size));
        access->bytes =
            posix_search(file, access->offset, access->offset + access->bytes, size) - access->offset;
    }
    return state;
}

static int find_start(aggregation *state, tenon_request **pending)
{
    const mca_io_file *file = state->file;
    const mca_io_access *access = state->access;
    clear_side(&state->client, file->comm->size);
    clear_side(&state->server, file->comm->size);

    bool has_more = access->done < access->bytes;
    state->bounds[0] = has_more ? posix_locate(file, access->offset + access->done) : INT64_MAX;
    state->bounds[1] = has_more ? -1 - posix_locate(file, access->offset + access->bytes - 1) : 0;
    return tenon_allreduce(state->bounds, state->all_bounds, 2, tenon_type_predefined(TENON_INT64_T),
                           tenon_op_predefined(TENON_MIN), file->comm, MCA_COLL_NONBLOCKING, pending);
}

/* Gives the rank the next part of this rank's data, up to the end of its window. */
static void describe_window(aggregation *state, int rank, int64_t start, int64_t end, int64_t *described)
{
    const mca_io_file *file = state->file;
    mca_io_access *access = state->access;
    int64_t first = access->offset + access->done;
    int64_t bytes = posix_search(file, first, access->offset + access->bytes, end) - first;
    if (bytes == 0)
        return;

    side *client = &state->client;
    client->counts[rank] = 1;
    client->types[rank] = tenon_type_slice(access->type, access->done, bytes, 0);
    access->done += bytes;

    tenon_type *in_window = tenon_type_slice(file->view.type, first, bytes, file->view.displacement - start);
    int64_t length;
    const void *description = tenon_type_serialize(in_window, &length);
    client->descriptions = tenon_resize(client->descriptions, (size_t)(*described + length), 1);
    memcpy(client->descriptions + *described, description, (size_t)length);
    client->description_offsets[rank] = *described;
    client->description_bytes[rank] = length;
    *described += length;
    tenon_object_release(&in_window->object);
}

static int describe(aggregation *state, tenon_request **pending)
{
    const mca_io_file *file = state->file;
    tenon_comm *comm = file->comm;
    int64_t start = state->all_bounds[0] - state->all_bounds[0] % PAGE_BYTES;
    int64_t end = -state->all_bounds[1];
    int64_t share = tenon_min((end - start - 1) / file->aggregators + 1, file->window_bytes);
    int64_t window = tenon_round_up(share, PAGE_BYTES);

    int64_t described = 0;
    for (int64_t i = 0; i < file->aggregators && start < end; i++) {
        int rank = (int)(i * comm->size / file->aggregators);
        int64_t next = start + tenon_min(window, end - start);
        if (rank == comm->rank)
            state->window_start = start;
        describe_window(state, rank, start, next, &described);
        start = next;
    }
    tenon_type *wide = tenon_type_predefined(TENON_INT64_T);
    return tenon_alltoall(state->client.description_bytes, 1, wide, state->server.description_bytes, 1, wide,
                          comm, MCA_COLL_NONBLOCKING, pending);
}

static int send_descriptions(aggregation *state, tenon_request **pending)
{
    side *client = &state->client;
    side *server = &state->server;
    int64_t total = 0;
    for (int rank = 0; rank < state->file->comm->size; rank++) {
        server->description_offsets[rank] = total;
        total += server->description_bytes[rank];
    }
    server->descriptions = tenon_alloc((size_t)total);
    tenon_type *byte = tenon_type_predefined(TENON_BYTE);
    return tenon_alltoallv(client->descriptions, client->description_bytes, client->description_offsets, byte,
                           server->descriptions, server->description_bytes, server->description_offsets, byte,
                           state->file->comm, MCA_COLL_NONBLOCKING, pending);
}

static void read_descriptions(aggregation *state)
{
    mca_io_file *file = state->file;
    side *server = &state->server;
    state->low = INT64_MAX;
    state->high = 0;
    for (int rank = 0; rank < file->comm->size; rank++) {
        if (server->description_bytes[rank] == 0)
            continue;
        tenon_type *type = tenon_type_deserialize(server->descriptions + server->description_offsets[rank],
                                                  server->description_bytes[rank]);
        if (!type || type->true_lb < 0 || type->true_extent > file->window_bytes - type->true_lb)
            tenon_fatal("rank %d sent a damaged description of its part of \"%s\"", rank, file->path);
        server->counts[rank] = 1;
        server->types[rank] = type;
        state->low = tenon_min(state->low, type->true_lb);
        state->high = tenon_max(state->high, type->true_lb + type->true_extent);
    }
    if (state->high > 0 && !file->window)
        file->window = tenon_alloc_aligned(PAGE_BYTES, 2 * (size_t)file->window_bytes);
}

static int move_window(const aggregation *state, int64_t low, int64_t high)
{
    const mca_io_file *file = state->file;
    int64_t done = 0;
    int error = posix_move(file, state->access->writing, file->window + low, high - low,
                           state->window_start + low, &done);
    if (!error && done < high - low)
        return tenon_error(TENON_ERR_IO, "\"%s\" shrank while it was being read", file->path);
    return error;
}

/* Marks the bytes of the window that some rank has filled. Their number alone would not show that there is
 * no hole, because ranks may overlap. */
static void mark_filled(const aggregation *state, char *marks)
{
    char ones[4 * PAGE_BYTES];
    memset(ones, 1, sizeof ones);
    memset(marks + state->low, 0, (size_t)(state->high - state->low));
    for (int rank = 0; rank < state->file->comm->size; rank++) {
        const tenon_type *type = state->server.types[rank];
        for (int64_t at = 0; state->server.counts[rank] && at < type->size; at += sizeof ones)
            tenon_type_unpack(type, marks, at, tenon_min(sizeof ones, type->size - at), ones);
    }
}

static int64_t find_mark(const char *marks, int64_t from, int64_t end, int mark)
{
    const char *found = memchr(marks + from, mark, (size_t)(end - from));
    return found ? found - marks : end;
}

static int write_window(const aggregation *state)
{
    char *marks = state->file->window + state->file->window_bytes;
    mark_filled(state, marks);
    int error = TENON_SUCCESS;
    for (int64_t low = state->low; low < state->high && !error;) {
        int64_t high = find_mark(marks, low, state->high, 0);
        error = move_window(state, low, high);
        low = find_mark(marks, high, state->high, 1);
    }
    return error;
}

static void access_file(aggregation *state)
{
    const mca_io_access *access = state->access;
    if (state->high == 0 || state->error)
        return;
    const char *call = access->may_suspend ? tenon_call_suspend() : NULL;
    state->error = access->writing ? write_window(state) : move_window(state, state->low, state->high);
    if (access->may_suspend)
        tenon_call_resume(call);
}

static int move_data(aggregation *state, tenon_request **pending)
{
    const mca_io_file *file = state->file;
    const mca_io_access *access = state->access;
    read_descriptions(state);
    if (!access->writing)
        access_file(state);

    const side *from = access->writing ? &state->client : &state->server;
    const side *to = access->writing ? &state->server : &state->client;
    return tenon_alltoallw(access->writing ? access->buffer : file->window, from->counts, state->zeros,
                           from->types, access->writing ? file->window : access->buffer, to->counts,
                           state->zeros, to->types, file->comm, MCA_COLL_NONBLOCKING, pending);
}

static int take_step(aggregation *state, tenon_request **pending)
{
    switch (state->next) {
    case DESCRIBE:
        state->next = SEND_DESCRIPTIONS;
        return state->all_bounds[0] == INT64_MAX ? TENON_SUCCESS : describe(state, pending);
    case SEND_DESCRIPTIONS:
        state->next = MOVE_DATA;
        return send_descriptions(state, pending);
    case MOVE_DATA:
        state->next = END_ROUND;
        return move_data(state, pending);
    default:
        if (state->next == END_ROUND && state->access->writing)
            access_file(state);
        state->next = DESCRIBE;
        return find_start(state, pending);
    }
}

int posix_step(mca_io_file *file, mca_io_access *access, tenon_request **pending)
{
    if (!access->state)
        access->state = begin(file, access);
    aggregation *state = access->state;
    note(state, take_step(state, pending));
    int error = state->error;
    if (!*pending) {
        clear_side(&state->client, file->comm->size);
        clear_side(&state->server, file->comm->size);
        free_side(&state->client);
        free_side(&state->server);
        tenon_free(state->zeros);
        tenon_free(state);
    }
    return error;
}
