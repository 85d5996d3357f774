/* A bsend component for testing the registry. NAME, PRIORITY and the faults are chosen when it is compiled.
 */
#include "base/memory.h"
#include "framework/bsend/bsend.h"
#include "mca/component.h"

#include <stdio.h>

#define TEXT_OF(word) #word
#define TEXT(word) TEXT_OF(word)

#ifndef PRIORITY
#define PRIORITY 1
#endif
#ifndef FRAMEWORK
#define FRAMEWORK bsend
#endif
#ifdef NEWER_ABI
#undef MCA_ABI_VERSION
#define MCA_ABI_VERSION 99
#endif

static bool flag;
static int number;
static int64_t size;
static const char *text;
static int colour;
static const mca_parameter_spec parameters[] = {
    MCA_BOOL("flag", &flag, "false", "A flag"),
    MCA_INT("number", &number, "7", -5, 100, "A number"),
    MCA_SIZE("size", &size, "4K", 0, INT64_MAX, "A size"),
    MCA_STRING("text", &text, "plain", "A text"),
    MCA_CHOICE("colour", &colour, "red", "red,green,blue", "A colour"),
#ifdef BAD_DEFAULT
    MCA_INT("depth", &number, "11", 0, 10, "A depth"),
#endif
    {0},
};

void function_of_a_later_release(void);

static mca_bsend_buffer *attach(void *address, int64_t bytes)
{
#ifdef UNRESOLVED
    function_of_a_later_release();
#endif
    printf("%s attach %lld: %d %d %lld %s %d\n", TEXT(NAME), (long long)bytes, flag, number, (long long)size,
           text, colour);
    return address;
}

static void *reserve(mca_bsend_buffer *buffer, int64_t bytes)
{
    (void)buffer;
    printf("%s reserve %lld\n", TEXT(NAME), (long long)bytes);
    return tenon_alloc(bytes);
}

static void release(mca_bsend_buffer *buffer, void *room, int64_t bytes)
{
    (void)buffer;
    printf("%s release %lld\n", TEXT(NAME), (long long)bytes);
    tenon_free(room);
}

static void detach(mca_bsend_buffer *buffer)
{
    (void)buffer;
    printf("%s detach\n", TEXT(NAME));
}

/* As if built against a later release, whose table has more slots. */
static const struct {
    mca_bsend_module known;
    void (*later_slot)(mca_bsend_buffer *buffer);
} table = {
    {.size = sizeof table,
     .attach = attach,
     .reserve = reserve,
#ifndef MISSING_SLOT
     .release = release,
#endif
     .detach = detach},
    detach,
};

#ifndef NO_DESCRIPTOR
#define EXPANDED_COMPONENT(...) MCA_COMPONENT(__VA_ARGS__)
EXPANDED_COMPONENT(FRAMEWORK, NAME, .priority = PRIORITY, .summary = "for tests", .parameters = parameters,
                   .table = &table);
#endif
