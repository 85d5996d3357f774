/* Preloaded, this fails the allocation number $FAIL_AT among those that libtenon makes. With $FAIL_AT=0 it
 * fails none, and prints each one's number and where it was asked for. */
#include <dlfcn.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

static long count;

static bool fails(void *caller)
{
    Dl_info found;
    if (!dladdr(caller, &found) || !strstr(found.dli_fname, "libtenon"))
        return false;
    long failing = atol(getenv("FAIL_AT"));
    count++;
    if (failing == 0) {
        /* This function, the wrapper, base/memory.c, and two callers. */
        void *frames[5] = {0};
        backtrace(frames, 5);
        dprintf(1, "allocation %ld from %p,%p\n", count, frames[3], frames[4]);
    }
    return count == failing;
}

#define UNLESS_FAILING(allocation) (fails(__builtin_return_address(0)) ? NULL : (allocation))

void *malloc(size_t bytes)
{
    return UNLESS_FAILING(__libc_malloc(bytes));
}

void *calloc(size_t items, size_t bytes)
{
    return UNLESS_FAILING(__libc_calloc(items, bytes));
}

void *reallocarray(void *memory, size_t items, size_t bytes)
{
    return UNLESS_FAILING(__libc_realloc(memory, items * bytes));
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return UNLESS_FAILING(__libc_memalign(alignment, bytes));
}

int vasprintf(char **text, const char *format, va_list arguments)
{
    int (*real)(char **, const char *, va_list) = dlsym(RTLD_NEXT, "vasprintf");
    return fails(__builtin_return_address(0)) ? -1 : real(text, format, arguments);
}
