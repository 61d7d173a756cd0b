#include "lsp/session.h"

#include "base/version.h"
#include "lsp/answers.h"
#include "lsp/frame.h"
#include "lsp/workspace.h"

typedef enum {
    ERROR_PARSE = -32700,
    ERROR_INVALID_REQUEST = -32600,
    ERROR_METHOD_NOT_FOUND = -32601,
    ERROR_INVALID_PARAMS = -32602,
    ERROR_REQUEST_FAILED = -32803,
    ERROR_NOT_INITIALIZED = -32002,
} ErrorCode;

// With whole texts, a message that is refused cannot leave us out of step for good.
enum { SYNC_FULL = 1 };
enum { MESSAGE_ERROR = 1 };

typedef struct {
    FILE *out;
    enum { PHASE_STARTING, PHASE_SERVING, PHASE_SHUT_DOWN } phase;
    bool exited;
    Abilities abilities;
    Workspace workspace;
} Session;

typedef struct {
    const char *method, *capability;
    enum { ASKS_DOCUMENT, ASKS_POSITION, ASKS_RANGE } asks;
    json_t *(*answer)(const Query *query);
    const char *options; // the JSON that announces the capability
} Feature;

static const Feature features[] = {
    {"textDocument/hover", "hoverProvider", ASKS_POSITION, answers_hover, "true"},
    {"textDocument/definition", "definitionProvider", ASKS_POSITION, answers_definition, "true"},
    {"textDocument/references", "referencesProvider", ASKS_POSITION, answers_references, "true"},
    {"textDocument/prepareRename", NULL, ASKS_POSITION, answers_prepare_rename, NULL},
    {"textDocument/rename", "renameProvider", ASKS_POSITION, answers_rename,
     "{\"prepareProvider\": true}"},
    {"textDocument/completion", "completionProvider", ASKS_POSITION, answers_completion,
     "{\"triggerCharacters\": [\".\", \"\\\"\"]}"},
    {"textDocument/signatureHelp", "signatureHelpProvider", ASKS_POSITION, answers_signature,
     "{\"triggerCharacters\": [\"(\", \",\"]}"},
    {"textDocument/documentSymbol", "documentSymbolProvider", ASKS_DOCUMENT, answers_symbols,
     "true"},
    {"textDocument/inlayHint", "inlayHintProvider", ASKS_RANGE, answers_inlay_hints, "true"},
    {"textDocument/formatting", "documentFormattingProvider", ASKS_DOCUMENT, answers_formatting,
     "true"},
};

static bool is_string(const json_t *value, const char *string) {
    return text_equal((Text){json_string_value(value), json_string_length(value)}, text_of(string));
}

// ---- Sending. Each function takes over the JSON that it is given, but for an id.

static void send_message(Session *session, json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    frame_write(session->out, message);
    json_decref(message);
}

static void notify(Session *session, const char *method, json_t *params) {
    send_message(session, json_pack("{ss so}", "method", method, "params", params));
}

static void refuse(Session *session, json_t *id, ErrorCode code, const char *message) {
    send_message(session,
                 json_pack("{sO? s{si ss}}", "id", id, "error", "code", code, "message", message));
}

static void reply(Session *session, json_t *id, json_t *result) {
    if (result)
        send_message(session, json_pack("{sO so}", "id", id, "result", result));
    else
        refuse(session, id, ERROR_REQUEST_FAILED, "The answer is too large to send");
}

// A notification can have no reply, so its fault goes to the editor's log.
static void complain(Session *session, const char *message) {
    notify(session, "window/logMessage",
           json_pack("{si ss}", "type", MESSAGE_ERROR, "message", message));
}

// ---- Documents

static json_t *about(json_t *params, const char *key) {
    return json_object_get(json_object_get(params, "textDocument"), key);
}

// The link that points to the document, or the NULL at the end of the list.
static Document **find_document(Session *session, json_t *params) {
    Document **link = &session->workspace.documents;
    while (*link && !json_equal((*link)->uri, about(params, "uri")))
        link = &(*link)->next;
    return link;
}

static void publish(Session *session, const Document *document, json_t *diagnostics) {
    notify(session, "textDocument/publishDiagnostics",
           json_pack("{sO sO* so}", "uri", document->uri, "version", document->version,
                     "diagnostics", diagnostics));
}

static void publish_version(Session *session, Document *document, json_t *params) {
    json_decref(document->version);
    document->version = json_incref(about(params, "version"));
    publish(session, document, answers_diagnostics(document));
}

// Checks again each document that imports a file which has changed, in the editor or on the disk.
static void follow_libraries(Session *session) {
    for (Document *document = session->workspace.documents; document; document = document->next)
        if (document_refresh(document))
            publish(session, document, answers_diagnostics(document));
}

static void did_open(Session *session, json_t *params) {
    Document **link = find_document(session, params);
    if (!*link && json_is_string(about(params, "uri")) && json_is_string(about(params, "text")))
        *link = document_new(&session->workspace, about(params, "uri"));
    if (*link && document_change(*link, json_object_get(params, "textDocument")))
        publish_version(session, *link, params);
    else
        complain(session, "didOpen needs a textDocument with a uri and a text");
}

static void did_change(Session *session, json_t *params) {
    Document *document = *find_document(session, params);
    json_t *changes = json_object_get(params, "contentChanges");
    bool applied = document && json_is_array(changes);
    for (size_t i = 0; applied && i < json_array_size(changes); i++)
        applied = document_change(document, json_array_get(changes, i));
    if (applied)
        publish_version(session, document, params);
    else
        complain(session, "didChange needs an open document and valid contentChanges");
}

static void did_close(Session *session, json_t *params) {
    Document **link = find_document(session, params), *document = *link;
    if (!document)
        return;
    publish(session, document, json_array());
    *link = document->next;
    document_free(document);
}

static void change_folders(Session *session, json_t *added, json_t *removed) {
    for (size_t i = 0; i < json_array_size(removed); i++)
        workspace_remove_folder(&session->workspace,
                                json_object_get(json_array_get(removed, i), "uri"));
    for (size_t i = 0; i < json_array_size(added); i++)
        workspace_add_folder(&session->workspace, json_object_get(json_array_get(added, i), "uri"));
}

// The protocol has us drop one that is unknown, early or late. Any of them, such as the news that
// a file was saved, is a moment to look at the libraries again.
static void take_notification(Session *session, json_t *method, json_t *params) {
    session->exited = is_string(method, "exit");
    if (session->phase != PHASE_SERVING || session->exited)
        return;
    json_t *event = json_object_get(params, "event");
    if (is_string(method, "textDocument/didOpen"))
        did_open(session, params);
    else if (is_string(method, "textDocument/didChange"))
        did_change(session, params);
    else if (is_string(method, "textDocument/didClose"))
        did_close(session, params);
    else if (is_string(method, "workspace/didChangeWorkspaceFolders"))
        change_folders(session, json_object_get(event, "added"), json_object_get(event, "removed"));
    follow_libraries(session);
}

// ---- Requests

static bool lists_markdown(json_t *owner, const char *key) {
    json_t *formats = json_object_get(owner, key);
    for (size_t i = 0; i < json_array_size(formats); i++)
        if (is_string(json_array_get(formats, i), "markdown"))
            return true;
    return false;
}

static Abilities read_abilities(json_t *params) {
    json_t *all = json_object_get(json_object_get(params, "capabilities"), "textDocument");
    json_t *item = json_object_get(json_object_get(all, "completion"), "completionItem");
    json_t *symbols = json_object_get(all, "documentSymbol");
    json_t *signature =
        json_object_get(json_object_get(all, "signatureHelp"), "signatureInformation");
    json_t *parameter = json_object_get(signature, "parameterInformation");
    return (Abilities){
        .signature_markdown = lists_markdown(signature, "documentationFormat"),
        .parameter_offsets = json_is_true(json_object_get(parameter, "labelOffsetSupport")),
        .hover_markdown = lists_markdown(json_object_get(all, "hover"), "contentFormat"),
        .completion_markdown = lists_markdown(item, "documentationFormat"),
        .nested_symbols =
            json_is_true(json_object_get(symbols, "hierarchicalDocumentSymbolSupport")),
    };
}

static json_t *initialize(Session *session, json_t *params) {
    session->phase = PHASE_SERVING;
    session->abilities = read_abilities(params);
    workspace_add_folder(&session->workspace, json_object_get(params, "rootUri"));
    change_folders(session, json_object_get(params, "workspaceFolders"), NULL);
    json_t *capabilities =
        json_pack("{ss s{sb si} s{s{sb sb}}}", "positionEncoding", "utf-16", "textDocumentSync",
                  "openClose", true, "change", SYNC_FULL, "workspace", "workspaceFolders",
                  "supported", true, "changeNotifications", true);
    for (const Feature *feature = features; feature < features + COUNT_OF(features); feature++)
        if (feature->capability)
            json_object_set_new(capabilities, feature->capability,
                                json_loads(feature->options, JSON_DECODE_ANY, NULL));
    return json_pack("{so s{ss ss}}", "capabilities", capabilities, "serverInfo", "name",
                     "bagl-lsp", "version", BAGL_VERSION);
}

// NULL, or what is wrong with the parameters.
static const char *read_query(const Feature *feature, Query *query) {
    if (!query->document)
        return "`textDocument.uri` must name an open document";
    const Lines *lines = &query->document->lines;
    if (feature->asks == ASKS_RANGE &&
        !lines_read_range(lines, json_object_get(query->params, "range"), &query->span))
        return "`range` must have a start and an end, in that order";
    if (feature->asks == ASKS_POSITION &&
        !lines_read_position(lines, json_object_get(query->params, "position"), &query->span.start))
        return "`position` must have a line and a character, both integers from 0";
    return NULL;
}

static void answer(Session *session, json_t *id, json_t *method, json_t *params) {
    for (const Feature *feature = features; feature < features + COUNT_OF(features); feature++) {
        if (!is_string(method, feature->method))
            continue;
        follow_libraries(session);
        Buffer refusal = {0};
        Query query = {*find_document(session, params), session->abilities, params, {0}, &refusal};
        const char *fault = read_query(feature, &query);
        json_t *result = fault ? NULL : feature->answer(&query);
        if (fault)
            refuse(session, id, ERROR_INVALID_PARAMS, fault);
        else if (refusal.size)
            refuse(session, id, ERROR_REQUEST_FAILED, buffer_text(&refusal).data);
        else
            reply(session, id, result);
        buffer_free(&refusal);
        return;
    }
    refuse(session, id, ERROR_METHOD_NOT_FOUND, "Unknown method");
}

static void take_request(Session *session, json_t *id, json_t *method, json_t *params) {
    bool initializes = is_string(method, "initialize");
    if (session->phase == PHASE_SHUT_DOWN) {
        refuse(session, id, ERROR_INVALID_REQUEST, "The server has been shut down");
    } else if (session->phase == PHASE_STARTING && !initializes) {
        refuse(session, id, ERROR_NOT_INITIALIZED, "The first request must be `initialize`");
    } else if (session->phase == PHASE_STARTING) {
        reply(session, id, initialize(session, params));
    } else if (initializes) {
        refuse(session, id, ERROR_INVALID_REQUEST, "The server is already initialized");
    } else if (is_string(method, "shutdown")) {
        session->phase = PHASE_SHUT_DOWN;
        reply(session, id, json_null());
    } else {
        answer(session, id, method, params);
    }
}

// ---- Messages

static void take_message(Session *session, json_t *message) {
    json_t *id = json_object_get(message, "id"), *method = json_object_get(message, "method");
    json_t *params = json_object_get(message, "params");
    bool has_id = json_is_string(id) || json_is_number(id);
    // We ask nothing, and to answer a stray response could start an endless exchange.
    if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
        return;
    if (!is_string(json_object_get(message, "jsonrpc"), "2.0") || !json_is_string(method) ||
        (id && !has_id))
        refuse(session, has_id ? id : NULL, ERROR_INVALID_REQUEST,
               "A message is an object with `jsonrpc` \"2.0\", a `method`, and an `id` that is a "
               "number, a string or absent");
    else if (id)
        take_request(session, id, method, params);
    else
        take_notification(session, method, params);
}

static void take_body(Session *session, Text body) {
    json_error_t error;
    size_t bom = text_bom_size(body);
    json_t *message =
        json_loadb(body.data + bom, body.size - bom, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (message) {
        take_message(session, message);
        json_decref(message);
        return;
    }
    // What jansson quotes after its reason need not be whole characters.
    char reason[sizeof error.text + 64], *quote = strstr(error.text, " near ");
    if (quote)
        *quote = '\0';
    snprintf(reason, sizeof reason, "Invalid JSON at byte %d: %s", error.position, error.text);
    refuse(session, NULL, ERROR_PARSE, reason);
}

// False at the end of the input.
static bool take_frame(Session *session, FILE *in) {
    _Static_assert(FRAME_MAX_SIZE == 32 << 20, "a message below names the limit");
    Buffer body = {0};
    uint64_t size = 0;
    FrameStatus status = frame_read(in, &body, &size);
    switch (status) {
    case FRAME_READ:
        frame_replace_surrogates(&body);
        take_body(session, buffer_text(&body));
        break;
    case FRAME_MALFORMED:
        refuse(session, NULL, ERROR_PARSE, "A message must start with a Content-Length header");
        break;
    case FRAME_TOO_LARGE:
        refuse(session, NULL, ERROR_INVALID_REQUEST,
               "The message is too large: the limit is 32 MB");
        frame_skip(in, size);
        break;
    case FRAME_END: break;
    }
    buffer_free(&body);
    return status != FRAME_END;
}

bool session_run(FILE *in, FILE *out) {
    Session session = {.out = out};
    while (!session.exited && !ferror(out) && take_frame(&session, in))
        continue;
    workspace_free(&session.workspace);
    return session.phase == PHASE_SHUT_DOWN;
}
