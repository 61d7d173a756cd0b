#include "server/http/form.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The reader's buffer must hold one header line of a part. It moves what is left in the buffer
// after every line, so a larger one would let a body of short lines cost more.
enum { READER_BUFFER = 4096 };

// Where a part lies in the store: its name, its file name and its bytes, one after the other.
typedef struct {
    size_t start, name_size, filename_size;
} Place;

struct Form {
    struct MHD_PostProcessor *reader; // NULL once the body has ended
    Buffer *store;
    Response *refusal;
    Buffer places;
    FormPart *parts;
    bool may_continue; // the last part has no bytes yet, and the reader ran out of input there
};

#define REFUSE(form, ...) response_refuse((form)->refusal, RESPONSE_BAD_REQUEST, __VA_ARGS__)

static size_t count_parts(const Form *form) {
    return form->places.size / sizeof(Place);
}

static FormPart part_at(const Form *form, size_t index) {
    const Place *places = (const Place *)form->places.data, *place = &places[index];
    size_t end = index + 1 < count_parts(form) ? places[index + 1].start : form->store->size;
    const char *bytes = buffer_text(form->store).data;
    Text name = {bytes + place->start, place->name_size};
    Text filename = {name.data + name.size, place->filename_size};
    const char *contents = filename.data + filename.size;
    return (FormPart){name, {filename, {contents, (size_t)(bytes + end - contents)}}};
}

static bool is_plain(const char *encoding) {
    return !encoding || strcasecmp(encoding, "binary") == 0 || strcasecmp(encoding, "8bit") == 0 ||
           strcasecmp(encoding, "7bit") == 0;
}

static bool begin_part(Form *form, Text name, Text filename) {
    if (count_parts(form) == REQUEST_MAX_PARTS)
        return REFUSE(form, "A form may have at most %d parts", REQUEST_MAX_PARTS);
    Place place = {form->store->size, name.size, filename.size};
    buffer_add(&form->places, (Text){(const char *)&place, sizeof place});
    buffer_add(form->store, name);
    buffer_add(form->store, filename);
    form->store->failed |= form->places.failed;
    return !form->store->failed;
}

// The reader may announce a part with no bytes, and then announce it again when they arrive.
static bool continues_last_part(const Form *form, Text name, Text filename) {
    if (!form->may_continue)
        return false;
    FormPart last = part_at(form, count_parts(form) - 1);
    return text_equal(last.name, name) && text_equal(last.file.name, filename);
}

static enum MHD_Result on_bytes(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *filename, const char *type, const char *encoding,
                                const char *bytes, uint64_t offset, size_t size) {
    (void)kind, (void)type;
    Form *form = context;
    Text file = text_of(filename ? filename : "");
    bool is_taken =
        !name ? REFUSE(form, "A part of the form has no name, or its name is not in double quotes")
        : !is_plain(encoding)
            ? REFUSE(form, "A part of the form has a Content-Transfer-Encoding: send it as it is")
            : offset > 0 || continues_last_part(form, text_of(name), file) ||
                  begin_part(form, text_of(name), file);
    form->may_continue = false;
    if (is_taken)
        buffer_add(form->store, (Text){bytes, size});
    return is_taken && !form->store->failed ? MHD_YES : MHD_NO;
}

// The reader takes all that follows `boundary=` for the boundary.
static bool has_parameter_after_boundary(struct MHD_Connection *connection) {
    const char *boundary = strstr(
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_TYPE),
        "boundary=");
    return boundary && strchr(boundary, ';');
}

Form *form_begin(struct MHD_Connection *connection, Buffer *store, Response *refusal) {
    if (has_parameter_after_boundary(connection)) {
        response_refuse(refusal, RESPONSE_BAD_REQUEST,
                        "In the Content-Type of a form, `boundary` must be the last parameter");
        return NULL;
    }
    Form *form = calloc(1, sizeof *form);
    if (!form) {
        response_refuse(refusal, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
        return NULL;
    }
    *form = (Form){.store = store, .refusal = refusal};
    if ((form->reader = MHD_create_post_processor(connection, READER_BUFFER, on_bytes, form)))
        return form;
    REFUSE(form,
           "The Content-Type of a form needs a `boundary` of two or more characters: let your "
           "client write the header");
    free(form);
    return NULL;
}

static void refuse_as_malformed(Form *form) {
    if (form->refusal->status == RESPONSE_OK && !form->store->failed)
        REFUSE(form,
               "The form is malformed: it is cut short, does not follow its `boundary`, or has a "
               "header line of over %d bytes",
               READER_BUFFER);
}

// The reader is fed no more than fits in its buffer. So it can run out of input only at the end of
// a call, and an empty part that it announces earlier really is empty.
void form_add(Form *form, Text piece) {
    for (size_t at = 0; at < piece.size; at += READER_BUFFER / 2) {
        size_t size = piece.size - at < READER_BUFFER / 2 ? piece.size - at : READER_BUFFER / 2;
        size_t count = count_parts(form);
        if (MHD_post_process(form->reader, piece.data + at, size) != MHD_YES) {
            refuse_as_malformed(form);
            return;
        }
        if (count_parts(form) > count)
            form->may_continue = part_at(form, count_parts(form) - 1).file.bytes.size == 0;
    }
}

void form_finish(Form *form, RequestInput *input) {
    enum MHD_Result ending = MHD_destroy_post_processor(form->reader);
    size_t count = count_parts(form);
    form->reader = NULL;
    if (ending != MHD_YES || count == 0) {
        refuse_as_malformed(form);
        return;
    }
    if (!(form->parts = calloc(count, sizeof *form->parts))) {
        response_refuse(form->refusal, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++)
        form->parts[i] = part_at(form, i);
    input->body_type = BODY_FORM;
    input->parts = form->parts;
    input->part_count = count;
}

void form_free(Form *form) {
    if (!form)
        return;
    if (form->reader)
        MHD_destroy_post_processor(form->reader);
    buffer_free(&form->places);
    free(form->parts);
    free(form);
}
