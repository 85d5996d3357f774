/* Open addressing with linear probing, at most half full. */
#include "base/map.h"
#include "base/memory.h"

static inline size_t home_of(const tenon_map *map, uint64_t first, uint64_t second)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (first * golden + second) * golden;
    return (mixed >> (64 - __builtin_ctzll(map->capacity)));
}

/* Returns the key's entry, or the empty one where it belongs. */
static inline tenon_map_entry *probe(const tenon_map *map, uint64_t first, uint64_t second)
{
    for (size_t at = home_of(map, first, second);; at = (at + 1) & (map->capacity - 1)) {
        tenon_map_entry *entry = &map->entries[at];
        if (!entry->value || (entry->first == first && entry->second == second))
            return entry;
    }
}

static TENON_COLD void grow(tenon_map *map)
{
    tenon_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = tenon_alloc_zeroed(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value)
            *probe(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    }
    tenon_free(old.entries);
}

tenon_map_entry *tenon_map_find(const tenon_map *map, uint64_t first, uint64_t second)
{
    if (map->count == 0)
        return NULL;
    tenon_map_entry *entry = probe(map, first, second);
    return entry->value ? entry : NULL;
}

tenon_map_entry *tenon_map_add(tenon_map *map, uint64_t first, uint64_t second)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    tenon_map_entry *entry = probe(map, first, second);
    if (!entry->value) {
        entry->first = first;
        entry->second = second;
        map->count++;
    }
    return entry;
}

void tenon_map_remove(tenon_map *map, tenon_map_entry *entry)
{
    size_t mask = map->capacity - 1;
    size_t hole = entry - map->entries;
    /* Moves back each later entry whose search would otherwise stop at the hole. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        size_t home = home_of(map, map->entries[at].first, map->entries[at].second);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
}

void tenon_map_clear(tenon_map *map)
{
    tenon_free(map->entries);
    *map = (tenon_map){0};
}
