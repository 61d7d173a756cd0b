// What the front end tells its caller about a checked source.
#pragma once

#include "compiler/types/checker.h"

// Fills in the compilation's type, names, parameters and new globals, and the dumps of the tree and
// the types. `parsed` is false if there was an error before the checker ran.
void publish_results(Checker *checker, bool parsed);
