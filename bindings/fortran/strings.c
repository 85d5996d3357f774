/* Fortran's blank-padded strings. */
#include "bindings/fortran/entry.h"

#include "base/message.h"

#include <string.h>

static void *take(scratch_space *scratch, size_t count, size_t bytes_each)
{
    void *memory = scratch_take(scratch, (int64_t)count, bytes_each);
    if (!memory)
        tenon_fatal("%s: out of memory for the strings of this call", tenon_this_call.name);
    return memory;
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

char *string_from_f(scratch_space *scratch, const char *text, size_t length, bool trim_start)
{
    length = trimmed_length(text, length);
    for (; trim_start && length > 0 && *text == ' '; length--)
        text++;
    char *copy = take(scratch, length + 1, 1);
    memcpy(copy, text, length);
    copy[length] = 0;
    return copy;
}

void string_to_f(char *to, size_t length, const char *text)
{
    size_t used = strnlen(text, length);
    memcpy(to, text, used);
    memset(to + used, ' ', length - used);
}

/* A list that ends with NULL, of strings that lie `step` bytes apart. */
static char **list_from_f(scratch_space *scratch, const char *first, size_t length, size_t step, size_t count)
{
    char **list = take(scratch, count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = string_from_f(scratch, first + i * step, length, true);
    list[count] = NULL;
    return list;
}

/* The first blank string ends the arguments. */
static char **arguments_from_f(scratch_space *scratch, const char *first, size_t length, size_t step)
{
    size_t count = 0;
    while (trimmed_length(first + count * step, length) > 0)
        count++;
    return list_from_f(scratch, first, length, step, count);
}

char **argv_from_f(scratch_space *scratch, const char *arguments, size_t length)
{
    return arguments == FORTRAN_ARGV_NULL ? NULL : arguments_from_f(scratch, arguments, length, length);
}

char **commands_from_f(scratch_space *scratch, const char *commands, size_t length, int count)
{
    return list_from_f(scratch, commands, length, length, tenon_max(count, 0));
}

/* Element (i, j) of the array is the j-th argument of the i-th command. */
char ***argvs_from_f(scratch_space *scratch, const char *arguments, size_t length, int count)
{
    if (arguments == FORTRAN_ARGVS_NULL)
        return NULL;
    char ***lists = take(scratch, tenon_max(count, 0), sizeof *lists);
    for (int i = 0; i < count; i++)
        lists[i] = arguments_from_f(scratch, arguments + i * length, length, count * length);
    return lists;
}
