// How each value in a counted loop changes from turn to turn, which decides whether many turns can
// be done at once as instructions on vectors.
#pragma once

#include "compiler/ir/ir.h"

enum { LANES_MAX_VALUES = 256 };

typedef enum {
    LANE_FIXED,   // it is the same in every turn
    LANE_STRIDED, // it is an int that grows by a constant in each turn
    LANE_VECTOR,  // it is a float that depends on its own turn alone
    LANE_TOTAL,   // it is a carried tensor that the turns only add into
} LaneKind;

typedef struct {
    const Node *node;
    LaneKind kind;
    int64_t stride;
    Node *last; // for the vectoriser: a strided int's value in the last turn
} Lane;

typedef struct {
    Lane items[LANES_MAX_VALUES], outside;
    uint32_t count;
    uint32_t steps; // how many element-wise instructions there are
    // Done at once, the turns might fail with another error than the first that they would meet.
    bool may_fail_differently;
    // How many vectors must be made, besides those that one fused chain passes along.
    uint32_t temporaries;
} Lanes;

// Fills in `lanes`. False if the loop's turns cannot be done at once. It uses the marks of the
// loop's nodes.
bool lanes_classify(Lanes *lanes, const Node *loop);

Lane *lanes_find(Lanes *lanes, const Node *value);
