#include "wire.h"

#include <string.h>

bool ofi_packet_is_valid(const void *packet, size_t bytes)
{
    if (bytes > OFI_PACKET_LIMIT)
        return false;
    size_t offset = sizeof(ofi_packet_head);
    while (offset + sizeof(ofi_record) <= bytes) {
        const ofi_record *record = (const ofi_record *)((const char *)packet + offset);
        if (record->bytes > OFI_FRAGMENT_LIMIT)
            return false;
        offset += ofi_record_size(record->bytes);
    }
    return offset == bytes;
}

static bool address_is_valid(const ofi_address *address)
{
    return address->is_ipv6 <= 1 && address->prefix_bits <= (address->is_ipv6 ? 128 : 32) &&
           memchr(address->interface, 0, sizeof address->interface);
}

int ofi_note_decode(const void *input, size_t bytes, ofi_note *note)
{
    const uint64_t magic = OFI_NOTE_MAGIC;
    if (bytes >= sizeof magic && memcmp(input, &magic, sizeof magic) != 0)
        return -1;
    if (bytes < sizeof *note)
        return 0;
    memcpy(note, input, sizeof *note);
    if (note->kind >= OFI_NOTE_KINDS || note->card_bytes > TENON_CARD_LIMIT ||
        note->address_bytes > sizeof note->address || !memchr(note->provider, 0, sizeof note->provider) ||
        !address_is_valid(&note->from))
        return -1;
    size_t length = sizeof *note + note->card_bytes;
    return bytes < length ? 0 : (int)length;
}

int ofi_listing_decode(const void *entry, size_t bytes, ofi_listing *listing)
{
    const size_t start = offsetof(ofi_listing, addresses);
    if (bytes < start || bytes > sizeof *listing || (bytes - start) % sizeof(ofi_address) != 0)
        return -1;
    memcpy(listing, entry, bytes);
    int count = (int)((bytes - start) / sizeof(ofi_address));
    for (int i = 0; i < count; i++) {
        if (!address_is_valid(&listing->addresses[i]))
            return -1;
    }
    return count;
}
