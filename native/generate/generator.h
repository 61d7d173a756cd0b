// What the files of the generator share.
//
// The generator walks the IR once, and binds each value to an Item, which says where the value is
// while the code runs. Machine code only ever gives the answer of a run that succeeds. At a failure
// outside any `try` it gives up, and the interpreter runs the program and words the error.
#pragma once

#include "native/generate/formula.h"
#include "native/generate/lanes.h"
#include "native/generate/plan.h"

typedef enum {
    FORM_SCALAR, // an int, a float or a bool in `term`; or one for each lane (see lanes.c)
    FORM_BOXED,  // a Value of the VM in `term`
    FORM_TUPLE,  // a few scalars as one struct in `term`, whose kinds are those of the items of
                 // `like`
    // The rest are tensors.
    FORM_VIEW,    // element (i, j) is at `offset` + i * strides[0] + j * strides[1]
    FORM_FORMULA, // `op` of the same element of x and of y, of which one may be a scalar
    FORM_RANGE,   // element i is the int in `term`, plus i
    FORM_SHIFTED, // element i is element `offset` + i of the vector x
    FORM_JOINED,  // the vector x and then the vector y
} Form;

struct Item {
    Form form;
    Kind kind;
    // A view's elements are in `term` if they are in registers, and otherwise at `elements`.
    Term term, elements;
    // If it is not NULL, lane i of an int holds first + i * step.
    Term first;
    int64_t step;

    uint32_t rank;
    Term sizes[SHAPE_MAX_RANK], strides[SHAPE_MAX_RANK], offset;
    Term object;    // the Tensor of the heap, if the view is exactly that
    bool is_dense;  // its elements are adjacent, row by row
    bool is_unique; // nothing else refers to `object` when its owner takes it
    unsigned lanes; // if not 0, each element is a vector of that many lanes

    const Node *like; // a MAKE_TUPLE

    Opcode op;
    bool may_fail;
    const Item *x, *y;
};

// A reference that the code must drop, once `node` has no more readers or its scope is left.
typedef struct {
    const Node *node; // NULL if it lasts only while the current node is written
    Term term;        // a pointer to an object, or a boxed value
    Term variable;    // if not NULL, the term is read from this variable
    bool is_lent;     // it belongs to the code around a `try`, which needs it if that fails
} Reference;

// Where BREAK and REPEAT lead. Each value has a variable, which LLVM turns into registers.
typedef struct {
    Region *region;
    Label start, after;
    Term *parameters, *results;
    bool *is_shared; // for each result: some BREAK gives a tensor that may have other references
} Exit;

// A block that is being written. An arm never falls through, so it takes the place of its parent,
// with a copy of the parent's references.
typedef struct Scope Scope;
struct Scope {
    Scope *outer;
    LIST(Reference) references;
    uint32_t end; // the position of its last node
    Exit *exit;
    Label handler; // where a failure goes, if this is the arm of a `try`
};

enum { MAX_COPIES = 3 };

// A function of the program, as LLVM sees it.
typedef struct {
    Function *function;
    Nodes captures;
    Term direct; // takes each parameter in its own type, and then the closure if it has captures
    // A small recursive function has copies that are inlined: `direct` calls the first, each calls
    // the next, and the last calls `direct`.
    Term copies[MAX_COPIES];
    unsigned copy_count;
    Term boxed; // takes the closure and an array of Values; NULL until a closure is made
} Routine;

typedef struct {
    Writer writer, *w;
    Arena *arena;
    const char *refusal; // why the program cannot be compiled
    LIST(Routine *) routines;
    bool catches_calls; // some `try` holds a call, so every function can return a failure

    bool prints;

    Routine *routine;
    Term self;     // what the function that is being written calls itself by
    Label give_up; // NULL until it is needed
    Scope *scope;
    const Node *node; // that is being written
    // While turns of a loop run side by side: how many, and which are active or NULL for all.
    unsigned width;
    Term mask;
    Turns turns; // that the strips at hand lie within
} Generator;

// ---- generate.c

void generate_node(Generator *g, Node *node);
void generate_block(Generator *g, Nodes block);

// ---- item.c: making items, and moving them between registers and the VM's values

Item *item_new(Generator *g, Item contents);
const Item *item_of(Generator *g, const Node *node);
const Item *item_scalar(Generator *g, Kind kind, Term term);
// The operand of the current node, and the same as a number of the given kind.
const Item *operand_item(Generator *g, uint32_t index);
Term operand_term(Generator *g, uint32_t index, Kind kind);
Term item_term(Generator *g, const Item *item, Kind kind);
void bind(const Node *node, const Item *item);

// A view of adjacent elements. The caller says where they are.
Item *item_dense(Generator *g, uint32_t rank, const Term *sizes);
// Overwrites the sizes that the IR knows for a node with those constants.
void sharpen_sizes(Generator *g, const Node *node, Term *sizes);
Term item_count(Generator *g, const Item *tensor);
// A tensor of the heap, whose rank and constant sizes are those of `like`.
Item *item_of_object(Generator *g, const Node *like, Term object);
Term object_elements(Generator *g, Term object);
// A tensor whose elements are the lanes of a vector. `like` fits registers.
const Item *item_of_lanes(Generator *g, const Node *like, Term lanes);

// The type in which a parameter or a result travels: a number, a vector, an object or a Value.
LLVMTypeRef passing_type(Generator *g, const Node *variable);
// Gives a value in the type of `variable`, with a reference of its own. Unless `is_unique` is NULL,
// it is set to whether that is known to be the only one.
Term pass_value(Generator *g, const Node *value, const Node *variable, bool *is_unique);
Term pass_boxed(Generator *g, const Node *value);
// Binds a node to what was passed in the type of `variable`, and takes over the reference.
Item *receive(Generator *g, const Node *node, const Node *variable, Term passed);
// Binds a node to a boxed value. Without `is_owned`, something else keeps the value alive.
void receive_boxed(Generator *g, const Node *node, Term boxed, bool is_owned);
// Conversions between a Value and the type of `variable`. The reference goes along.
Term box_passed(Generator *g, const Node *variable, Term passed);
Term unbox_passed(Generator *g, const Node *variable, Term boxed);
Term box_object(Generator *g, unsigned tag, Term object);
Term boxed_object(Generator *g, Term boxed);
Term box_scalar(Generator *g, const Item *item);
// The address of an item of a Record, and the way to and from such an address.
Term record_item(Generator *g, Term record, uint32_t index);
Term load_boxed(Generator *g, Term address);
void store_boxed(Generator *g, Term address, Term boxed);

// ---- tuple.c: tuples of a few scalars, which need no memory

bool tuple_is_plain(const Node *node);
// If a region's result is always such a tuple, returns a MAKE_TUPLE of its type. Otherwise NULL.
const Node *tuple_like(const Node *variable);
LLVMTypeRef tuple_type(Generator *g, const Node *like);
const Item *item_tuple(Generator *g, const Node *like, Term term);
// The value of a plain MAKE_TUPLE.
const Item *tuple_make(Generator *g, const Node *node);
const Item *tuple_item(Generator *g, const Item *tuple, uint32_t index);
// The first gives a new Value. The second only reads one.
Term tuple_box(Generator *g, const Item *tuple);
Term tuple_unbox(Generator *g, const Node *like, Term boxed);

// ---- own.c: counting references, and failing

void own(Generator *g, const Node *node, Term term);
// Returns the reference that the current scope holds for a node, if the current node is its last
// reader, and reads it `reads` times. Otherwise NULL.
Reference *find_dying(Generator *g, const Node *node, uint32_t reads);
// Gives the caller a reference to a node's object or boxed value: the scope's own, if nothing else
// needs that, and otherwise a new one. Returns true if it is known to be the only one.
bool take_reference(Generator *g, const Node *node, Term term);
// The caller becomes responsible for the reference that `own` was given last for this term.
void disown(Generator *g, Term term);
void write_retain(Generator *g, Term term);
void write_release(Generator *g, Term term);
// Drops each reference that has no reader after `position` in the current scope.
void release_dead(Generator *g, uint32_t position);
void release_all(Generator *g);
// The run fails if the condition holds in any active lane.
void fail_if(Generator *g, Term condition);

// ---- scalar.c

// Returns false, having written nothing, unless the node is an operation on numbers alone.
bool generate_scalar(Generator *g, Node *node);
// Each fails unless its operands are in range.
void check_index(Generator *g, Term index, Term size);
void check_slice(Generator *g, Term start, Term length, Term size);
// Returns the product of the sizes.
Term check_shape(Generator *g, const Term *sizes, uint32_t rank);

// ---- elements.c: reading and writing the elements of any tensor

// `width` elements, from `index` on along the last axis. A scalar stands for each element.
Term read_strip(Generator *g, const Item *item, const Term *index, unsigned width);
// Every element of a tensor that has `count` of them, as one vector.
Term read_whole(Generator *g, const Item *tensor, unsigned count);
// The same tensor as a vector, or NULL if its elements do not lie so.
const Item *flattened(Generator *g, const Item *item);
// Where a view's elements are in memory. Those in registers are copied to the stack.
Term view_memory(Generator *g, const Item *view);
Term view_position(Generator *g, const Item *view, const Term *index);

// Writes loops that visit each index once, in strips of at most `widest` along the last axis.
typedef void StripVisit(Generator *g, const Term *index, unsigned width, const void *user);
void each_strip(Generator *g, const Item *shape, unsigned widest, StripVisit *visit,
                const void *user);

// Stores each element of `source` in the view `target`, or combines it with what is there.
#define OVERWRITE OP_NOP
void write_into(Generator *g, const Item *target, Opcode op, const Item *source);
// Room for a tensor. It is on the heap and owned by `owner`, which may be NULL.
Item *new_tensor(Generator *g, const Node *owner, uint32_t rank, const Term *sizes);
// Room for a node's value, which is on the stack if it fits registers. Once that is filled,
// bind_filled binds the node to it.
Item *new_result(Generator *g, const Node *node, uint32_t rank, const Term *sizes);
void bind_filled(Generator *g, const Node *node, const Item *room);
// Binds the current node to a tensor, which is stored or kept lazy as the plan says.
void bind_tensor(Generator *g, Item *tensor);
const Item *item_formula(Generator *g, Opcode op, const Item *x, const Item *y);

// ---- tensor.c, subscript.c, reduce.c, reduce_small.c and matrix_small.c. Each returns false if
// the node is not its own.

bool generate_arrangement(Generator *g, Node *node);
bool generate_subscript(Generator *g, Node *node);
bool generate_reduction(Generator *g, Node *node);
bool generate_small_reduction(Generator *g, const Node *node);
bool generate_small_matrix(Generator *g, const Node *node);
// A view with a new axis, along which it repeats.
Item *view_spread(Generator *g, const Item *view, uint32_t axis, Term size);
// The item at an index of the first axis, which may have no axes left.
Item *view_row(Generator *g, const Item *view, Term index);
// Gives a node's tensor as a view that may be written to. It is to become the value of `heir`.
Item *make_writable(Generator *g, const Node *node, const Node *heir);

// ---- total.c: running sums and extremes

typedef struct {
    Opcode op; // TADD, MMAXIMUM or MMINIMUM
    unsigned width;
    Term value, lost; // variables; `lost` is NULL unless rounding errors are collected
} Total;

// `terms` is how many values each lane will be given, or -1 if that is not known.
Total total_open(Generator *g, Opcode op, unsigned width, int64_t terms);
// Lanes beyond the total's width are combined with those within it.
void total_add(Generator *g, const Total *total, Term term);
// Gives each lane's total.
Term total_close(Generator *g, const Total *total);
// Combines a vector's lanes until `width` are left. Missing lanes get a value that changes nothing.
Term fold_lanes(Generator *g, Opcode op, Term lanes, unsigned width);
// The value that changes no total.
Term total_neutral(Writer *w, Opcode op, unsigned width);
bool total_needs_care(Opcode op, int64_t terms);
Opcode total_operation(Gather gather);

// ---- control.c, loop.c and lanes.c

void generate_control(Generator *g, Node *node);
// Writes a region's block in `scope`. The parameters' variables are set, and so is `scope->exit`.
void generate_region_body(Generator *g, Scope *scope);
Exit *open_exit(Generator *g, Region *region);
// Passes a value to a parameter that a loop changes, and receives it at the head of each turn.
Term pass_carried(Generator *g, const Node *value, const Node *parameter);
void receive_carried(Generator *g, const Node *node, const Node *parameter, Term variable);

void generate_loop(Generator *g, Node *loop);
// Returns false, having written nothing, if the loop's turns cannot run side by side.
bool generate_loop_in_lanes(Generator *g, Node *loop);
// Room for the result of a GATHER_STACK whose sizes are known beforehand.
const Item *open_stack(Generator *g, const Node *result, const Node *start);

// ---- call.c

bool generate_object(Generator *g, Node *node);
void generate_kernel_call(Generator *g, const Node *node);
Routine *routine_of(Generator *g, Function *function, Nodes captures);
// Declares the routine's `boxed` function, if that is not done yet, and returns it.
Term boxed_entry(Generator *g, Routine *routine);
void generate_routine(Generator *g, Routine *routine);
void generate_boxed_entry(Generator *g, Routine *routine);
// A new closure, boxed, for an IR_LAMBDA, or for the IR_SELF of one that captures nothing.
Term write_closure(Generator *g, const Node *lambda);
