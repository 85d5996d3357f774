/* Events. Callbacks run at once, in the thread that raised the event, and never two at a time. */
#include "core/tool/event.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "core/object/call.h"
#include "core/tool/private.h"

typedef void event_function(void *context, tenon_t_instance *, tenon_t_registration *, int safety);
typedef void freed_function(void *context, tenon_t_registration *, int safety);
typedef void dropped_function(void *context, int64_t count, tenon_t_registration *, int source, int safety,
                              void *user_data);

static const struct {
    const char *name;
    int field_count;
    const char *field_names;
    const char *help;
} events[TENON_EVENTS] = {
    [TENON_EVENT_UNEXPECTED_MESSAGE] = {"pml_unexpected_message", 2, "source,tag",
                                        "A message of the program's arrived before its receive"},
    [TENON_EVENT_FILE_ACCESS] = {"io_access", 3, "wrote,offset,bytes",
                                 "A read or write of a file ended; the offset counts bytes of the view"},
};

/* From the least demanding. */
static const int safeties[] = {TENON_T_CB_REQUIRE_NONE, TENON_T_CB_REQUIRE_MPI_RESTRICTED,
                               TENON_T_CB_REQUIRE_THREAD_SAFE, TENON_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

enum { UNRESTRICTED, RESTRICTED, SAFETIES = tenon_array_length(safeties) };

struct tenon_t_registration {
    tenon_link link;
    tenon_event event;
    tenon_callback callbacks[SAFETIES];
    void *user_data[SAFETIES];
    tenon_callback when_dropped;
    int64_t dropped;
    bool is_freed;
    bool awaits_discard; /* a callback freed it, so it stays in the list until the event is over */
};

struct tenon_t_instance {
    tenon_event event;
    const int64_t *fields;
    int64_t timestamp;
};

int tenon_event_listeners[TENON_EVENTS];
static tenon_link registrations = TENON_EMPTY_LIST(registrations);
static bool raising;

int tenon_t_source_get_num(int *count)
{
    *count = 1;
    return tenon_t_check_open();
}

int tenon_t_source_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                            int *ordering, int64_t *ticks_per_second, int64_t *max_ticks, tenon_info **info)
{
    int error = tenon_t_check_index(index, 1);
    if (error)
        return error;
    tenon_t_put_string(name, name_length, "tenon");
    tenon_t_put_string(help, help_length, "The library's events, stamped by the monotonic clock");
    tenon_t_put(ordering, TENON_T_SOURCE_ORDERED);
    if (ticks_per_second)
        *ticks_per_second = 1000000000;
    if (max_ticks)
        *max_ticks = INT64_MAX;
    return info ? tenon_info_create(info) : TENON_SUCCESS;
}

int tenon_t_source_get_timestamp(int index, int64_t *timestamp)
{
    *timestamp = tenon_nanoseconds();
    return tenon_t_check_index(index, 1);
}

const char *tenon_t_event_name(int index)
{
    return index < TENON_EVENTS ? events[index].name : NULL;
}

int tenon_t_event_get_num(int *count)
{
    return tenon_t_count(tenon_t_event_name, count);
}

int tenon_t_event_get_index(const char *name, int *index)
{
    return tenon_t_find(tenon_t_event_name, name, index);
}

int tenon_t_event_get_info(int index, char *name, int *name_length, int *verbosity, tenon_type **types,
                           int64_t *displacements, int *field_count, tenon_t_enum **field_names,
                           tenon_info **info, char *help, int *help_length, int *bind)
{
    int error = tenon_t_check_index(index, TENON_EVENTS);
    if (error)
        return error;
    for (int i = 0; field_count && i < *field_count && i < events[index].field_count; i++) {
        if (types)
            types[i] = tenon_t_type(TENON_COUNT);
        if (displacements)
            displacements[i] = i * (int64_t)sizeof(int64_t);
    }
    tenon_t_put(field_count, events[index].field_count);
    tenon_t_put_string(name, name_length, events[index].name);
    tenon_t_put_string(help, help_length, events[index].help);
    tenon_t_put(verbosity, TENON_T_VERBOSITY_USER_BASIC);
    tenon_t_put(bind, TENON_T_BIND_NO_OBJECT);
    if (field_names)
        *field_names = tenon_t_enum_of(events[index].name, events[index].field_names);
    return info ? tenon_info_create(info) : TENON_SUCCESS;
}

int tenon_t_event_handle_alloc(int index, tenon_t_registration **registration)
{
    int error = tenon_t_check_index(index, TENON_EVENTS);
    if (error)
        return error;
    *registration = tenon_alloc_zeroed(1, sizeof **registration);
    (*registration)->event = (tenon_event)index;
    tenon_list_append(&registrations, &(*registration)->link);
    tenon_event_listeners[index]++;
    tenon_t_remember(TENON_T_REGISTRATION, *registration);
    return TENON_SUCCESS;
}

void tenon_t_registration_discard(void *discarded)
{
    tenon_t_registration *registration = discarded;
    registration->is_freed = true;
    registration->awaits_discard = true;
    if (raising)
        return;
    for (int level = 0; level < SAFETIES; level++)
        tenon_callback_destroy(&registration->callbacks[level]);
    tenon_callback_destroy(&registration->when_dropped);
    tenon_event_listeners[registration->event]--;
    tenon_list_remove(&registration->link);
    tenon_free(registration);
}

/* The least demanding level from `least` up that has a callback, or SAFETIES. */
static int find_callback(const tenon_t_registration *registration, int least)
{
    while (least < SAFETIES && !registration->callbacks[least].function)
        least++;
    return least;
}

static void report_dropped(tenon_t_registration *registration, int level)
{
    int64_t count = registration->dropped;
    const tenon_callback *handler = &registration->when_dropped;
    registration->dropped = 0;
    int used = find_callback(registration, level);
    if (count > 0 && handler->function)
        ((dropped_function *)handler->function)(handler->context, count, registration, 0, safeties[level],
                                                used < SAFETIES ? registration->user_data[used] : NULL);
}

int tenon_t_event_handle_free(tenon_t_registration *registration, tenon_callback when_freed)
{
    int error = tenon_t_check_handle(TENON_T_REGISTRATION, registration);
    if (!error) {
        tenon_t_forget(TENON_T_REGISTRATION, registration);
        registration->is_freed = true;
        const char *call = tenon_call_suspend();
        report_dropped(registration, UNRESTRICTED);
        if (when_freed.function)
            ((freed_function *)when_freed.function)(when_freed.context, registration, safeties[UNRESTRICTED]);
        tenon_call_resume(call);
        tenon_t_registration_discard(registration);
    }
    tenon_callback_destroy(&when_freed);
    return error;
}

/* No hint changes anything here. */
int tenon_t_event_handle_set_info(tenon_t_registration *registration)
{
    return tenon_t_check_handle(TENON_T_REGISTRATION, registration);
}

int tenon_t_event_handle_get_info(tenon_t_registration *registration, tenon_info **info)
{
    int error = tenon_t_check_handle(TENON_T_REGISTRATION, registration);
    return error ? error : tenon_info_create(info);
}

static int find_level(const tenon_t_registration *registration, int safety, int *level)
{
    int error = tenon_t_check_handle(TENON_T_REGISTRATION, registration);
    for (*level = 0; *level < SAFETIES; ++*level) {
        if (safeties[*level] == safety)
            return error;
    }
    return error ? error : TENON_T_ERR_INVALID;
}

int tenon_t_event_callback_set_info(tenon_t_registration *registration, int safety)
{
    return find_level(registration, safety, &(int){0});
}

int tenon_t_event_callback_get_info(tenon_t_registration *registration, int safety, tenon_info **info)
{
    int error = find_level(registration, safety, &(int){0});
    return error ? error : tenon_info_create(info);
}

int tenon_t_event_register_callback(tenon_t_registration *registration, int safety, void *user_data,
                                    tenon_callback callback)
{
    int level;
    int error = find_level(registration, safety, &level);
    tenon_callback_destroy(error ? &callback : &registration->callbacks[level]);
    if (!error) {
        registration->callbacks[level] = callback;
        registration->user_data[level] = user_data;
    }
    return error;
}

int tenon_t_event_set_dropped_handler(tenon_t_registration *registration, tenon_callback when_dropped)
{
    int error = tenon_t_check_handle(TENON_T_REGISTRATION, registration);
    tenon_callback_destroy(error ? &when_dropped : &registration->when_dropped);
    if (!error)
        registration->when_dropped = when_dropped;
    return error;
}

static void deliver(tenon_t_registration *registration, tenon_t_instance *instance, int level)
{
    if (find_callback(registration, level) == SAFETIES) {
        registration->dropped++;
        return;
    }
    report_dropped(registration, level);
    int used = find_callback(registration, level);
    if (used < SAFETIES && !registration->is_freed) {
        const tenon_callback *callback = &registration->callbacks[used];
        ((event_function *)callback->function)(callback->context, instance, registration, safeties[level]);
    }
}

void tenon_event_raise(tenon_event event, const int64_t *fields, bool may_call_mpi)
{
    /* An event that a callback causes finds no level that is safe. */
    bool nested = raising;
    int level = nested ? SAFETIES : may_call_mpi && !tenon_this_call.holds_lock ? UNRESTRICTED : RESTRICTED;
    tenon_t_instance instance = {event, fields, tenon_nanoseconds()};
    tenon_call before = tenon_this_call;
    raising = true;
    tenon_this_call.keeps_lock = before.holds_lock;
    tenon_t_remember(TENON_T_INSTANCE, &instance);
    tenon_list_for_each(link, &registrations) {
        tenon_t_registration *registration = tenon_container_of(link, tenon_t_registration, link);
        if (registration->event == event && !registration->is_freed)
            deliver(registration, &instance, level);
    }
    tenon_t_forget(TENON_T_INSTANCE, &instance);
    tenon_this_call.keeps_lock = before.keeps_lock;
    tenon_this_call.name = before.name;
    raising = nested;

    tenon_list_for_each(link, &registrations) {
        tenon_t_registration *registration = tenon_container_of(link, tenon_t_registration, link);
        if (registration->awaits_discard)
            tenon_t_registration_discard(registration);
    }
}

int tenon_t_event_read(tenon_t_instance *instance, int field, void *value)
{
    int error = tenon_t_check_handle(TENON_T_INSTANCE, instance);
    if (error || (error = tenon_t_check_index(field, events[instance->event].field_count)) || !value)
        return error ? error : TENON_T_ERR_INVALID;
    memcpy(value, &instance->fields[field], sizeof *instance->fields);
    return TENON_SUCCESS;
}

int tenon_t_event_copy(tenon_t_instance *instance, void *values)
{
    int error = tenon_t_check_handle(TENON_T_INSTANCE, instance);
    if (error || !values)
        return error ? error : TENON_T_ERR_INVALID;
    memcpy(values, instance->fields, (size_t)events[instance->event].field_count * sizeof *instance->fields);
    return TENON_SUCCESS;
}

int tenon_t_event_get_timestamp(tenon_t_instance *instance, int64_t *timestamp)
{
    int error = tenon_t_check_handle(TENON_T_INSTANCE, instance);
    if (!error)
        *timestamp = instance->timestamp;
    return error;
}

int tenon_t_event_get_source(tenon_t_instance *instance, int *source)
{
    *source = 0;
    return tenon_t_check_handle(TENON_T_INSTANCE, instance);
}
