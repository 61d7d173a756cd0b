// A worker's end of its channel to the daemon.
#pragma once

#include "sandbox/protocol.h"

// Waits for the request, which then lasts as long as the process. Returns false if none comes.
bool channel_receive_request(ProtocolRequest *request);

// It allocates nothing, so a signal handler may call it. Returns false if the daemon has gone.
bool channel_send_reply(const ProtocolReply *reply);
