// Whether the turns of a counted loop can run side by side, each in one lane of a vector.
#pragma once

#include "native/generate/plan.h"

// Returns how many turns should run at once, or 0 if they must run one after another. `lanes` is
// how many floats a register holds. It sets the `accumulator` of each Fact in the loop.
unsigned lanes_choose_width(const Node *loop, unsigned lanes);

// If a carried float only ever has something added or subtracted, returns the node that does that.
const Node *lanes_find_chain(const Node *loop, uint32_t position);

// Some turns of a loop, from `first` to `last`. `index` is the loop's, or NULL if they are unknown.
typedef struct {
    const Node *index;
    int64_t first, last;
} Turns;

// Returns true, and sets `answer`, if the node is a comparison that is the same in all those turns.
bool lanes_settle_test(const Node *test, Turns turns, bool *answer);
// Whether it pays to write these turns of the loop apart from those before and after them.
bool lanes_has_edges(const Node *loop, Turns middle);
