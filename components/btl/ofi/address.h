/* This host's IP addresses, and which of a peer's to try. */
#pragma once

#include "wire.h"

#include <netinet/in.h>

#pragma GCC visibility push(hidden)

typedef union ofi_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} ofi_socket_address;

/* Reads the interfaces. The two lists are the user's, and a bad one stops the job. */
void ofi_addresses_open(const char *include, const char *exclude);
void ofi_addresses_close(void);

/* The addresses that the user's lists permit, in turn; NULL after the last. */
const ofi_address *ofi_address_permitted(int index);

/* Fills in all but the addresses. */
void ofi_listing_init(ofi_listing *listing);

/* Keeps those of a peer's addresses that may reach it, the most promising first, and returns how many. */
int ofi_listing_choose(ofi_listing *theirs, int count, const ofi_listing *mine);

ofi_socket_address ofi_address_to_socket(const ofi_address *address);

/* This end of a socket, with its interface. */
ofi_address ofi_address_of_socket(int socket);

bool ofi_address_is_loopback(const ofi_address *address);
bool ofi_address_same_ip(const ofi_address *first, const ofi_address *second);

typedef struct ofi_address_text {
    char ip[INET6_ADDRSTRLEN];
} ofi_address_text;

ofi_address_text ofi_address_format(const ofi_address *address);

#pragma GCC visibility pop
