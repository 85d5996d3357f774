#include "address.h"

#include "base/memory.h"
#include "base/message.h"
#include "mca/parameter.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The permitted ones come first. */
static ofi_address *own;
static int own_count;
static int permitted_count;

static ofi_address from_socket(const struct sockaddr *socket_address)
{
    const ofi_socket_address *given = (const ofi_socket_address *)socket_address;
    ofi_address address = {.is_ipv6 = socket_address->sa_family == AF_INET6};
    if (address.is_ipv6)
        memcpy(address.ip, &given->v6.sin6_addr, sizeof given->v6.sin6_addr);
    else
        memcpy(address.ip, &given->v4.sin_addr, sizeof given->v4.sin_addr);
    address.port = ntohs(address.is_ipv6 ? given->v6.sin6_port : given->v4.sin_port);
    return address;
}

ofi_socket_address ofi_address_to_socket(const ofi_address *address)
{
    ofi_socket_address result = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)}};
    if (address->is_ipv6) {
        memcpy(&result.v6.sin6_addr, address->ip, sizeof result.v6.sin6_addr);
    } else {
        result.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&result.v4.sin_addr, address->ip, sizeof result.v4.sin_addr);
    }
    return result;
}

ofi_address_text ofi_address_format(const ofi_address *address)
{
    ofi_address_text text;
    inet_ntop(address->is_ipv6 ? AF_INET6 : AF_INET, address->ip, text.ip, sizeof text.ip);
    return text;
}

bool ofi_address_same_ip(const ofi_address *first, const ofi_address *second)
{
    return first->is_ipv6 == second->is_ipv6 && memcmp(first->ip, second->ip, sizeof first->ip) == 0;
}

bool ofi_address_is_loopback(const ofi_address *address)
{
    return address->is_ipv6 ? memcmp(address->ip, &in6addr_loopback, sizeof address->ip) == 0
                            : address->ip[0] == IN_LOOPBACKNET;
}

static bool network_contains(const ofi_address *network, const ofi_address *address)
{
    for (int bit = 0; bit < network->prefix_bits; bit++) {
        if ((network->ip[bit / 8] ^ address->ip[bit / 8]) & (0x80 >> bit % 8))
            return false;
    }
    return network->is_ipv6 == address->is_ipv6;
}

static const ofi_address *find_own(const ofi_address *address)
{
    for (int i = 0; i < own_count; i++) {
        if (ofi_address_same_ip(&own[i], address))
            return &own[i];
    }
    return NULL;
}

ofi_address ofi_address_of_socket(int socket)
{
    ofi_socket_address bound = {0};
    socklen_t length = sizeof bound;
    getsockname(socket, &bound.any, &length);
    ofi_address address = from_socket(&bound.any);
    const ofi_address *known = find_own(&address);
    if (known) {
        memcpy(address.interface, known->interface, sizeof address.interface);
        address.prefix_bits = known->prefix_bits;
    }
    return address;
}

/* `item` is an interface's name, an address, or a network such as 10.1.0.0/16. */
static bool item_matches(const char *parameter, char *item, const ofi_address *address)
{
    ofi_address network = {.is_ipv6 = strchr(item, ':') != NULL};
    long most_bits = network.is_ipv6 ? 128 : 32;
    char *bits = strchr(item, '/');
    if (bits)
        *bits++ = '\0';
    bool is_ip = inet_pton(network.is_ipv6 ? AF_INET6 : AF_INET, item, network.ip) == 1;
    if (!is_ip && !bits)
        return strcmp(item, address->interface) == 0;

    char *end = NULL;
    long prefix_bits = bits ? strtol(bits, &end, 10) : most_bits;
    if (!is_ip || prefix_bits < 0 || prefix_bits > most_bits || (bits && (end == bits || *end)))
        mca_parameter_refuse(parameter, "\"%s/%s\" is not a network such as 10.1.0.0/16", item, bits);
    network.prefix_bits = (uint8_t)prefix_bits;
    return network_contains(&network, address);
}

static bool list_matches(const char *parameter, const char *list, const ofi_address *address)
{
    char *items = tenon_string_copy(list);
    bool matches = false;
    char *rest;
    for (char *item = strtok_r(items, ", \t", &rest); item; item = strtok_r(NULL, ", \t", &rest))
        matches |= item_matches(parameter, item, address);
    tenon_free(items);
    return matches;
}

/* A link-local address means nothing without the scope, which differs by host. */
static bool is_usable(const struct ifaddrs *interface)
{
    const ofi_socket_address *address = (const ofi_socket_address *)interface->ifa_addr;
    if (!address || !interface->ifa_netmask || !(interface->ifa_flags & IFF_UP))
        return false;
    return address->any.sa_family == AF_INET ||
           (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr));
}

static ofi_address from_interface(const struct ifaddrs *interface)
{
    ofi_address address = from_socket(interface->ifa_addr);
    ofi_address mask = from_socket(interface->ifa_netmask);
    for (size_t i = 0; i < sizeof mask.ip; i++)
        address.prefix_bits += __builtin_popcount(mask.ip[i]);
    snprintf(address.interface, sizeof address.interface, "%s", interface->ifa_name);
    return address;
}

static _Noreturn void refuse_lists(const char *parameter)
{
    char *present = tenon_string_copy("");
    for (int i = 0; i < own_count; i++)
        tenon_string_append(&present, "%s%s (%s/%d)", i ? ", " : "", own[i].interface,
                            ofi_address_format(&own[i]).ip, own[i].prefix_bits);
    mca_parameter_refuse(parameter, "that leaves none of this host's interfaces: %s", present);
}

void ofi_addresses_open(const char *include, const char *exclude)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return;
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next) {
        if (!is_usable(interface))
            continue;
        ofi_address address = from_interface(interface);
        bool included = !*include || list_matches("btl_ofi_if_include", include, &address);
        bool excluded = list_matches("btl_ofi_if_exclude", exclude, &address);
        own = tenon_resize(own, own_count + 1, sizeof *own);
        own[own_count] = address;
        if (included && !excluded) {
            own[own_count] = own[permitted_count];
            own[permitted_count++] = address;
        }
        own_count++;
    }
    freeifaddrs(interfaces);
    if (permitted_count == 0 && (*include || *exclude))
        refuse_lists(*include ? "btl_ofi_if_include" : "btl_ofi_if_exclude");
}

void ofi_addresses_close(void)
{
    tenon_free(own);
    own = NULL;
    own_count = permitted_count = 0;
}

const ofi_address *ofi_address_permitted(int index)
{
    return index < permitted_count ? &own[index] : NULL;
}

void ofi_listing_init(ofi_listing *listing)
{
    *listing = (ofi_listing){0};
    int boot = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (boot < 0 || read(boot, listing->boot, sizeof listing->boot) <= 0)
        gethostname(listing->boot, sizeof listing->boot);
    if (boot >= 0)
        close(boot);
    struct stat namespace;
    if (stat("/proc/self/ns/net", &namespace) == 0)
        listing->namespace = namespace.st_ino;
}

typedef enum promise { LOOPBACK, SAME_NETWORK, ROUTED, HOPELESS } promise;

static promise promise_of(const ofi_address *address, bool same_place)
{
    if (ofi_address_is_loopback(address))
        return same_place ? LOOPBACK : HOPELESS;
    /* Container bridges have the same address on every host, where it leads back to the caller. */
    if (!same_place && find_own(address))
        return HOPELESS;
    for (int i = 0; i < permitted_count; i++) {
        if (network_contains(&own[i], address))
            return SAME_NETWORK;
    }
    return ROUTED;
}

int ofi_listing_choose(ofi_listing *theirs, int count, const ofi_listing *mine)
{
    bool same_place = memcmp(theirs, mine, offsetof(ofi_listing, addresses)) == 0;
    const ofi_listing offered = *theirs;
    int chosen = 0;
    for (promise wanted = LOOPBACK; wanted < HOPELESS; wanted++) {
        for (int i = 0; i < count; i++) {
            if (promise_of(&offered.addresses[i], same_place) == wanted)
                theirs->addresses[chosen++] = offered.addresses[i];
        }
        /* If loopback does not reach a process, nothing else will. */
        if (wanted == LOOPBACK && chosen > 0)
            break;
    }
    return chosen;
}
