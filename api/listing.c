#include "api/listing.h"

// Room is kept for the answer's fixed members, and for the news that something was cut short.
enum { RESERVED = 4096 };

static bool fits(const Response *response, size_t room) {
    return response_size(response) + RESERVED <= room;
}

static void write_span(Buffer *out, const char *key, Location location) {
    if (!location_is_known(location))
        return;
    json_write_key(out, key);
    json_write_location(out, location);
}

bool listing_add_binding(Response *response, const ListedBinding *binding, size_t room) {
    response_open(response, PART_BINDINGS);
    size_t start = response->parts[PART_BINDINGS].size;
    Buffer *out = response_next_item(response, PART_BINDINGS);
    buffer_add_string(out, "{\"name\": ");
    json_write_string(out, binding->name);
    json_write_member(out, "type", binding->type);
    write_span(out, "span", binding->span);
    write_span(out, "scope", binding->scope);
    buffer_add_char(out, '}');
    if (fits(response, room))
        return true;
    out->size = start;
    response_add_warning(response,
                         &(Diagnostic){.code = "bindings-cut",
                                       .message = "The answer has reached the output limit, so "
                                                  "`bindings` stops before this name",
                                       .location = binding->span});
    return false;
}

static void add_parameters(Response *response, const Compilation *compilation, size_t room) {
    response_open(response, PART_PARAMETERS);
    LIST_EACH (parameter, compilation->parameters) {
        Buffer *out = response_next_item(response, PART_PARAMETERS);
        buffer_add_string(out, "{\"type\": ");
        json_write_string(out, text_of(parameter->type));
        if (parameter->name.size) {
            json_write_key(out, "name");
            json_write_string(out, parameter->name);
        }
        buffer_add_char(out, '}');
        if (!fits(response, room)) {
            buffer_free(out); // a part of the list would misstate how many there are
            return;
        }
    }
}

void listing_add_names(Response *response, const Compilation *compilation, size_t room) {
    if (compilation->diagnostics.count == 0)
        add_parameters(response, compilation, room);
    response_open(response, PART_BUILTINS);
    LIST_EACH (name, compilation->builtins)
        json_write_string(response_next_item(response, PART_BUILTINS), text_of(*name));
    response_open(response, PART_BINDINGS);
    LIST_EACH (binding, compilation->bindings) {
        ListedBinding listed = {binding->name, binding->type,
                                source_locate(&compilation->source, binding->span),
                                source_locate(&compilation->source, binding->scope)};
        if (listed.span.file == 0 && !listing_add_binding(response, &listed, room))
            return;
    }
}

// Escapes make a listing's JSON longer than the listing, so it is shortened until it fits.
void listing_add_dump(Response *response, const char *name, Text listing, size_t room) {
    Buffer *out = response_next_item(response, PART_DUMP);
    buffer_printf(out, "\"%s\": ", name);
    size_t start = out->size;
    json_write_string(out, listing);
    while (!out->failed && listing.size && !fits(response, room)) {
        size_t excess = response_size(response) + RESERVED - room + sizeof "…\\n";
        listing.size -= excess < listing.size ? excess : listing.size;
        while (listing.size && listing.data[listing.size - 1] != '\n')
            listing.size--;
        out->size = start;
        json_write_string(out, listing);
        out->size--; // the closing quote
        buffer_add_string(out, "…\\n\"");
    }
}
