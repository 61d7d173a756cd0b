#include "tests/lang/expectation.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const Tolerance about = {.relative = 1e-9};

Text expectation_next_line(Text *rest) {
    const char *newline = memchr(rest->data, '\n', rest->size);
    Text line = {rest->data, newline ? (size_t)(newline - rest->data) + 1 : rest->size};
    *rest = (Text){rest->data + line.size, rest->size - line.size};
    while (line.size && isspace((unsigned char)line.data[line.size - 1]))
        line.size--;
    return line;
}

static const char *find(Text text, Text part) {
    return memmem(text.data, text.size, part.data, part.size);
}

// What follows `marker` in the line.
static Text after(Text line, const char *marker) {
    const char *found = find(line, text_of(marker));
    if (!found)
        return (Text){0};
    found += strlen(marker);
    return (Text){found, line.size - (size_t)(found - line.data)};
}

// False if the line has the marker and all `count` slots are taken.
static bool fill(Text *slots, size_t count, Text line, const char *marker) {
    Text content = after(line, marker);
    if (!content.data)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!slots[i].data) {
            slots[i] = content;
            return true;
        }
    return false;
}

static bool read_line(Expectation *e, Text line) {
    return fill(&e->value, 1, line, "// expect: ") &&
           fill(&e->value_about, 1, line, "// expect about: ") &&
           fill(&e->error, 1, line, "// error: ") &&
           fill(&e->runtime_error, 1, line, "// runtime error: ") &&
           fill(&e->limit, 1, line, "// limit: ") && fill(&e->type, 1, line, "// type: ") &&
           fill(&e->at, 1, line, "// at: ") && fill(&e->args, 1, line, "// args: ") &&
           fill(e->notes, COUNT_OF(e->notes), line, "// note: ");
}

const char *expectation_read(Expectation *e, Text program) {
    *e = (Expectation){0};
    while (program.size)
        if (!read_line(e, expectation_next_line(&program)))
            return "it repeats an expectation; is a `// ---` missing?";
    int endings = !!e->value.data + !!e->value_about.data + !!e->error.data +
                  !!e->runtime_error.data + !!e->limit.data;
    if (endings > 1)
        return "it expects more than one ending; is a `// ---` missing?";
    return endings || e->type.data ? NULL : "it states no expectation";
}

static bool says(const Outcome *outcome, OutcomeKind kind, Text part) {
    return outcome->kind == kind && find(buffer_text(&outcome->text), part);
}

static bool is_about(const Outcome *outcome, Text value) {
    Buffer terminated = {0};
    buffer_add(&terminated, value);
    bool close = outcome_texts_are_close(buffer_text(&outcome->text).data,
                                         buffer_text(&terminated).data, about);
    buffer_free(&terminated);
    return close;
}

static bool is_at(const Outcome *outcome, Text place) {
    char actual[32];
    Position start = outcome->location.start;
    snprintf(actual, sizeof actual, "%u:%u", start.line, start.column);
    return text_equal(text_of(actual), place);
}

static const char *check_ending(const Expectation *e, const Outcome *outcome) {
    if (e->error.data)
        return says(outcome, OUTCOME_COMPILE_ERROR, e->error) ? NULL : "error";
    if (e->runtime_error.data)
        return says(outcome, OUTCOME_RUNTIME_ERROR, e->runtime_error) ? NULL : "runtime error";
    if (e->limit.data)
        return says(outcome, OUTCOME_LIMIT, e->limit) ? NULL : "limit";
    if (outcome->kind != OUTCOME_VALUE)
        return e->value.data || e->value_about.data ? "expect" : "type";
    if (e->value.data && !text_equal(buffer_text(&outcome->text), e->value))
        return "expect";
    return e->value_about.data && !is_about(outcome, e->value_about) ? "expect about" : NULL;
}

const char *expectation_check(const Expectation *e, const Outcome *outcome) {
    const char *unmet = check_ending(e, outcome);
    if (unmet)
        return unmet;
    if (e->type.data && !text_equal(buffer_text(&outcome->type), e->type))
        return "type";
    if (e->at.data && !is_at(outcome, e->at))
        return "at";
    for (size_t i = 0; i < COUNT_OF(e->notes) && e->notes[i].data; i++)
        if (!find(buffer_text(&outcome->notes), e->notes[i]))
            return "note";
    return NULL;
}
