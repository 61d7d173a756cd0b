#include "server/http/http.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "server/http/headers.h"
#include "server/http/routes.h"
#include "server/observe/log.h"
#include "server/random.h"

enum {
    MAX_CONNECTIONS = 1024,
    DESCRIPTORS_FOR_OTHER_USES = 32, // besides two for each worker
    // A client that is refused while it sends may never read why, so the rest of its body is read
    // and dropped, up to this much beyond the limit.
    MAX_DISCARDED = 64 << 20,
    DRAIN_MARGIN_MS = 20000,
    FAREWELL_MS = 2000,
    DRAIN_STEP_MS = 5,
};

struct Http {
    struct MHD_Daemon *_Atomic daemon; // the library's thread starts before this is set
    Site site;
    int listener;
    unsigned capacity;         // in connections
    bool is_accepting;         // on_accept is at work
    atomic_uint in_hand, late; // exchanges that began before the draining did, and after
};

typedef struct {
    Watch *watch;
    Exchange *exchange; // NULL between requests
} Connection;

// False if a body of this size is not even worth reading to its end.
static bool check_size(Exchange *exchange, uint64_t size) {
    size_t limit = exchange->task.body.limit;
    if (size > limit && !exchange_is_refused(exchange))
        EXCHANGE_REFUSE(exchange, RESPONSE_TOO_LARGE,
                        "The body is larger than this server's limit of %u MB (%zu bytes)",
                        exchange->site->config->body_mb, limit);
    return size <= limit + MAX_DISCARDED;
}

// An answer now closes the connection, without reading the body.
static enum MHD_Result receive_headers(Exchange *exchange, const char *method, const char *target,
                                       const char *version) {
    exchange_identify(exchange, method);
    routes_find(exchange, method, target);
    if (headers_refuse_unanswerable(exchange))
        return MHD_NO;
    if (!headers_check(exchange, version))
        return exchange_send_refusal(exchange);
    if (!exchange_is_refused(exchange) && strcmp(method, MHD_HTTP_METHOD_POST) == 0 &&
        headers_declare(exchange, MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA))
        exchange->form = form_begin(exchange->connection, &exchange->task.body, &exchange->refusal);
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    bool readable = check_size(exchange, strtoull(length, NULL, 10));
    bool awaits_leave =
        strcasecmp(exchange_header(exchange, MHD_HTTP_HEADER_EXPECT), "100-continue") == 0;
    if (exchange_is_refused(exchange) && (awaits_leave || !readable))
        return exchange_send_refusal(exchange);
    return MHD_YES;
}

// In the middle of a body the library can send no answer: it can only go on, or hang up. Only what
// has arrived counts against the budget, so a client cannot use it up by promises.
static enum MHD_Result receive_piece(Exchange *exchange, Text piece) {
    Budget *budget = scheduler_budget(exchange->site->scheduler);
    Task *task = &exchange->task;
    exchange->received += piece.size;
    watch_credit(exchange->watch, piece.size);
    bool readable = check_size(exchange, exchange->received);
    if (!exchange_is_refused(exchange)) {
        if (exchange->form)
            form_add(exchange->form, piece);
        else
            buffer_add(&task->body, piece);
        if (task->body.failed || !budget_hold(budget, &task->held, task->body.size))
            EXCHANGE_REFUSE(exchange, RESPONSE_BUSY, TASK_NO_MEMORY TASK_TRY_AGAIN);
    }
    if (exchange_is_refused(exchange)) {
        buffer_free(&task->body);
        budget_hold(budget, &task->held, 0);
    }
    return readable ? MHD_YES : MHD_NO;
}

static Connection *connection_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static atomic_uint *tally_of(Http *http, const Exchange *exchange) {
    return exchange->late ? &http->late : &http->in_hand;
}

static void end_exchange(Http *http, Connection *ours) {
    if (!ours || !ours->exchange)
        return;
    atomic_uint *tally = tally_of(http, ours->exchange);
    exchange_end(ours->exchange);
    ours->exchange = NULL;
    --*tally;
}

static Connection *open_connection(Http *http, struct MHD_Connection *connection) {
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    Connection *ours = calloc(1, sizeof *ours);
    if (ours && (ours->watch = watch_begin(http->site.watchdog, socket, exchange_peer(connection))))
        return ours;
    free(ours);
    shutdown(socket, SHUT_RDWR);
    return NULL;
}

// The library goes round all the open connections, and accepts only one new one in each round. A
// newcomer would wait a whole round for each connection ahead of it in the kernel's queue. So
// whenever the library accepts one, this hands it the rest of that queue, as far as there is room.
static enum MHD_Result on_accept(void *context, const struct sockaddr *peer, socklen_t peer_size) {
    (void)peer, (void)peer_size;
    Http *http = context;
    if (http->is_accepting || http->daemon == NULL)
        return MHD_YES;
    http->is_accepting = true; // MHD_add_connection calls this function too
    // Places are left for the library's own connections of this round and the next, because it
    // closes one that it has accepted and finds no place for.
    for (unsigned taken = watchdog_connections(http->site.watchdog) + 2; taken < http->capacity;
         taken++) {
        struct sockaddr_storage next;
        socklen_t size = sizeof next;
        int socket =
            accept4(http->listener, (struct sockaddr *)&next, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0)
            break;
        MHD_add_connection(http->daemon, socket, (struct sockaddr *)&next, size);
    }
    http->is_accepting = false;
    return MHD_YES;
}

// The library does not report the end of every request that it drops, such as one with a query of
// thousands of fields.
static void on_connection(void *http, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event) {
    Connection *ours = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(http, connection);
    } else if (ours) {
        end_exchange(http, ours);
        watch_end(ours->watch);
        free(ours);
    }
}

static void *on_first_line(void *context, const char *target, struct MHD_Connection *connection) {
    Http *http = context;
    Connection *ours = connection_of(connection);
    if (!ours)
        return NULL;
    end_exchange(http, ours);
    if ((ours->exchange = exchange_begin(&http->site, connection, ours->watch))) {
        ++*tally_of(http, ours->exchange);
        routes_screen_target(ours->exchange, target);
        headers_refuse_unanswerable_target(ours->exchange, target);
    }
    return ours->exchange;
}

// It is called for the headers, for each piece of the body, at its end, and after a resumption.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **state) {
    (void)context, (void)connection;
    Exchange *exchange = *state;
    if (!exchange)
        return MHD_NO;
    if (!exchange->has_headers)
        return receive_headers(exchange, method, path, version);
    if (*piece_size) {
        Text text = {piece, *piece_size};
        *piece_size = 0;
        return receive_piece(exchange, text);
    }
    if (exchange->submitted)
        return exchange_send_answer(exchange);
    return exchange_is_refused(exchange) ? exchange_send_refusal(exchange) : routes_serve(exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)state, (void)reason;
    end_exchange(context, connection_of(connection));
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

// With epoll, the library overlooks a client that hangs up in the middle of a body.
static struct MHD_Daemon *start_library(Http *http) {
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, on_accept, http,
        on_request, http,
        MHD_OPTION_LISTEN_SOCKET, http->listener,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, http,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
        MHD_OPTION_CONNECTION_LIMIT, http->capacity,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADERS_MEMORY,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)COMPILER_STACK_SIZE,
        MHD_OPTION_END);
    // clang-format on
}

Http *http_start(const Config *config, int listener, Scheduler *scheduler, Access *access) {
    unsigned connections = connection_limit(config);
    Http *http = calloc(1, sizeof *http);
    Watchdog *watchdog = http ? watchdog_start(scheduler, connections) : NULL;
    if (watchdog) {
        http->site = (Site){config, scheduler, access, watchdog, .id_prefix = random_seed()};
        http->listener = listener;
        http->capacity = connections;
        http->daemon = start_library(http);
        if (http->daemon != NULL)
            return http;
        watchdog_stop(watchdog);
    }
    log_message("cannot start the HTTP server");
    free(http);
    return NULL;
}

static void await_none(const atomic_uint *count, int64_t deadline) {
    struct timespec step = clock_timespec(DRAIN_STEP_MS * CLOCK_MILLISECOND);
    while (*count && clock_now() < deadline)
        nanosleep(&step, NULL);
}

// The library aborts if it is stopped while a connection is suspended.
void http_stop(Http *http) {
    Site *site = &http->site;
    site->draining = true;
    log_message("finishing the requests in hand, then stopping");
    watchdog_hurry(site->watchdog);
    await_none(&http->in_hand,
               clock_now() + (site->config->time_ms + DRAIN_MARGIN_MS) * CLOCK_MILLISECOND);
    scheduler_close(site->scheduler);
    await_none(&site->suspended, INT64_MAX);
    int64_t farewell = clock_now() + FAREWELL_MS * CLOCK_MILLISECOND;
    await_none(&http->in_hand, farewell);
    await_none(&http->late, farewell);
    MHD_stop_daemon(http->daemon);
    watchdog_stop(site->watchdog);
    free(http);
}
