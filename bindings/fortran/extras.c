/* The Fortran procedures that no row of the table can describe. */
#include "bindings/fortran/entry.h"

#include <string.h>

int raise_to_f(int code, tenon_kind kind, uintptr_t handle)
{
    return errorcode_to_f(tenon_error_raise_and_leave(code, kind, handle));
}

/* These work by being calls: one that a profiler can intercept, and one that the compiler cannot see into. */
static void do_nothing(const void *argument)
{
    (void)argument;
}
FORTRAN_NAMES(do_nothing, pcontrol, PCONTROL, Pcontrol);
FORTRAN_NAMES(do_nothing, f_sync_reg, F_SYNC_REG, F_sync_reg);

#if ABI_IS_STANDARD
F08_NAMES(do_nothing, pcontrol_f08, PCONTROL_F08, Pcontrol_f08);
F08_NAMES(do_nothing, f_sync_reg_f08ts, F_SYNC_REG_F08TS, F_sync_reg_f08ts);

static void size_of(const fortran_array *x, int *size, int *ierror)
{
    *size = (int)x->element_bytes;
    report(ierror, MPI_SUCCESS);
}
F08_NAMES(size_of, sizeof_fts, SIZEOF_FTS, Sizeof_fts);
F08_NAMES(size_of, sizeof_f08ts, SIZEOF_F08TS, Sizeof_f08ts);
#endif

static void copy_status(const void *from, void *to, int *ierror)
{
    if (status_from_f(from) && status_from_f(to)) {
        memmove(to, from, sizeof(MPI_Status));
        report(ierror, MPI_SUCCESS);
        return;
    }
    tenon_call_enter("MPI_Status_f2f08 or MPI_Status_f082f");
    int code = tenon_error(TENON_ERR_ARG, "an ignored status cannot be converted");
    report(ierror, raise_to_f(code, TENON_KIND_COMM, TENON_COMM_NULL));
}
FORTRAN_NAMES(copy_status, status_f2f08, STATUS_F2F08, Status_f2f08);
FORTRAN_NAMES(copy_status, status_f082f, STATUS_F082F, Status_f082f);
F08_NAMES(copy_status, status_f2f08_f08, STATUS_F2F08_F08, Status_f2f08_f08);
F08_NAMES(copy_status, status_f082f_f08, STATUS_F082F_F08, Status_f082f_f08);

/* Never called: callbacks.c recognises its address. */
static void no_conversion(void)
{
}
CALLBACK_NAMES(no_conversion, mpi_conversion_fn_null, MPI_CONVERSION_FN_NULL);
CALLBACK_NAMES(no_conversion, mpi_conversion_fn_null_c, MPI_CONVERSION_FN_NULL_C);
