// A proxy and the daemon must agree on where each request ends. If they did not, a client could
// hide one request in the body of another. So whatever leaves that in doubt closes the connection.
#include "server/http/headers.h"

#include <string.h>
#include <strings.h>
#include <sys/socket.h>

// What the library takes for its note of one field, and at most for the headers of an answer.
enum { NOTE_SIZE = 64, ANSWER_HEADERS_SIZE = 4096 };

// What the headers say, taken together. Each may appear any number of times.
typedef struct {
    const char *length; // the first Content-Length
    unsigned hosts, transfer_codings;
    bool lengths_differ, ends_in_chunked, has_content_coding, has_spaced_name;
} Survey;

static bool is_word(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

// Takes the next item off a list such as "gzip, chunked". It is empty at the list's end.
static Text take_item(const char **list) {
    *list += strspn(*list, ", \t");
    Text item = {*list, strcspn(*list, ", \t")};
    *list += item.size;
    return item;
}

static enum MHD_Result survey_header(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    Survey *survey = context;
    survey->has_spaced_name |= strpbrk(name, " \t") != NULL;
    survey->hosts += strcasecmp(name, MHD_HTTP_HEADER_HOST) == 0;
    if (strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0) {
        survey->lengths_differ |= survey->length && strcmp(survey->length, value) != 0;
        survey->length = value;
    } else if (strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0) {
        const char *rest = value;
        do
            survey->ends_in_chunked = is_word(take_item(&rest), "chunked");
        while (survey->transfer_codings++, rest[strspn(rest, ", \t")]);
    } else if (strcasecmp(name, MHD_HTTP_HEADER_CONTENT_ENCODING) == 0) {
        for (Text coding; (coding = take_item(&value)).size;)
            survey->has_content_coding |= !is_word(coding, "identity");
    }
    return MHD_YES;
}

static bool check_framing(Exchange *exchange, const Survey *survey, const char *version) {
    if (survey->has_spaced_name)
        return EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST, "A header's name has a space in it");
    if (survey->hosts > 1)
        return EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST, "Host is given more than once");
    if (survey->lengths_differ)
        return EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST,
                               "Content-Length is given twice, with different values");
    if (survey->transfer_codings == 0)
        return true;
    if (strcmp(version, MHD_HTTP_VERSION_1_0) == 0)
        return EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST, "HTTP/1.0 has no Transfer-Encoding");
    if (!survey->ends_in_chunked)
        return EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST,
                               "Transfer-Encoding must end in `chunked`, or the body has no end");
    // The library reads chunks only if the header is that one word and nothing else.
    if (survey->transfer_codings > 1 ||
        strcasecmp(exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING), "chunked") != 0)
        return EXCHANGE_REFUSE(exchange, RESPONSE_NOT_IMPLEMENTED,
                               "The only Transfer-Encoding that this server reads is `chunked`");
    return true;
}

static size_t size_of_headers(const Exchange *exchange) {
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
        ->header_size;
}

// `used` is how much of the library's memory the request takes.
static bool refuse_if_unanswerable(struct MHD_Connection *connection, size_t used) {
    static const char refusal[] = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                                  "Connection: close\r\nContent-Length: 0\r\n\r\n";
    if (used <= HEADERS_MEMORY - ANSWER_HEADERS_SIZE)
        return false;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    send(socket, refusal, strlen(refusal), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(socket, SHUT_RDWR);
    return true;
}

void headers_refuse_unanswerable_target(Exchange *exchange, const char *target) {
    size_t used = strlen(target);
    for (const char *field = strchr(target, '?'); field; field = strchr(field + 1, '&'))
        used += NOTE_SIZE;
    refuse_if_unanswerable(exchange->connection, used);
}

bool headers_refuse_unanswerable(Exchange *exchange) {
    struct MHD_Connection *connection = exchange->connection;
    int fields = MHD_get_connection_values(
        connection, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    size_t used = size_of_headers(exchange) + (size_t)fields * NOTE_SIZE +
                  strlen(exchange_header(exchange, MHD_HTTP_HEADER_COOKIE));
    return refuse_if_unanswerable(connection, used);
}

bool headers_check(Exchange *exchange, const char *version) {
    if (size_of_headers(exchange) > HEADERS_MAX_SIZE)
        return EXCHANGE_REFUSE(exchange, RESPONSE_HEADERS_TOO_LARGE,
                               "The URL and the headers are larger than %d KB: send the fields in "
                               "the body, as JSON or as a form",
                               HEADERS_MAX_SIZE >> 10);
    Survey survey = {0};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, survey_header, &survey);
    if (!check_framing(exchange, &survey, version))
        return false;
    exchange->must_close = survey.length && survey.transfer_codings;
    if (survey.has_content_coding && !exchange_is_refused(exchange))
        EXCHANGE_REFUSE(exchange, RESPONSE_UNSUPPORTED_ENCODING,
                        "Content-Encoding is not supported: send the body uncompressed");
    return true;
}

bool headers_declare(const Exchange *exchange, const char *media_type) {
    const char *type = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    return is_word((Text){type, strcspn(type, "; \t")}, media_type);
}
