/* Finds out how large a buffer a program's buffered sends need. It keeps the messages on the heap, and at
 * detach reports the most that was in use at once. */
#include "base/memory.h"
#include "base/message.h"
#include "framework/bsend/bsend.h"
#include "framework/constants.h"
#include "mca/component.h"

#include <inttypes.h>

static int64_t extra;
static const mca_parameter_spec parameters[] = {
    MCA_SIZE("extra", &extra, "0", 0, INT64_C(1) << 60,
             "Room to allow beyond the size of the attached buffer"),
    {0},
};

struct mca_bsend_buffer {
    int64_t limit;
    int64_t used;
    int64_t peak;
};

static mca_bsend_buffer *attach(void *address, int64_t bytes)
{
    if (address == TENON_BUFFER_AUTOMATIC)
        return NULL;
    mca_bsend_buffer *buffer = tenon_alloc(sizeof *buffer);
    *buffer = (mca_bsend_buffer){.limit = bytes + extra};
    return buffer;
}

static void *reserve(mca_bsend_buffer *buffer, int64_t bytes)
{
    int64_t cost = bytes + MCA_BSEND_MAX_OVERHEAD;
    void *room = cost <= buffer->limit - buffer->used ? tenon_try_alloc(bytes) : NULL;
    if (room) {
        buffer->used += cost;
        buffer->peak = tenon_max(buffer->peak, buffer->used);
    }
    return room;
}

static void release(mca_bsend_buffer *buffer, void *room, int64_t bytes)
{
    tenon_free(room);
    buffer->used -= bytes + MCA_BSEND_MAX_OVERHEAD;
}

static void detach(mca_bsend_buffer *buffer)
{
    tenon_message("buffered sends needed %" PRId64 " of %" PRId64 " bytes", buffer->peak,
                  buffer->limit - extra);
    tenon_free(buffer);
}

static const mca_bsend_module module = {
    .size = sizeof module,
    .attach = attach,
    .reserve = reserve,
    .release = release,
    .detach = detach,
};

MCA_COMPONENT(bsend, example, .priority = 90, .parameters = parameters, .table = &module,
              .summary = "reports how large a buffer the buffered sends need");
