/* Performance variables. A queue's length is counted when it is read, and a handle on a counter keeps its own
 * offset from it, so neither costs the message path anything. */
#include "core/tool/private.h"

#include "base/list.h"
#include "base/memory.h"
#include "core/request/request.h"
#include "core/runtime/runtime.h"
#include "framework/pml/pml.h"
#include "mca/counter.h"

static const double NANOSECONDS = 1e9;

struct tenon_t_session {
    tenon_link handles;
};

struct tenon_t_pvar {
    tenon_link link;
    const mca_counter *counter;
    bool is_level;
    bool started;
    /* While it is stopped, the handle's values; while started, those minus the counter's. */
    uint64_t *offsets;
    uint64_t *scratch;
};

static void count_waiting(const mca_pml_waiting *waiting, void *context)
{
    uint64_t *lengths = context;
    int lane = waiting->request ? waiting->request->transfer.lane : waiting->lane;
    lengths[waiting->what] += lane == TENON_LANE_USER;
}

static uint64_t queue_length(int what)
{
    uint64_t lengths[MCA_PML_UNEXPECTED + 1] = {0};
    if (tenon_runtime_is_open())
        mca_pml.visit_waiting(count_waiting, lengths);
    return lengths[what];
}

static void read_sends(uint64_t *values)
{
    *values = queue_length(MCA_PML_SEND);
}

static void read_receives(uint64_t *values)
{
    *values = queue_length(MCA_PML_RECEIVE);
}

static void read_unexpected(uint64_t *values)
{
    *values = queue_length(MCA_PML_UNEXPECTED);
}

static const mca_counter levels[] = {
    {"pml_pending_sends", "The program's sends that have not completed", 1, false, read_sends},
    {"pml_pending_receives", "The program's receives that have not completed", 1, false, read_receives},
    {"pml_unexpected_messages", "Messages that have arrived and wait for the program to receive them", 1,
     false, read_unexpected},
};

enum { LEVELS = tenon_array_length(levels) };

static int variable_count(void)
{
    return LEVELS + mca_counter_count();
}

static const mca_counter *variable_at(int index)
{
    return index < LEVELS ? &levels[index] : mca_counter_at(index - LEVELS);
}

static int class_of(int index)
{
    if (index < LEVELS)
        return TENON_T_PVAR_CLASS_LEVEL;
    return variable_at(index)->is_timer ? TENON_T_PVAR_CLASS_TIMER : TENON_T_PVAR_CLASS_COUNTER;
}

const char *tenon_t_pvar_name(int index)
{
    return index < variable_count() ? variable_at(index)->name : NULL;
}

int tenon_t_pvar_get_num(int *count)
{
    return tenon_t_count(tenon_t_pvar_name, count);
}

int tenon_t_pvar_get_index(const char *name, int variable_class, int *index)
{
    int found;
    int error = tenon_t_find(tenon_t_pvar_name, name, &found);
    if (error || class_of(found) != variable_class)
        return error ? error : TENON_T_ERR_INVALID_NAME;
    *index = found;
    return TENON_SUCCESS;
}

int tenon_t_pvar_get_info(int index, char *name, int *name_length, int *verbosity, int *variable_class,
                          tenon_type **type, tenon_t_enum **choices, char *help, int *help_length, int *bind,
                          int *read_only, int *continuous, int *atomic)
{
    int error = tenon_t_check_index(index, variable_count());
    if (error)
        return error;
    const mca_counter *counter = variable_at(index);
    tenon_t_put_string(name, name_length, counter->name);
    tenon_t_put_string(help, help_length, counter->help);
    tenon_t_put(verbosity, TENON_T_VERBOSITY_USER_BASIC);
    tenon_t_put(variable_class, class_of(index));
    tenon_t_put(bind, TENON_T_BIND_NO_OBJECT);
    tenon_t_put(read_only, index < LEVELS);
    tenon_t_put(continuous, index < LEVELS);
    tenon_t_put(atomic, index >= LEVELS);
    if (type)
        *type = tenon_t_type(counter->is_timer ? TENON_DOUBLE : TENON_UNSIGNED_LONG_LONG);
    if (choices)
        *choices = NULL;
    return TENON_SUCCESS;
}

int tenon_t_pvar_session_create(tenon_t_session **session)
{
    int error = tenon_t_check_open();
    if (error)
        return error;
    *session = tenon_alloc(sizeof **session);
    tenon_list_init(&(*session)->handles);
    tenon_t_remember(TENON_T_SESSION, *session);
    return TENON_SUCCESS;
}

void tenon_t_session_discard(void *session)
{
    tenon_list_for_each(link, &((tenon_t_session *)session)->handles)
        tenon_free(tenon_container_of(link, tenon_t_pvar, link));
    tenon_free(session);
}

int tenon_t_pvar_session_free(tenon_t_session **session)
{
    int error = tenon_t_check_handle(TENON_T_SESSION, *session);
    if (error)
        return error;
    tenon_t_forget(TENON_T_SESSION, *session);
    tenon_t_session_discard(*session);
    *session = NULL;
    return TENON_SUCCESS;
}

int tenon_t_pvar_handle_alloc(tenon_t_session *session, int index, tenon_t_pvar **handle, int *count)
{
    int error = tenon_t_check_handle(TENON_T_SESSION, session);
    if (error || (error = tenon_t_check_index(index, variable_count())))
        return error;
    const mca_counter *counter = variable_at(index);
    tenon_t_pvar *added =
        tenon_alloc_zeroed(1, sizeof *added + 2 * (size_t)counter->length * sizeof(uint64_t));
    added->counter = counter;
    added->is_level = added->started = index < LEVELS;
    added->offsets = (uint64_t *)(added + 1);
    added->scratch = added->offsets + counter->length;
    tenon_list_append(&session->handles, &added->link);
    *handle = added;
    *count = counter->length;
    return TENON_SUCCESS;
}

static int check_member(const tenon_t_session *session, const tenon_t_pvar *handle)
{
    int error = tenon_t_check_handle(TENON_T_SESSION, session);
    if (error)
        return error;
    tenon_list_for_each(link, &session->handles) {
        if (tenon_container_of(link, tenon_t_pvar, link) == handle)
            return TENON_SUCCESS;
    }
    return TENON_T_ERR_INVALID_HANDLE;
}

int tenon_t_pvar_handle_free(tenon_t_session *session, tenon_t_pvar **handle)
{
    int error = check_member(session, *handle);
    if (error)
        return error;
    tenon_list_remove(&(*handle)->link);
    tenon_free(*handle);
    *handle = NULL;
    return TENON_SUCCESS;
}

/* Leaves in `scratch` what the handle's values exceed its offsets by. */
static void sample(tenon_t_pvar *handle)
{
    if (handle->started)
        handle->counter->read(handle->scratch);
    else
        memset(handle->scratch, 0, (size_t)handle->counter->length * sizeof *handle->scratch);
}

static void start(tenon_t_pvar *handle)
{
    if (handle->started)
        return;
    handle->started = true;
    sample(handle);
    for (int i = 0; i < handle->counter->length; i++)
        handle->offsets[i] -= handle->scratch[i];
}

static void stop(tenon_t_pvar *handle)
{
    sample(handle);
    handle->started = false;
    for (int i = 0; i < handle->counter->length; i++)
        handle->offsets[i] += handle->scratch[i];
}

static void reset_to_sample(tenon_t_pvar *handle)
{
    for (int i = 0; i < handle->counter->length; i++)
        handle->offsets[i] = -handle->scratch[i];
}

static void reset(tenon_t_pvar *handle)
{
    sample(handle);
    reset_to_sample(handle);
}

/* Applies a change to one handle, or to all of the session's that allow it. */
static int change(tenon_t_session *session, tenon_t_pvar *handle, void (*apply)(tenon_t_pvar *), int refusal)
{
    bool all = (uintptr_t)handle == (uintptr_t)TENON_T_PVAR_ALL_HANDLES;
    int error = all ? tenon_t_check_handle(TENON_T_SESSION, session) : check_member(session, handle);
    if (error || (!all && handle->is_level))
        return error ? error : refusal;
    tenon_list_for_each(link, &session->handles) {
        tenon_t_pvar *member = tenon_container_of(link, tenon_t_pvar, link);
        if ((all || member == handle) && !member->is_level)
            apply(member);
    }
    return TENON_SUCCESS;
}

int tenon_t_pvar_start(tenon_t_session *session, tenon_t_pvar *handle)
{
    return change(session, handle, start, TENON_T_ERR_PVAR_NO_STARTSTOP);
}

int tenon_t_pvar_stop(tenon_t_session *session, tenon_t_pvar *handle)
{
    return change(session, handle, stop, TENON_T_ERR_PVAR_NO_STARTSTOP);
}

int tenon_t_pvar_reset(tenon_t_session *session, tenon_t_pvar *handle)
{
    return change(session, handle, reset, TENON_T_ERR_PVAR_NO_WRITE);
}

int tenon_t_pvar_read(tenon_t_session *session, tenon_t_pvar *handle, void *values)
{
    int error = check_member(session, handle);
    if (error || !values)
        return error ? error : TENON_T_ERR_INVALID;
    sample(handle);
    for (int i = 0; i < handle->counter->length; i++) {
        uint64_t value = handle->offsets[i] + handle->scratch[i];
        if (handle->counter->is_timer)
            ((double *)values)[i] = (double)value / NANOSECONDS;
        else
            ((unsigned long long *)values)[i] = value;
    }
    return TENON_SUCCESS;
}

int tenon_t_pvar_readreset(tenon_t_session *session, tenon_t_pvar *handle, void *values)
{
    int error = tenon_t_pvar_read(session, handle, values);
    if (error || handle->is_level)
        return error ? error : TENON_T_ERR_PVAR_NO_WRITE;
    reset_to_sample(handle);
    return TENON_SUCCESS;
}

int tenon_t_pvar_write(tenon_t_session *session, tenon_t_pvar *handle, const void *values)
{
    int error = check_member(session, handle);
    if (error || !values)
        return error ? error : TENON_T_ERR_INVALID;
    if (handle->is_level)
        return TENON_T_ERR_PVAR_NO_WRITE;
    bool is_timer = handle->counter->is_timer;
    const double *seconds = values;
    for (int i = 0; is_timer && i < handle->counter->length; i++) {
        if (!(seconds[i] >= 0 && seconds[i] * NANOSECONDS < (double)INT64_MAX))
            return TENON_T_ERR_INVALID;
    }
    reset(handle);
    for (int i = 0; i < handle->counter->length; i++)
        handle->offsets[i] +=
            is_timer ? (uint64_t)(seconds[i] * NANOSECONDS) : ((const unsigned long long *)values)[i];
    return TENON_SUCCESS;
}
