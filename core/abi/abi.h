/* The queries of the standard ABI. Tenon knows its Fortran compiler's types, so they cannot be set. */
#pragma once

#include "core/info/info.h"

/* The binding gives its own version, which is -1 in a vendor's ABI. */
int tenon_abi_get_version(int *major, int *minor, int binding_major, int binding_minor);
int tenon_abi_get_info(tenon_info **info);
int tenon_abi_get_fortran_info(tenon_info **info);
int tenon_abi_get_fortran_booleans(int bytes, void *true_value, void *false_value, int *is_set);
int tenon_abi_set_fortran(void);
