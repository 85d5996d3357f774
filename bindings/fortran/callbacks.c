/* Trampolines from the core to callbacks written in Fortran, and Fortran's predefined callbacks.
 * The callbacks of mpi_f08 take the same arguments as the older ones, as C sees them. */
#include "bindings/common/callback.h"
#include "bindings/fortran/entry.h"

typedef void copy_procedure(int *owner, int *keyval, void *state, void *value, void *copy, int *keep,
                            int *ierror);
typedef void delete_procedure(int *owner, int *keyval, void *value, void *state, int *ierror);

static int owner_to_f(const tenon_object *owner)
{
    if (owner->kind == TENON_KIND_TYPE)
        return type_to_f(owner->handle);
    return owner->kind == TENON_KIND_WIN ? win_to_f(owner->handle) : comm_to_f(owner->handle);
}

/* Keyvals of MPI_KEYVAL_CREATE have default integers for values, and the others have addresses. */
#define ATTRIBUTE_CALLBACKS(prefix, value_type)                                                              \
    static int prefix##copy(void *context, tenon_object *owner, int keyval, intptr_t state, intptr_t value,  \
                            intptr_t *copy, int *keep)                                                       \
    {                                                                                                        \
        copy_procedure *procedure = context;                                                                 \
        value_type their_state = (value_type)state, their_value = (value_type)value, their_copy = 0;         \
        int handle = owner_to_f(owner), ierror = MPI_SUCCESS;                                                \
        procedure(&handle, &keyval, &their_state, &their_value, &their_copy, keep, &ierror);                 \
        *copy = their_copy;                                                                                  \
        return errorcode_from_f(ierror);                                                                     \
    }                                                                                                        \
                                                                                                             \
    static int prefix##remove(void *context, tenon_object *owner, int keyval, intptr_t value,                \
                              intptr_t state)                                                                \
    {                                                                                                        \
        delete_procedure *procedure = context;                                                               \
        value_type their_state = (value_type)state, their_value = (value_type)value;                         \
        int handle = owner_to_f(owner), ierror = MPI_SUCCESS;                                                \
        procedure(&handle, &keyval, &their_value, &their_state, &ierror);                                    \
        return errorcode_from_f(ierror);                                                                     \
    }                                                                                                        \
                                                                                                             \
    static void prefix##copy_value(int *owner, int *keyval, void *state, value_type *value,                  \
                                   value_type *copy, int *keep, int *ierror)                                 \
    {                                                                                                        \
        (void)owner, (void)keyval, (void)state;                                                              \
        *copy = *value;                                                                                      \
        *keep = 1;                                                                                           \
        *ierror = MPI_SUCCESS;                                                                               \
    }

ATTRIBUTE_CALLBACKS(integer_, int)
ATTRIBUTE_CALLBACKS(address_, intptr_t)

tenon_callback copy_fn_from_f(fortran_procedure *procedure)
{
    return wrap(integer_copy, procedure);
}

tenon_callback delete_fn_from_f(fortran_procedure *procedure)
{
    return wrap(integer_remove, procedure);
}

tenon_callback comm_copy_fn_from_f(fortran_procedure *procedure)
{
    return wrap(address_copy, procedure);
}

tenon_callback comm_delete_fn_from_f(fortran_procedure *procedure)
{
    return wrap(address_remove, procedure);
}

static void copy_nothing(int *owner, int *keyval, void *state, void *value, void *copy, int *keep,
                         int *ierror)
{
    (void)owner, (void)keyval, (void)state, (void)value, (void)copy;
    *keep = 0;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(int *owner, int *keyval, void *value, void *state, int *ierror)
{
    (void)owner, (void)keyval, (void)value, (void)state;
    *ierror = MPI_SUCCESS;
}

#define PREDEFINED_CALLBACKS(copy_value, lower, UPPER)                                                       \
    CALLBACK_NAMES(copy_value, lower##dup_fn, UPPER##DUP_FN);                                                \
    CALLBACK_NAMES(copy_nothing, lower##null_copy_fn, UPPER##NULL_COPY_FN);                                  \
    CALLBACK_NAMES(delete_nothing, lower##null_delete_fn, UPPER##NULL_DELETE_FN)

PREDEFINED_CALLBACKS(integer_copy_value, mpi_, MPI_);
PREDEFINED_CALLBACKS(address_copy_value, mpi_comm_, MPI_COMM_);
PREDEFINED_CALLBACKS(address_copy_value, mpi_type_, MPI_TYPE_);
PREDEFINED_CALLBACKS(address_copy_value, mpi_win_, MPI_WIN_);

#define ERRHANDLER_CALLBACK(kind)                                                                            \
    static int kind##_errhandler(void *context, uint32_t handle, int code)                                   \
    {                                                                                                        \
        void (*procedure)(int *owner, int *code) = context;                                                  \
        int owner = kind##_to_f(handle), their_code = errorcode_to_f(code);                                  \
        procedure(&owner, &their_code);                                                                      \
        return errorcode_from_f(their_code);                                                                 \
    }                                                                                                        \
                                                                                                             \
    tenon_callback kind##_errhandler_fn_from_f(fortran_procedure *procedure)                                 \
    {                                                                                                        \
        return wrap(kind##_errhandler, procedure);                                                           \
    }

ERRHANDLER_CALLBACK(comm)
ERRHANDLER_CALLBACK(file)
ERRHANDLER_CALLBACK(session)
ERRHANDLER_CALLBACK(win)

typedef void reduce_procedure(const void *in, void *inout, void *count, int *datatype);

static void reduce(void *context, const void *in, void *inout, int64_t count, tenon_type *type)
{
    int length = (int)count, datatype = type_to_f(type->object.handle);
    ((reduce_procedure *)context)(in, inout, &length, &datatype);
}

static void reduce_large(void *context, const void *in, void *inout, int64_t count, tenon_type *type)
{
    int datatype = type_to_f(type->object.handle);
    ((reduce_procedure *)context)(in, inout, &count, &datatype);
}

tenon_callback user_fn_from_f(fortran_procedure *procedure)
{
    return wrap(reduce, procedure);
}

tenon_callback user_fn_large_from_f(fortran_procedure *procedure)
{
    return wrap(reduce_large, procedure);
}

typedef struct request_closure {
    void *function;
    MPI_Aint state;
    const MPI_Aint *variable;
} request_closure;

/* The standard passes the value that the state had at the start, but other MPIs pass the caller's variable,
 * and programs update it. So a callback gets that variable for as long as it holds that value. */
static void *state_of(request_closure *user)
{
    return *user->variable == user->state ? (MPI_Aint *)user->variable : &user->state;
}

static tenon_callback wrap_for_request(void *trampoline, void *function, const MPI_Aint *state)
{
    request_closure context = {function, *state, state};
    return (tenon_callback){trampoline, tenon_duplicate(&context, sizeof context), tenon_free};
}

static int query_request(void *context, tenon_status *status)
{
    request_closure *user = context;
    void (*procedure)(void *state, MPI_Status *status, int *ierror) = user->function;
    MPI_Status theirs;
    int ierror = MPI_SUCCESS;
    status_export(&theirs, status);
    procedure(state_of(user), &theirs, &ierror);
    status_import(status, &theirs);
    return errorcode_from_f(ierror);
}

static int free_request(void *context)
{
    request_closure *user = context;
    void (*procedure)(void *state, int *ierror) = user->function;
    int ierror = MPI_SUCCESS;
    procedure(state_of(user), &ierror);
    return errorcode_from_f(ierror);
}

static int cancel_request(void *context, int complete)
{
    request_closure *user = context;
    void (*procedure)(void *state, int *complete, int *ierror) = user->function;
    int ierror = MPI_SUCCESS;
    procedure(state_of(user), &complete, &ierror);
    return errorcode_from_f(ierror);
}

tenon_callback query_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_for_request(query_request, procedure, state);
}

tenon_callback free_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_for_request(free_request, procedure, state);
}

tenon_callback cancel_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_for_request(cancel_request, procedure, state);
}

static int call_conversion(closure *user, void *memory, tenon_type *type, void *count, void *file,
                           int64_t position)
{
    void (*procedure)(void *memory, int *datatype, void *count, void *file, int64_t *position, void *state,
                      int *ierror) = user->function;
    int datatype = type_to_f(type->object.handle), ierror = MPI_SUCCESS;
    procedure(memory, &datatype, count, file, &position, &user->state, &ierror);
    return errorcode_from_f(ierror);
}

static int convert(void *context, void *memory, tenon_type *type, int64_t count, void *file, int64_t position)
{
    if (count > INT_MAX)
        return TENON_ERR_VALUE_TOO_LARGE;
    return call_conversion(context, memory, type, &(int){(int)count}, file, position);
}

static int convert_large(void *context, void *memory, tenon_type *type, int64_t count, void *file,
                         int64_t position)
{
    return call_conversion(context, memory, type, &count, file, position);
}

static int file_extent(void *context, tenon_type *type, int64_t *extent)
{
    closure *user = context;
    void (*procedure)(int *datatype, int64_t *extent, void *state, int *ierror) = user->function;
    int datatype = type_to_f(type->object.handle), ierror = MPI_SUCCESS;
    procedure(&datatype, extent, &user->state, &ierror);
    return errorcode_from_f(ierror);
}

/* Defined in another file, so that these are the addresses that the executable sees. */
EXPORTED fortran_procedure mpi_conversion_fn_null_, mpi_conversion_fn_null_c_;

static fortran_procedure *unless_null(fortran_procedure *procedure)
{
    bool null = procedure == mpi_conversion_fn_null_ || procedure == mpi_conversion_fn_null_c_;
    return null ? NULL : procedure;
}

tenon_callback conversion_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_with_state(convert, unless_null(procedure), (void *)*state);
}

tenon_callback conversion_fn_large_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_with_state(convert_large, unless_null(procedure), (void *)*state);
}

tenon_callback extent_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state)
{
    return wrap_with_state(file_extent, procedure, (void *)*state);
}
