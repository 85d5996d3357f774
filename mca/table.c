#include "mca/table.h"

#include <string.h>

static bool is_empty(const void *table, size_t offset)
{
    void *slot;
    memcpy(&slot, (const char *)table + offset, sizeof slot);
    return !slot;
}

const char *mca_table_complete(const mca_table_layout *layout, const void *given, void *complete)
{
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t) || given_size % sizeof(void *) != 0)
        return "size";

    memset(complete, 0, layout->size);
    memcpy(complete, given, given_size < layout->size ? given_size : layout->size);
    *(size_t *)complete = layout->size;

    for (const mca_slot *slot = layout->required; slot && slot->name; slot++)
        if (is_empty(complete, slot->offset))
            return slot->name;
    if (layout->defaults)
        for (size_t offset = sizeof(size_t); offset < layout->size; offset += sizeof(void *))
            if (is_empty(complete, offset))
                memcpy((char *)complete + offset, (const char *)layout->defaults + offset, sizeof(void *));
    return NULL;
}
