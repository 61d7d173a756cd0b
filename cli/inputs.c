#include "cli/inputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/data/file.h"
#include "api/request.h"
#include "cli/file.h"
#include "cli/report.h"

// Takes the flag's value as the data, or as `@FILE`. False if that file cannot be read.
static bool load(Input *input, const char *given) {
    input->file = (JsonFile){.name = text_of(""), .bytes = text_of(given)};
    if (given[0] != '@')
        return true;
    input->contents.limit = SOURCE_MAX_SIZE;
    int error = file_read(given + 1, &input->contents);
    if (error)
        report_unreadable(given + 1, error);
    input->file = (JsonFile){.name = text_of(given + 1), .bytes = buffer_text(&input->contents)};
    return !error;
}

static void advise(Buffer *complaint, const char *given, bool is_arg) {
    if (given[0] == '@' && is_arg)
        buffer_printf(complaint, ". It is read as JSON, since %s", data_why_json(text_of(given)));
    else if (given[0] != '@' && access(given, F_OK) == 0)
        buffer_add_string(complaint, ". To read the file of that name, put @ before it");
    else if (is_arg && isalpha((unsigned char)given[0]))
        buffer_add_string(complaint, ". A string needs JSON's quotes inside the shell's, as in "
                                     "--arg '\"text\"'");
}

static bool parse(Inputs *inputs, Input *input, const char *flag, const char *given) {
    Buffer cause = {0};
    bool is_arg = inputs->values != NULL;
    bool is_read = json_read(&input->tree, input->file.bytes, &cause);
    if (!is_read) {
        buffer_printf(&inputs->complaint, "%s%s%.60s: %s", flag, is_arg ? " " : "",
                      is_arg ? given : "", buffer_text(&cause).data);
        advise(&inputs->complaint, given, is_arg);
    }
    buffer_free(&cause);
    buffer_free(&input->contents);
    return is_read;
}

static bool read_args(Inputs *inputs, const char *given) {
    inputs->args = &inputs->items->tree.root;
    if (!load(inputs->items, given) || !parse(inputs, inputs->items, "--args", given))
        return false;
    if (!json_is(inputs->args, JSON_KIND_ARRAY))
        buffer_add_string(&inputs->complaint,
                          "--args: It must be an array, with one entry for each argument");
    return inputs->complaint.size == 0;
}

static bool read_cases(Inputs *inputs, const char *given) {
    const Json *cases = inputs->cases = &inputs->items->tree.root;
    if (!load(inputs->items, given) || !parse(inputs, inputs->items, "--cases", given))
        return false;
    bool is_nested = json_is(cases, JSON_KIND_ARRAY);
    for (size_t i = 0; i < json_length(cases); i++)
        is_nested &= json_is(json_item(cases, i), JSON_KIND_ARRAY);
    if (!is_nested)
        buffer_add_string(&inputs->complaint, "--cases: It must be an array that holds an array of "
                                              "arguments for each case, such as [[1], [2]]");
    else if (json_length(cases) > REQUEST_MAX_CASES)
        buffer_printf(&inputs->complaint, "--cases: There are %zu cases, and the most is %d",
                      json_length(cases), REQUEST_MAX_CASES);
    return inputs->complaint.size == 0;
}

static bool read_each_arg(Inputs *inputs, const OptionList *given) {
    for (size_t i = 0; i < given->count; i++) {
        Input *input = &inputs->items[i];
        if (!load(input, given->items[i]))
            return false;
        bool is_json = data_format_of(input->file.name, input->file.bytes) == DATA_JSON;
        if (is_json && !parse(inputs, input, "--arg", given->items[i]))
            return false;
        inputs->values[i] =
            is_json ? input->tree.root : (Json){.kind = JSON_KIND_FILE, .file = &input->file};
    }
    inputs->list = (Json){JSON_KIND_ARRAY, (uint32_t)given->count, .items = inputs->values};
    inputs->args = &inputs->list;
    return true;
}

bool inputs_read(Inputs *inputs, const Options *options) {
    *inputs = (Inputs){0};
    if (!options_have_data(options))
        return true;
    size_t arg_count = options->each_arg.count, count = arg_count ? arg_count : 1;
    inputs->items = calloc(count, sizeof *inputs->items);
    inputs->values = arg_count ? calloc(count, sizeof *inputs->values) : NULL;
    if (!inputs->items || (arg_count && !inputs->values)) {
        report_out_of_memory();
        return false;
    }
    inputs->count = count;
    return options->args    ? read_args(inputs, options->args)
           : options->cases ? read_cases(inputs, options->cases)
                            : read_each_arg(inputs, &options->each_arg);
}

void inputs_free(Inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        buffer_free(&inputs->items[i].contents);
        json_free(&inputs->items[i].tree);
    }
    free(inputs->items);
    free(inputs->values);
    buffer_free(&inputs->complaint);
    *inputs = (Inputs){0};
}
