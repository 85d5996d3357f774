#include "core/comm/roster.h"

#include "base/map.h"
#include "core/comm/private.h"

bool tenon_roster_is_valid(const tenon_roster *roster, size_t bytes)
{
    if (bytes < sizeof *roster)
        return false;
    size_t left = bytes - sizeof *roster;
    if (roster->size < 1 || roster->size > INT32_MAX ||
        (size_t)roster->size > left / sizeof roster->entries[0])
        return false;
    left -= roster->size * sizeof roster->entries[0];

    tenon_map names = {0};
    for (int rank = 0; rank < roster->size; rank++) {
        const tenon_roster_entry *entry = &roster->entries[rank];
        if (entry->card_bytes > left || entry->context >= TENON_FIRST_MIXED_CONTEXT)
            break;
        left -= entry->card_bytes;
        tenon_map_add(&names, entry->name.job, (uint64_t)entry->name.rank)->value = &names;
    }
    bool is_valid = names.count == (size_t)roster->size && left == 0;
    tenon_map_clear(&names);
    return is_valid;
}
