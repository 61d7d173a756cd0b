// Finds a smaller graph with the same value.
#pragma once

#include "uir/graph.h"
#include "uir/uir.h"

// Fills in the result's source and operations_after, unless the arena is exhausted.
void uir_simplify_graph(Graph *graph, Node *out, UirResult *result);
