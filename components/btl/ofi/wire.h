/* What travels between processes, and its decoding. Nothing from the wire is used before it has passed here.
 */
#pragma once

#include "core/runtime/peer.h"

#pragma GCC visibility push(hidden)

/* A packet is one libfabric message: a head, then any number of records. */
typedef struct ofi_packet_head {
    uint64_t token; /* the secret that the receiver chose for this link */
    uint32_t link;  /* the receiver's number for it */
    uint32_t sequence;
} ofi_packet_head;

/* One fragment. Its payload follows, padded to 8 bytes. */
typedef struct ofi_record {
    mca_btl_header header;
    uint64_t bytes;
} ofi_record;

/* The same in every process, since providers fail badly when a message overflows its buffer. */
enum {
    OFI_FRAGMENT_LIMIT = 128 * 1024,
    OFI_PACKET_LIMIT = sizeof(ofi_packet_head) + sizeof(ofi_record) + OFI_FRAGMENT_LIMIT
};

static inline size_t ofi_record_size(size_t payload_bytes)
{
    return sizeof(ofi_record) + tenon_round_up((int64_t)payload_bytes, 8);
}

/* Whether a packet, aligned to 8 bytes, consists of a head and whole records. */
bool ofi_packet_is_valid(const void *packet, size_t bytes);

/* An IP address of an interface, and the port on which a process listens there. */
typedef struct ofi_address {
    unsigned char ip[16];
    char interface[16];
    uint16_t port;
    uint8_t is_ipv6;
    uint8_t prefix_bits;
} ofi_address;

/* Notes go over a link's TCP connection. */
typedef enum ofi_note_kind {
    OFI_NOTE_HELLO,    /* opens a link; the caller's card follows */
    OFI_NOTE_WELCOME,  /* accepts it */
    OFI_NOTE_CROSSED,  /* declines it, because the other side's own call takes precedence */
    OFI_NOTE_RECEIVED, /* `packets` have arrived, so their sender may exit */
    OFI_NOTE_GOODBYE,  /* ends the link once `packets` have arrived; closing the connection answers it */
    OFI_NOTE_KINDS
} ofi_note_kind;

/* Also tells versions of the protocol and byte orders apart. */
#define OFI_NOTE_MAGIC UINT64_C(0x54656e6f6e4f6601)

typedef struct ofi_note {
    uint64_t magic;
    uint32_t kind;
    uint32_t packets;
    /* The rest is for hello and welcome. */
    tenon_key key;  /* the recipient's */
    uint64_t token; /* these two are for the heads of packets to the note's sender */
    uint32_t link;
    uint16_t card_bytes;
    uint16_t address_bytes;
    ofi_address from;
    char provider[36];
    unsigned char address[128];
} ofi_note;

enum { OFI_NOTE_LIMIT = sizeof(ofi_note) + TENON_CARD_LIMIT };

/* Returns the length of the note that starts `input`, 0 if more is needed, or -1 if it is no note. */
int ofi_note_decode(const void *input, size_t bytes, ofi_note *note);

enum { OFI_ADDRESS_LIMIT = 24 };

/* A process's entry in its card, cut off after the last address. */
typedef struct ofi_listing {
    /* Equal for processes that share a kernel and a network namespace, and so a loopback interface. */
    char boot[40];
    uint64_t namespace;
    ofi_address addresses[OFI_ADDRESS_LIMIT];
} ofi_listing;

/* Returns the number of addresses, or -1 if the entry is malformed. */
int ofi_listing_decode(const void *entry, size_t bytes, ofi_listing *listing);

#pragma GCC visibility pop
