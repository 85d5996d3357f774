#pragma once

#include "core/runtime/peer.h"
#include "core/runtime/runtime.h"

/* What is known of one peer. It exists from the first use of the peer's card. */
typedef struct tenon_peer {
    void *card;
    size_t card_bytes;
    tenon_route route;
    char *failure;
    int holders;
    bool is_released; /* it has had holders */
    bool has_parted;
} tenon_peer;

bool tenon_peer_knows_other_jobs(void);
bool tenon_transports_have_unsent(void);

/* Makes the record if need be. It never moves. */
tenon_peer *tenon_peer_record(int peer);

/* Makes this process's card, before any component adds to it. */
void tenon_peer_open(void);
void tenon_peer_close(void);

/* Stops the job if the peer, whose card is known, has chosen another pml. */
void tenon_peer_check_pml(int peer);

/* The start of a card. Entries follow, each a tenon_card_entry and its value, padded to 8 bytes. */
typedef struct tenon_card {
    tenon_name name;
    tenon_key key;
    char host[72];
} tenon_card;

typedef struct tenon_card_entry {
    char name[28];
    uint32_t bytes;
} tenon_card_entry;

bool tenon_card_is_valid(const void *card, size_t bytes);
const void *tenon_card_find(const void *card, size_t card_bytes, const char *name, size_t *bytes);

/* Returns a new card with this entry added or replaced, and updates `*card_bytes`. */
void *tenon_card_with(const void *card, size_t *card_bytes, const char *name, const void *value,
                      size_t bytes);

/* Prints what mpiexec --explain asks for, once every card has been published. */
void tenon_runtime_explain(void);
