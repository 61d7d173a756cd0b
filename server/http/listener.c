#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/observe/log.h"

enum { MAX_PORT = 65535 };

// Returns the port, or NULL if the address is malformed.
static const char *split(const char *address, char host[static NI_MAXHOST]) {
    const char *colon = strrchr(address, ':');
    if (!colon)
        return NULL;
    Text name = {address, (size_t)(colon - address)};
    if (name.size >= 2 && address[0] == '[' && colon[-1] == ']')
        name = (Text){address + 1, name.size - 2};
    else if (memchr(name.data, ':', name.size))
        return NULL;
    snprintf(host, NI_MAXHOST, "%.*s", TEXT_ARG(name));
    const char *port = colon + 1;
    bool is_port =
        *port && !port[strspn(port, "0123456789")] && strtoul(port, NULL, 10) <= MAX_PORT;
    return name.size && is_port ? port : NULL;
}

// Accepted sockets inherit TCP_NODELAY.
static int listen_at(const struct addrinfo *place) {
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    int error = errno;
    close(listener);
    errno = error;
    return -1;
}

static void describe(Buffer *out, int listener) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(out, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int listener_open(const char *address, Buffer *actual) {
    char host[NI_MAXHOST];
    const char *port = split(address, host);
    if (!port) {
        log_message("cannot listen on '%s': expected HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080",
                    address);
        return -1;
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *places;
    int error = getaddrinfo(host, port, &hints, &places);
    if (error) {
        log_message("cannot listen on %s: %s", address, gai_strerror(error));
        return -1;
    }
    int listener = listen_at(places);
    if (listener < 0)
        log_message("cannot listen on %s: %s", address, strerror(errno));
    else
        describe(actual, listener);
    freeaddrinfo(places);
    return listener;
}
