/* Each misuse gives an error, and what was defined before still works. */
#include "support.h"

static sedge_func *identity;

static void null_pointers(void) {
    sedge_func *f = identity;
    sedge_val value = {SEDGE_I64, {1}};
    int destroyed = 0;
    FAILS(sedge_engine_new(NULL, NULL, 0, NULL), MISUSE, "`out` is null");
    FAILS(sedge_declare(NULL, "f", unary, &f), MISUSE, "`engine` is null");
    EXPECT(f == NULL);
    FAILS(sedge_declare(engine, NULL, unary, &f), MISUSE, "`name` is null");
    FAILS(sedge_declare(engine, "f", NULL, &f), MISUSE, "`signature` is null");
    FAILS(sedge_import(engine, "f", unary, NULL, &destroyed, count, &f), MISUSE, "`callback` is null");
    EXPECT(destroyed == 1);
    FAILS(sedge_call(NULL, &value, 1, &value, 1), MISUSE, "`func` is null");
    FAILS(sedge_call(identity, NULL, 1, &value, 1), MISUSE, "`args` is null");
    FAILS(sedge_call(identity, &value, 1, NULL, 1), MISUSE, "`results` is null");
    FAILS(sedge_define_group(engine, (sedge_builder *[]){NULL}, 1), MISUSE, "`builders[0]` is null");
    FAILS(define_returning(NULL, sedge_build_param(NULL, 0)), MISUSE, "`builder` is null");
    EXPECT(sedge_error_trap_code(NULL) == SEDGE_TRAP_NONE && !sedge_error_frame(NULL, 0, NULL));
    sedge_interrupt(NULL);
    sedge_func_free(NULL);
}

static void wrong_constants_and_counts(void) {
    sedge_engine *other;
    sedge_val value = {SEDGE_F32, {0}};
    FAILS(sedge_engine_new("vax", NULL, 0, &other), INVALID, "there is no target `vax`");
    FAILS(sedge_engine_new(NULL, &(sedge_option){99, 0}, 1, &other), MISUSE, "99 is not an option");
    FAILS(sedge_engine_new(NULL, &(sedge_option){SEDGE_OPTION_THREADS, 0}, 1, &other), MISUSE, "cannot be 0");
    FAILS(sedge_signature_add(unary, SEDGE_PARAM, 0), MISUSE, "0x0 is not a type");
    FAILS(sedge_signature_add(unary, SEDGE_PARAM, SEDGE_VECTOR(SEDGE_I8, 2000)), MISUSE, "is not a type");
    FAILS(sedge_signature_add(unary, 3, SEDGE_I8), MISUSE, "3 is not a side");
    FAILS(sedge_error_new_trap(-5), MISUSE, "is not a trap code");
    FAILS(sedge_call(identity, &value, 1, &value, 1), INVALID, "expected a value of type i64");
    FAILS(sedge_call(identity, &value, 1, NULL, 0), MISUSE, "has 1 results, not 0");
    FAILS(sedge_call(identity, &value, SIZE_MAX, NULL, 0), MISUSE, "`args` cannot have");
    FAILS(sedge_engine_set_fuel(engine, 1), INVALID, "not given fuel");
}

static void wrong_text(void) {
    sedge_func *f;
    sedge_module *module;
    FAILS(sedge_declare(engine, "caf\xe9", unary, &f), MISUSE, "`name` is not UTF-8");
    FAILS(sedge_module_new(engine, "a", "\xff", 1, 0, NULL, 0, &module), MISUSE, "invalid utf-8");
    FAILS(sedge_module_new(engine, "a", "\nfunc\0", 6, 0, NULL, 0, &module), INVALID, "a:2:");
    FAILS(sedge_module_new(engine, "a", "", 0, SEDGE_TEXT_SHADOW, NULL, 0, &module), MISUSE, "cannot have 0x4");
}

#define MISTAKE(value, kind, text)                          \
    do {                                                    \
        sedge_builder *b = builder(identity);               \
        sedge_value x = sedge_build_param(b, 0);            \
        FAILS(define_returning(b, (value)), kind, text);    \
        (void)x;                                            \
    } while (0)

static void mistakes_in_builders(void) {
    sedge_builder *other = builder(identity);
    sedge_value foreign = sedge_build_param(other, 0);
    MISTAKE(foreign, MISUSE, "a value does not belong to this builder");
    MISTAKE((sedge_value){x.id + 100}, MISUSE, "a value does not belong");
    MISTAKE(sedge_build_get(b, sedge_build_declare_var(other, SEDGE_I64)), MISUSE, "a variable does not belong");
    MISTAKE((sedge_build_enter(b, sedge_build_block(other)), x), MISUSE, "a block does not belong");
    MISTAKE(sedge_build_unary(b, SEDGE_ADD, x), MISUSE, "512 is not a unary operation");
    MISTAKE(sedge_build_binary(b, SEDGE_EXTRACT_LANE + 1, x, x), MISUSE, "is not a binary operation");
    MISTAKE(sedge_build_overflow(b, SEDGE_SADD_OVERFLOW, x, x, NULL), MISUSE, "`wrapped` is null");
    MISTAKE(sedge_build_load(b, SEDGE_I64, x, 0, 9), MISUSE, "9 is not an order");
    MISTAKE((sedge_build_call(b, identity, &x, 1, NULL, 0, NULL), x), MISUSE, "has 1 results, not 0");
    MISTAKE(sedge_build_binary(b, SEDGE_FADD, x, x), INVALID, "fadd");
    MISTAKE(sedge_build_int(b, SEDGE_I8, 300), INVALID, "300 is not a value of type i8");
    MISTAKE(sedge_build_param(b, 1), INVALID, "parameter");
    MISTAKE(sedge_build_splat(b, x, 0), INVALID, "lanes");

    FAILS(sedge_define(other), INVALID, "@identity");
    sedge_build_ret(other, &foreign, 1);
    FAILS(sedge_define(other), MISUSE, "the builder has been finished");
    sedge_builder_free(other);
}

static void wrong_globals_and_data(void) {
    sedge_global *global;
    sedge_data *data;
    sedge_val wide = {SEDGE_I64, {1}}, narrow = {SEDGE_I8, {1}}, odd = {7, {1}};
    char bytes[4] = {0};
    FAILS(sedge_global_new(engine, "g", &odd, &global), MISUSE, "cannot hold a value of type i7");
    OK(sedge_global_new(engine, "g", &wide, &global));
    FAILS(sedge_global_set(global, &narrow), MISUSE, "@g takes only a value of type i64");
    FAILS(sedge_data_new(engine, "d", 4, 3, &data), INVALID, "align");
    OK(sedge_data_new(engine, "d", 4, 4, &data));
    FAILS(sedge_data_write(data, SIZE_MAX, bytes, 4), INVALID, "@d");
    FAILS(sedge_data_read(data, 1, bytes, 4), INVALID, "@d");
    sedge_global_free(global);
    sedge_data_free(data);
}

int main(void) {
    start(NULL, 0);
    identity = declare("identity");
    sedge_builder *b = builder(identity);
    OK(define_returning(b, sedge_build_param(b, 0)));
    null_pointers();
    wrong_constants_and_counts();
    wrong_text();
    mistakes_in_builders();
    wrong_globals_and_data();
    EXPECT(call(identity, 5) == 5);
    OK(try_call(identity, 0));
    sedge_func_free(identity);
    finish();
    return 0;
}
