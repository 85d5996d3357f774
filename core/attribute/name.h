/* The names that programs give to objects. */
#pragma once

#include "base/memory.h"
#include "framework/constants.h"

#include <string.h>

/* Stores an allocated copy, cut to the standard's limit and without trailing blanks. */
static inline void tenon_name_set(char **stored, const char *name)
{
    size_t length = strnlen(name, TENON_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    *stored = tenon_resize(*stored, length + 1, 1);
    memcpy(*stored, name, length);
    (*stored)[length] = '\0';
}

/* `stored` is NULL for an object without a name. */
static inline void tenon_name_get(const char *stored, char *name, int *length)
{
    *length = (int)(stpcpy(name, stored ? stored : "") - name);
}
