/* Keeps buffered messages on the heap. That serves MPI_BUFFER_AUTOMATIC; of a user's buffer it takes only the
 * size, as a limit. */
#include "base/memory.h"
#include "framework/bsend/bsend.h"
#include "framework/constants.h"

struct mca_bsend_buffer {
    int64_t available;
};

static mca_bsend_buffer *attach(void *address, int64_t bytes)
{
    mca_bsend_buffer *buffer = tenon_alloc(sizeof *buffer);
    buffer->available = address == TENON_BUFFER_AUTOMATIC ? INT64_MAX : bytes;
    return buffer;
}

static void *reserve(mca_bsend_buffer *buffer, int64_t bytes)
{
    void *room = bytes <= buffer->available ? tenon_try_alloc(bytes) : NULL;
    if (room)
        buffer->available -= bytes;
    return room;
}

static void release(mca_bsend_buffer *buffer, void *room, int64_t bytes)
{
    tenon_free(room);
    buffer->available += bytes;
}

static void detach(mca_bsend_buffer *buffer)
{
    tenon_free(buffer);
}

static const mca_bsend_module module = {
    .size = sizeof module,
    .attach = attach,
    .reserve = reserve,
    .release = release,
    .detach = detach,
};

MCA_COMPONENT(bsend, heap, .priority = 20, .summary = "keeps messages on the heap, for MPI_BUFFER_AUTOMATIC",
              .table = &module);
