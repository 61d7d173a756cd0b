// One HTTP request and its answer. Only the HTTP thread calls these.
#pragma once

#include <microhttpd.h>

#include "server/access/access.h"
#include "server/http/form.h"
#include "server/http/watchdog.h"
#include "server/observe/metrics.h"

enum { EXCHANGE_MAX_ID = 64, EXCHANGE_MAX_METHOD = 16, EXCHANGE_MAX_PATH = 128 };

#define EXCHANGE_JSON "application/json"

// What all exchanges share.
typedef struct {
    const Config *config;
    Scheduler *scheduler;
    Access *access;
    Watchdog *watchdog;
    Metrics metrics;
    uint64_t id_prefix, id_count;
    atomic_bool draining;
    atomic_uint suspended;
} Site;

typedef struct Route Route;

typedef struct {
    Task task; // first, so that a Task is its Exchange
    Site *site;
    struct MHD_Connection *connection;
    Watch *watch;
    int64_t began;
    bool late; // it began while the daemon was draining

    // Once the headers have arrived. The path is empty unless it is a route's, since the log shows
    // it.
    char id[EXCHANGE_MAX_ID + 1], method[EXCHANGE_MAX_METHOD + 1], path[EXCHANGE_MAX_PATH + 1];
    Address client;
    const Route *route;
    MetricsRoute label;
    const char *allow; // the route's methods

    Response refusal;  // its status is RESPONSE_OK unless the request is refused before its task
    uint64_t received; // of the body, including what was dropped
    Form *form;        // NULL unless the body is one
    Buffer page;       // an answer that is made here, and not by the task
    Text sending;
    bool has_odd_path; // the target's path holds an escape that no route's does
    bool must_close;   // the connection cannot be trusted with another request
    bool has_headers, has_body, submitted, recorded;
} Exchange;

// The address that a connection comes from, which may be a proxy's.
Address exchange_peer(struct MHD_Connection *connection);

// It begins with the request's first line. NULL without memory.
Exchange *exchange_begin(Site *site, struct MHD_Connection *connection, Watch *watch);
// Once the headers have arrived, settles who is asking.
void exchange_identify(Exchange *exchange, const char *method);
// Frees it. A request that got no answer is logged now.
void exchange_end(Exchange *exchange);

// The value of a request's header, or "".
const char *exchange_header(const Exchange *exchange, const char *name);

#define EXCHANGE_REFUSE(exchange, ...) response_refuse(&(exchange)->refusal, __VA_ARGS__)

static inline bool exchange_is_refused(const Exchange *exchange) {
    return exchange->refusal.status != RESPONSE_OK;
}

// A response with a body that lives as long as the exchange. NULL without memory.
struct MHD_Response *exchange_response(Exchange *exchange, const char *type, Text body);
// Each of these sends the answer, and logs and counts the request. The first adds the headers that
// every answer has, and takes over the response, which may be NULL.
enum MHD_Result exchange_send(Exchange *exchange, unsigned status, ResponseStatus outcome,
                              struct MHD_Response *response);
enum MHD_Result exchange_send_answer(Exchange *exchange); // the task's
enum MHD_Result exchange_send_page(Exchange *exchange, const char *type);
enum MHD_Result exchange_send_refusal(Exchange *exchange); // after EXCHANGE_REFUSE
