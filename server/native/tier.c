#include "server/native/tier.h"

#include <stdio.h>
#include <unistd.h>

#include "api/listing.h"
#include "api/order.h"
#include "server/observe/log.h"
#include "server/schedule/task.h"
#include "value/forms.h"

// A compilation may take as long as a run, within these bounds.
enum { SHORTEST_LIMIT_MS = 3000, LONGEST_LIMIT_MS = 10000, MAX_COMPILERS = 4 };

static void log_for_compilers(const char *format, ...) PRINTF_LIKE(1, 2);

static void log_for_compilers(const char *format, ...) {
    char line[VM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log_message("bagl-native: %s", line);
}

bool tiers_open(Tiers *tiers, Cache *cache, const char *program, uint32_t workers,
                uint32_t time_ms) {
    time_ms = time_ms < SHORTEST_LIMIT_MS ? SHORTEST_LIMIT_MS : time_ms;
    *tiers =
        (Tiers){codes_create(cache), NULL, time_ms < LONGEST_LIMIT_MS ? time_ms : LONGEST_LIMIT_MS};
    ProtocolSettings most = order_settings(0, tiers->time_ms);
    if (program)
        tiers->compilers =
            pool_create(&(PoolOptions){.program = program,
                                       .workers = workers < MAX_COMPILERS ? workers : MAX_COMPILERS,
                                       .time_ms = most.time_ms,
                                       .memory_bytes = most.memory_bytes,
                                       .request_bytes = most.request_bytes,
                                       .output_bytes = most.output_bytes,
                                       .is_optional = true,
                                       .log = log_for_compilers});
    if (!tiers->compilers)
        log_message("there is no working bagl-native, so no machine code will be made");
    return tiers->codes;
}

void tiers_close(Tiers *tiers) {
    if (tiers->compilers)
        pool_destroy(tiers->compilers);
    if (tiers->codes)
        codes_destroy(tiers->codes);
}

void tiers_submit(Tiers *tiers, PoolRun *run, Text order) {
    run->request = order_request(order, tiers->time_ms);
    run->case_count = 1;
    pool_submit(tiers->compilers, run);
}

Text tiers_take_code(Tiers *tiers, const PoolRun *run, const CacheKey *key) {
    Text rest = buffer_text(&run->replies), frame = {"", 0}, block, listing;
    if (run->reply_count)
        protocol_take_frame(&rest, &frame);
    order_read_reply(frame, &block, &listing);
    bool was_cut_short = run->outcome == POOL_CANCELLED || run->outcome == POOL_NO_ROOM ||
                         (run->end_by && run->end_by <= run->finished_at);
    if (!was_cut_short)
        codes_add(tiers->codes, key, block);
    return listing;
}

// A short run that had to wait for a processor may have been taken for a long one. Machine code
// needs a newly forked worker, which costs more than it can save on a run as brief as this.
void tiers_note_run(Tiers *tiers, const PoolRun *run, const CacheKey *key) {
    enum { BRIEF_NS = 100000 };
    Text rest = buffer_text(&run->replies), frame;
    ProtocolReply reply;
    if (run->reply_count && protocol_take_frame(&rest, &frame) &&
        protocol_read_reply(frame, &reply))
        codes_set_brief(tiers->codes, key, run->case_count == 1 && reply.cpu_ns < BRIEF_NS);
}

// ---- A task's code

static bool describe_case(Buffer *forms, const Job *job) {
    return forms_describe(forms, job->program.type, order_arguments(job));
}

static void update_key(Task *task) {
    TaskTier *tier = &task->tier;
    if (tier->keyed_case == task->job.next_case + 1)
        return;
    tier->keyed_case = task->job.next_case + 1;
    Buffer forms = {0};
    tier->has_key = order_is_possible(&task->job) && describe_case(&forms, &task->job);
    CacheKey key = codes_key(&task->key, buffer_text(&forms));
    if (!cache_key_equal(&key, &tier->key))
        tier->has_searched = tier->has_waited = false;
    tier->key = key;
    buffer_free(&forms);
}

static void add_listing(Task *task, Text listing, bool is_assembly) {
    Job *job = &task->job;
    Buffer text = {0};
    order_add_listing(&text, listing, is_assembly);
    listing_add_dump(&job->response, "native", buffer_text(&text),
                     (size_t)job->request.limits.output_mb << 20);
    buffer_free(&text);
    task->tier.has_listing = true;
}

static bool wants_listing(const Task *task) {
    const Job *job = &task->job;
    return job->request.dump_native && !task->tier.has_listing && job->program.type &&
           response_http_status(job->response.status) == 200;
}

static TierNeed find_need(Task *task, Tiers *tiers) {
    const Job *job = &task->job;
    TaskTier *tier = &task->tier;
    bool is_run = job->stage == STAGE_RUN &&
                  order_tier(job->request.tier, job->request.optimize) != TIER_INTERPRETER;
    if (!is_run && !wants_listing(task))
        return TIER_NEEDS_NOTHING;
    update_key(task);
    if (wants_listing(task) && tier->has_key && tiers->compilers)
        return TIER_NEEDS_COMPILER;
    if (wants_listing(task))
        add_listing(task,
                    text_of(tier->has_key ? "this server has no native compiler"
                                          : "it is made only from source of a moderate size"),
                    false);
    if (!is_run || job->request.tier != TIER_NATIVE || !tier->has_key || tier->has_waited ||
        codes_state(tiers->codes, &tier->key) != CODE_UNKNOWN)
        return TIER_NEEDS_NOTHING;
    if (!tier->has_searched)
        return TIER_NEEDS_SEARCH;
    if (!tiers->compilers)
        codes_add(tiers->codes, &tier->key, text_of(""));
    return tiers->compilers ? TIER_NEEDS_COMPILER : TIER_NEEDS_NOTHING;
}

TierNeed tier_need(Task *task, Tiers *tiers) {
    JobStage stage = task->job.stage;
    bool is_between_runs = (stage == STAGE_RUN && !task->has_replies) || stage == STAGE_ANSWER;
    return task->tier.need = is_between_runs ? find_need(task, tiers) : TIER_NEEDS_NOTHING;
}

void tier_search(Task *task, Tiers *tiers) {
    codes_search(tiers->codes, &task->tier.key);
    task->tier.has_searched = true;
}

void tier_write_order(Buffer *out, const Task *task, bool wants_assembly) {
    Buffer forms = {0};
    describe_case(&forms, &task->job);
    Order order = order_for(&task->job);
    order.forms = buffer_text(&forms);
    order.wants_assembly = wants_assembly;
    order_write(out, &order);
    buffer_free(&forms);
}

void tier_compile(Task *task, Tiers *tiers) {
    tier_write_order(&task->tier.order, task, wants_listing(task));
    tiers_submit(tiers, &task->run, buffer_text(&task->tier.order));
}

void tier_compiled(Task *task, Tiers *tiers) {
    PoolRun *run = &task->run;
    Text listing = tiers_take_code(tiers, run, &task->tier.key);
    if (wants_listing(task))
        add_listing(task, listing, codes_state(tiers->codes, &task->tier.key) == CODE_READY);
    task->job.response.usage.compile_ns += run->finished_at - run->submitted_at;
    task->tier.has_waited = true;
    buffer_free(&task->tier.order);
    buffer_free(&run->replies);
}

// ---- A task's runs

// Code serves arguments of one form, so under `native` a run ends before the first case of another.
// That would cost a batch of short cases a worker for each. So under `auto` the run goes on, but a
// case from there on that turns out long starts again in a run of its own, which can be upgraded.
static void keep_to_one_form(Task *task, Tier wanted) {
    const Job *job = &task->job;
    PoolRun *run = &task->run;
    Buffer first = {0}, forms = {0};
    Text rest = run->request.cases, arguments;
    uint32_t count = 0;
    for (Text before = rest; protocol_take_case(&rest, &arguments); before = rest, count++) {
        forms.size = 0;
        forms_describe(count ? &forms : &first, job->program.type, arguments);
        if (count == 0 || text_equal(buffer_text(&first), buffer_text(&forms)))
            continue;
        if (wanted == TIER_AUTO) {
            run->first_tentative = count;
        } else {
            run->request.cases.size -= before.size;
            run->case_count = count;
        }
        break;
    }
    buffer_free(&first);
    buffer_free(&forms);
}

bool tier_equip_run(Task *task, Tiers *tiers) {
    Tier wanted = order_tier(task->job.request.tier, task->job.request.optimize);
    if (wanted == TIER_INTERPRETER || !task->tier.has_key)
        return false;
    if (task->run.case_count > 1)
        keep_to_one_form(task, wanted);
    CodeState state = codes_state(tiers->codes, &task->tier.key);
    if (state == CODE_READY && wanted == TIER_AUTO && codes_is_brief(tiers->codes, &task->tier.key))
        return true;
    int file = state == CODE_READY ? codes_open(tiers->codes, &task->tier.key) : -1;
    task->run.code = file < 0 ? 0 : file;
    return state == CODE_UNKNOWN && wanted == TIER_AUTO;
}

void tier_end_run(Task *task, Tiers *tiers) {
    PoolRun *run = &task->run;
    if (!run->code)
        return;
    close(run->code);
    run->code = 0;
    if (task->job.request.tier == TIER_AUTO)
        tiers_note_run(tiers, run, &task->tier.key);
    if (run->outcome != POOL_WORKER_FAILED)
        return;
    log_message("a worker died in the machine code of program %s; it will be interpreted",
                task->job.response.hash.hex);
    codes_add(tiers->codes, &task->tier.key, text_of(""));
    run->outcome = POOL_REPLIED;
}
