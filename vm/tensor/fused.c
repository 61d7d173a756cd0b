// FUSED: all the steps of a chain on one block of elements, then on the next, so that what lies
// between the steps never leaves the cache.
#include "vm/operate.h"
#include "vm/program.h"
#include "vm/tensor/tensor.h"

enum { BLOCK = 256, MAX_VALUES = FUSION_MAX_INPUTS + FUSION_MAX_STEPS };

struct FusionPlan {
    const Program *program;
    uint32_t input_count, step_count, buffer_count;
    uint8_t last_uses[MAX_VALUES];     // the last step that reads each value
    uint8_t buffers[FUSION_MAX_STEPS]; // where each step leaves its block
    FusionStep steps[];
};

// A buffer is used again once its value has been read for the last time.
static void assign_buffers(FusionPlan *plan) {
    uint8_t busy_until[FUSION_MAX_STEPS] = {0};
    for (uint32_t step = 0; step + 1 < plan->step_count; step++) {
        uint32_t buffer = 0;
        while (busy_until[buffer] > step)
            buffer++;
        busy_until[buffer] = plan->last_uses[plan->input_count + step];
        plan->buffers[step] = (uint8_t)buffer;
        if (buffer >= plan->buffer_count)
            plan->buffer_count = buffer + 1;
    }
}

const FusionPlan *fusion_plan(Machine *m, Program *program, Text payload) {
    Fusion fusion;
    Reader reader = reader_of(payload);
    fusion_read(&reader, &fusion);
    FusionPlan *plan =
        program_allocate(m, program, 1, sizeof *plan + fusion.step_count * sizeof(FusionStep));
    if (!plan)
        return NULL;
    plan->program = program;
    plan->input_count = fusion.input_count;
    plan->step_count = fusion.step_count;
    for (uint32_t i = 0; i < fusion.step_count; i++) {
        plan->steps[i] = fusion.steps[i];
        plan->last_uses[fusion.steps[i].operands[0]] = (uint8_t)i;
        plan->last_uses[fusion.steps[i].operands[1]] = (uint8_t)i;
    }
    assign_buffers(plan);
    return plan;
}

static Value fail_at(Machine *m, const FusionPlan *plan, uint32_t step) {
    if (plan->program == m->program)
        m->result->location = plan->steps[step].location;
    return VALUE_NONE;
}

// For whatever the blocks cannot do: tracing, floats alone, and operands that do not fit.
static Value run_stepwise(Machine *m, const FusionPlan *plan, Value *inputs) {
    Value values[MAX_VALUES] = {0};
    uint32_t count = 0;
    for (; count < plan->input_count; count++) {
        values[count] = inputs[count];
        inputs[count] = VALUE_UNIT;
    }
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const FusionStep *step = &plan->steps[i];
        uint32_t arity = opcode_table[step->op].pops;
        m->tape.origin = (Origin){NULL, plan->program == m->program ? &step->location : NULL};
        Value operands[2];
        for (uint32_t j = 0; j < arity; j++)
            operands[j] = value_retain(values[step->operands[j]]);
        for (uint32_t j = 0; j < arity; j++) {
            if (plan->last_uses[step->operands[j]] == i) {
                value_release(&m->heap, values[step->operands[j]]);
                values[step->operands[j]] = VALUE_UNIT;
            }
        }
        if (value_failed(values[count++] = operate(m, step->op, 0, operands, arity)))
            return fail_at(m, plan, i);
    }
    for (uint32_t i = 0; i + 1 < count; i++)
        value_release(&m->heap, values[i]);
    return values[count - 1];
}

typedef struct {
    const FusionPlan *plan;
    Lane lanes[MAX_VALUES];
    double floats[FUSION_MAX_STEPS]; // the results of steps on floats alone
    // Once a step has failed, later blocks run only the steps before it, in case one of those
    // fails too.
    uint32_t steps_to_run;
    Fault fault;
} Pass;

// One of the inputs with the shape that all the tensors have, and no other owner if there is such a
// one. NULL if the chain must run stepwise.
static Tensor *bind_inputs(Pass *pass, const Value *inputs) {
    const FusionPlan *plan = pass->plan;
    Tensor *model = NULL;
    for (uint32_t i = 0; i < plan->input_count; i++) {
        const Value *input = &inputs[i];
        if (input->head == TAG_FLOAT) {
            pass->lanes[i] = (Lane){&input->real, true};
            continue;
        }
        if (input->head != TAG_TENSOR ||
            (model && !shape_equal(&model->shape, &input->tensor->shape)))
            return NULL;
        if (!model || input->object->references == 1)
            model = input->tensor;
        pass->lanes[i] = (Lane){input->tensor->elements, false};
    }
    return model;
}

// Does the steps on floats alone. False if one fails, or if the last step is one of them.
static bool bind_floats(Pass *pass) {
    const FusionPlan *plan = pass->plan;
    Lane *results = pass->lanes + plan->input_count;
    bool is_float = true;
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const FusionStep *step = &plan->steps[i];
        Lane x = pass->lanes[step->operands[0]], y = pass->lanes[step->operands[1]];
        is_float = x.is_repeated && y.is_repeated;
        results[i] = (Lane){&pass->floats[i], is_float};
        if (is_float && scalar_fault(step->op, *x.elements, *y.elements))
            return false;
        if (is_float)
            pass->floats[i] = scalar_value(step->op, *x.elements, *y.elements);
    }
    return !is_float;
}

static void run_block(Pass *pass, double *out, double *buffers, size_t count) {
    const FusionPlan *plan = pass->plan;
    Lane *results = pass->lanes + plan->input_count;
    for (uint32_t i = 0; i < pass->steps_to_run; i++) {
        if (results[i].is_repeated) // NOLINT(clang-analyzer-core.uninitialized.Branch)
            continue;
        const FusionStep *step = &plan->steps[i];
        double *block = i + 1 == plan->step_count ? out : buffers + plan->buffers[i] * count;
        results[i].elements = block;
        Fault fault = elementwise_run(step->op, block, pass->lanes[step->operands[0]],
                                      pass->lanes[step->operands[1]], count);
        if (fault) {
            pass->fault = fault;
            pass->steps_to_run = i;
        }
    }
    for (Lane *input = pass->lanes; input < results; input++)
        input->elements += input->is_repeated ? 0 : count;
}

static Value run_blockwise(Machine *m, Pass *pass, Tensor *model) {
    const FusionPlan *plan = pass->plan;
    Tensor *out =
        model->object.references == 1 ? tensor_unshare(m, model) : tensor_new_like(m, model);
    // A tensor, for its alignment.
    Tensor *buffers =
        tensor_new_vector(m, plan->buffer_count * (model->count < BLOCK ? model->count : BLOCK));
    if (!out || !buffers)
        return VALUE_NONE;
    pass->steps_to_run = plan->step_count;
    pass->fault = FAULT_NONE;
    for (size_t done = 0; done < out->count; done += BLOCK)
        run_block(pass, out->elements + done, buffers->elements,
                  out->count - done < BLOCK ? out->count - done : BLOCK);
    object_release(&m->heap, &buffers->object);
    if (!pass->fault)
        return value_tensor(out);
    machine_fault(m, pass->fault);
    return fail_at(m, plan, pass->steps_to_run);
}

Value fusion_run(Machine *m, const FusionPlan *plan, Value *inputs) {
    Pass pass; // too large to clear for the sake of a small tensor
    pass.plan = plan;
    Tensor *model = bind_inputs(&pass, inputs);
    if (!model || !bind_floats(&pass))
        return run_stepwise(m, plan, inputs);
    Value result = run_blockwise(m, &pass, model);
    for (uint32_t i = 0; i < plan->input_count; i++) {
        value_release(&m->heap, inputs[i]);
        inputs[i].head = TAG_UNIT;
    }
    return result;
}
