/* A hash map from a pair of words to a pointer that is not null. A zeroed map is empty. */
#pragma once

#include "base/compiler.h"

typedef struct tenon_map_entry {
    uint64_t first;
    uint64_t second;
    void *value;
} tenon_map_entry;

typedef struct tenon_map {
    tenon_map_entry *entries;
    size_t capacity;
    size_t count;
} tenon_map;

/* Returns the entry, or NULL. Entries move when another is added or removed. */
tenon_map_entry *tenon_map_find(const tenon_map *map, uint64_t first, uint64_t second);

/* Finds or adds the entry. A new one has a null value, which the caller must replace at once. */
tenon_map_entry *tenon_map_add(tenon_map *map, uint64_t first, uint64_t second);

void tenon_map_remove(tenon_map *map, tenon_map_entry *entry);

/* Empties the map and frees its memory. */
void tenon_map_clear(tenon_map *map);
