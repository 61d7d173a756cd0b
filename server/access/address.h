// IP addresses and networks. An IPv4 address is kept in its IPv6-mapped form, so there is one kind.
#pragma once

#include <arpa/inet.h>

#include "base/text.h"

typedef struct in6_addr Address;

typedef struct {
    Address base;
    unsigned bits;
} Network;

Address address_of_socket(const struct sockaddr *socket_address);
// The address that stands for a client: an IPv4 address itself, or an IPv6 address's /64.
Address address_of_client(Address address);
// A secret seed keeps clients from choosing addresses whose hashes collide.
uint32_t address_hash(Address address, uint64_t seed);
// Reads an address as proxies write it: bare, or as `1.2.3.4:80` or `[::1]:80`.
bool address_parse(Text text, Address *address);
void address_print(Address address, char text[static INET6_ADDRSTRLEN]);

// Reads `10.0.0.0/8` or `fd00::/8`. Without a length, it is one address.
bool network_parse(Text text, Network *network);
bool network_contains(Network network, Address address);
