/* Preloaded, this fails the allocation number $FAIL_AT among those that libtenon makes. With $FAIL_AT=0 it
 * fails none, and prints how many there were. */
#include <dlfcn.h>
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
    return ++count == atol(getenv("FAIL_AT"));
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

__attribute__((destructor)) static void report(void)
{
    if (atol(getenv("FAIL_AT")) == 0)
        printf("allocations: %ld\n", count);
}
