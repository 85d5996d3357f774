/* Talks to Valgrind or AddressSanitizer, linking to neither. */
#include "components/pml/memcheck/memcheck.h"

#include "base/memory.h"

#include <dlfcn.h>

/* Valgrind's requests all answer 0 when it is not running, which stands in for them where it is not
 * installed. */
#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#define ASK_VALGRIND(request, ...) VALGRIND_##request(__VA_ARGS__)
#else
#define ASK_VALGRIND(request, ...) no_answer(__VA_ARGS__)
static int no_answer(const void *start, ...)
{
    (void)start;
    return 0;
}
#endif

static checker tool;

static struct {
    void (*poison)(const void *start, size_t bytes);
    void (*unpoison)(const void *start, size_t bytes);
    void *(*first_poisoned)(const void *start, size_t bytes);
    void (*describe)(void *address);
    void (*print_stack)(void);
} sanitizer;

checker tool_find(void)
{
    /* Valgrind's other tools, such as its profilers, do not answer this request. */
    char probe = 0;
    char validity;
    if (ASK_VALGRIND(GET_VBITS, &probe, &validity, 1) == 1)
        return tool = VALGRIND;

    sanitizer.poison = dlsym(RTLD_DEFAULT, "__asan_poison_memory_region");
    if (!sanitizer.poison)
        return tool = NO_CHECKER;
    sanitizer.unpoison = dlsym(RTLD_DEFAULT, "__asan_unpoison_memory_region");
    sanitizer.first_poisoned = dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned");
    sanitizer.describe = dlsym(RTLD_DEFAULT, "__asan_describe_address");
    sanitizer.print_stack = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace");
    return tool = ADDRESS_SANITIZER;
}

bool tool_is_addressable(const char *start, int64_t bytes)
{
    if (tool != ADDRESS_SANITIZER)
        return ASK_VALGRIND(CHECK_MEM_IS_ADDRESSABLE, start, bytes) == 0;
    void *bad = sanitizer.first_poisoned(start, bytes);
    if (bad) {
        sanitizer.print_stack();
        sanitizer.describe(bad);
    }
    return !bad;
}

bool tool_is_defined(const char *start, int64_t bytes)
{
    return ASK_VALGRIND(CHECK_MEM_IS_DEFINED, start, bytes) == 0;
}

void *tool_forbid(const char *start, int64_t bytes)
{
    if (tool == ADDRESS_SANITIZER)
        sanitizer.poison(start, bytes);
    if (tool != VALGRIND)
        return NULL;

    /* What a short or cancelled message leaves untouched must stay as defined, or undefined, as it was. */
    void *validity = tenon_alloc(bytes);
    (void)ASK_VALGRIND(GET_VBITS, start, validity, bytes);
    (void)ASK_VALGRIND(MAKE_MEM_NOACCESS, start, bytes);
    return validity;
}

void tool_allow(const char *start, int64_t bytes, void *saved)
{
    if (tool == ADDRESS_SANITIZER)
        sanitizer.unpoison(start, bytes);
    if (tool != VALGRIND)
        return;
    (void)ASK_VALGRIND(MAKE_MEM_UNDEFINED, start, bytes);
    (void)ASK_VALGRIND(SET_VBITS, start, saved, bytes);
    tenon_free(saved);
}

void tool_define(const char *start, int64_t bytes)
{
    (void)ASK_VALGRIND(MAKE_MEM_DEFINED_IF_ADDRESSABLE, start, bytes);
}
