/* Builds a function that calls back into C, calls it, survives its trap, and defines it again. */
#include <inttypes.h>
#include <sedge.h>
#include <stdio.h>
#include <stdlib.h>

static void check(sedge_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", sedge_error_message(error));
        exit(1);
    }
}

static sedge_error *print(void *label, const sedge_val *args, size_t arg_count, sedge_val *results,
                          size_t result_count) {
    (void)arg_count, (void)results, (void)result_count;
    printf("%s %" PRId64 "\n", (const char *)label, args[0].as.i);
    return NULL;
}

/* Defines f(x) as report(100 op x). */
static void define(sedge_func *f, uint32_t op, sedge_func *report) {
    sedge_builder *b;
    check(sedge_builder_new(f, &b));
    sedge_build_position(b, 7);
    sedge_value y = sedge_build_binary(b, op, sedge_build_int(b, SEDGE_I64, 100), sedge_build_param(b, 0));
    sedge_build_call(b, report, &y, 1, NULL, 0, NULL);
    sedge_build_ret(b, NULL, 0);
    check(sedge_define(b));
    sedge_builder_free(b);
}

int main(void) {
    sedge_engine *engine;
    sedge_signature *signature;
    sedge_func *report, *f;
    sedge_type param = SEDGE_I64;
    check(sedge_engine_new(NULL, NULL, 0, &engine));
    check(sedge_signature_new(&param, 1, NULL, 0, &signature));
    check(sedge_import(engine, "report", signature, print, "got", NULL, &report));
    check(sedge_declare(engine, "f", signature, &f));

    define(f, SEDGE_SDIV, report);
    sedge_val four = {SEDGE_I64, {4}}, zero = {SEDGE_I64, {0}};
    check(sedge_call(f, &four, 1, NULL, 0));

    sedge_error *error = sedge_call(f, &zero, 1, NULL, 0);
    printf("%s in %s\n", sedge_error_message(error), sedge_error_frame(error, 0, NULL));
    sedge_error_free(error);

    define(f, SEDGE_SUB, report);
    check(sedge_call(f, &four, 1, NULL, 0));

    sedge_func_free(f);
    sedge_func_free(report);
    sedge_signature_free(signature);
    sedge_engine_free(engine);
    return 0;
}
