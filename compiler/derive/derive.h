// Derivatives at compile time. The code that is made gives what the VM's tape would have given, and
// fails where that would have failed. Both functions return NULL, having placed nothing, if the job
// is better left to the tape or is beyond the rewriter's budget.
#pragma once

#include "compiler/optimize/rewriter.h"

// The value of a GRAD that has these operands. The rewriter must have adopted the node.
Node *derive_gradient(Rewriter *r, const Node *grad, Nodes operands);

// The same, for an IR_JVP.
Node *derive_tangents(Rewriter *r, const Node *jvp, Nodes operands);
