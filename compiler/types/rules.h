// The typing rules of the operators and builtins, and the steps that they are made of.
#pragma once

#include "compiler/types/checker.h"

// ---- rule.c: what rules are made of. Those that report an error set `failed`.

Type *rule_operand(const Constraint *constraint, int index);
Type *rule_result(Checker *checker, Constraint *constraint);
bool rule_agree(Checker *checker, Constraint *constraint, Type *a, Type *b);
bool rule_give(Checker *checker, Constraint *constraint, Type *result);
// Reports `mismatch`, or an error of the rule's own, with the operands' types.
Diagnostic *rule_mismatch(Checker *checker, Constraint *constraint);
Diagnostic *rule_fail(Checker *checker, Constraint *constraint, const char *code,
                      const char *format, ...) PRINTF_LIKE(4, 5);
Wait rule_wait(Constraint *constraint, Wait wait, Type *open);
// Waits for a variable that must become a tensor of at least this rank.
Wait rule_wait_for_tensor(Checker *checker, Constraint *constraint, Type *open, uint32_t least);
Wait rule_needs_tensor(Checker *checker, Constraint *constraint, Type *found);
// A tensor made from the operands, which remembers a default that they came from.
Type *rule_tensor(Checker *checker, const Constraint *constraint, Type *const *dimensions,
                  uint32_t rank);
// For a tensor that has `dropped` more axes than `part`, passes on what is known of either's
// rank. False if the tensor is still a variable, or on an error.
bool rule_relate_ranks(Checker *checker, Constraint *constraint, Type *tensor, Type *part,
                       uint32_t dropped, uint32_t least);

// False, after reporting it, if an operand can no longer become a tensor.
bool rule_may_be_tensors(Checker *checker, Constraint *constraint);
// Gives an operand its rank, if it has none. False if it is not then a tensor of that rank.
bool rule_has_rank(Checker *checker, Constraint *constraint, int index, uint32_t rank);
bool rule_has_axis(Checker *checker, Constraint *constraint, Type *tensor, uint32_t axis);
// The dimension `a op b`. If that is too large it reports so, and gives the error type.
Type *rule_combine_sizes(Checker *checker, Constraint *constraint, Operator op, Type *a, Type *b);
// The tensor with the axes of `first` and then those of `second`, each a tensor or a float.
Type *rule_join_axes(Checker *checker, Constraint *constraint, const Type *first,
                     const Type *second);

// ---- numbers.c, tuples.c, tensors.c, matrices.c, reshape.c and stack.c: the rules

Rule rule_arithmetic, rule_number, rule_ordered, rule_real, rule_total;
Rule rule_floats, rule_item, rule_print;
Rule rule_any_tensor, rule_vectors, rule_reduce_axis, rule_along_axis, rule_size, rule_broadcast;
Rule rule_permute, rule_concat, rule_update, rule_take;
Rule rule_dot, rule_transpose, rule_square, rule_solve;
Rule rule_reshape, rule_stack, rule_jacobian;

// Requires every item of a tuple to be made of floats.
void tuples_require_floats(Checker *checker, const Constraint *constraint, Type *tuple);
// A tuple with the names of `model`, whose items are new variables.
Type *tuples_like(Checker *checker, const Type *model);
// rule_arithmetic, for operands of which at least one is a tuple.
Wait tuples_arithmetic(Checker *checker, Constraint *constraint);
// The place of a name among a tuple's items, or -1.
int64_t tuples_find_label(Checker *checker, const Type *tuple, Text name);
