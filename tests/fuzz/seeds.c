// seeds FOLDER FILE...
// Turns the programs of each .bagl file into first inputs, in FOLDER/TARGET, which must exist.
#include <stdio.h>
#include <stdlib.h>

#include "api/json_write.h"
#include "cli/file.h"
#include "tests/fuzz/answer.h"

static void save(const char *folder, const char *target, Text seed) {
    Buffer path = {0};
    buffer_printf(&path, "%s/%s/%s", folder, target, digest_of(seed).hex);
    FILE *file = fopen(buffer_text(&path).data, "wb");
    REQUIRE(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0);
    buffer_free(&path);
}

static void write_json_arguments(Buffer *out, Text arguments) {
    buffer_add_char(out, '[');
    for (Reader reader = reader_of(arguments); reader.rest.size;) {
        json_write_datum(out, &reader, NULL, JSON_TENSORS_NESTED);
        buffer_add_string(out, reader.rest.size ? "," : "");
    }
    buffer_add_char(out, ']');
}

static void save_requests(const char *folder, Text source, Text bytecode, Text arguments) {
    Buffer json = {0}, raw = {0};
    buffer_add_string(&json, "!\n{\"memory_mb\": 8, \"dump\": [\"ir\"], \"args\": ");
    write_json_arguments(&json, arguments);
    json_write_key(&json, "source");
    json_write_string(&json, source);
    buffer_add_char(&json, '}');
    save(folder, "request", buffer_text(&json));

    buffer_add_string(&raw, "time_ms=10&optimize=false&filename=f&args=");
    write_json_arguments(&raw, arguments);
    buffer_add_char(&raw, '\n');
    buffer_add(&raw, bytecode);
    save(folder, "request", buffer_text(&raw));
    save(folder, "json", (Text){json.data + strlen("!\n"), json.size - strlen("!\n")});
    buffer_free(&json);
    buffer_free(&raw);
}

// A batch with a library, as the parts that the `request` target takes and as a multipart body.
static void save_forms(const char *folder, Text source, Text arguments) {
    Buffer cases = {0}, parts = {0}, body = {0};
    buffer_add_string(&cases, "[[], ");
    write_json_arguments(&cases, arguments);
    buffer_add_char(&cases, ']');
    const struct {
        const char *name, *filename;
        Text bytes;
    } all[] = {{"source", "main.bagl", source},
               {"file", "lib.bagl", text_of("let twice = fn n -> 2 * n")},
               {"cases", "", buffer_text(&cases)}};
    buffer_add_string(&parts, "+tensors=binary\n");
    buffer_add_char(&body, 100);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        buffer_printf(&parts, "%s;%s;%.*s\xFF", all[i].name, all[i].filename,
                      TEXT_ARG(all[i].bytes));
        buffer_printf(&body,
                      "--cut\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
                      "\r\n%.*s\r\n",
                      all[i].name, all[i].filename, TEXT_ARG(all[i].bytes));
    }
    buffer_add_string(&body, "--cut--\r\n");
    save(folder, "request", buffer_text(&parts));
    save(folder, "form", buffer_text(&body));
    buffer_free(&cases);
    buffer_free(&parts);
    buffer_free(&body);
}

static void save_reply(const char *folder, Text bytecode, Text arguments) {
    VmResult result = fuzz_run(bytecode, arguments, true);
    ProtocolReply reply = protocol_reply_of(&result);
    Buffer frame = {0};
    protocol_write_reply(&frame, &reply);
    Reader reader = reader_of(buffer_text(&frame));
    save(folder, "reply", reader_bytes(&reader, reader_u64(&reader)));
    buffer_free(&frame);
    vm_result_free(&result);
}

static void save_compiled(const char *folder, Text source, bool optimize) {
    Compilation *compilation = compiler_compile(source, &(CompilerOptions){.optimize = optimize});
    REQUIRE(compilation);
    Text bytecode = buffer_text(&compilation->bytecode);
    Buffer arguments = {0};
    fuzz_make_arguments(&arguments, compilation->type);
    if (bytecode.size)
        save(folder, "bytecode", bytecode);
    if (bytecode.size && optimize)
        save_reply(folder, bytecode, buffer_text(&arguments));
    if (bytecode.size && optimize && arguments.size) {
        save_requests(folder, source, bytecode, buffer_text(&arguments));
        save_forms(folder, source, buffer_text(&arguments));
    }
    buffer_free(&arguments);
    compiler_free(compilation);
}

static void save_program(const char *folder, Buffer *program) {
    save(folder, "compiler", buffer_text(program));
    save_compiled(folder, buffer_text(program), false);
    save_compiled(folder, buffer_text(program), true);
    buffer_free(program);
}

// Comments are left out, since they would only soak up mutations.
static void save_programs(const char *folder, const char *path) {
    Buffer file = {0}, program = {0};
    REQUIRE(file_read(path, &file) == 0);
    for (char *rest = (char *)buffer_text(&file).data, *line; (line = strsep(&rest, "\n"));) {
        if (strcmp(line, "// ---") == 0)
            save_program(folder, &program);
        else if (*line && !text_starts_with(text_of(line), "//"))
            buffer_printf(&program, "%s\n", line);
    }
    save_program(folder, &program);
    buffer_free(&file);
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++)
        save_programs(argv[1], argv[i]);
    return EXIT_SUCCESS;
}
