#include "message.h"

#include "base/memory.h"
#include "mca/component.h"

static int create(tenon_win *win, const char **refusal)
{
    if (win->flavor == TENON_WIN_FLAVOR_SHARED) {
        *refusal = "it has no shared memory";
        return TENON_SUCCESS;
    }
    message_window *window = tenon_alloc_zeroed(1, sizeof *window + win->size * sizeof(partner));
    window->win = win;
    win->module = window;
    message_listen(window);
    return TENON_SUCCESS;
}

static bool is_quiet(void *context)
{
    const message_window *window = context;
    return window->pending == 0 && window->listener.complete;
}

static void destroy(tenon_win *win)
{
    message_window *window = win->module;
    message_stop_listening(window);
    tenon_wait_until(is_quiet, window, &win->object);
    tenon_free(window);
}

static uint64_t count_completes(tenon_win *win)
{
    return ((const message_window *)win->module)->completes;
}

static const mca_osc_module table = {
    .size = sizeof table,
    .create = create,
    .destroy = destroy,
    .put = message_access,
    .get = message_access,
    .accumulate = message_access,
    .lock = message_lock,
    .unlock = message_unlock,
    .flush = message_flush,
    .flush_local = message_flush_local,
    .post = message_post,
    .start = message_start,
    .complete = message_complete,
    .count_completes = count_completes,
};

MCA_COMPONENT(osc, message, .priority = 10, .summary = "messages over the pml, between any ranks",
              .table = &table);
