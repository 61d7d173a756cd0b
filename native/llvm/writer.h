// Short ways to write LLVM's IR. Nothing here knows about Bagl's programs.
//
// A Term is a value of the code that is being written. A term of *width* 0 is one number, and a
// term of width n is a vector of n *lanes*. Any width will do, since LLVM splits a vector into as
// many registers as it needs. Every pointer has the one type `pointer`.
#pragma once

#include <llvm-c/Core.h>

#include "base/text.h"
#include "native/runtime/abi.h"

typedef LLVMValueRef Term;
typedef LLVMBasicBlockRef Label;

enum { MAX_WIDTH = 64 };

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef truth, byte, half, integer, real, pointer;
    LLVMTypeRef boxed; // a Value of the VM: its head and its bits
    Term function;     // that is being written
    size_t frame_size; // of the slots that it has so far
    unsigned lanes;    // how many floats one of the processor's registers holds
} Writer;

void writer_open(Writer *w, LLVMModuleRef module);
void writer_close(Writer *w);

// ---- Constants

Term term_int(const Writer *w, int64_t value);
Term term_real(const Writer *w, double value);
Term term_bool(const Writer *w, bool value);
// The lanes start, start + step, and so on.
Term term_steps(const Writer *w, int64_t start, int64_t step, unsigned width);
// A pointer to a read-only copy of the bytes.
Term term_bytes(Writer *w, const void *bytes, size_t size);

unsigned term_width(Term term);
// Returns true, and sets `value`, if the term is one constant int.
bool term_is_known(Term term, int64_t *value);
bool term_is(Term term, int64_t value);
// Returns true, and sets `value`, if the term is one constant float.
bool term_is_real(Term term, double *value);
LLVMTypeRef type_with_width(LLVMTypeRef element, unsigned width);

// ---- Arithmetic. If just one operand is a vector, the other is repeated for each lane.

Term write_binary(Writer *w, LLVMOpcode op, Term x, Term y);
Term write_compare(Writer *w, LLVMIntPredicate is, Term x, Term y);
Term write_compare_reals(Writer *w, LLVMRealPredicate is, Term x, Term y);
Term write_select(Writer *w, Term condition, Term x, Term y);
Term write_not(Writer *w, Term x);
// These two are for sizes and offsets, which cannot overflow.
Term write_plus(Writer *w, Term x, Term y);
Term write_times(Writer *w, Term x, Term y);
// Converts each lane to the type `element`.
Term write_cast(Writer *w, LLVMOpcode op, Term x, LLVMTypeRef element);
// Calls an intrinsic, such as "llvm.sqrt", that is overloaded on its first operand's type.
Term write_intrinsic(Writer *w, const char *name, Term x, Term y_or_null);
// x * y + z, with one rounding or two. A program's own arithmetic never goes through this.
Term write_multiply_add(Writer *w, Term x, Term y, Term z);

// ---- Lanes

// Repeats one number. A vector is returned as it is.
Term write_splat(Writer *w, Term x, unsigned width);
// One number is returned as it is.
Term write_lane(Writer *w, Term x, Term lane);
// Picks lanes of x, and of y unless that is NULL. The lanes of y are numbered after those of x.
Term write_shuffle(Writer *w, Term x, Term y, const unsigned *picks, unsigned width);
// `width` lanes from `start` on. Past the end of x, its last lane is repeated.
Term write_part(Writer *w, Term x, unsigned start, unsigned width);
// The lanes of x, which may be NULL, and then those of y. One number counts as one lane.
Term write_join(Writer *w, Term x, Term y);
// Whether any lane is true.
Term write_any(Writer *w, Term mask);
// The number of the first lane that is true, of which there must be one.
Term write_first_lane(Writer *w, Term mask);

// ---- Memory

// Room in the frame of the function that is being written.
Term write_slot(Writer *w, size_t size);
// A slot that holds a copy of the term from the moment that is computed.
Term write_spill(Writer *w, Term term);
// A variable that write_set and write_get use. LLVM keeps it in registers.
Term write_variable(Writer *w, LLVMTypeRef type);
void write_set(Writer *w, Term variable, Term value);
Term write_get(Writer *w, Term variable);
Term write_offset(Writer *w, Term pointer, size_t bytes);
Term write_load(Writer *w, LLVMTypeRef type, Term pointer);
void write_store(Writer *w, Term pointer, Term value);
// The address of a float in an array, or a vector of addresses for a vector of indices.
Term write_element(Writer *w, Term elements, Term index);
Term write_read(Writer *w, Term elements, Term index, unsigned width);
// Reads the float at each lane's index, but only in the lanes where `mask` is true.
Term write_gather(Writer *w, Term elements, Term indices, Term mask);
// Reads adjacent floats, but only in the lanes where `mask` is true. The others are 0.
Term write_masked_read(Writer *w, Term elements, Term index, Term mask);
void write_masked_store(Writer *w, Term elements, Term index, Term value, Term mask);
// The stack pointer, as an int.
Term write_stack_pointer(Writer *w);
// The address of a field of the NativeState.
Term write_state(Writer *w, size_t offset);

// ---- Control

Label write_label(Writer *w);
Label writer_label(const Writer *w);
void writer_move(Writer *w, Label label);
void write_jump(Writer *w, Label target);
void write_branch(Writer *w, Term condition, Label if_true, Label if_false);
// Goes to `target` if the condition holds, and otherwise carries on.
void write_skip_if(Writer *w, Term condition, Label target);
// Branches to `rare` if the condition holds, which it seldom does.
void write_rare_branch(Writer *w, Term condition, Label rare, Label usual);

// Code that seldom runs. What is written between detour_begin and detour_end runs only if the
// condition holds. detour_end returns `rare` if it ran, and `usual` if not; both may be NULL.
typedef struct {
    Label from, after;
} Detour;

Detour detour_begin(Writer *w, Term condition);
Term detour_end(Writer *w, Detour detour, Term usual, Term rare);

// A loop whose index goes from `start` in steps of `step`, while a whole step fits below `end`.
// What is written between count_begin and count_end is its body. count_end returns the
// first index that was not visited.
typedef struct {
    Term index, start, limit;
    int64_t step;
    Label before, head, after;
} Count;

Count count_begin(Writer *w, Term start, Term end, int64_t step);
Term count_end(Writer *w, Count count);

// ---- Functions

// Declares a function that only this module calls.
Term add_function(Writer *w, const char *name, LLVMTypeRef type);
// Goes on to write the body of a function.
void writer_begin(Writer *w, Term function);
void add_attribute(Writer *w, Term function, const char *name);
// Says that the function's result depends on its arguments alone, and that it changes nothing.
void mark_as_pure(Writer *w, Term function);
// Calls a function of native/runtime/imports.def. The Machine is passed unasked to those that take
// it.
Term write_import(Writer *w, NativeImport import, const Term *arguments);
#define CALL_IMPORT(w, name, ...) write_import(w, IMPORT_##name, (const Term[]){__VA_ARGS__})
// Returns false if there is no import of that name.
bool import_named(const char *name, NativeImport *import);
