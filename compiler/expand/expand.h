// From a checked tree to the simpler one that lowering reads.
//
// It copies each generic function for each type that it is used at, and drops it if it has no use.
// It also puts libraries in front of the program, and spells out arithmetic on tuples. So
//
//   let twice = fn x -> x + x in (twice 1, twice (2.0, 3.0))
//
// becomes, with each expression's type filled in,
//
//   let twice1 = fn x -> x + x in
//   let twice2 = fn x -> (x.0 + x.0, x.1 + x.1) in (twice1 1, twice2 (2.0, 3.0))
#pragma once

#include "compiler/types/checker.h"

// Replaces the `expressions` of the checker's tree, which has no errors.
void expand_tree(Checker *checker);
