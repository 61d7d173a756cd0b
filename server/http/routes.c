#include "server/http/routes.h"

#include <string.h>
#include <strings.h>

#include "base/version.h"
#include "server/embed.h"
#include "server/http/assets.h"
#include "server/http/headers.h"

EMBED(openapi_document, "schema/openapi.json");

struct Route {
    const char *path, *method;
    MetricsRoute label;
    enum MHD_Result (*serve)(Exchange *exchange);
    bool needs_token;
    Action action; // for serve_job
};

static enum MHD_Result send_json(Exchange *exchange, ResponseStatus outcome, const char *json) {
    return exchange_send(exchange, response_http_status(outcome), outcome,
                         exchange_response(exchange, EXCHANGE_JSON, text_of(json)));
}

static enum MHD_Result serve_health(Exchange *exchange) {
    if (!exchange->site->draining && scheduler_is_healthy(exchange->site->scheduler))
        return send_json(exchange, RESPONSE_OK,
                         "{\"ok\": true, \"status\": \"ok\", \"version\": \"" BAGL_VERSION "\"}\n");
    return send_json(exchange, RESPONSE_BUSY,
                     "{\"ok\": false, \"status\": \"busy\", \"version\": \"" BAGL_VERSION
                     "\", \"message\": \"The server is not starting runs\"}\n");
}

static enum MHD_Result serve_openapi(Exchange *exchange) {
    return send_json(exchange, RESPONSE_OK, openapi_document);
}

static enum MHD_Result serve_metrics(Exchange *exchange) {
    Site *site = exchange->site;
    MetricsReadings readings = {scheduler_statistics(site->scheduler),
                                watchdog_connections(site->watchdog),
                                watchdog_cut_offs(site->watchdog)};
    metrics_write(&exchange->page, &site->metrics, &readings);
    return exchange_send_page(exchange, "text/plain; version=0.0.4; charset=utf-8");
}

static enum MHD_Result serve_asset(Exchange *exchange) {
    AssetReply reply =
        assets_reply(exchange->path, exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT_ENCODING),
                     exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH));
    struct MHD_Response *response = exchange_response(exchange, NULL, reply.body);
    for (size_t i = 0; response && i < reply.header_count; i++)
        MHD_add_response_header(response, reply.headers[i].name, reply.headers[i].value);
    return exchange_send(exchange, reply.http_status, RESPONSE_OK, response);
}

// A browser sends no token with a preflight. To an origin that is not allowed, the answer lacks
// Access-Control-Allow-Origin, and so means no.
static enum MHD_Result serve_preflight(Exchange *exchange) {
    struct MHD_Response *response = exchange_response(exchange, NULL, text_of(""));
    if (response) {
        MHD_add_response_header(response, "Access-Control-Allow-Methods", exchange->allow);
        MHD_add_response_header(response, "Access-Control-Allow-Headers",
                                "Authorization, Content-Type, *");
        MHD_add_response_header(response, "Access-Control-Max-Age", "7200");
    }
    return exchange_send(exchange, MHD_HTTP_NO_CONTENT, RESPONSE_OK, response);
}

static enum MHD_Result add_query_field(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    Exchange *exchange = context;
    RequestInput *input = &exchange->task.input;
    if (name_size == 0 && value_size == 0)
        return MHD_YES;
    if (input->query_count == REQUEST_MAX_QUERY_FIELDS) {
        EXCHANGE_REFUSE(exchange, RESPONSE_BAD_REQUEST, "The query has more than %d fields",
                        REQUEST_MAX_QUERY_FIELDS);
        return MHD_NO;
    }
    input->query[input->query_count++] =
        (QueryField){{name, name_size}, {value ? value : "", value_size}};
    return MHD_YES;
}

static void gather_input(Exchange *exchange) {
    Task *task = &exchange->task;
    task->address = exchange->client;
    task->input.action = exchange->route->action;
    if (exchange->form) {
        form_finish(exchange->form, &task->input);
    } else {
        task->input.body = buffer_text(&task->body);
        task->input.body_type =
            headers_declare(exchange, EXCHANGE_JSON) ? BODY_JSON : BODY_UNDECLARED;
    }
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_query_field,
                                exchange);
}

// Once the connection is resumed, the exchange may be freed at any moment.
static void on_answered(Task *task) {
    Exchange *exchange = (Exchange *)task;
    Site *site = exchange->site;
    MHD_resume_connection(exchange->connection);
    site->suspended--;
}

// It lets the library's loop turn once first. A connection that is suspended straight after reading
// is read again when it resumes, and a client that has shut its sending side would be dropped.
static enum MHD_Result serve_job(Exchange *exchange) {
    if (!exchange->has_body) {
        exchange->has_body = true;
        return MHD_YES;
    }
    Site *site = exchange->site;
    Task *task = &exchange->task;
    task->done = on_answered;
    gather_input(exchange);
    const char *obstacle =
        exchange_is_refused(exchange) ? NULL : scheduler_admit(site->scheduler, task);
    if (obstacle)
        EXCHANGE_REFUSE(exchange, RESPONSE_BUSY, "%s" TASK_TRY_AGAIN, obstacle);
    if (exchange_is_refused(exchange))
        return exchange_send_refusal(exchange);
    exchange->submitted = true;
    site->suspended++;
    watch_await(exchange->watch, task);
    MHD_suspend_connection(exchange->connection);
    scheduler_submit(site->scheduler, task);
    return MHD_YES;
}

// The last stands for all the playground's files.
static const Route routes[] = {
    {"/run", "POST", METRICS_RUN, serve_job, .needs_token = true, .action = ACTION_RUN},
    {"/check", "POST", METRICS_CHECK, serve_job, .needs_token = true, .action = ACTION_CHECK},
    {"/compile", "POST", METRICS_COMPILE, serve_job, .needs_token = true, .action = ACTION_COMPILE},
    {"/simplify", "POST", METRICS_SIMPLIFY, serve_job, .needs_token = true,
     .action = ACTION_SIMPLIFY},
    {"/format", "POST", METRICS_FORMAT, serve_job, .needs_token = true, .action = ACTION_FORMAT},
    {"/healthz", "GET", METRICS_HEALTH, serve_health, .needs_token = false},
    {"/metrics", "GET", METRICS_METRICS, serve_metrics, .needs_token = true},
    {"/openapi.json", "GET", METRICS_OPENAPI, serve_openapi, .needs_token = false},
    {"/", "GET", METRICS_PLAYGROUND, serve_asset, .needs_token = false},
};

static const Route preflight = {.serve = serve_preflight};

static const Route *route_at(const char *path) {
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++)
        if (strcmp(route->path, path) == 0)
            return route;
    return assets_has(path) ? &routes[COUNT_OF(routes) - 1] : NULL;
}

static void refuse_path(Exchange *exchange) {
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        buffer_printf(&known, "%s%s %s", i ? ", " : "", routes[i].method, routes[i].path);
    EXCHANGE_REFUSE(exchange, RESPONSE_NOT_FOUND, "No such route. The routes are: %s",
                    buffer_text(&known).data);
    buffer_free(&known);
}

static bool takes_post(const Route *route) {
    return strcmp(route->method, "POST") == 0;
}

// The rate comes before the token, so that it limits guessing too.
static void check_permission(Exchange *exchange, const Route *route) {
    Site *site = exchange->site;
    const char *authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (takes_post(route) && !access_allows_rate(site->access, exchange->client))
        EXCHANGE_REFUSE(exchange, RESPONSE_RATE_LIMITED,
                        "This server's limit for one client is %u a second; try again shortly",
                        site->config->rate);
    else if (route->needs_token && !access_accepts_token(site->access, authorization))
        EXCHANGE_REFUSE(exchange, RESPONSE_UNAUTHORIZED, "%s: send `Authorization: Bearer TOKEN`",
                        *authorization ? "The token is wrong" : "This route needs a token");
    else if (takes_post(route) && exchange->late)
        EXCHANGE_REFUSE(exchange, RESPONSE_BUSY, "The server is shutting down" TASK_TRY_AGAIN);
}

// A target may be a whole URL, as it is when sent to a proxy (RFC 9112, 3.2.2).
static const char *path_of(const char *target) {
    if (strncasecmp(target, "http://", strlen("http://")) != 0 &&
        strncasecmp(target, "https://", strlen("https://")) != 0)
        return target;
    const char *path = strchr(strstr(target, "//") + 2, '/');
    return path ? path : "/";
}

// The library decodes a path before we see it, so %00 would end it early and %2F would part it.
void routes_screen_target(Exchange *exchange, const char *target) {
    for (const char *at = target; *(at += strcspn(at, "%?")) == '%'; at++)
        exchange->has_odd_path |= strncmp(at, "%00", 3) == 0 || strncasecmp(at, "%2F", 3) == 0;
}

void routes_find(Exchange *exchange, const char *method, const char *target) {
    const char *path = path_of(target);
    const Route *route = exchange->route = exchange->has_odd_path ? NULL : route_at(path);
    if (!route) {
        refuse_path(exchange);
        return;
    }
    snprintf(exchange->path, sizeof exchange->path, "%s", path);
    exchange->allow = takes_post(route) ? "POST" : "GET, HEAD";
    if (strcmp(method, "OPTIONS") == 0 && exchange->site->config->cors_origins.count) {
        exchange->route = &preflight;
        return;
    }
    exchange->label = route->label;
    if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
        check_permission(exchange, route);
    else
        EXCHANGE_REFUSE(exchange, RESPONSE_METHOD_NOT_ALLOWED, "%s takes %s", path, route->method);
}

enum MHD_Result routes_serve(Exchange *exchange) {
    return exchange->route->serve(exchange);
}
