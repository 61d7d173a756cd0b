#include "server/http/exchange.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/json_write.h"
#include "base/clock.h"
#include "server/observe/log.h"

// A larger answer goes out in blocks of this size, so that the watchdog sees it move.
enum { BLOCK_SIZE = 64 << 10 };

static const char id_header[] = "X-Request-Id";

Address exchange_peer(struct MHD_Connection *connection) {
    return address_of_socket(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

Exchange *exchange_begin(Site *site, struct MHD_Connection *connection, Watch *watch) {
    Exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return NULL;
    exchange->site = site;
    exchange->connection = connection;
    exchange->watch = watch;
    exchange->began = clock_now();
    exchange->late = site->draining;
    exchange->client = exchange_peer(connection);
    exchange->task.body.limit = (size_t)site->config->body_mb << 20;
    snprintf(exchange->id, sizeof exchange->id, "%016" PRIx64 "-%" PRIx64, site->id_prefix,
             ++site->id_count);
    watch_enter(watch, WATCH_TRANSFER);
    return exchange;
}

const char *exchange_header(const Exchange *exchange, const char *name) {
    const char *value = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool is_plain_id(const char *id) {
    size_t size = strspn(id, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.");
    return size > 0 && size <= EXCHANGE_MAX_ID && !id[size];
}

static enum MHD_Result heed_proxy(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    (void)kind;
    Exchange *exchange = context;
    if (strcasecmp(name, "X-Forwarded-For") == 0)
        access_follow_hops(exchange->site->access, text_of(value), &exchange->client);
    else if (strcasecmp(name, id_header) == 0 && is_plain_id(value))
        snprintf(exchange->id, sizeof exchange->id, "%s", value);
    return MHD_YES;
}

void exchange_identify(Exchange *exchange, const char *method) {
    exchange->has_headers = true;
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    if (access_is_proxy(exchange->site->access, exchange->client))
        MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, heed_proxy, exchange);
    budget_assign(scheduler_budget(exchange->site->scheduler), &exchange->task.held,
                  exchange->client);
}

static void write_time(Buffer *line) {
    struct timespec now;
    struct tm parts;
    char seconds[sizeof "2000-01-01T00:00:00"];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    buffer_printf(line, "\"%s.%03dZ\"", seconds, (int)(now.tv_nsec / CLOCK_MILLISECOND));
}

// The query is left out, since it may hold the source or the arguments.
static void write_log_line(const Exchange *exchange, unsigned status, ResponseStatus outcome,
                           int64_t duration_ns) {
    const Response *response = &exchange->task.job.response;
    char client[INET6_ADDRSTRLEN];
    address_print(exchange->client, client);
    Buffer line = {0};
    buffer_add_string(&line, "{\"time\": ");
    write_time(&line);
    json_write_member(&line, "request_id", exchange->id);
    json_write_member(&line, "client", client);
    json_write_member(&line, "method", exchange->method);
    json_write_member(&line, "path", exchange->path);
    buffer_printf(&line, ", \"http\": %u, \"request_bytes\": %" PRIu64, status, exchange->received);
    json_write_member(&line, "status", response_status_name(outcome));
    json_write_key(&line, "duration_ms");
    json_write_milliseconds(&line, duration_ns);
    if (response->hash.hex[0])
        response_write_summary(&line, response);
    buffer_add_string(&line, "}\n");
    if (!line.failed)
        log_line(buffer_text(&line));
    buffer_free(&line);
}

static void record(Exchange *exchange, unsigned status, ResponseStatus outcome) {
    int64_t duration_ns = clock_now() - exchange->began;
    exchange->recorded = true;
    metrics_count(&exchange->site->metrics, exchange->label, outcome, duration_ns);
    metrics_count_task(&exchange->site->metrics, &exchange->task);
    write_log_line(exchange, status, outcome, duration_ns);
}

static void record_unanswered(Exchange *exchange, ResponseStatus outcome) {
    record(exchange, response_http_status(outcome), outcome);
}

void exchange_end(Exchange *exchange) {
    bool cut_off = watch_verdict(exchange->watch) == WATCH_CUT_OFF;
    watch_enter(exchange->watch, WATCH_IDLE);
    if (!exchange->recorded)
        record_unanswered(exchange, cut_off ? RESPONSE_CUT_OFF : RESPONSE_ABORTED);
    form_free(exchange->form);
    task_free(&exchange->task);
    response_free(&exchange->refusal);
    buffer_free(&exchange->page);
    budget_hold(scheduler_budget(exchange->site->scheduler), &exchange->task.held, 0);
    free(exchange);
}

static ssize_t read_block(void *context, uint64_t offset, char *block, size_t room) {
    Exchange *exchange = context;
    Text body = exchange->sending;
    size_t size = body.size - offset < room ? body.size - offset : room;
    memcpy(block, body.data + offset, size);
    watch_credit(exchange->watch, size);
    return (ssize_t)size;
}

struct MHD_Response *exchange_response(Exchange *exchange, const char *type, Text body) {
    exchange->sending = body;
    struct MHD_Response *response =
        body.size > BLOCK_SIZE
            ? MHD_create_response_from_callback(body.size, BLOCK_SIZE, read_block, exchange, NULL)
            : MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
    if (response && type) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    return response;
}

static void add_cors_headers(const Exchange *exchange, struct MHD_Response *response) {
    const char *origin = access_allowed_origin(exchange->site->access,
                                               exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN));
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN);
    if (!origin)
        return;
    MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
    MHD_add_response_header(response, "Access-Control-Expose-Headers",
                            "X-Request-Id, Retry-After, WWW-Authenticate");
}

static void add_common_headers(const Exchange *exchange, unsigned status,
                               struct MHD_Response *response) {
    MHD_add_response_header(response, id_header, exchange->id);
    if (exchange->site->config->cors_origins.count)
        add_cors_headers(exchange, response);
    if (exchange->site->draining || exchange->must_close)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                "Bearer realm=\"bagl\"");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, exchange->allow);
    if (status == MHD_HTTP_UNSUPPORTED_MEDIA_TYPE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ACCEPT_ENCODING, "identity");
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
}

// The line is in the log before the client can know its id.
enum MHD_Result exchange_send(Exchange *exchange, unsigned status, ResponseStatus outcome,
                              struct MHD_Response *response) {
    if (!response)
        return MHD_NO;
    watch_enter(exchange->watch, WATCH_TRANSFER);
    if (watch_verdict(exchange->watch) == WATCH_HUNG_UP)
        record_unanswered(exchange, RESPONSE_ABORTED);
    else
        record(exchange, status, outcome);
    add_common_headers(exchange, status, response);
    enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

// If memory ran out while the body was written, an apology goes in its place.
static enum MHD_Result send_body(Exchange *exchange, unsigned status, ResponseStatus outcome,
                                 const char *type, const Buffer *body) {
    if (!body->failed)
        return exchange_send(exchange, status, outcome,
                             exchange_response(exchange, type, buffer_text(body)));
    log_message("there is no memory for an answer");
    Text apology = text_of("{\"ok\": false, \"status\": \"internal_error\", "
                           "\"message\": \"Internal error: out of memory\"}\n");
    return exchange_send(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, RESPONSE_INTERNAL_ERROR,
                         exchange_response(exchange, EXCHANGE_JSON, apology));
}

enum MHD_Result exchange_send_answer(Exchange *exchange) {
    const Job *job = &exchange->task.job;
    const char *type = job->answer.is_bytecode ? "application/octet-stream" : EXCHANGE_JSON;
    return send_body(exchange, job->answer.http_status, job->response.status, type,
                     &job->answer.body);
}

enum MHD_Result exchange_send_page(Exchange *exchange, const char *type) {
    return send_body(exchange, MHD_HTTP_OK, RESPONSE_OK, type, &exchange->page);
}

enum MHD_Result exchange_send_refusal(Exchange *exchange) {
    ResponseStatus outcome = exchange->refusal.status;
    response_write(&exchange->page, &exchange->refusal);
    return send_body(exchange, response_http_status(outcome), outcome, EXCHANGE_JSON,
                     &exchange->page);
}
