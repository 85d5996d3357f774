#include "components/rte/pmi/host_map.h"

#include "base/map.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_HOST, HOST_COUNT, RANKS_EACH, BLOCK_NUMBERS };

/* Returns the text after the block, or NULL if there is no block. */
static const char *read_block(const char *text, int64_t block[BLOCK_NUMBERS])
{
    if (strncmp(text, ",(", 2) != 0)
        return NULL;
    text += 2;
    for (int i = 0; i < BLOCK_NUMBERS; i++) {
        char *end = NULL;
        block[i] = strtoll(text, &end, 10);
        if (end == text || *end != ",,)"[i] || block[i] < (i != FIRST_HOST) || block[i] > INT32_MAX)
            return NULL;
        text = end + 1;
    }
    return text;
}

static int number_host(tenon_map *numbers, int64_t host)
{
    tenon_map_entry *entry = tenon_map_add(numbers, host, 0);
    if (!entry->value)
        entry->value = (void *)(uintptr_t)numbers->count;
    return (int)(uintptr_t)entry->value - 1;
}

int *host_map_read(const char *text, int size)
{
    static const char start[] = "(vector";
    int *hosts = tenon_alloc_zeroed(size, sizeof *hosts);
    tenon_map numbers = {0};
    int placed = 0;
    int64_t block[BLOCK_NUMBERS];
    text = strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : "";
    while ((text = read_block(text, block)))
        for (int64_t i = 0; i < block[HOST_COUNT] * block[RANKS_EACH] && placed < size; i++)
            hosts[placed++] = number_host(&numbers, block[FIRST_HOST] + i / block[RANKS_EACH]);
    tenon_map_clear(&numbers);

    for (int rank = placed; rank < size; rank++)
        hosts[rank] = placed ? hosts[rank % placed] : rank;
    return hosts;
}
