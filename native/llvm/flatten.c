// A linker for one object file. It lays the code and the constants end to end, and fills in each
// reference with a distance, so that the block needs no change when it is loaded.
//
// A call to a function outside the block goes to a stub, which jumps through that function's slot
// in the table that the loader puts below the block. For `call exp`:
//
//     table     slot of exp: its address in this process      (written by the loader)
//     block     header
//               stub of exp: jump to the address in its slot
//               code: ... call the stub of exp ...
//               constants
//
// A reference to anything that native/runtime/imports.def does not list is refused. The object
// comes from LLVM in this same process, so its structure is trusted.
#include "native/llvm/flatten.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "native/runtime/abi.h"

enum { STUB_SIZE = 8, FIRST_STUB = sizeof(NativeHeader), NOT_PLACED = 0 };

typedef struct {
    const char *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    size_t *places; // of each section in the block
    Buffer *block;
} Linker;

static const char *const import_names[] = {
#define IMPORT(name, ...) #name,
#include "native/runtime/imports.def"
};

static void write_word(char *place, uint32_t word) {
    memcpy(place, &word, sizeof word);
}

static bool fits_signed(int64_t value, int bits) {
    return value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1);
}

#if defined(__x86_64__)

// jmp *slot(%rip), then two breakpoints as padding.
static void write_stub(char *stub, int64_t to_slot) {
    static const unsigned char pattern[STUB_SIZE] = {0xFF, 0x25, 0, 0, 0, 0, 0xCC, 0xCC};
    memcpy(stub, pattern, sizeof pattern);
    write_word(stub + 2, (uint32_t)(to_slot - 6));
}

static bool relocate(char *block, uint32_t type, int64_t place, int64_t target) {
    write_word(block + place, (uint32_t)(target - place));
    return (type == R_X86_64_PC32 || type == R_X86_64_PLT32) && fits_signed(target - place, 32);
}

#elif defined(__aarch64__)

// ldr x16, slot; br x16
static void write_stub(char *stub, int64_t to_slot) {
    write_word(stub, 0x58000010 | ((uint32_t)(to_slot >> 2) & 0x7FFFF) << 5);
    write_word(stub + 4, 0xD61F0200);
}

// Puts the low `width` bits of a value into an instruction, from its bit `first` on.
static bool insert_field(char *place, int first, int width, int64_t value) {
    uint32_t word, mask = ((UINT32_C(1) << width) - 1) << first;
    memcpy(&word, place, sizeof word);
    write_word(place, (word & ~mask) | ((uint32_t)value << first & mask));
    return true;
}

// An address is a page, relative to the instruction's, and an offset in it. The block starts on a
// page, so both are known here.
static bool relocate(char *block, uint32_t type, int64_t place, int64_t target) {
    char *at = block + place;
    int64_t distance = target - place, pages = (target >> 12) - (place >> 12), low = target & 0xFFF;
    switch (type) {
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
        return fits_signed(distance, 28) && insert_field(at, 0, 26, distance >> 2);
    case R_AARCH64_ADR_PREL_PG_HI21:
        return insert_field(at, 29, 2, pages) && insert_field(at, 5, 19, pages >> 2);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return insert_field(at, 10, 12, low);
    case R_AARCH64_LDST16_ABS_LO12_NC: return insert_field(at, 10, 12, low >> 1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return insert_field(at, 10, 12, low >> 2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return insert_field(at, 10, 12, low >> 3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return insert_field(at, 10, 12, low >> 4);
    case R_AARCH64_PREL32: write_word(at, (uint32_t)distance); return true;
    default: return false;
    }
}

#endif

static void add_stubs(Buffer *block) {
    for (int64_t import = 0; import < NATIVE_IMPORT_COUNT; import++) {
        int64_t slot = NATIVE_TABLE_OFFSET + import * (int64_t)sizeof(void *);
        int64_t to_slot = slot - (int64_t)block->size;
        char *stub = buffer_extend(block, STUB_SIZE);
        if (stub)
            write_stub(stub, to_slot);
    }
}

static const char *add_sections(Linker *linker) {
    Buffer *block = linker->block;
    for (size_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (!(section->sh_flags & SHF_ALLOC))
            continue;
        if (section->sh_flags & SHF_WRITE)
            return "the code has writable data";
        size_t alignment = section->sh_addralign ? section->sh_addralign : 1;
        buffer_repeat(block, 0, -block->size % alignment);
        linker->places[i] = block->size;
        buffer_add(block, (Text){linker->bytes + section->sh_offset, section->sh_size});
    }
    return block->failed ? "the code is too large" : NULL;
}

static const char *name_of(const Linker *linker, const Elf64_Shdr *table, const Elf64_Sym *symbol) {
    return linker->bytes + linker->sections[table->sh_link].sh_offset + symbol->st_name;
}

// Finds where a symbol is, counted from the start of the block. Returns false if it is unknown.
static bool locate(const Linker *linker, const Elf64_Shdr *table, const Elf64_Sym *symbol,
                   int64_t *offset) {
    if (symbol->st_shndx != SHN_UNDEF) {
        if (symbol->st_shndx >= linker->section_count)
            return false;
        *offset = (int64_t)(linker->places[symbol->st_shndx] + symbol->st_value);
        return linker->places[symbol->st_shndx] != NOT_PLACED;
    }
    const char *name = name_of(linker, table, symbol);
    for (int64_t import = 0; import < NATIVE_IMPORT_COUNT; import++)
        if (strcmp(name, import_names[import]) == 0) {
            *offset = FIRST_STUB + import * STUB_SIZE;
            return true;
        }
    *offset = NATIVE_STATE_OFFSET;
    return strcmp(name, NATIVE_STATE_SYMBOL) == 0;
}

static const char *apply_relocations(Linker *linker, const Elf64_Shdr *section) {
    const Elf64_Shdr *table = &linker->sections[section->sh_link];
    const Elf64_Sym *symbols = (const Elf64_Sym *)(linker->bytes + table->sh_offset);
    const Elf64_Rela *relocations = (const Elf64_Rela *)(linker->bytes + section->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        int64_t target, place = (int64_t)(linker->places[section->sh_info] + relocation->r_offset);
        if (!locate(linker, table, &symbols[ELF64_R_SYM(relocation->r_info)], &target))
            return "the code calls a function that the runtime does not offer";
        if (!relocate(linker->block->data, ELF64_R_TYPE(relocation->r_info), place,
                      target + relocation->r_addend))
            return "the code is not independent of its position";
    }
    return NULL;
}

static int64_t find_entry(const Linker *linker, const Elf64_Shdr *table) {
    const Elf64_Sym *symbols = (const Elf64_Sym *)(linker->bytes + table->sh_offset);
    int64_t offset;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (strcmp(name_of(linker, table, &symbols[i]), NATIVE_ENTRY_SYMBOL) == 0 &&
            locate(linker, table, &symbols[i], &offset))
            return offset;
    return NOT_PLACED;
}

static const char *link_sections(Linker *linker) {
    NativeHeader header = {.stamp = native_stamp()};
    const char *fault = add_sections(linker);
    for (size_t i = 0; !fault && i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (section->sh_type == SHT_RELA && linker->places[section->sh_info] != NOT_PLACED)
            fault = apply_relocations(linker, section);
        else if (section->sh_type == SHT_SYMTAB)
            header.entry = (uint32_t)find_entry(linker, section);
    }
    if (fault || header.entry == NOT_PLACED)
        return fault ? fault : "the code has no entry";
    header.size = (uint32_t)linker->block->size;
    memcpy(linker->block->data, &header, sizeof header);
    return NULL;
}

const char *flatten_object(Buffer *block, Text object) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)object.data;
    Linker linker = {.bytes = object.data,
                     .sections = (const Elf64_Shdr *)(object.data + file->e_shoff),
                     .section_count = file->e_shnum,
                     .places = calloc(file->e_shnum, sizeof(size_t)),
                     .block = block};
    block->limit = NATIVE_MAX_CODE;
    buffer_repeat(block, 0, sizeof(NativeHeader));
    add_stubs(block);
    const char *fault = linker.places ? link_sections(&linker) : "there is no memory";
    free(linker.places);
    return fault;
}
