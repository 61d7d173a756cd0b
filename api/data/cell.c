#include "api/data/cell.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NO_BREAK_SPACE "\u00A0"
#define MINUS_SIGN "\u2212"

static Text after(Text text, size_t count) {
    return (Text){text.data + count, text.size - count};
}

// Returns the size of the white space at the start or at the end of the text, or 0.
static size_t space_at_edge(Text text, bool at_end) {
    if (text.size == 0)
        return 0;
    char edge = text.data[at_end ? text.size - 1 : 0];
    if (edge == ' ' || edge == '\t')
        return 1;
    const char *pair = text.size < 2 ? NULL : text.data + (at_end ? text.size - 2 : 0);
    return pair && memcmp(pair, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

Text cell_trim(Text cell) {
    if (cell.size && (signed char)cell.data[0] > ' ' && (signed char)cell.data[cell.size - 1] > ' ')
        return cell;
    for (size_t size; (size = space_at_edge(cell, false));)
        cell = after(cell, size);
    for (size_t size; (size = space_at_edge(cell, true));)
        cell.size -= size;
    return cell;
}

static bool is_digits(Text text) {
    for (size_t i = 0; i < text.size; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    return true;
}

// Whether the digits have the form of `1,234` or `987.654`, given where their mark is.
static bool may_be_groups(Text digits, size_t mark) {
    return digits.size == mark + 4 && mark >= 1 && mark <= 3 && digits.data[0] != '0' &&
           is_digits(after(digits, mark + 1));
}

static size_t sign_size(Text cell) {
    if (cell.size && (cell.data[0] == '-' || cell.data[0] == '+'))
        return 1;
    return cell.size >= 3 && memcmp(cell.data, MINUS_SIGN, 3) == 0 ? 3 : 0;
}

// Reads digits with at most one mark among them, as nearly every cell is. Up to 15 digits make a
// whole number that a double holds exactly, as it does the power of ten, so one division rounds
// the number correctly. Returns false for any other cell.
static inline bool read_short_number(Text digits, CellNumber *number) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (digits.size == 0 || digits.size > COUNT_OF(powers))
        return false;
    int64_t whole = 0;
    size_t mark = digits.size;
    for (size_t at = 0; at < digits.size; at++) {
        char c = digits.data[at];
        if (c >= '0' && c <= '9')
            whole = whole * 10 + (c - '0');
        else if ((c == '.' || c == ',') && mark == digits.size && digits.size > 1)
            mark = at;
        else
            return false;
    }
    bool is_marked = mark < digits.size;
    number->value = (double)whole / powers[is_marked ? digits.size - mark - 1 : 0];
    number->mark = is_marked ? digits.data[mark] : 0;
    number->may_be_groups = is_marked && may_be_groups(digits, mark);
    return true;
}

static DecimalOutcome read_long_number(Text digits, CellNumber *number) {
    if (digits.size == 0 || digits.size > DECIMAL_MAX_SIZE || sign_size(digits))
        return DECIMAL_MALFORMED;
    size_t mark = 0;
    while (mark < digits.size && digits.data[mark] >= '0' && digits.data[mark] <= '9')
        mark++;
    bool is_marked = mark < digits.size && (digits.data[mark] == '.' || digits.data[mark] == ',');
    number->mark = is_marked ? digits.data[mark] : 0;
    number->may_be_groups = is_marked && may_be_groups(digits, mark);

    char respelled[DECIMAL_MAX_SIZE];
    if (number->mark == ',') {
        memcpy(respelled, digits.data, digits.size);
        respelled[mark] = '.';
        digits.data = respelled;
    }
    return decimal_read(digits.data, digits.size, &number->value);
}

DecimalOutcome cell_read_number(Text cell, CellNumber *number) {
    size_t sign = sign_size(cell);
    Text digits = after(cell, sign);
    DecimalOutcome outcome =
        read_short_number(digits, number) ? DECIMAL_READ : read_long_number(digits, number);
    if (outcome == DECIMAL_READ && sign && cell.data[0] != '+')
        number->value = -number->value;
    return outcome;
}

static bool is_one_of(Text cell, const char *const *spellings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (cell.size == strlen(spellings[i]) && !strncasecmp(cell.data, spellings[i], cell.size))
            return true;
    return false;
}

bool cell_labels_a_summary(Text cell) {
    static const char *const spellings[] = {"total", "totals",  "subtotal", "grand total",
                                            "sum",   "average", "mean"};
    if (cell.size && cell.data[cell.size - 1] == ':')
        cell.size--;
    return is_one_of(cell, spellings, COUNT_OF(spellings));
}

// What spreadsheets, R, SQL and people write where a number is missing.
static bool stands_for_a_value(Text cell) {
    static const char *const spellings[] = {
        "na",   "n/a",     "n.a.",    "<na>",  "null",   "none",  "missing", "true",   "false",
        "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",  "#error!"};
    return is_one_of(cell, spellings, COUNT_OF(spellings));
}

// Beyond ASCII this is rough: it leaves out the blocks of punctuation, currency signs, mathematical
// signs and full-width digits.
static bool is_letter(uint32_t c) {
    if (c < 0x80)
        return isalpha((int)c);
    return (c >= 0xC0 && c < 0x2000) || (c >= 0x3040 && (c < 0xFF00 || c > 0xFF20));
}

static bool has_letter_before_any_digit(Text cell) {
    for (size_t at = 0, size; at < cell.size && !isdigit((unsigned char)cell.data[at]);
         at += size) {
        uint32_t c;
        size = text_decode(cell, at, &c);
        if (size == 0 || is_letter(c)) // what is not UTF-8 is most likely an accented letter
            return true;
    }
    return false;
}

static bool ends_in_a_fraction(Text cell) {
    size_t start = cell.size;
    while (start > 0 && cell.data[start - 1] != ' ')
        start--;
    CellNumber number;
    return cell_read_number(after(cell, start), &number) == DECIMAL_READ && number.mark;
}

bool cell_is_word(Text cell) {
    return has_letter_before_any_digit(cell) && !cell_is_number(cell) &&
           !stands_for_a_value(cell) && !ends_in_a_fraction(cell);
}

const char *cell_advice(Text cell) {
    size_t digits = 0, spaces = 0;
    for (size_t at = 0, size; at < cell.size; at += size) {
        uint32_t c;
        size = text_decode(cell, at, &c);
        if (size && c >= '0' && c <= '9')
            digits++;
        else if (size && c == ' ')
            spaces++;
        else if (!size ||
                 !(c == 0xA0 || c == 0x202F || (c && c < 0x80 && strchr("+-.,'e", (int)c))))
            return "";
    }
    if (spaces && digits > 1)
        return "; separate cells with commas, semicolons or tabs, and put no spaces in a number";
    bool is_date_or_negated = cell.size > 1 && memchr(cell.data + 1, '-', cell.size - 1);
    return digits > 3 && !is_date_or_negated ? "; write it without thousands separators" : "";
}
