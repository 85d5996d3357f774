#include "core/abi/abi.h"

#include "core/error/error.h"

#include <stdio.h>
#include <string.h>

int tenon_abi_get_version(int *major, int *minor, int binding_major, int binding_minor)
{
    *major = binding_major;
    *minor = binding_minor;
    return TENON_SUCCESS;
}

int tenon_abi_get_info(tenon_info **info)
{
    tenon_info_create(info);
    tenon_info_put_number(*info, "mpi_aint_size", sizeof(intptr_t));
    tenon_info_put_number(*info, "mpi_count_size", sizeof(int64_t));
    tenon_info_put_number(*info, "mpi_offset_size", sizeof(int64_t));
    return TENON_SUCCESS;
}

int tenon_abi_get_fortran_info(tenon_info **info)
{
    static const char *const optional_types[] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",      "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",          "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex",
    };
    tenon_info_create(info);
    tenon_info_put_number(*info, "mpi_logical_size", sizeof(int));
    tenon_info_put_number(*info, "mpi_integer_size", sizeof(int));
    tenon_info_put_number(*info, "mpi_real_size", sizeof(float));
    tenon_info_put_number(*info, "mpi_double_precision_size", sizeof(double));
    for (size_t i = 0; i < tenon_array_length(optional_types); i++) {
        char key[64];
        snprintf(key, sizeof key, "mpi_%s_supported", optional_types[i]);
        tenon_info_put(*info, key, "true");
    }
    return TENON_SUCCESS;
}

int tenon_abi_get_fortran_booleans(int bytes, void *true_value, void *false_value, int *is_set)
{
    if (bytes < 1 || bytes > 16 || (bytes & (bytes - 1)))
        return tenon_error(TENON_ERR_ARG, "no Fortran LOGICAL has %d bytes", bytes);
    memset(false_value, 0, bytes);
    memset(true_value, 0, bytes);
    ((char *)true_value)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : bytes - 1] = 1;
    *is_set = 1;
    return TENON_SUCCESS;
}

int tenon_abi_set_fortran(void)
{
    return tenon_error(TENON_ERR_ABI,
                       "Tenon's Fortran types are fixed; ask for them with MPI_Abi_get_fortran_info");
}
