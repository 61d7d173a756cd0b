// What the files of reverse mode share. A value's `shadow` is its gradient so far, or NULL for
// zero.
#pragma once

#include "compiler/derive/deriver.h"

// ---- reverse.c

// Copies a node on the way forwards, and puts it on the trail if it is wanted.
void reverse_run(Deriver *d, Node *node);
// Passes gradients back through the trail's nodes, from the last one to the one at `first`.
void reverse_sweep(Deriver *d, uint32_t first);

// The floats and tensors from outside that these nodes may pass a gradient to.
Nodes reverse_inputs(Deriver *d, Nodes nodes);
void reverse_gain(Deriver *d, Node *value, Node *gain);
// Returns a value's gradient so far, or NULL, and leaves it none.
Node *reverse_take(Deriver *d, const Node *value);
// The same, but with zeros in the shape of `like` in place of NULL.
Node *reverse_take_or_zeros(Deriver *d, const Node *value, Node *like);

// ---- reverse_loop.c

// Copies a loop so that it also saves what reverse_loop may need of each turn.
void reverse_run_loop(Deriver *d, const Node *node);
void reverse_loop(Deriver *d, Node *node);

// ---- reverse_tape.c

// Passes gradients back through these nodes by running them again on the VM's tape.
void reverse_by_tape(Deriver *d, Nodes stretch);
