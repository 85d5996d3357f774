/* Trampolines from the core to callbacks written in C. */
#include "bindings/c/entry.h"
#include "bindings/common/callback.h"

/* The standard ABI's MPI_COMM_DUP_FN and its kin. In the other ABIs they are real functions. */
#define DUP_FN ((void *)1)

#define ATTRIBUTE_CALLBACKS(kind, Kind)                                                                      \
    static int kind##_copy(void *context, tenon_object *owner, int keyval, intptr_t state, intptr_t value,   \
                           intptr_t *copy, int *keep)                                                        \
    {                                                                                                        \
        MPI_##Kind##_copy_attr_function *function = context;                                                 \
        return errorcode_from_c(                                                                             \
            function(kind##_to_c(owner->handle), keyval, (void *)state, (void *)value, copy, keep));         \
    }                                                                                                        \
                                                                                                             \
    static int kind##_delete(void *context, tenon_object *owner, int keyval, intptr_t value, intptr_t state) \
    {                                                                                                        \
        MPI_##Kind##_delete_attr_function *function = context;                                               \
        return errorcode_from_c(function(kind##_to_c(owner->handle), keyval, (void *)value, (void *)state)); \
    }                                                                                                        \
                                                                                                             \
    tenon_callback kind##_copy_fn_from_c(MPI_##Kind##_copy_attr_function *function)                          \
    {                                                                                                        \
        return wrap((void *)function == DUP_FN ? tenon_attribute_copy_value : kind##_copy, function);        \
    }                                                                                                        \
                                                                                                             \
    tenon_callback kind##_delete_fn_from_c(MPI_##Kind##_delete_attr_function *function)                      \
    {                                                                                                        \
        return wrap(kind##_delete, function);                                                                \
    }

ATTRIBUTE_CALLBACKS(comm, Comm)
ATTRIBUTE_CALLBACKS(type, Type)
ATTRIBUTE_CALLBACKS(win, Win)

#define ERRHANDLER_CALLBACK(kind, Kind)                                                                      \
    static int kind##_errhandler(void *context, uint32_t handle, int code)                                   \
    {                                                                                                        \
        MPI_##Kind##_errhandler_function *function = context;                                                \
        MPI_##Kind object = kind##_to_c(handle);                                                             \
        int their_code = errorcode_to_c(code);                                                               \
        function(&object, &their_code);                                                                      \
        return errorcode_from_c(their_code);                                                                 \
    }                                                                                                        \
                                                                                                             \
    tenon_callback kind##_errhandler_fn_from_c(MPI_##Kind##_errhandler_function *function)                   \
    {                                                                                                        \
        return wrap(kind##_errhandler, function);                                                            \
    }

ERRHANDLER_CALLBACK(comm, Comm)
ERRHANDLER_CALLBACK(file, File)
ERRHANDLER_CALLBACK(session, Session)
ERRHANDLER_CALLBACK(win, Win)

static void reduce(void *context, const void *in, void *inout, int64_t count, tenon_type *type)
{
    MPI_User_function *function = context;
    MPI_Datatype datatype = type_to_c(type->object.handle);
    int length = (int)count;
    function((void *)in, inout, &length, &datatype);
}

static void reduce_large(void *context, const void *in, void *inout, int64_t count, tenon_type *type)
{
    MPI_User_function_c *function = context;
    MPI_Datatype datatype = type_to_c(type->object.handle);
    MPI_Count length = count;
    function((void *)in, inout, &length, &datatype);
}

tenon_callback user_fn_from_c(MPI_User_function *function)
{
    return wrap(reduce, function);
}

tenon_callback user_fn_large_from_c(MPI_User_function_c *function)
{
    return wrap(reduce_large, function);
}

static int query_request(void *context, tenon_status *status)
{
    const closure *user = context;
    MPI_Grequest_query_function *function = user->function;
    MPI_Status theirs;
    status_export(&theirs, status);
    int code = function(user->state, &theirs);
    status_import(status, &theirs);
    return errorcode_from_c(code);
}

static int free_request(void *context)
{
    const closure *user = context;
    MPI_Grequest_free_function *function = user->function;
    return errorcode_from_c(function(user->state));
}

static int cancel_request(void *context, int complete)
{
    const closure *user = context;
    MPI_Grequest_cancel_function *function = user->function;
    return errorcode_from_c(function(user->state, complete));
}

tenon_callback query_fn_from_c(MPI_Grequest_query_function *function, void *state)
{
    return wrap_with_state(query_request, function, state);
}

tenon_callback free_fn_from_c(MPI_Grequest_free_function *function, void *state)
{
    return wrap_with_state(free_request, function, state);
}

tenon_callback cancel_fn_from_c(MPI_Grequest_cancel_function *function, void *state)
{
    return wrap_with_state(cancel_request, function, state);
}

static int convert(void *context, void *memory, tenon_type *type, int64_t count, void *file, int64_t position)
{
    const closure *user = context;
    MPI_Datarep_conversion_function *function = user->function;
    if (count > INT_MAX)
        return TENON_ERR_VALUE_TOO_LARGE;
    return errorcode_from_c(
        function(memory, type_to_c(type->object.handle), (int)count, file, position, user->state));
}

static int convert_large(void *context, void *memory, tenon_type *type, int64_t count, void *file,
                         int64_t position)
{
    const closure *user = context;
    MPI_Datarep_conversion_function_c *function = user->function;
    return errorcode_from_c(
        function(memory, type_to_c(type->object.handle), count, file, position, user->state));
}

static int file_extent(void *context, tenon_type *type, int64_t *extent)
{
    const closure *user = context;
    MPI_Datarep_extent_function *function = user->function;
    return errorcode_from_c(function(type_to_c(type->object.handle), extent, user->state));
}

tenon_callback conversion_fn_from_c(MPI_Datarep_conversion_function *function, void *state)
{
    return wrap_with_state(convert, function, state);
}

tenon_callback conversion_fn_large_from_c(MPI_Datarep_conversion_function_c *function, void *state)
{
    return wrap_with_state(convert_large, function, state);
}

tenon_callback extent_fn_from_c(MPI_Datarep_extent_function *function, void *state)
{
    return wrap_with_state(file_extent, function, state);
}

static void event(void *context, void *instance, void *registration, int safety)
{
    const closure *user = context;
    MPI_T_event_cb_function *function = user->function;
    function(instance, registration, safety_to_c(safety), user->state);
}

static void event_free(void *context, void *registration, int safety)
{
    const closure *user = context;
    MPI_T_event_free_cb_function *function = user->function;
    function(registration, safety_to_c(safety), user->state);
}

static void event_dropped(void *context, int64_t count, void *registration, int source, int safety,
                          void *state)
{
    MPI_T_event_dropped_cb_function *function = context;
    function(count, registration, source, safety_to_c(safety), state);
}

tenon_callback event_fn_from_c(MPI_T_event_cb_function *function, void *state)
{
    return wrap_with_state(event, function, state);
}

tenon_callback event_free_fn_from_c(MPI_T_event_free_cb_function *function, void *state)
{
    return wrap_with_state(event_free, function, state);
}

tenon_callback event_dropped_fn_from_c(MPI_T_event_dropped_cb_function *function)
{
    return wrap(event_dropped, function);
}
