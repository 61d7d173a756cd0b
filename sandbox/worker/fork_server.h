// The parent of all workers. It is freshly executed and never sees a program, so what a worker
// inherits from it holds nothing of the daemon's or of another run's.
#pragma once

// A worker's whole life, once it is confined, with its channel at PROTOCOL_FD. It returns the
// worker's exit status.
typedef int WorkerMain(void);

// Obeys the control socket at PROTOCOL_FD until the daemon closes it, and returns an exit status.
// Its workers die with it.
int fork_server_run(WorkerMain *worker_main);

// Has a worker that is sent a file of machine code call `loader`, just before it is confined.
typedef void CodeLoader(int file);
void fork_server_accept_code(CodeLoader *loader);
