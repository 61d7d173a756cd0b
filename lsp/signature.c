// Signature help: the call that the cursor is in, and which of its arguments is being written.
//
// The call is unfinished, so it is found from the tokens alone. A walk from the start of the file
// keeps a Level for each bracket that is open. With the cursor at the end of
//
//     1.0 + grad (fn w -> fold(3, w
//
// the outermost level is reading argument 0 of `grad`, the second is reading a call of `fold`, and
// the third has passed one comma. The innermost call whose function is known wins: here `fold`, at
// item 1 of its argument 0.
#include "lsp/answers.h"
#include "lsp/brackets.h"
#include "lsp/tokens.h"

enum { MAX_LEVELS = 1024, MAX_LABEL_SIZE = 2000, NO_TOKEN = INT32_MAX };

typedef struct {
    // The call by juxtaposition that is being read at this level: its first token, and how many
    // operands it has so far, counting that one.
    uint32_t head, operands;
    uint32_t commas;
    // If the level's bracket is a `(` that touches a name, as in `f(x)`, this is that name's token.
    uint32_t callee;
    bool is_tuple; // the bracket is a `(`
} Level;

typedef struct {
    Tokens tokens;
    Level levels[MAX_LEVELS];
    uint32_t depth; // the index of the innermost level
} Walk;

// `f a (b, c)` has two arguments, and the second has two items.
typedef struct {
    uint32_t callee, argument, item;
} Call;

static bool is_spelt(const Walk *walk, uint32_t index, const char *one, const char *other) {
    return tokens_spell(&walk->tokens, index, one) || tokens_spell(&walk->tokens, index, other);
}

static bool names_a_value(const Walk *walk, uint32_t index) {
    return tokens_is_name(&walk->tokens, index) && !is_spelt(walk, index - 1, ".", "fn") &&
           !is_spelt(walk, index - 1, "let", "letrec");
}

static void start_operand(Walk *walk, uint32_t index) {
    Level *level = &walk->levels[walk->depth];
    if (level->operands++ == 0)
        level->head = names_a_value(walk, index) ? index : NO_TOKEN;
}

// Returns false if the brackets nest deeper than the parser would allow.
static bool pass_token(Walk *walk, uint32_t index) {
    const Tokens *tokens = &walk->tokens;
    Level *level = &walk->levels[walk->depth];
    if (is_spelt(walk, index, "(", "[")) {
        bool is_tuple = tokens_spell(tokens, index, "(");
        bool touches = level->operands && tokens_touch(tokens, index);
        bool is_call = touches && is_tuple && names_a_value(walk, index - 1);
        // In `f(x) y`, the bracket is the first argument of `f`, and `y` is the second.
        if (!touches || (is_tuple && (level->operands == 1 || !is_call)))
            start_operand(walk, index);
        if (++walk->depth == MAX_LEVELS)
            return false;
        level[1] = (Level){.callee = is_call ? index - 1 : NO_TOKEN, .is_tuple = is_tuple};
    } else if (is_spelt(walk, index, ")", "]")) {
        walk->depth -= walk->depth > 0;
    } else if (tokens_is_name(tokens, index) ||
               tokens_at(tokens, index).kind == COMPILER_TOKEN_LITERAL) {
        if (!tokens_spell(tokens, index - 1, "."))
            start_operand(walk, index);
    } else if (tokens_spell(tokens, index, ".")) {
        level->head = level->operands == 1 ? NO_TOKEN : level->head;
    } else {
        level->operands = 0;
        level->commas += tokens_spell(tokens, index, ",");
    }
    return true;
}

// ---- Labels, such as `scale k (x, y)`: a function's name and a pattern for each argument

// Writes the patterns of `fn a -> fn (b, c) -> …`, which starts at a token, on one line.
static void add_patterns(Buffer *label, const Tokens *tokens, uint32_t at) {
    for (bool is_first = true; tokens_spell(tokens, at, "fn"); is_first = false, at++) {
        uint32_t first = ++at;
        int depth = 0;
        // Without the parentheses, an annotation would run into the next pattern.
        bool wraps = !tokens_spell(tokens, first, "(") && tokens_spell(tokens, first + 1, ":");
        if (!is_first || !(wraps || tokens_spell(tokens, first, "(")))
            buffer_add_char(label, ' ');
        buffer_add_string(label, wraps ? "(" : "");
        for (; at < tokens->list.count && (depth || !tokens_spell(tokens, at, "->")); at++) {
            bool closes = tokens_spell(tokens, at, ")");
            bool is_spaced = tokens_spell(tokens, at - 1, ",") ||
                             (at > first && !tokens_touch(tokens, at) && !closes &&
                              !tokens_spell(tokens, at - 1, "(") && !tokens_spell(tokens, at, ","));
            buffer_printf(label, is_spaced ? " %.*s" : "%.*s", TEXT_ARG(tokens_text(tokens, at)));
            depth += tokens_spell(tokens, at, "(") - closes;
        }
        buffer_add_string(label, wraps ? ")" : "");
    }
}

// A function that is not written with `fn`, such as a parameter, shows its parameters' types.
static void add_types(Buffer *label, Text type) {
    for (size_t size;
         (size = brackets_until(type, " -> ")) < type.size && type.data[size] == ' ';) {
        bool is_bare = !brackets_inside((Text){type.data, size}).size;
        buffer_printf(label, is_bare ? "(%.*s)" : "%.*s", (int)size, type.data);
        type = (Text){type.data + size + 4, type.size - size - 4};
    }
}

static void add_parameters(Buffer *label, Document *document, const CompilerBinding *binding) {
    Place place = names_place_of(document, binding->definition);
    Tokens tokens;
    tokens_init(&tokens,
                (Text){place.file.text.data + place.span.start, place.span.end - place.span.start});
    uint32_t at = 0;
    while (at < tokens.list.count && !tokens_spell(&tokens, at, "="))
        at++;
    if (tokens_spell(&tokens, at + 1, "fn"))
        add_patterns(label, &tokens, at + 1);
    else
        add_types(label, names_bare_type(binding->type));
    tokens_free(&tokens);
}

// Writes the label of the function that a token names, and what is said about it. Returns the size
// of the name, or 0 if it is not known to be a function.
static size_t describe(const Query *query, const Tokens *tokens, uint32_t callee, Buffer *label,
                       Buffer *about) {
    Text name = tokens_text(tokens, callee);
    const CompilerBinding *binding =
        names_look_up(query->document, name, tokens_at(tokens, callee).span.start);
    const CompilerBuiltin *builtin = binding ? NULL : names_builtin(name);
    const char *type = binding ? binding->type : builtin ? builtin->type : "";
    if (!names_is_function(type))
        return 0;
    buffer_add(label, name);
    buffer_printf(about, query->abilities.signature_markdown ? "```bagl\n%s\n```\n\n" : "%s\n\n",
                  type);
    if (binding) {
        add_parameters(label, query->document, binding);
        names_add_comment(about, query->document, binding);
    } else if (builtin) {
        buffer_add_string(label, builtin->operands);
        buffer_add_string(about, builtin->help);
    }
    return name.size;
}

// ---- Parameters, which are the parts of a label that an editor can highlight

static json_int_t utf16_size(const char *start, const char *end) {
    json_int_t size = 0;
    for (; start < end; start++)
        size += text_is_continuation(*start) ? 0 : (unsigned char)*start >= 0xF0 ? 2 : 1;
    return size;
}

static json_t *new_parameter(const Query *query, Text label, Text part) {
    if (!query->abilities.parameter_offsets)
        return json_pack("{ss%}", "label", part.data, part.size);
    return json_pack("{s[II]}", "label", utf16_size(label.data, part.data),
                     utf16_size(label.data, part.data + part.size));
}

// Takes the next pattern from a label: a word, or a list in parentheses.
static Text next_pattern(Text *rest) {
    size_t space = text_starts_with(*rest, " ");
    Text pattern = {rest->data + space, rest->size - space};
    size_t size = text_starts_with(pattern, "(")
                      ? brackets_until((Text){pattern.data + 1, pattern.size - 1}, ")") + 2
                      : brackets_until(pattern, " ");
    if (size && size < pattern.size)
        pattern.size = size;
    *rest = (Text){pattern.data + pattern.size, rest->size - space - pattern.size};
    return pattern;
}

// Returns the parameters in a label. `*active` becomes the index of the one that the call is at.
// That is past the end for an item too many, and -1 for an argument too many.
static json_t *list_parameters(const Query *query, Text label, size_t name_size, Call call,
                               json_int_t *active) {
    json_t *parameters = json_array();
    Text rest = {label.data + name_size, label.size - name_size};
    *active = -1;
    for (uint32_t argument = 0; rest.size; argument++) {
        Text pattern = next_pattern(&rest), items = brackets_inside(pattern);
        size_t first = json_array_size(parameters);
        if (!items.size)
            json_array_append_new(parameters, new_parameter(query, label, pattern));
        while (items.size)
            json_array_append_new(parameters,
                                  new_parameter(query, label, brackets_next_item(&items)));
        // A tuple that is given to one name is all one parameter.
        if (argument == call.argument)
            *active = (json_int_t)first + (json_array_size(parameters) > first + 1 ? call.item : 0);
    }
    return parameters;
}

// Returns NULL if the function is not known, or already has all its arguments.
static json_t *help_with(const Query *query, const Tokens *tokens, Call call) {
    Buffer label = {.limit = MAX_LABEL_SIZE}, about = {0};
    size_t name_size =
        call.callee == NO_TOKEN ? 0 : describe(query, tokens, call.callee, &label, &about);
    json_t *help = NULL;
    if (name_size && !label.failed) {
        json_int_t active;
        json_t *parameters = list_parameters(query, buffer_text(&label), name_size, call, &active);
        if (active >= 0)
            help = json_pack(
                "{s[{ss so sO}] si sI}", "signatures", "label", buffer_text(&label).data,
                "documentation", answers_markup(query->abilities.signature_markdown, &about),
                "parameters", parameters, "activeSignature", 0, "activeParameter", active);
        json_decref(parameters);
    }
    buffer_free(&label);
    buffer_free(&about);
    return help;
}

static json_t *find_help(const Query *query, Walk *walk) {
    uint32_t cursor = query->span.start, count = tokens_before(&walk->tokens, cursor);
    for (uint32_t i = 0; i < count; i++)
        if (!pass_token(walk, i))
            return NULL;
    // After a space, the next argument is about to be written. Just after `)`, the call is over.
    Level *innermost = &walk->levels[walk->depth];
    if (innermost->operands && tokens_at(&walk->tokens, count - 1).span.end < cursor)
        innermost->operands++;
    else if (tokens_spell(&walk->tokens, count - 1, ")"))
        innermost->operands = 0;
    json_t *help = NULL;
    for (uint32_t depth = walk->depth + 1, item = 0; !help && depth--;) {
        const Level *level = &walk->levels[depth];
        if (level->operands > 1)
            help = help_with(query, &walk->tokens, (Call){level->head, level->operands - 2, item});
        if (!help && depth)
            help = help_with(query, &walk->tokens, (Call){level->callee, 0, level->commas});
        item = level->is_tuple && level->callee == NO_TOKEN ? level->commas : 0;
        // The level around `f(` has counted the same call, which is now dealt with.
        if (depth && level[-1].head == level->callee)
            walk->levels[depth - 1].operands = 0;
    }
    return help;
}

json_t *answers_signature(const Query *query) {
    Walk walk = {0};
    tokens_init(&walk.tokens, query->document->lines.text);
    json_t *help = find_help(query, &walk);
    tokens_free(&walk.tokens);
    return help ? help : json_null();
}
