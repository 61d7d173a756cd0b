// What the files of emit_expand share.
#pragma once

#include "compiler/emit/emit.h"

// expand.c: puts these nodes in the builder's open block, each in its expanded form.
void expand_nodes(Builder *b, Nodes nodes);

// expand_loop.c
void expand_loop(Builder *b, Node *loop);

// expand_jvp.c
void expand_jvp(Builder *b, Node *jvp);
