/* The format of a card. Cards come from other processes, so nothing in one is trusted until checked. */
#include "base/memory.h"
#include "base/message.h"
#include "core/runtime/private.h"

#include <string.h>

static size_t entry_size(size_t value_bytes)
{
    return sizeof(tenon_card_entry) + tenon_round_up((int64_t)value_bytes, 8);
}

static tenon_card_entry entry_at(const void *card, size_t offset)
{
    tenon_card_entry entry;
    memcpy(&entry, (const char *)card + offset, sizeof entry);
    return entry;
}

bool tenon_card_is_valid(const void *card, size_t bytes)
{
    tenon_card head;
    if (bytes < sizeof head || bytes > TENON_CARD_LIMIT)
        return false;
    memcpy(&head, card, sizeof head);
    if (head.name.rank < 0 || head.name.rank > INT32_MAX || !memchr(head.host, 0, sizeof head.host))
        return false;

    size_t offset = sizeof head;
    while (offset + sizeof(tenon_card_entry) <= bytes) {
        tenon_card_entry entry = entry_at(card, offset);
        if (entry.bytes > bytes || !memchr(entry.name, 0, sizeof entry.name))
            return false;
        offset += entry_size(entry.bytes);
    }
    return offset == bytes;
}

const void *tenon_card_find(const void *card, size_t card_bytes, const char *name, size_t *bytes)
{
    for (size_t offset = sizeof(tenon_card); offset < card_bytes;) {
        tenon_card_entry entry = entry_at(card, offset);
        if (strcmp(entry.name, name) == 0) {
            if (bytes)
                *bytes = entry.bytes;
            return (const char *)card + offset + sizeof entry;
        }
        offset += entry_size(entry.bytes);
    }
    return NULL;
}

void *tenon_card_with(const void *card, size_t *card_bytes, const char *name, const void *value, size_t bytes)
{
    char *fresh = tenon_alloc_zeroed(1, *card_bytes + entry_size(bytes));
    size_t used = sizeof(tenon_card);
    memcpy(fresh, card, used);
    for (size_t offset = used; offset < *card_bytes;) {
        tenon_card_entry entry = entry_at(card, offset);
        size_t size = entry_size(entry.bytes);
        if (strcmp(entry.name, name) != 0) {
            memcpy(fresh + used, (const char *)card + offset, size);
            used += size;
        }
        offset += size;
    }

    tenon_card_entry added = {.bytes = (uint32_t)bytes};
    if (strlen(name) >= sizeof added.name || used + entry_size(bytes) > TENON_CARD_LIMIT)
        tenon_fatal("the address \"%s\" does not fit: a name has at most %zu characters, and a card %d bytes",
                    name, sizeof added.name - 1, TENON_CARD_LIMIT);
    memcpy(added.name, name, strlen(name) + 1);
    memcpy(fresh + used, &added, sizeof added);
    memcpy(fresh + used + sizeof added, value, bytes);
    *card_bytes = used + entry_size(bytes);
    return fresh;
}
