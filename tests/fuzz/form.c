// Any body is refused as a form, or gives parts that together are no larger than it. An input is a
// body with the boundary `cut`. Its first byte is not part of it, and sets the size of the pieces
// that it arrives in.
//
// The library reads a form only for a connection, so the target keeps one, over a pair of sockets,
// whose request never gets past its headers.
#include "server/http/form.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static enum MHD_Result note_connection(void *noted, struct MHD_Connection *connection,
                                       const char *path, const char *method, const char *version,
                                       const char *piece, size_t *piece_size, void **state) {
    (void)path, (void)method, (void)version, (void)piece, (void)state;
    *piece_size = 0;
    *(struct MHD_Connection **)noted = connection;
    return MHD_YES;
}

static struct MHD_Connection *lasting_connection(void) {
    static const char head[] = "POST / HTTP/1.1\r\nHost: fuzz\r\nContent-Length: 1\r\n"
                               "Content-Type: multipart/form-data; boundary=cut\r\n\r\n";
    static struct MHD_Connection *connection;
    if (connection)
        return connection;
    int ends[2];
    struct sockaddr_in peer = {.sin_family = AF_INET};
    struct MHD_Daemon *daemon = MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL,
                                                 note_connection, &connection, MHD_OPTION_END);
    REQUIRE(daemon && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[0], head, strlen(head)) == (ssize_t)strlen(head));
    REQUIRE(MHD_add_connection(daemon, ends[1], (struct sockaddr *)&peer, sizeof peer) == MHD_YES);
    while (!connection)
        REQUIRE(MHD_run(daemon) == MHD_YES);
    return connection;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer store = {0};
    Response refusal = {0};
    RequestInput input = {0};
    Form *form = form_begin(lasting_connection(), &store, &refusal);
    REQUIRE(form);
    for (size_t at = 1, step; at < size && refusal.status == RESPONSE_OK; at += step) {
        step = data[0] && data[0] < size - at ? data[0] : size - at;
        form_add(form, (Text){(const char *)data + at, step});
    }
    if (refusal.status == RESPONSE_OK)
        form_finish(form, &input);
    REQUIRE(refusal.status == (input.part_count ? RESPONSE_OK : RESPONSE_BAD_REQUEST));
    REQUIRE(input.part_count <= REQUEST_MAX_PARTS && request_input_size(&input) <= size);
    for (size_t i = 0; i < input.part_count; i++) {
        Text bytes = input.parts[i].file.bytes;
        REQUIRE(memmem(data, size, bytes.data, bytes.size));
    }
    form_free(form);
    buffer_free(&store);
    response_free(&refusal);
    return 0;
}
