// A program from its text to a typed graph: parse.c reads each line, and check.c types it.
#pragma once

#include "base/diagnostic.h"
#include "uir/graph.h"

typedef struct Statement Statement;
struct Statement {
    Text name;  // without its `%`
    Span span;  // from the `%` to the end of the last word
    Node *node; // NULL if it has an error
    Statement *next;
    bool counted;
};

typedef struct {
    Graph graph;
    Diagnostics *diagnostics;
    Statement *first;
    Table names;
} Program;

// Reads the source of `diagnostics`. It stops early if the budget is spent.
void uir_parse(Program *program);
Statement *uir_find_statement(Program *program, Text name);

// The operations that `root` depends on, as they are written: a repeated one counts again.
uint32_t uir_count_statements(Program *program, Statement *root);

typedef struct {
    Node *node;
    Span span;
    bool is_literal;
} Operand;

// The right side of a statement, as written. The operands are not void.
typedef struct {
    Uop op;
    Span span;
    LIST(Operand) operands;
    ValueType attributes; // zero where `dtype` or `shape` is absent
    Nodes sources;        // room for the checker
} Expression;

// NULL after reporting an error, or if the budget is spent.
Node *uir_check_expression(Program *program, Expression *expression);
