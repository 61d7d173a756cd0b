#include "api/order.h"

#include "api/libraries.h"
#include "value/datum.h"

// A fork server gives each process twice this, and 256 MB for its program and its stack.
enum { COMPILER_MEMORY = 32 << 20, FRONT_MEMORY = 128 << 20 };

Tier order_tier(Tier asked, bool optimize) {
    return asked == TIER_AUTO && !optimize ? TIER_INTERPRETER : asked;
}

bool order_is_possible(const Job *job) {
    const Request *request = &job->request;
    return request->language == LANGUAGE_BAGL && !request->is_bytecode && job->program.type &&
           request_source_size(request) <= ORDER_MAX_SOURCE;
}

Order order_for(const Job *job) {
    const Request *request = &job->request;
    return (Order){.source = request->program,
                   .expect_type = request->expect_type,
                   .files = request->files,
                   .optimize = request->optimize};
}

Text order_arguments(const Job *job) {
    size_t index = job->stage == STAGE_RUN ? job->next_case : 0;
    bool fits = job->cases && index < job->case_count && !job->cases[index].misfit;
    return fits ? job_case_arguments(job, index) : text_of("");
}

void order_write(Buffer *out, const Order *order) {
    buffer_add_sized(out, order->source);
    buffer_add_sized(out, order->expect_type);
    buffer_add_u32(out, order->files.count);
    LIST_EACH (file, order->files) {
        buffer_add_sized(out, file->name);
        buffer_add_sized(out, file->text);
    }
    buffer_add_u32(out, order->links.count);
    LIST_EACH (link, order->links) {
        buffer_add_sized(out, link->importer);
        buffer_add_sized(out, link->path);
        buffer_add_sized(out, link->name);
    }
    buffer_add_u8(out, order->optimize);
    buffer_add_u8(out, order->wants_assembly);
    buffer_add_sized(out, order->forms);
}

bool order_read(Order *order, Arena *arena, Text bytes) {
    Reader reader = reader_of(bytes);
    *order = (Order){0};
    order->source = reader_sized(&reader);
    order->expect_type = reader_sized(&reader);
    for (uint32_t left = reader_count(&reader, sizeof(uint32_t)); left > 0; left--) {
        Text name = reader_sized(&reader);
        LIST_PUSH(arena, &order->files, (SourceFile){name, reader_sized(&reader)});
    }
    for (uint32_t left = reader_count(&reader, sizeof(uint32_t)); left > 0; left--) {
        Text importer = reader_sized(&reader), path = reader_sized(&reader);
        LIST_PUSH(arena, &order->links, (OrderLink){importer, path, reader_sized(&reader)});
    }
    order->optimize = reader_u8(&reader);
    order->wants_assembly = reader_u8(&reader);
    order->forms = reader_sized(&reader);
    return reader_finished(&reader) && !arena->exhausted;
}

static const char *read_library(void *host, Text importer, Text path, SourceFile *library) {
    Order *order = host;
    LIST_EACH (link, order->links)
        if (text_equal(link->importer, importer) && text_equal(link->path, path))
            return libraries_read(&order->files, text_of(""), link->name, library);
    return libraries_read(&order->files, importer, path, library);
}

CompilerOptions order_options(Order *order) {
    return (CompilerOptions){.optimize = order->optimize,
                             .memory_limit = FRONT_MEMORY,
                             .expect_type = order->expect_type,
                             .host = order,
                             .read_library = read_library};
}

ProtocolSettings order_settings(uint32_t slots, uint32_t time_ms) {
    return (ProtocolSettings){.version = PROTOCOL_VERSION,
                              .slots = slots,
                              .time_ms = time_ms,
                              .memory_bytes = COMPILER_MEMORY,
                              .request_bytes = (size_t)2 * ORDER_MAX_SOURCE,
                              .output_bytes = ORDER_MAX_REPLY};
}

ProtocolRequest order_request(Text order, uint32_t time_ms) {
    return (ProtocolRequest){.language = LANGUAGE_BAGL, .time_ms = time_ms, .program = order};
}

// The value of the reply is the block, as a string, and its output is the assembly.
bool order_read_reply(Text frame, Text *block, Text *listing) {
    ProtocolReply reply;
    *block = text_of("");
    *listing = text_of("the native compiler failed");
    if (!protocol_read_reply(frame, &reply))
        return false;
    if (reply.status != VM_OK) {
        *listing =
            reply.status == VM_INTERRUPTED ? text_of("compiling took too long") : reply.message;
        return false;
    }
    Reader reader = reader_of(reply.value);
    Datum datum;
    if (!datum_read(&reader, &datum) || datum.kind != DATUM_STRING || !datum.bytes.size)
        return false;
    *block = datum.bytes;
    *listing = reply.output;
    return true;
}

void order_add_listing(Buffer *out, Text listing, bool is_assembly) {
    buffer_printf(out, is_assembly ? "%.*s" : "There is no machine code: %.*s.\n",
                  TEXT_ARG(listing));
}
