#include "cli/code.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/code_cache.h"
#include "native/runtime/abi.h"
#include "sandbox/launcher.h"
#include "value/forms.h"

enum { COMPILE_LIMIT_MS = 30000 };

void code_source_add_library(CodeSource *source, Text importer, Text path, SourceFile library) {
    Arena *arena = &source->arena;
    if (!source->has_arena &&
        !(source->has_arena = arena_init(arena, (size_t)2 * ORDER_MAX_SOURCE))) {
        arena->exhausted = true;
        return;
    }
    if (arena->exhausted)
        return;
    Text name = arena_text(arena, library.name);
    LIST_PUSH(arena, &source->order.links,
              (OrderLink){arena_text(arena, importer), arena_text(arena, path), name});
    LIST_EACH (file, source->order.files)
        if (text_equal(file->name, name))
            return;
    LIST_PUSH(arena, &source->order.files, (SourceFile){name, arena_text(arena, library.text)});
}

void code_source_open(CodeSource *source, const Job *job) {
    Order order = order_for(job);
    order.files = source->order.files;
    order.links = source->order.links;
    source->order = order;
    source->type = order_is_possible(job) && !source->arena.exhausted ? job->program.type : NULL;
}

void code_source_free(CodeSource *source) {
    native_unload(&source->code);
    if (source->has_arena)
        arena_free(&source->arena);
}

static bool write_order(Buffer *out, const CodeSource *source, Text arguments,
                        bool wants_assembly) {
    Buffer forms = {0};
    bool is_possible = source->type && forms_describe(&forms, source->type, arguments);
    Order order = source->order;
    order.forms = buffer_text(&forms);
    order.wants_assembly = wants_assembly;
    if (is_possible)
        order_write(out, &order);
    buffer_free(&forms);
    return is_possible && !out->failed;
}

static bool send_all(int channel, Text bytes) {
    for (ssize_t sent; bytes.size; bytes = (Text){bytes.data + sent, bytes.size - (size_t)sent})
        if ((sent = send(channel, bytes.data, bytes.size, MSG_NOSIGNAL)) <= 0)
            return false;
    return true;
}

// Leaves what bagl-native replied in `reply`. It keeps its own time limit, so this may simply wait.
// Returns false if it cannot be started.
static bool ask_compiler(Text order, Buffer *reply) {
    char program[PATH_MAX];
    Launcher launcher;
    ProtocolSettings settings = order_settings(1, COMPILE_LIMIT_MS);
    if (!launcher_find(program, "bagl-native") ||
        launcher_start(&launcher, program, &settings) != 0)
        return false;
    ProtocolRequest request = order_request(order, COMPILE_LIMIT_MS);
    Buffer head = {0};
    protocol_write_request_head(&head, &request);
    int channel = launcher_replace(&launcher, (ProtocolCommand){0}, 0);
    reply->limit = (size_t)2 * ORDER_MAX_REPLY;
    bool is_open = channel >= 0 && fcntl(channel, F_SETFL, 0) == 0 &&
                   send_all(channel, buffer_text(&head)) && send_all(channel, order);
    for (Text frame; is_open && !protocol_take_frame(&(Text){reply->data, reply->size}, &frame);)
        is_open = protocol_receive(channel, reply, 0) == PROTOCOL_OPEN;
    if (channel >= 0)
        close(channel);
    buffer_free(&head);
    launcher_stop(&launcher);
    return true;
}

// A program that the compiler declines gets an empty entry, so that it is not tried at every run.
static void find_block(Digest key, Text order, Buffer *block) {
    Buffer reply = {0};
    if (!code_cache_find(key, block) && ask_compiler(order, &reply)) {
        Text made, listing;
        order_read_reply(buffer_text(&reply), &made, &listing);
        buffer_add(block, made);
        if (reply.size)
            code_cache_add(key, made);
    }
    buffer_free(&reply);
}

const NativeCode *code_for(CodeSource *source, Text arguments) {
    Buffer order = {0}, block = {0};
    bool is_possible = write_order(&order, source, arguments, false);
    uint64_t stamp = is_possible ? native_stamp() : 0;
    Digest key =
        digest_of_all((Text[]){{(const char *)&stamp, sizeof stamp}, buffer_text(&order)}, 2);
    if (is_possible && strcmp(key.hex, source->key.hex) != 0) {
        source->key = key;
        native_unload(&source->code);
        find_block(key, buffer_text(&order), &block);
        int file = block.size ? native_seal(buffer_text(&block)) : -1;
        if (file >= 0) {
            native_load(&source->code, file);
            close(file);
        }
    }
    buffer_free(&order);
    buffer_free(&block);
    return is_possible && source->code.start ? &source->code : NULL;
}

void code_list(Buffer *out, const CodeSource *source, Text arguments) {
    Buffer order = {0}, reply = {0};
    Text block, listing = text_of("it is made only from source of a moderate size");
    bool is_made = write_order(&order, source, arguments, true);
    if (is_made && !(is_made = ask_compiler(buffer_text(&order), &reply)))
        listing = text_of("bagl-native is missing, or cannot be started");
    is_made = is_made && order_read_reply(buffer_text(&reply), &block, &listing);
    order_add_listing(out, listing, is_made);
    buffer_free(&order);
    buffer_free(&reply);
}
