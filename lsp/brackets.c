#include "lsp/brackets.h"

size_t brackets_until(Text text, const char *stop) {
    size_t at = 0;
    for (size_t depth = 0; at < text.size; at++) {
        char c = text.data[at];
        bool closes = c == ')' || c == ']';
        if (depth == 0 &&
            (closes || text_starts_with((Text){text.data + at, text.size - at}, stop)))
            break;
        depth += (size_t)(c == '(' || c == '[') - closes;
    }
    return at;
}

Text brackets_inside(Text text) {
    if (!text_starts_with(text, "("))
        return text_of("");
    Text rest = {text.data + 1, text.size - 1};
    size_t size = brackets_until(rest, ")");
    return (Text){rest.data, size + 1 == rest.size ? size : 0};
}

Text brackets_next_item(Text *rest) {
    Text item = {rest->data, brackets_until(*rest, ",")};
    size_t taken = item.size + (item.size < rest->size);
    while (taken < rest->size && rest->data[taken] == ' ')
        taken++;
    *rest = (Text){rest->data + taken, rest->size - taken};
    return item;
}
