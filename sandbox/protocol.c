#include "sandbox/protocol.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "value/datum.h"

enum {
    LENGTH_SIZE = 8,
    SMALLEST_READ = 3000, // takes a small frame in one call, and stays within a page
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
        reply.call_count = result->call_count;
        memcpy(reply.calls, result->calls, sizeof reply.calls);
    }
    return reply;
}

static size_t begin_head(Buffer *out) {
    buffer_add_u64(out, 0);
    return out->size;
}

// A head ends with the size of the first text that follows it. The second takes up the rest.
static void end_head(Buffer *out, size_t start, Text first, Text second) {
    buffer_add_u64(out, first.size);
    uint64_t length = (uint64_t)out->size - start + first.size + second.size;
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

static void read_last_texts(Reader *reader, Text *first, Text *second) {
    *first = reader_bytes(reader, reader_u64(reader));
    *second = reader_bytes(reader, reader->rest.size);
}

void protocol_write_request_head(Buffer *out, const ProtocolRequest *request) {
    size_t start = begin_head(out);
    buffer_add_u8(out, (uint8_t)request->language);
    buffer_add_u64(out, request->memory_bytes);
    buffer_add_u64(out, request->output_bytes);
    buffer_add_u64(out, request->printed_bytes);
    buffer_add_u32(out, request->time_ms);
    buffer_add_u32(out, request->cpu_ms);
    end_head(out, start, request->program, request->cases);
}

bool protocol_read_request(Text frame, ProtocolRequest *request) {
    Reader reader = open_frame(frame);
    uint8_t language = reader_u8(&reader);
    request->language = (Language)language;
    request->memory_bytes = reader_u64(&reader);
    request->output_bytes = reader_u64(&reader);
    request->printed_bytes = reader_u64(&reader);
    request->time_ms = reader_u32(&reader);
    request->cpu_ms = reader_u32(&reader);
    read_last_texts(&reader, &request->program, &request->cases);
    return reader_finished(&reader) && language < LANGUAGE_COUNT;
}

bool protocol_take_case(Text *cases, Text *arguments) {
    Reader reader = reader_of(*cases);
    Datum tuple;
    if (!datum_read(&reader, &tuple))
        return false;
    *arguments = reader.rest;
    for (uint32_t i = 0; i < tuple.count; i++)
        if (!datum_skip(&reader))
            return false;
    arguments->size -= reader.rest.size;
    *cases = reader.rest;
    return true;
}

static void write_place(Buffer *out, Location location) {
    location_write(out, location);
    buffer_add_u32(out, location.file);
}

static Location read_place(Reader *reader) {
    Location location = location_read(reader);
    location.file = reader_u32(reader);
    return location;
}

void protocol_write_reply_head(Buffer *out, const ProtocolReply *reply) {
    size_t start = begin_head(out);
    buffer_add_u8(out, (uint8_t)reply->status);
    buffer_add_u64(out, reply->peak_memory);
    buffer_add_u64(out, (uint64_t)reply->run_ns);
    buffer_add_u64(out, (uint64_t)reply->cpu_ns);
    buffer_add_u8(out, reply->is_native);
    buffer_add_sized(out, reply->code);
    buffer_add_sized(out, reply->message);
    write_place(out, reply->location);
    buffer_add_u8(out, (uint8_t)reply->call_count);
    for (uint32_t i = 0; i < reply->call_count; i++)
        write_place(out, reply->calls[i]);
    end_head(out, start, reply->output, reply->value);
}

void protocol_write_reply(Buffer *out, const ProtocolReply *reply) {
    protocol_write_reply_head(out, reply);
    buffer_add(out, reply->output);
    buffer_add(out, reply->value);
}

// The limit is days beyond any run, and lets a batch add its cases' times up.
static int64_t read_duration(Reader *reader) {
    uint64_t nanoseconds = reader_u64(reader);
    return nanoseconds < UINT64_C(1) << 50 ? (int64_t)nanoseconds : reader_fail(reader);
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
    reply->run_ns = read_duration(&reader);
    reply->cpu_ns = read_duration(&reader);
    reply->is_native = reader_u8(&reader) != 0;
    reply->code = reader_sized(&reader);
    reply->message = reader_sized(&reader);
    reply->location = read_place(&reader);
    reply->call_count = reader_u8(&reader);
    if (reply->call_count > VM_MAX_CALLS)
        return false;
    for (uint32_t i = 0; i < reply->call_count; i++)
        reply->calls[i] = read_place(&reader);
    read_last_texts(&reader, &reply->output, &reply->value);
    return reader_finished(&reader) && status <= VM_BAD_INPUT &&
           reply->code.size < PROTOCOL_CODE_SIZE && reply->message.size < VM_MESSAGE_SIZE &&
           (status == VM_OK ? is_one_datum(reply->value) : reply->value.size == 0);
}

bool protocol_take_frame(Text *stream, Text *frame) {
    Reader reader = reader_of(*stream);
    reader_bytes(&reader, reader_u64(&reader));
    if (reader.failed)
        return false;
    *frame = (Text){stream->data, stream->size - reader.rest.size};
    *stream = reader.rest;
    return true;
}

bool protocol_is_interruption(Text frame) {
    Reader reader = open_frame(frame);
    return reader_u8(&reader) == VM_INTERRUPTED;
}

// How many bytes the unfinished frame is known to lack.
static uint64_t missing_bytes(const Buffer *stream, size_t frame_start) {
    Reader reader = reader_of(buffer_text(stream));
    reader_bytes(&reader, frame_start);
    uint64_t length = reader_u64(&reader);
    return length > reader.rest.size ? length - reader.rest.size : 0;
}

ProtocolProgress protocol_receive(int channel, Buffer *stream, size_t frame_start) {
    uint64_t missing = missing_bytes(stream, frame_start);
    size_t wanted = missing < SMALLEST_READ  ? SMALLEST_READ
                    : missing > LARGEST_READ ? LARGEST_READ
                                             : (size_t)missing;
    char *space = buffer_extend(stream, wanted);
    if (!space)
        return PROTOCOL_TOO_LARGE;
    ssize_t got = read(channel, space, wanted);
    stream->size -= wanted - (got > 0 ? (size_t)got : 0);
    if (got > 0 && stream->limit &&
        missing_bytes(stream, frame_start) > stream->limit - stream->size)
        return PROTOCOL_TOO_LARGE;
    if (got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR)))
        return PROTOCOL_OPEN;
    return got < 0 && errno == ECONNRESET ? PROTOCOL_UNREAD : PROTOCOL_CLOSED;
}
