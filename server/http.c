#include "server/http.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "base/version.h"
#include "sandbox/clock.h"
#include "server/log.h"

enum {
    IDLE_TIMEOUT_SECONDS = 60,
    MAX_CONNECTIONS = 8192,
    DESCRIPTORS_FOR_OTHER_USES = 32, // besides two for each worker
    // A client that is refused while it sends may never read why, so the rest of its body is read
    // and dropped, up to this much beyond the limit.
    MAX_DISCARDED = 64 << 20,
    FAREWELL_MS = 2000,
    FAREWELL_STEP_MS = 5,
};

struct Http {
    struct MHD_Daemon *daemon;
    Service *service;
    uint32_t body_mb;
    atomic_uint exchanges; // begun and not completed
    atomic_uint suspended;
};

typedef struct Route Route;

// One request and its answer.
typedef struct {
    Task task; // first, so that a Task is its Exchange
    Http *http;
    struct MHD_Connection *connection;
    const Route *route;
    Buffer body;
    uint64_t received; // including what was dropped
    bool submitted;
} Exchange;

struct Route {
    const char *path, *method, *allow;
    enum MHD_Result (*serve)(Exchange *exchange);
    JobKind kind; // for serve_job
};

static const char json_media_type[] = "application/json";

static const char *header(const Exchange *exchange, const char *name) {
    const char *value = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

// The body is borrowed until the exchange is completed.
static enum MHD_Result send_body(Exchange *exchange, unsigned status, const char *type, Text body) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, exchange->route->allow);
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_answer(Exchange *exchange) {
    const JobAnswer *answer = &exchange->task.job.answer;
    buffer_free(&exchange->body);
    if (!answer->body.failed)
        return send_body(exchange, answer->http_status,
                         answer->is_bytecode ? "application/octet-stream" : json_media_type,
                         buffer_text(&answer->body));
    log_message("there is no memory for an answer");
    return send_body(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, json_media_type,
                     text_of("{\"ok\": false, \"status\": \"internal_error\", "
                             "\"message\": \"Internal error: out of memory\"}\n"));
}

static Response *response_of(Exchange *exchange) {
    return &exchange->task.job.response;
}

static bool is_refused(Exchange *exchange) {
    return response_of(exchange)->status != RESPONSE_OK;
}

static enum MHD_Result send_refusal(Exchange *exchange) {
    job_answer(&exchange->task.job);
    return send_answer(exchange);
}

static enum MHD_Result serve_health(Exchange *exchange) {
    if (service_is_healthy(exchange->http->service))
        return send_body(
            exchange, MHD_HTTP_OK, json_media_type,
            text_of("{\"ok\": true, \"status\": \"ok\", \"version\": \"" BAGL_VERSION "\"}\n"));
    return send_body(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, json_media_type,
                     text_of("{\"ok\": false, \"status\": \"busy\", \"version\": \"" BAGL_VERSION
                             "\", \"message\": \"The server is not starting runs\"}\n"));
}

static enum MHD_Result add_query_field(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    Exchange *exchange = context;
    RequestInput *input = &exchange->task.job.input;
    if (name_size == 0 && value_size == 0)
        return MHD_YES;
    if (input->query_count == REQUEST_MAX_QUERY_FIELDS) {
        response_refuse(response_of(exchange), RESPONSE_BAD_REQUEST,
                        "The query has more than %d fields", REQUEST_MAX_QUERY_FIELDS);
        return MHD_NO;
    }
    input->query[input->query_count++] =
        (QueryField){{name, name_size}, {value ? value : "", value_size}};
    return MHD_YES;
}

static bool declares_json(const Exchange *exchange) {
    const char *type = header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    size_t size = strcspn(type, "; \t");
    return size == strlen(json_media_type) && strncasecmp(type, json_media_type, size) == 0;
}

// Once the connection is resumed, the exchange may be freed at any moment.
static void on_answered(Task *task) {
    Exchange *exchange = (Exchange *)task;
    Http *http = exchange->http;
    MHD_resume_connection(exchange->connection);
    http->suspended--;
}

static enum MHD_Result serve_job(Exchange *exchange) {
    Task *task = &exchange->task;
    task->done = on_answered;
    task->job.kind = exchange->route->kind;
    task->job.input.body = buffer_text(&exchange->body);
    task->job.input.declared_json = declares_json(exchange);
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_query_field,
                                exchange);
    if (is_refused(exchange))
        return send_refusal(exchange);
    if (!service_admit(exchange->http->service, task))
        return send_answer(exchange);
    exchange->submitted = true;
    exchange->http->suspended++;
    MHD_suspend_connection(exchange->connection);
    service_submit(exchange->http->service, task);
    return MHD_YES;
}

static const Route routes[] = {
    {"/run", "POST", "POST", serve_job, JOB_RUN},
    {"/check", "POST", "POST", serve_job, JOB_CHECK},
    {"/compile", "POST", "POST", serve_job, JOB_COMPILE},
    {"/healthz", "GET", "GET, HEAD", serve_health, 0},
};

static void refuse_path(Exchange *exchange) {
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        buffer_printf(&known, "%s%s %s", i ? ", " : "", routes[i].method, routes[i].path);
    response_refuse(response_of(exchange), RESPONSE_NOT_FOUND, "No such route. The routes are: %s",
                    buffer_text(&known).data);
    buffer_free(&known);
}

static void find_route(Exchange *exchange, const char *path, const char *method) {
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++)
        if (strcmp(route->path, path) == 0)
            exchange->route = route;
    const Route *route = exchange->route;
    if (!route)
        refuse_path(exchange);
    else if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) != 0)
        response_refuse(response_of(exchange), RESPONSE_METHOD_NOT_ALLOWED, "%s takes %s",
                        route->path, route->method);
}

static void check_encoding(Exchange *exchange) {
    const char *encoding = header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (!is_refused(exchange) && *encoding && strcasecmp(encoding, "identity") != 0)
        response_refuse(response_of(exchange), RESPONSE_BAD_REQUEST,
                        "Content-Encoding is not supported: send the body uncompressed");
}

// False if a body of this size is not even worth reading to its end.
static bool check_size(Exchange *exchange, uint64_t size) {
    uint64_t limit = (uint64_t)exchange->http->body_mb << 20;
    if (size > limit && !is_refused(exchange))
        response_refuse(response_of(exchange), RESPONSE_TOO_LARGE,
                        "The body is larger than this server's limit of %u MB (%zu bytes)",
                        exchange->http->body_mb, (size_t)limit);
    return size <= limit + MAX_DISCARDED;
}

// The headers have arrived. An answer now closes the connection, without reading the body.
static enum MHD_Result begin(Exchange *exchange, const char *path, const char *method) {
    exchange->body.limit = (size_t)exchange->http->body_mb << 20;
    find_route(exchange, path, method);
    check_encoding(exchange);
    uint64_t length = strtoull(header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
    bool readable = check_size(exchange, length);
    bool awaits_leave = strcasecmp(header(exchange, MHD_HTTP_HEADER_EXPECT), "100-continue") == 0;
    if (is_refused(exchange) && (awaits_leave || !readable))
        return send_refusal(exchange);
    return MHD_YES;
}

// In the middle of a body the library can send no answer: it can only go on, or hang up.
static enum MHD_Result receive(Exchange *exchange, Text piece) {
    exchange->received += piece.size;
    bool readable = check_size(exchange, exchange->received);
    if (!is_refused(exchange))
        buffer_add(&exchange->body, piece);
    if (exchange->body.failed)
        response_refuse(response_of(exchange), RESPONSE_BUSY, "There is no memory for the body");
    if (is_refused(exchange))
        buffer_free(&exchange->body);
    return readable ? MHD_YES : MHD_NO;
}

// It is called for the headers, for each piece of the body, at its end, and after a resumption.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **state) {
    (void)version;
    Exchange *exchange = *state;
    if (!exchange) {
        if (!(*state = exchange = calloc(1, sizeof *exchange)))
            return MHD_NO;
        exchange->http = context;
        exchange->connection = connection;
        exchange->http->exchanges++;
        return begin(exchange, path, method);
    }
    if (*piece_size) {
        Text text = {piece, *piece_size};
        *piece_size = 0;
        return receive(exchange, text);
    }
    if (exchange->submitted)
        return send_answer(exchange);
    return is_refused(exchange) ? send_refusal(exchange) : exchange->route->serve(exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)connection, (void)reason;
    Http *http = context;
    Exchange *exchange = *state;
    if (!exchange)
        return;
    job_free(&exchange->task.job);
    buffer_free(&exchange->body);
    free(exchange);
    *state = NULL;
    http->exchanges--;
}

// Connections must leave descriptors for the workers' channels and the cache.
static unsigned connection_limit(const Config *config) {
    rlim_t others = DESCRIPTORS_FOR_OTHER_USES + 2 * (rlim_t)config->workers;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur >= MAX_CONNECTIONS + others)
        return MAX_CONNECTIONS;
    return files.rlim_cur > others ? (unsigned)(files.rlim_cur - others) : 1;
}

Http *http_start(const Config *config, int listener, Service *service) {
    Http *http = calloc(1, sizeof *http);
    if (http) {
        http->service = service;
        http->body_mb = config->body_mb;
        // With epoll, the library overlooks a client that hangs up in the middle of a body.
        // clang-format off
        http->daemon = MHD_start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
            MHD_OPTION_LISTEN_SOCKET, listener,
            MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
            MHD_OPTION_CONNECTION_LIMIT, connection_limit(config),
            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_SECONDS,
            MHD_OPTION_THREAD_STACK_SIZE, (size_t)COMPILER_STACK_SIZE,
            MHD_OPTION_END);
        // clang-format on
    }
    if (http && http->daemon)
        return http;
    log_message("cannot start the HTTP server");
    free(http);
    return NULL;
}

// The library aborts if it is stopped while a connection is suspended.
void http_stop(Http *http) {
    struct timespec step = clock_timespec(FAREWELL_STEP_MS * CLOCK_MILLISECOND);
    int64_t deadline = clock_now() + FAREWELL_MS * CLOCK_MILLISECOND;
    while (http->suspended || (http->exchanges && clock_now() < deadline))
        nanosleep(&step, NULL);
    MHD_stop_daemon(http->daemon);
    free(http);
}
