/* What the C tests share. Each exits with 1 at the first thing that is wrong. */
#include <sedge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(outcome) ends_with(outcome, SEDGE_ERROR_NONE, "", __LINE__)
#define FAILS(outcome, kind, text) ends_with(outcome, SEDGE_ERROR_##kind, text, __LINE__)

static void expect(bool holds, const char *found, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, found);
        exit(1);
    }
}

static void ends_with(sedge_error *error, uint32_t kind, const char *text, int line) {
    const char *message = sedge_error_message(error);
    expect(sedge_error_kind(error) == kind && strstr(message, text), message, line);
    sedge_error_free(error);
}

static sedge_engine *engine;
/* (i64) -> i64 */
static sedge_signature *unary;

static void start(const sedge_option *options, size_t count) {
    sedge_type i64 = SEDGE_I64;
    OK(sedge_engine_new(NULL, options, count, &engine));
    OK(sedge_signature_new(&i64, 1, &i64, 1, &unary));
}

static void finish(void) {
    sedge_signature_free(unary);
    sedge_engine_free(engine);
}

static sedge_func *declare(const char *name) {
    sedge_func *f;
    OK(sedge_declare(engine, name, unary, &f));
    return f;
}

static sedge_builder *builder(const sedge_func *f) {
    sedge_builder *b;
    OK(sedge_builder_new(f, &b));
    return b;
}

static sedge_error *define_returning(sedge_builder *b, sedge_value result) {
    sedge_build_ret(b, &result, 1);
    sedge_error *error = sedge_define(b);
    sedge_builder_free(b);
    return error;
}

static sedge_error *try_call(const sedge_func *f, int64_t x) {
    sedge_val value = {SEDGE_I64, {x}};
    return sedge_call(f, &value, 1, &value, 1);
}

static int64_t call(const sedge_func *f, int64_t x) {
    sedge_val value = {SEDGE_I64, {x}};
    OK(sedge_call(f, &value, 1, &value, 1));
    return value.as.i;
}

static void count(void *counter) { ++*(int *)counter; }
