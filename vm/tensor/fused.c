// FUSED: all the steps of a chain on one strip of elements, then on the next, so that what lies
// between the steps never leaves the cache.
#include "vm/operate.h"
#include "vm/program.h"
#include "vm/tensor/tensor.h"

enum { MAX_VALUES = FUSION_MAX_INPUTS + FUSION_MAX_STEPS };

struct FusionPlan {
    uint32_t input_count, step_count;
    uint8_t last_uses[MAX_VALUES];     // the last step that reads each value
    uint8_t buffers[FUSION_MAX_STEPS]; // where each step leaves its strip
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
    m->culprit = (Origin){m->tape.origin.op, &plan->steps[step].location};
    return VALUE_NONE;
}

// For what the strips cannot do: tracing, a step on floats alone, a square, and ill-fitting shapes.
static Value run_stepwise(Machine *m, const FusionPlan *plan, Value *inputs) {
    Value values[MAX_VALUES] = {0};
    uint32_t count = 0;
    for (; count < plan->input_count; count++) {
        values[count] = inputs[count];
        inputs[count] = VALUE_UNIT;
    }
    for (uint32_t i = 0; i < plan->step_count && !machine_has_failed(m); i++) {
        const FusionStep *step = &plan->steps[i];
        uint32_t arity = opcode_table[step->op].pops;
        m->tape.origin.location = &step->location;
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
            fail_at(m, plan, i);
    }
    for (uint32_t i = 0; i + 1 < count; i++)
        value_release(&m->heap, values[i]);
    return values[count - 1];
}

// One of the inputs with the shape that all the tensors have, and no other owner if there is such a
// one. NULL if the chain must run stepwise.
static Tensor *find_model(const FusionPlan *plan, const Value *inputs) {
    Tensor *model = NULL;
    uint64_t floats = 0;
    for (uint32_t i = 0; i < plan->input_count; i++) {
        const Value *input = &inputs[i];
        if (input->head == TAG_FLOAT) {
            floats |= UINT64_C(1) << i;
            continue;
        }
        if (input->head != TAG_TENSOR || (model && !tensor_has_shape(model, &input->tensor->shape)))
            return NULL;
        if (!model || tensor_is_spare(input->tensor))
            model = input->tensor;
    }
    for (uint32_t i = 0; floats && i < plan->step_count; i++) {
        const FusionStep *step = &plan->steps[i];
        uint8_t x = step->operands[0], y = step->operands[1];
        if (floats >> y & 1 && (floats >> x & 1 || elementwise_is_square(step->op, inputs[y].real)))
            return NULL;
    }
    return model;
}

typedef struct {
    const FusionPlan *plan;
    const Value *inputs;
    Tensor *out;
    // Once a step has failed, later elements run only the steps before it, in case one of those
    // fails too.
    uint32_t steps_to_run;
    Failure failure;
    _Alignas(64) double buffers[FUSION_MAX_STEPS][STRIP];
} Pass;

static bool hands_on(const FusionPlan *plan, uint32_t step) {
    const FusionStep *next = &plan->steps[step + 1];
    return plan->last_uses[plan->input_count + step] == step + 1 &&
           elementwise_holds_strip(plan->steps[step].op) && elementwise_holds_strip(next->op) &&
           next->operands[0] != next->operands[1];
}

// Here a float is repeated to fill a strip, so that each step needs only one loop.
static void run_whole_strips(Pass *pass, size_t count) {
    const FusionPlan *plan = pass->plan;
    _Alignas(64) double repeated[FUSION_MAX_INPUTS][STRIP];
    Track tracks[MAX_VALUES], *results = tracks + plan->input_count;
    StripStep steps[FUSION_MAX_STEPS];
    for (uint32_t i = 0; i < plan->input_count; i++) {
        const Value *input = &pass->inputs[i];
        bool is_float = input->tag == TAG_FLOAT;
        tracks[i] = is_float ? (Track){repeated[i], 0} : (Track){input->tensor->elements, SIZE_MAX};
        for (size_t j = 0; is_float && j < STRIP; j++)
            repeated[i][j] = input->real;
    }
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const FusionStep *step = &plan->steps[i];
        results[i] = i + 1 == plan->step_count ? (Track){pass->out->elements, SIZE_MAX}
                                               : (Track){pass->buffers[plan->buffers[i]], 0};
        steps[i] = (StripStep){tracks[step->operands[0]], tracks[step->operands[1]], results[i],
                               step->op, hands_on(plan, i)};
    }
    elementwise_run_strips(steps, &pass->steps_to_run, count, &pass->failure);
}

// Less than a strip, which for a small tensor is all of it.
static void run_rest(Pass *pass, size_t start, size_t count) {
    const FusionPlan *plan = pass->plan;
    Lane lanes[MAX_VALUES];
    for (uint32_t i = 0; i < plan->input_count; i++) {
        const Value *input = &pass->inputs[i];
        lanes[i] = input->tag == TAG_FLOAT ? (Lane){&input->real, true}
                                           : (Lane){input->tensor->elements + start, false};
    }
    for (uint32_t i = 0; i < pass->steps_to_run; i++) {
        const FusionStep *step = &plan->steps[i];
        double *out = i + 1 == plan->step_count ? pass->out->elements + start
                                                : pass->buffers[plan->buffers[i]];
        lanes[plan->input_count + i] = (Lane){out, false};
        if (!elementwise_run(step->op, out, lanes[step->operands[0]], lanes[step->operands[1]],
                             count, &pass->failure))
            pass->steps_to_run = i;
    }
}

// Takes over the reference to `out`.
static __attribute__((noinline)) Value run_in_strips(Machine *m, const FusionPlan *plan,
                                                     const Value *inputs, Tensor *out) {
    Pass pass; // too large to clear for the sake of a small tensor
    pass.plan = plan;
    pass.inputs = inputs;
    pass.out = out;
    pass.steps_to_run = plan->step_count;
    size_t rest = out->count % STRIP, whole = out->count - rest;
    if (whole)
        run_whole_strips(&pass, whole);
    if (rest)
        run_rest(&pass, whole, rest);
    if (pass.steps_to_run == plan->step_count)
        return value_tensor(pass.out);
    object_release(&m->heap, &pass.out->object);
    machine_fault(m, pass.failure.fault, pass.failure.x, pass.failure.y);
    return fail_at(m, plan, pass.steps_to_run);
}

Value fusion_run(Machine *m, const FusionPlan *plan, Value *inputs) {
    Tensor *model = find_model(plan, inputs);
    if (!model)
        return run_stepwise(m, plan, inputs);
    Tensor *out = tensor_reuse(m, model);
    if (!out)
        return VALUE_NONE;
    // If the short way fails, the long way finds out where.
    bool is_done = out->count <= SHORT_CHAIN_ELEMENTS &&
                   elementwise_run_short(plan->steps, plan->step_count, inputs, plan->input_count,
                                         out->elements, out->count);
    Value result = is_done ? value_tensor(out) : run_in_strips(m, plan, inputs, out);
    for (uint32_t i = 0; i < plan->input_count; i++) {
        value_release(&m->heap, inputs[i]);
        inputs[i].head = TAG_UNIT;
    }
    return result;
}
