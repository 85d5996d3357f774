/* The names of ports. */
#include "base/hash.h"
#include "base/memory.h"
#include "components/dpm/direct/direct.h"
#include "core/error/error.h"
#include "framework/rte/channel.h"

#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

static size_t used_bytes(const direct_address *address)
{
    return offsetof(direct_address, host_addresses) + address->host_address_count * sizeof(struct in_addr);
}

/* With it, a mistyped name fails at once, instead of waiting on whatever it happens to name. */
static uint64_t checksum_of(const direct_address *address)
{
    return tenon_hash_bytes(&address->id, used_bytes(address) - offsetof(direct_address, id));
}

void direct_address_write(const direct_address *address, char *text, size_t room)
{
    direct_address sealed = *address;
    sealed.checksum = checksum_of(address);
    char *digits = mca_channel_encode(&sealed, used_bytes(address));
    snprintf(text, room, "%s", digits);
    tenon_free(digits);
}

int direct_address_read(const char *text, direct_address *address)
{
    /* A name that has passed through a file or a Fortran string may have gained blanks. */
    char *digits = tenon_string_format("%.*s", (int)strcspn(text, " \t\r\n"), text);
    size_t bytes = 0;
    char *decoded = mca_channel_decode(digits, &bytes);
    *address = (direct_address){0};
    bool is_valid =
        decoded && bytes <= offsetof(direct_address, host_addresses) + sizeof address->host_addresses;
    if (is_valid)
        memcpy(address, decoded, bytes);
    tenon_free(decoded);
    tenon_free(digits);
    if (!is_valid || bytes != used_bytes(address) || address->checksum != checksum_of(address))
        return tenon_error(TENON_ERR_PORT, "the port's name is mistyped or incomplete");
    return TENON_SUCCESS;
}

/* Loopback comes last; it serves another user on this host when there is no network. */
void direct_address_list_host(direct_address *address)
{
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET && (each->ifa_flags & IFF_UP) &&
            !(each->ifa_flags & IFF_LOOPBACK) && address->host_address_count < DIRECT_HOST_ADDRESS_LIMIT - 1)
            address->host_addresses[address->host_address_count++] =
                ((const struct sockaddr_in *)each->ifa_addr)->sin_addr;
    freeifaddrs(interfaces);
    address->host_addresses[address->host_address_count++].s_addr = htonl(INADDR_LOOPBACK);
}

socklen_t direct_address_local(const direct_address *address, struct sockaddr_un *name)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "tenon-port-%016" PRIx64, address->id);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}
