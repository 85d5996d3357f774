/* The C procedures and variables that no row of the table can describe, and helpers of those that it can. */
#include "bindings/c/entry.h"

#include <stdio.h>
#include <string.h>

/* Fortran compilers align common blocks for their widest vectors. Left in .bss, these would let the linker
 * give each Fortran library blocks of its own, whose sentinels nobody recognises once it is loaded by dlopen.
 */
#define DEFINE_COMMON_BLOCK(name, bytes) _Alignas(64) char name[bytes] __attribute__((section(".data")));
ABI_COMMON_BLOCKS(DEFINE_COMMON_BLOCK)

EXPORTED MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)FORTRAN_STATUS_IGNORE;
EXPORTED MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)FORTRAN_STATUSES_IGNORE;
EXPORTED MPI_F08_status *MPI_F08_STATUS_IGNORE = (MPI_F08_status *)FORTRAN_STATUS_IGNORE;
EXPORTED MPI_F08_status *MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)FORTRAN_STATUSES_IGNORE;

int raise_to_c(int code, tenon_kind kind, uintptr_t handle)
{
    return errorcode_to_c(tenon_error_raise_and_leave(code, kind, handle));
}

void string_to_c(char *to, size_t room, const char *text)
{
    snprintf(to, room, "%s", text);
}

/* Only a profiler gives this call a meaning. */
static int pcontrol(int level, ...)
{
    (void)level;
    return MPI_SUCCESS;
}
C_NAMES(pcontrol, Pcontrol);

static bool is_ignored(const void *status)
{
    return !status || status == MPI_STATUS_IGNORE || status == (MPI_Fint *)FORTRAN_STATUS_IGNORE ||
           status == (MPI_Fint *)FORTRAN_STATUSES_IGNORE;
}

/* In every ABI a status has the same layout in C and in Fortran. */
static int copy_status(const char *procedure, const void *from, void *to)
{
    if (!is_ignored(from) && !is_ignored(to)) {
        memmove(to, from, sizeof(MPI_Status));
        return MPI_SUCCESS;
    }
    tenon_call_enter(procedure);
    int code = tenon_error(TENON_ERR_ARG, "a null or ignored status cannot be converted");
    return raise_to_c(code, TENON_KIND_COMM, TENON_COMM_NULL);
}

#define STATUS_CONVERSION(name)                                                                              \
    static int name(const void *from, void *to)                                                              \
    {                                                                                                        \
        return copy_status("MPI_" #name, from, to);                                                          \
    }                                                                                                        \
    C_NAMES(name, name)

STATUS_CONVERSION(Status_c2f);
STATUS_CONVERSION(Status_f2c);
STATUS_CONVERSION(Status_c2f08);
STATUS_CONVERSION(Status_f082c);
STATUS_CONVERSION(Status_f2f08);
STATUS_CONVERSION(Status_f082f);
