#include "sandbox/protocol.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "value/datum.h"

enum {
    LENGTH_SIZE = 8,
    FIRST_READ = 512, // takes a small frame in one call
    LARGEST_READ = 1 << 20,
};

ProtocolReply protocol_reply_of(const VmResult *result) {
    ProtocolReply reply = {.status = result->status,
                           .peak_memory = result->peak_memory,
                           .output = buffer_text(&result->output)};
    if (result->status == VM_OK) {
        reply.value = buffer_text(&result->value);
    } else {
        reply.code = text_of(result->code ? result->code : "");
        reply.message = text_of(result->message);
        reply.location = result->location;
    }
    return reply;
}

static size_t begin_frame(Buffer *out) {
    buffer_add_u64(out, 0);
    return out->size;
}

static void end_frame(Buffer *out, size_t start) {
    uint64_t length = out->size - start;
    buffer_set_u32(out, start - LENGTH_SIZE, (uint32_t)(length >> 32));
    buffer_set_u32(out, start - LENGTH_SIZE / 2, (uint32_t)length);
}

static Reader open_frame(Text frame) {
    Reader reader = reader_of(frame);
    uint64_t length = reader_u64(&reader);
    if (length != reader.rest.size)
        reader_fail(&reader);
    return reader;
}

static void write_text(Buffer *out, Text text) {
    buffer_add_u64(out, text.size);
    buffer_add(out, text);
}

static Text read_text(Reader *reader) {
    return reader_bytes(reader, reader_u64(reader));
}

void protocol_write_request(Buffer *out, const ProtocolRequest *request) {
    size_t start = begin_frame(out);
    buffer_add_u8(out, (uint8_t)request->language);
    buffer_add_u64(out, request->memory_bytes);
    buffer_add_u64(out, request->output_bytes);
    write_text(out, request->program);
    write_text(out, request->arguments);
    end_frame(out, start);
}

bool protocol_read_request(Text frame, ProtocolRequest *request) {
    Reader reader = open_frame(frame);
    uint8_t language = reader_u8(&reader);
    request->language = (Language)language;
    request->memory_bytes = reader_u64(&reader);
    request->output_bytes = reader_u64(&reader);
    request->program = read_text(&reader);
    request->arguments = read_text(&reader);
    return reader_finished(&reader) && language < LANGUAGE_COUNT;
}

void protocol_write_reply(Buffer *out, const ProtocolReply *reply) {
    size_t start = begin_frame(out);
    buffer_add_u8(out, (uint8_t)reply->status);
    buffer_add_u64(out, reply->peak_memory);
    write_text(out, reply->code);
    write_text(out, reply->message);
    location_write(out, reply->location);
    write_text(out, reply->output);
    write_text(out, reply->value);
    end_frame(out, start);
}

static bool is_one_datum(Text bytes) {
    Reader reader = reader_of(bytes);
    return datum_skip(&reader) && reader_finished(&reader);
}

bool protocol_read_reply(Text frame, ProtocolReply *reply) {
    Reader reader = open_frame(frame);
    uint8_t status = reader_u8(&reader);
    reply->status = (VmStatus)status;
    reply->peak_memory = reader_u64(&reader);
    reply->code = read_text(&reader);
    reply->message = read_text(&reader);
    reply->location = location_read(&reader);
    reply->output = read_text(&reader);
    reply->value = read_text(&reader);
    return reader_finished(&reader) && status <= VM_BAD_INPUT &&
           reply->code.size < PROTOCOL_CODE_SIZE && reply->message.size < VM_MESSAGE_SIZE &&
           (status == VM_OK ? is_one_datum(reply->value) : reply->value.size == 0);
}

static uint64_t missing_bytes(const Buffer *frame) {
    Reader reader = reader_of(buffer_text(frame));
    uint64_t length = reader_u64(&reader);
    if (reader.failed)
        return FIRST_READ;
    return length > reader.rest.size ? length - reader.rest.size : 0;
}

static ProtocolProgress progress_of(const Buffer *frame) {
    uint64_t missing = missing_bytes(frame);
    if (frame->limit && missing > frame->limit - frame->size)
        return PROTOCOL_TOO_LARGE;
    return missing ? PROTOCOL_PARTIAL : PROTOCOL_COMPLETE;
}

ProtocolProgress protocol_receive(int channel, Buffer *frame) {
    uint64_t missing = missing_bytes(frame);
    size_t wanted = missing < LARGEST_READ ? (size_t)missing : LARGEST_READ;
    char *space = buffer_extend(frame, wanted);
    if (!space)
        return PROTOCOL_TOO_LARGE;
    ssize_t got = read(channel, space, wanted);
    frame->size -= wanted - (got > 0 ? (size_t)got : 0);
    if (got > 0)
        return progress_of(frame);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return PROTOCOL_PARTIAL;
    return got < 0 && errno == ECONNRESET ? PROTOCOL_UNREAD : PROTOCOL_CLOSED;
}
