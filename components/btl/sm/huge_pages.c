/* The kernel copies between processes twice as fast from huge pages, since it pins each page that it touches.
 * So memory that large messages keep using is collapsed into them. The program cannot tell: contents and
 * addresses stay, and only memory that is wholly resident already is taken. */
#include "sm.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    HUGE_BYTES = 2 << 20,
    TRACKED_REGIONS = 2048,
    /* Collapsing costs about what it saves on this many messages. */
    WORTHWHILE_USES = 4,
    /* The memory may have been unmapped and replaced since, so the count starts again. */
    USES_PER_ATTEMPT = 1024
};

static struct region {
    uint32_t number;
    uint32_t uses;
} regions[TRACKED_REGIONS];

static bool site_allows_huge_pages(void)
{
    char setting[64] = "";
    int file = open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool allows = read(file, setting, sizeof setting - 1) > 0 && !strstr(setting, "[never]");
    close(file);
    return allows && getpagesize() == SM_PAGE;
}

static void collapse(void *start)
{
    static bool has_asked;
    if (!has_asked)
        sm_settings.huge_pages = site_allows_huge_pages();
    has_asked = true;

    unsigned char resident[HUGE_BYTES / SM_PAGE];
    if (!sm_settings.huge_pages || mincore(start, HUGE_BYTES, resident) != 0)
        return;
    for (size_t page = 0; page < sizeof resident; page++) {
        if (!(resident[page] & 1))
            return;
    }
    /* With none free, each attempt would stall to compact memory. */
    if (madvise(start, HUGE_BYTES, MADV_COLLAPSE) != 0 && errno == ENOMEM)
        sm_settings.huge_pages = false;
}

void sm_note_kernel_copy(const void *buffer, size_t bytes)
{
    uintptr_t last = ((uintptr_t)buffer + bytes - 1) / HUGE_BYTES;
    for (uintptr_t number = (uintptr_t)buffer / HUGE_BYTES; sm_settings.huge_pages && number <= last;
         number++) {
        struct region *region = &regions[number % TRACKED_REGIONS];
        if (region->number != (uint32_t)number)
            *region = (struct region){.number = (uint32_t)number};
        if (++region->uses % USES_PER_ATTEMPT == WORTHWHILE_USES)
            collapse((void *)(number * HUGE_BYTES));
    }
}
