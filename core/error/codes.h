/* Error classes, codes and their strings, the program's own included. Tenon's codes are all classes.
 * These work whether or not the library is open. */
#pragma once

#include "core/error/error.h"

/* The value of the attribute MPI_LASTUSEDCODE. The address never changes. */
int *tenon_error_last_used_code(void);

/* The general text of a code, or NULL if there is no such code. */
const char *tenon_error_code_text(int code);

int tenon_error_class(int code, int *error_class);
int tenon_error_string(int code, char *text, int *length);
int tenon_add_error_class(int *error_class);
int tenon_add_error_code(int error_class, int *code);
int tenon_add_error_string(int code, const char *text);
int tenon_remove_error_class(int error_class);
int tenon_remove_error_code(int code);
int tenon_remove_error_string(int code);
