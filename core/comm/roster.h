/* The list of a group's processes, as one leader sends it to another. */
#pragma once

#include "core/runtime/peer.h"

typedef struct tenon_roster_entry {
    tenon_name name;
    uint64_t context;
    uint64_t card_bytes; /* 0 if the other side knows this process */
} tenon_roster_entry;

/* The members' cards follow the entries, one after another. */
typedef struct tenon_roster {
    int64_t size;
    tenon_roster_entry entries[];
} tenon_roster;

/* Whether these bytes are a whole roster of distinct processes, with ids that a process could have reserved.
 */
bool tenon_roster_is_valid(const tenon_roster *roster, size_t bytes);
