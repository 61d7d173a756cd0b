// What the daemon, the fork server and the workers say to each other.
//
// A worker's channel is a stream that carries one frame each way: a request, then a reply. A frame
// is its length in 64 bits, then that many bytes. The daemon trusts nothing in a reply.
#pragma once

#include "vm/vm.h"

enum {
    PROTOCOL_FD = 3,      // the control socket in the fork server, and the channel in a worker
    PROTOCOL_VERSION = 2, // guards against a worker program from another release
    PROTOCOL_CODE_SIZE = 64,
    PROTOCOL_REPLY_OVERHEAD = 1024, // the most that a reply holds besides its value and output
};

typedef enum { LANGUAGE_BAGL, LANGUAGE_UIR, LANGUAGE_COUNT } Language;

// The code of the run-time error that is a failed assert of .uir.
#define PROTOCOL_ASSERT_FAILED "assert-failed"

// A request and a reply borrow their bytes.
typedef struct {
    Language language;
    uint64_t memory_bytes, output_bytes; // as in VmLimits
    Text program, arguments;             // the first is bytecode, or .uir source
} ProtocolRequest;

typedef struct {
    VmStatus status;
    uint64_t peak_memory;
    Text value, output; // `value` is one well-formed datum if the status is VM_OK
    Text code, message;
    Location location;
} ProtocolReply;

ProtocolReply protocol_reply_of(const VmResult *result);

void protocol_write_request(Buffer *out, const ProtocolRequest *request);
void protocol_write_reply(Buffer *out, const ProtocolReply *reply);

// False unless the bytes are exactly one well-formed frame.
bool protocol_read_request(Text frame, ProtocolRequest *request);
bool protocol_read_reply(Text frame, ProtocolReply *reply);

typedef enum {
    PROTOCOL_COMPLETE,
    PROTOCOL_PARTIAL,
    PROTOCOL_CLOSED,
    PROTOCOL_UNREAD,    // the other side went away without reading all that it was sent
    PROTOCOL_TOO_LARGE, // for the buffer's limit, or for memory
} ProtocolProgress;

// Reads once from a channel, adding to the frame that is in `frame` so far.
ProtocolProgress protocol_receive(int channel, Buffer *frame);

// The control socket carries packets between two processes that trust each other, so they are
// plain structs. The daemon's first is the settings. Each later one is a command.
typedef struct {
    uint32_t version, slots;
    uint64_t time_ms, memory_bytes, request_bytes, output_bytes; // the most that any run may use
} ProtocolSettings;

// The fork server kills the worker in the slot, and if a channel is attached, forks a new one.
typedef struct {
    uint32_t slot;
    uint32_t failed; // the worker went wrong by itself, and the daemon would hear how it ended
} ProtocolCommand;

typedef enum {
    PROTOCOL_READY,        // a first worker was confined and exited
    PROTOCOL_NO_SANDBOX,   // `detail` is an errno
    PROTOCOL_FORK_FAILED,  // `detail` is an errno
    PROTOCOL_WORKER_FAILED // `detail` is a wait status
} ProtocolNoticeKind;

// The fork server's packets.
typedef struct {
    ProtocolNoticeKind kind;
    int detail;
} ProtocolNotice;
