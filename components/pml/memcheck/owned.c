/* The runs of bytes that pending receives own. They never overlap, so a search tree in which overlapping runs
 * compare equal finds the owner of any byte. */
#include "components/pml/memcheck/memcheck.h"

#include "base/memory.h"
#include "base/message.h"

#include <search.h>

struct claim {
    const char *start;
    int64_t bytes;
    const tenon_transfer *owner;
    void *saved;
    claim *next;
};

static void *tree;

static int compare_places(const void *first, const void *second)
{
    const claim *a = first;
    const claim *b = second;
    if ((uintptr_t)a->start + a->bytes <= (uintptr_t)b->start)
        return -1;
    return (uintptr_t)b->start + b->bytes <= (uintptr_t)a->start;
}

const tenon_transfer *owned_by(const char *start, int64_t bytes)
{
    claim **found = tfind(&(claim){.start = start, .bytes = bytes}, &tree, compare_places);
    return found ? (*found)->owner : NULL;
}

void owned_claim(claim **claims, const tenon_transfer *owner, const char *start, int64_t bytes)
{
    claim *added = tenon_alloc(sizeof *added);
    *added = (claim){start, bytes, owner, tool_forbid(start, bytes), *claims};
    *claims = added;
    if (!tsearch(added, &tree, compare_places))
        tenon_fatal("memcheck: out of memory");
}

void owned_release(claim **claims)
{
    while (*claims) {
        claim *released = *claims;
        *claims = released->next;
        tdelete(released, &tree, compare_places);
        tool_allow(released->start, released->bytes, released->saved);
        tenon_free(released);
    }
}
