/* What the Fortran entry points call. They follow gfortran: arguments by reference, the lengths of strings
 * last, default integers and logicals of 4 bytes, and 1 for .TRUE. */
#pragma once

#include "bindings/common/entry.h"
#include "bindings/fortran/section.h"

typedef void fortran_procedure(void);

#define BOTH_PREFIXES(function, prefix, profiling_prefix, name)                                              \
    ALIAS(function, profiling_prefix##name);                                                                 \
    WEAK_ALIAS(function, prefix##name)

/* The four usual manglings of a name, which is given in lower, upper and mixed case. */
#define MANGLED_NAMES(function, lower, UPPER)                                                                \
    BOTH_PREFIXES(function, mpi_, pmpi_, lower);                                                             \
    BOTH_PREFIXES(function, mpi_, pmpi_, lower##_);                                                          \
    BOTH_PREFIXES(function, mpi_, pmpi_, lower##__);                                                         \
    BOTH_PREFIXES(function, MPI_, PMPI_, UPPER)

#define FORTRAN_NAMES(function, lower, UPPER, Mixed)                                                         \
    MANGLED_NAMES(function, lower, UPPER);                                                                   \
    BOTH_PREFIXES(function, MPI_, PMPI_, Mixed##_f)

#define F08_NAMES(function, lower, UPPER, Mixed)                                                             \
    MANGLED_NAMES(function, lower, UPPER);                                                                   \
    BOTH_PREFIXES(function, MPI_, PMPI_, Mixed)

#define CALLBACK_NAMES(function, lower, UPPER)                                                               \
    ALIAS(function, lower);                                                                                  \
    ALIAS(function, lower##_);                                                                               \
    ALIAS(function, lower##__);                                                                              \
    ALIAS(function, UPPER)

#define SIZEOF_FUNCTION(name, bytes)                                                                         \
    static void name(const void *x, int *size, int *ierror)                                                  \
    {                                                                                                        \
        (void)x;                                                                                             \
        *size = (bytes);                                                                                     \
        *ierror = MPI_SUCCESS;                                                                               \
    }

#if !ABI_IS_STANDARD
/* Ends the job, and tells the user to rebuild the program. */
_Noreturn void refuse_interface(const char *interface);

static inline void refuse_f08(void)
{
    refuse_interface("the mpi_f08 module");
}

#define REFUSED_F08_NAMES(name)                                                                              \
    ALIAS(refuse_f08, mpi_##name##_f08_);                                                                    \
    ALIAS(refuse_f08, mpi_##name##_f08ts_)
#endif

/* Calls the error handler, leaves the library, and returns the code for the application. */
int raise_to_f(int code, tenon_kind kind, uintptr_t handle) TENON_COLD;

/* In mpi_f08 the argument is optional. */
static inline void report(int *ierror, int code)
{
    if (ierror)
        *ierror = code;
}

static inline void *buffer_from_f(const void *buffer)
{
    if (tenon_unlikely(buffer == FORTRAN_BOTTOM))
        return TENON_BOTTOM;
    return buffer == FORTRAN_IN_PLACE ? TENON_IN_PLACE : (void *)buffer;
}

static inline void *memory_from_f(const void *memory)
{
    return memory == FORTRAN_BUFFER_AUTOMATIC ? TENON_BUFFER_AUTOMATIC : buffer_from_f(memory);
}

static inline void *memory_to_f(void *memory)
{
    return memory == TENON_BUFFER_AUTOMATIC ? FORTRAN_BUFFER_AUTOMATIC : memory;
}

static inline MPI_Status *status_from_f(const void *status)
{
    return status == FORTRAN_STATUS_IGNORE || status == FORTRAN_STATUSES_IGNORE ? NULL : (MPI_Status *)status;
}

static inline int *weights_from_f(const void *weights)
{
    if (weights == FORTRAN_UNWEIGHTED)
        return TENON_UNWEIGHTED;
    return weights == FORTRAN_WEIGHTS_EMPTY ? TENON_WEIGHTS_EMPTY : (int *)weights;
}

static inline int *errcodes_from_f(void *codes)
{
    return codes == FORTRAN_ERRCODES_IGNORE ? NULL : codes;
}

#define viewdisp_from_f viewdisp_from_c

/* Leaves TENON_UNDEFINED alone, whether it is an index or the count. */
static inline void indices_to_f(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] >= 0;
}

/* The room that C needs for a string of this length. Zero asks for the length alone. */
static inline int with_terminator(int length)
{
    return length > 0 && length < INT_MAX ? length + 1 : length;
}

/* These drop trailing blanks, and leading ones from commands and arguments. */
char *string_from_f(scratch_space *scratch, const char *text, size_t length, bool trim_start);
char **argv_from_f(scratch_space *scratch, const char *arguments, size_t length);
char **commands_from_f(scratch_space *scratch, const char *commands, size_t length, int count);
char ***argvs_from_f(scratch_space *scratch, const char *arguments, size_t length, int count);

/* Copies as much as fits, and pads with blanks. */
void string_to_f(char *to, size_t length, const char *text);

tenon_callback copy_fn_from_f(fortran_procedure *procedure);
tenon_callback delete_fn_from_f(fortran_procedure *procedure);
tenon_callback comm_copy_fn_from_f(fortran_procedure *procedure);
tenon_callback comm_delete_fn_from_f(fortran_procedure *procedure);
#define type_copy_fn_from_f comm_copy_fn_from_f
#define type_delete_fn_from_f comm_delete_fn_from_f
#define win_copy_fn_from_f comm_copy_fn_from_f
#define win_delete_fn_from_f comm_delete_fn_from_f

tenon_callback comm_errhandler_fn_from_f(fortran_procedure *procedure);
tenon_callback file_errhandler_fn_from_f(fortran_procedure *procedure);
tenon_callback session_errhandler_fn_from_f(fortran_procedure *procedure);
tenon_callback win_errhandler_fn_from_f(fortran_procedure *procedure);

tenon_callback user_fn_from_f(fortran_procedure *procedure);
tenon_callback user_fn_large_from_f(fortran_procedure *procedure);

tenon_callback query_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state);
tenon_callback free_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state);
tenon_callback cancel_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state);

tenon_callback conversion_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state);
tenon_callback conversion_fn_large_from_f(fortran_procedure *procedure, const MPI_Aint *state);
tenon_callback extent_fn_from_f(fortran_procedure *procedure, const MPI_Aint *state);
