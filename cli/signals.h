// Signals and the alarm, by which a run is stopped from outside.
#pragma once

#include <stdint.h>

typedef void SignalHandler(int number);

// System calls that the signal interrupts are restarted.
void signals_handle(int number, SignalHandler *handler);

// Raises SIGALRM after that much wall time. 0 cancels it.
void signals_set_alarm(uint32_t milliseconds);
// The same with SIGPROF and processor time.
void signals_set_cpu_alarm(uint32_t milliseconds);
