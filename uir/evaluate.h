// Runs a checked program's asserts.
#pragma once

#include "uir/program.h"
#include "uir/uir.h"

// Fills in what `result` says of asserts. UIR_MEMORY_LIMIT comes without a diagnostic.
UirStatus uir_evaluate(Program *program, UirResult *result);
