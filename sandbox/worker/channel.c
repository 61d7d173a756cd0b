#include "sandbox/worker/channel.h"

#include <unistd.h>

// A reply of up to this size is put together and sent with one call. A larger one is sent from
// where its parts lie.
enum { SMALL_REPLY = PROTOCOL_REPLY_OVERHEAD + 1024 };

bool channel_receive_request(ProtocolRequest *request) {
    Buffer stream = {0};
    Text frame;
    while (protocol_receive(PROTOCOL_FD, &stream, 0) == PROTOCOL_OPEN)
        if (protocol_take_frame(&(Text){stream.data, stream.size}, &frame))
            return protocol_read_request(frame, request);
    return false;
}

static bool send_all(Text bytes) {
    while (bytes.size) {
        ssize_t sent = write(PROTOCOL_FD, bytes.data, bytes.size);
        if (sent <= 0)
            return false;
        bytes = (Text){bytes.data + sent, bytes.size - (size_t)sent};
    }
    return true;
}

bool channel_send_reply(const ProtocolReply *reply) {
    char bytes[SMALL_REPLY + 1];
    Buffer out = {.data = bytes, .capacity = SMALL_REPLY, .limit = SMALL_REPLY};
    if (reply->output.size + reply->value.size <= SMALL_REPLY - PROTOCOL_REPLY_OVERHEAD) {
        protocol_write_reply(&out, reply);
        return send_all(buffer_text(&out));
    }
    protocol_write_reply_head(&out, reply);
    return send_all(buffer_text(&out)) && send_all(reply->output) && send_all(reply->value);
}
