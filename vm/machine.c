#include "vm/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

Value machine_stop(Machine *m, VmStatus status) {
    static const struct {
        const char *code, *message;
    } reasons[] = {
        [VM_MEMORY_LIMIT] = {"memory-limit", "Memory limit exceeded"},
        [VM_OUTPUT_LIMIT] = {"output-limit", "Output limit exceeded"},
        [VM_INTERRUPTED] = {"interrupted", "Interrupted"},
        [VM_BAD_INPUT] = {"bad-arguments", "the arguments are malformed"},
    };
    if (!machine_has_failed(m)) {
        machine_fail(m, reasons[status].code, "%s", reasons[status].message);
        m->result->status = status;
    }
    return VALUE_NONE;
}

Value machine_fail(Machine *m, const char *code, const char *format, ...) {
    if (machine_has_failed(m))
        return VALUE_NONE;
    m->result->status = VM_RUNTIME_ERROR;
    m->result->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(m->result->message, sizeof m->result->message, format, arguments);
    va_end(arguments);
    return VALUE_NONE;
}

Value machine_fail_with_floats(Machine *m, const char *code, const char *format, double x,
                               double y) {
    Buffer first = {0}, second = {0};
    number_write(&first, x);
    number_write(&second, y);
    if (first.failed || second.failed)
        machine_stop(m, VM_MEMORY_LIMIT);
    else
        machine_fail(m, code, format, buffer_text(&first).data, buffer_text(&second).data);
    buffer_free(&first);
    buffer_free(&second);
    return VALUE_NONE;
}

static const char *domain_format(Fault fault) {
    switch (fault) {
    case FAULT_NONE:
    case FAULT_OVERFLOW:
    case FAULT_DIVISION_BY_ZERO:
    case FAULT_INFINITE_DERIVATIVE:
    case FAULT_NO_DERIVATIVE: break;
    case FAULT_LOG_DOMAIN: return "log of a non-positive number: %s";
    case FAULT_SQRT_DOMAIN: return "sqrt of a negative number: %s";
    case FAULT_POW_DOMAIN: return "pow has no real result for the base %s and the exponent %s";
    case FAULT_NOT_AN_INT: return "int of a float that is NaN or out of range: %s";
    case FAULT_LOG1P_DOMAIN: return "log1p of a number that is not above -1: %s";
    case FAULT_ASIN_DOMAIN: return "asin of a number that is not between -1 and 1: %s";
    case FAULT_ACOS_DOMAIN: return "acos of a number that is not between -1 and 1: %s";
    case FAULT_LGAMMA_DOMAIN: return "lgamma of zero or a negative whole number: %s";
    }
    return NULL;
}

Value machine_fault(Machine *m, Fault fault, double x, double y) {
    if (domain_format(fault))
        return machine_fail_with_floats(m, "domain-error", domain_format(fault), x, y);
    if (fault == FAULT_DIVISION_BY_ZERO)
        return machine_fail(m, "division-by-zero", "Division by zero");
    if (fault == FAULT_INFINITE_DERIVATIVE)
        return machine_fail(m, "infinite-derivative", "Infinite derivative");
    if (fault == FAULT_NO_DERIVATIVE)
        return machine_fail(m, "infinite-derivative",
                            "pow has no derivative with respect to its exponent at a negative "
                            "base, or at pow(0.0, 0.0)");
    return machine_fail_with_floats(m, "integer-overflow",
                                    "Integer overflow: the result would be about %s", x, y);
}

// The optimiser may swap or negate the operands, so an overflow is known by its result.
Value machine_integer_fault(Machine *m, Fault fault, Opcode op, int64_t x, int64_t y) {
    double a = (double)x, b = (double)y;
    double result = op == OP_IADD ? a + b : op == OP_ISUB ? a - b : op == OP_IMUL ? a * b : -a;
    return machine_fault(m, fault, result, 0);
}

Value machine_expected(Machine *m, const char *wanted, Value found) {
    return machine_fail(m, "wrong-type", "Expected %s, got %s", wanted, tag_name(found.tag));
}

enum { SHAPE_TEXT_SIZE = SHAPE_MAX_RANK * sizeof "x-9223372036854775808" };

static const char *spell_shape(char text[SHAPE_TEXT_SIZE], const Shape *shape) {
    size_t size = 0;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        size += (size_t)snprintf(text + size, SHAPE_TEXT_SIZE - size, "%s%" PRId64, axis ? "x" : "",
                                 shape->dims[axis]);
    return size ? text : "scalar";
}

Value machine_bad_shapes(Machine *m, const char *operation, const Shape *first,
                         const Shape *second) {
    char texts[2][SHAPE_TEXT_SIZE];
    if (!second)
        return machine_fail(m, "invalid-shape", "Invalid shape for %s: %s", operation,
                            spell_shape(texts[0], first));
    return machine_fail(m, "invalid-shape", "Invalid shapes for %s: %s and %s", operation,
                        spell_shape(texts[0], first), spell_shape(texts[1], second));
}

Value machine_load_global(Machine *m, uint32_t index) {
    if (index >= m->globals->capacity || !m->globals->items[index].run)
        return machine_fail(m, "invalid-global", "Global %u has no value", index);
    return value_retain(m->globals->items[index].value);
}

static bool grow_globals(Machine *m, size_t count) {
    Globals *globals = m->globals;
    size_t before = globals->capacity;
    Global *items =
        heap_grow_array(&m->heap, globals->items, &globals->capacity, count, sizeof(Global));
    if (!items)
        return false;
    memset(items + before, 0, (globals->capacity - before) * sizeof(Global));
    globals->items = items;
    return true;
}

// A global is written once. So nothing of an earlier run's heap is ever freed, or updated in
// place, by a later one, and nothing in it comes to refer to a heap that may be dropped.
bool machine_store_global(Machine *m, uint32_t index, Value value) {
    if (index >= m->globals->capacity && !grow_globals(m, index + 1))
        machine_stop(m, VM_MEMORY_LIMIT);
    else if (m->globals->items[index].run)
        machine_fail(m, "invalid-global", "Global %u already has a value", index);
    else
        m->globals->items[index] = (Global){value, m->globals->run};
    m->has_stored_globals = true;
    return !machine_has_failed(m);
}
