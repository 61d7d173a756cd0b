#include "server/access/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

enum { MAPPED_PREFIX_BYTES = 12, ADDRESS_BITS = 128, IPV4_BITS = 32, MAX_SPELLING = 64 };

static Address map(struct in_addr ipv4) {
    Address address = {.s6_addr = {[10] = 0xFF, [11] = 0xFF}};
    memcpy(address.s6_addr + MAPPED_PREFIX_BYTES, &ipv4, sizeof ipv4);
    return address;
}

Address address_of_socket(const struct sockaddr *socket_address) {
    if (socket_address->sa_family == AF_INET6)
        return ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
    return map(((const struct sockaddr_in *)socket_address)->sin_addr);
}

static bool parse_bare(const char *text, Address *address) {
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = map(ipv4);
    return true;
}

Address address_of_client(Address address) {
    if (!IN6_IS_ADDR_V4MAPPED(&address))
        address.s6_addr32[2] = address.s6_addr32[3] = 0;
    return address;
}

uint32_t address_hash(Address address, uint64_t seed) {
    uint32_t hash = table_mix(0, seed);
    for (size_t i = 0; i < COUNT_OF(address.s6_addr32); i++)
        hash = table_mix(hash, address.s6_addr32[i]);
    return hash;
}

bool address_parse(Text text, Address *address) {
    char copy[MAX_SPELLING];
    if (snprintf(copy, sizeof copy, "%.*s", TEXT_ARG(text)) >= MAX_SPELLING)
        return false;
    bool bracketed = copy[0] == '[';
    if (bracketed || strchr(copy, ':') == strrchr(copy, ':'))
        copy[strcspn(copy, bracketed ? "]" : ":")] = '\0';
    return parse_bare(copy + bracketed, address);
}

void address_print(Address address, char text[static INET6_ADDRSTRLEN]) {
    if (IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, address.s6_addr + MAPPED_PREFIX_BYTES, text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
}

bool network_parse(Text text, Network *network) {
    char copy[MAX_SPELLING], *length = copy;
    if (snprintf(copy, sizeof copy, "%.*s", TEXT_ARG(text)) >= MAX_SPELLING ||
        !parse_bare(strsep(&length, "/"), &network->base))
        return false;
    if (length && (!*length || length[strspn(length, "0123456789")]))
        return false;
    unsigned long most = strchr(copy, ':') ? ADDRESS_BITS : IPV4_BITS;
    unsigned long bits = length ? strtoul(length, NULL, 10) : most;
    network->bits = (unsigned)(ADDRESS_BITS - most + bits);
    return bits <= most;
}

bool network_contains(Network network, Address address) {
    unsigned whole = network.bits / 8, rest = network.bits % 8;
    return memcmp(&network.base, &address, whole) == 0 &&
           (rest == 0 || (network.base.s6_addr[whole] ^ address.s6_addr[whole]) >> (8 - rest) == 0);
}
