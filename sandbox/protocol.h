// What the daemon, the fork server and the workers say to each other.
//
// A worker's channel is a stream of frames. A frame is its length in 64 bits, then that many bytes.
// The daemon sends one request, which holds a program and the arguments of one or more cases, and
// the worker sends a reply as each case ends. The daemon trusts nothing in a reply.
#pragma once

#include "base/diagnostic.h"
#include "vm/vm.h"

enum {
    PROTOCOL_FD = 3,      // the control socket in the fork server, and the channel in a worker
    PROTOCOL_VERSION = 3, // guards against a worker program from another release
    PROTOCOL_CODE_SIZE = 64,
    PROTOCOL_REPLY_OVERHEAD = 2048, // the most that a reply holds besides its value and output
    PROTOCOL_EXIT_ABORTED = 134,    // the exit status of a worker that called abort
};

typedef enum { LANGUAGE_BAGL, LANGUAGE_UIR, LANGUAGE_COUNT } Language;

// The code of the run-time error that is a failed assert of .uir.
#define PROTOCOL_ASSERT_FAILED "assert-failed"
// The code of a run that was interrupted for its processor time, and not for its wall time.
#define PROTOCOL_CPU_LIMIT "cpu-limit"

// A request and a reply borrow their bytes.
typedef struct {
    Language language;
    uint64_t memory_bytes, output_bytes, printed_bytes; // as in VmLimits
    uint32_t time_ms, cpu_ms;                           // for each case; `cpu_ms` is 0 for no limit
    Text program;                                       // bytecode, or .uir source
    Text cases; // one datum for each: the tuple of its arguments
} ProtocolRequest;

typedef struct {
    VmStatus status; // after VM_INTERRUPTED the worker runs no more cases
    uint64_t peak_memory;
    int64_t run_ns, cpu_ns;
    bool is_native;     // machine code gave this reply
    Text value, output; // `value` is one well-formed datum if the status is VM_OK
    Text code, message;
    Location location;
    Location calls[VM_MAX_CALLS]; // as in a VmResult
    uint32_t call_count;
} ProtocolReply;

// The caller fills in the two times.
ProtocolReply protocol_reply_of(const VmResult *result);

// A frame ends in two texts that may be large, and these functions write all that comes before
// them. The sender follows a request's head with its `program` and `cases`, and a reply's with its
// `output` and `value`, from where they lie.
void protocol_write_request_head(Buffer *out, const ProtocolRequest *request);
void protocol_write_reply_head(Buffer *out, const ProtocolReply *reply);
// Writes a whole frame.
void protocol_write_reply(Buffer *out, const ProtocolReply *reply);

// These two return false unless the bytes are exactly one well-formed frame.
bool protocol_read_request(Text frame, ProtocolRequest *request);
bool protocol_read_reply(Text frame, ProtocolReply *reply);

// Takes the next case off a request's `cases`, and gives its arguments as vm_run takes them.
// Returns false if there is none.
bool protocol_take_case(Text *cases, Text *arguments);

// Takes the first frame off a stream. Returns false if it has not all arrived.
bool protocol_take_frame(Text *stream, Text *frame);
// Whether a reply's frame says that the worker has stopped.
bool protocol_is_interruption(Text frame);

typedef enum {
    PROTOCOL_OPEN, // there may be more to come
    PROTOCOL_CLOSED,
    PROTOCOL_UNREAD,    // the other side went away without reading all that it was sent
    PROTOCOL_TOO_LARGE, // for the buffer's limit, or for memory
} ProtocolProgress;

// Reads once from a channel, and adds to `stream`, whose unfinished frame begins at `frame_start`.
ProtocolProgress protocol_receive(int channel, Buffer *stream, size_t frame_start);

// The control socket carries packets between two processes that trust each other, so they are
// plain structs. The daemon's first is the settings. Each later one is a command.
typedef struct {
    uint32_t version, slots;
    uint64_t time_ms, memory_bytes, request_bytes, output_bytes; // the most that any run may use
} ProtocolSettings;

// The fork server kills the worker in the slot, and if a channel is attached, forks a new one. A
// file of machine code may be attached after the channel, for the new worker to map before it is
// confined. For the slot PROTOCOL_PING the fork server only answers PROTOCOL_ALIVE.
#define PROTOCOL_PING UINT32_MAX
typedef struct {
    uint32_t slot;
    uint32_t failed; // the worker went wrong by itself, and the daemon would hear how it ended
} ProtocolCommand;

typedef enum {
    PROTOCOL_READY, // a first worker was confined and exited
    PROTOCOL_ALIVE,
    PROTOCOL_NO_SANDBOX,   // `detail` is an errno
    PROTOCOL_FORK_FAILED,  // `detail` is an errno
    PROTOCOL_WORKER_FAILED // `detail` is a wait status
} ProtocolNoticeKind;

// The fork server's packets.
typedef struct {
    ProtocolNoticeKind kind;
    int detail;
} ProtocolNotice;
