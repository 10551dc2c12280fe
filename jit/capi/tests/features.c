/* Uses each part of the API as it is meant to be used. */
#include "support.h"

static sedge_value i64(sedge_builder *b, int64_t number) { return sedge_build_int(b, SEDGE_I64, number); }

/* Ends a builder with x op number. */
static sedge_builder *computing(sedge_builder *b, uint32_t op, int64_t number) {
    sedge_value result = sedge_build_binary(b, op, sedge_build_param(b, 0), i64(b, number));
    sedge_build_ret(b, &result, 1);
    return b;
}

static int32_t trap_of(sedge_error *error) {
    int32_t code = sedge_error_trap_code(error);
    sedge_error_free(error);
    return code;
}

static sedge_error *generate(void *counter, sedge_builder *b) {
    *(int *)counter += 10;
    computing(b, SEDGE_SHL, 4);
    return NULL;
}

static void definitions(void) {
    sedge_func *f = declare("f"), *g = declare("g");
    sedge_builder *b[4];
    sedge_pending *pending;
    int counter = 0;
    FAILS(try_call(f, 1), UNDEFINED, "@f was called before");
    OK(sedge_define_lazily(b[0] = computing(builder(f), SEDGE_ADD, 1)));
    EXPECT(call(f, 5) == 6);
    OK(sedge_define_in_background(b[1] = computing(builder(f), SEDGE_MUL, 3), &pending));
    OK(sedge_pending_wait(pending));
    FAILS(sedge_pending_wait(pending), MISUSE, "has been waited for");
    EXPECT(call(f, 5) == 15);

    b[2] = computing(builder(f), SEDGE_XOR, 1);
    b[3] = builder(g);
    sedge_value x = sedge_build_param(b[3], 0);
    sedge_build_tail_call(b[3], f, &x, 1);
    OK(sedge_define_group(engine, &b[2], 2));
    EXPECT(call(g, 5) == 4);

    OK(sedge_define_on_demand(f, generate, &counter, count));
    EXPECT(counter == 0);
    sedge_func_free(f);
    EXPECT(call(g, 5) == 80 && call(g, 1) == 16);
    sedge_func_free(g);
    EXPECT(counter == 11);
    sedge_pending_free(pending);
    for (int index = 0; index < 4; index++) sedge_builder_free(b[index]);
}

static sedge_error *halve(void *user, const sedge_val *args, size_t n, sedge_val *results, size_t m) {
    EXPECT(user && n == 1 && m == 1);
    results[0].as.i = args[0].as.i / 2;
    return args[0].as.i < 0 ? sedge_error_new("negative") : args[0].as.i % 2 ? sedge_error_new_trap(42) : NULL;
}

static void callbacks_and_cleanups(void) {
    sedge_func *half, *f = declare("outer");
    sedge_global *cleaned;
    sedge_val value = {SEDGE_I64, {0}};
    int destroyed = 0;
    uint32_t position;
    OK(sedge_import(engine, "half", unary, halve, &destroyed, count, &half));
    OK(sedge_global_new(engine, "cleaned", &value, &cleaned));

    sedge_builder *b = builder(f);
    sedge_block usual = sedge_build_block(b), cleanup = sedge_build_block(b);
    sedge_value x = sedge_build_param(b, 0), y;
    sedge_build_position(b, 9);
    sedge_build_call(b, half, &x, 1, &y, 1, &cleanup);
    sedge_build_jump(b, usual, &y, 1);
    sedge_build_enter(b, cleanup);
    sedge_build_set_global(b, cleaned, sedge_build_binary(b, SEDGE_ADD, sedge_build_get_global(b, cleaned), x));
    sedge_build_resume(b);
    sedge_build_enter(b, usual);
    OK(define_returning(b, sedge_build_block_param(b, usual, SEDGE_I64)));
    sedge_func_free(half);

    EXPECT(call(f, 8) == 4);
    FAILS(try_call(f, -10), HOST, "negative");
    sedge_error *error = try_call(f, 3);
    EXPECT(!strcmp(sedge_error_frame(error, 0, &position), "outer") && position == 9);
    EXPECT(!sedge_error_frame(error, 1, NULL) && trap_of(error) == 42);
    OK(sedge_global_get(cleaned, &value));
    EXPECT(value.as.i == -7 && destroyed == 0);
    sedge_func_free(f);
    EXPECT(destroyed == 1);
    sedge_global_free(cleaned);
}

/* Counts down to zero, so it takes very long for a negative number. */
static sedge_func *countdown(void) {
    sedge_func *f = declare("countdown");
    sedge_builder *b = builder(f);
    sedge_block test = sedge_build_block(b), step = sedge_build_block(b), done = sedge_build_block(b);
    sedge_var left = sedge_build_declare_var(b, SEDGE_I64);
    int64_t zero = 0;
    sedge_build_set(b, left, sedge_build_param(b, 0));
    sedge_build_jump(b, test, NULL, 0);
    sedge_build_enter(b, test);
    sedge_build_switch(b, sedge_build_get(b, left), step, &zero, &done, 1);
    sedge_build_enter(b, step);
    sedge_build_set(b, left, sedge_build_binary(b, SEDGE_SUB, sedge_build_get(b, left), i64(b, 1)));
    sedge_build_jump(b, test, NULL, 0);
    sedge_build_enter(b, done);
    OK(define_returning(b, i64(b, 1)));
    return f;
}

static void interrupts(void) {
    sedge_func *f = countdown();
    sedge_interrupter *interrupter;
    sedge_deadline *deadline;
    OK(sedge_deadline_new(1000, &deadline));
    EXPECT(trap_of(try_call(f, -1)) == SEDGE_TRAP_INTERRUPTED);
    sedge_deadline_free(deadline);
    OK(sedge_interrupter_new(&interrupter));
    sedge_interrupt(interrupter);
    EXPECT(sedge_take_pending_interrupt() && call(f, 3) == 1);
    sedge_interrupter_free(interrupter);
    sedge_func_free(f);
}

static void fuel(void) {
    sedge_func *f = countdown();
    uint64_t left;
    EXPECT(trap_of(try_call(f, -1)) == SEDGE_TRAP_OUT_OF_FUEL);
    OK(sedge_engine_set_fuel(engine, 500));
    EXPECT(call(f, 3) == 1);
    OK(sedge_engine_fuel(engine, &left));
    EXPECT(0 < left && left < 500);
    sedge_func_free(f);
}

static void modules_and_names(void) {
    const char *llvm = "declare i64 @labs(i64)\n"
                       "define i64 @size(i64 %x) {\n %y = call i64 @labs(i64 %x)\n ret i64 %y\n}\n";
    const char *sir = "import func @size(i64) -> i64\nimport data @base\n"
                      "func @total(%x: i64) -> i64 {\n %a = call @size(%x)\n %b = load i64 @base\n"
                      " %sum = add i64 %a, %b\n ret %sum\n}\n";
    sedge_module *module;
    sedge_scope *scope;
    sedge_func *size, *total;
    sedge_data *base;
    int64_t hundred = 100, read = 0;
    OK(sedge_module_new(engine, "a.ll", llvm, strlen(llvm), SEDGE_TEXT_LLVM | SEDGE_TEXT_IMPORT_PROCESS, NULL, 0,
                        &module));
    OK(sedge_module_func(module, "size", &size));
    sedge_module_free(module);
    OK(sedge_data_new(engine, "base", sizeof hundred, sizeof hundred, &base));
    OK(sedge_data_write(base, 0, &hundred, sizeof hundred));
    OK(sedge_data_read(base, 0, &read, sizeof read));

    OK(sedge_scope_new(engine, &scope));
    OK(sedge_scope_insert_func(scope, size));
    OK(sedge_scope_insert_data(scope, base));
    OK(sedge_scope_define(scope, "b.sir", sir, strlen(sir), SEDGE_TEXT_SIR));
    OK(sedge_scope_func(scope, "total", &total));
    sedge_scope_free(scope);
    sedge_func_free(size);
    sedge_data_free(base);
    EXPECT(read == 100 && call(total, -5) == 105);
    sedge_func_free(total);
}

#if defined __x86_64__ || defined __aarch64__
typedef struct {
    double weight;
    int32_t count;
} lot;

static lot doubled(lot it) {
    it.weight *= 2, it.count *= 2;
    return it;
}

static void structs_through_addresses(void) {
    sedge_ctype *fields[2], *type;
    sedge_signature *signature;
    sedge_func *twice, *f;
    sedge_address address;
    OK(sedge_ctype_scalar(SEDGE_F64, &fields[0]));
    OK(sedge_ctype_scalar(SEDGE_I32, &fields[1]));
    OK(sedge_ctype_struct(fields, 2, &type));
    OK(sedge_signature_new(NULL, 0, NULL, 0, &signature));
    OK(sedge_signature_add_ctype(signature, SEDGE_PARAM, type));
    OK(sedge_signature_add_ctype(signature, SEDGE_RESULT, type));
    OK(sedge_import_address(engine, "doubled", signature, (sedge_address)doubled, &twice));
    OK(sedge_declare(engine, "f", signature, &f));

    sedge_builder *b = builder(f);
    sedge_value it = sedge_build_param(b, 0), place = sedge_build_field(b, type, it, 1);
    sedge_build_store(b, sedge_build_unary(b, SEDGE_NEG, sedge_build_load(b, SEDGE_I32, place, 0, 0)), place, 0, 0);
    sedge_build_call(b, twice, &it, 1, &it, 1, NULL);
    OK(define_returning(b, it));
    OK(sedge_func_address(f, &address));
    lot result = ((lot(*)(lot))address)((lot){1.5, 4});
    EXPECT(result.weight == 3.0 && result.count == -8);

    sedge_func_free(f), sedge_func_free(twice), sedge_signature_free(signature);
    sedge_ctype_free(fields[0]), sedge_ctype_free(fields[1]), sedge_ctype_free(type);
}
#endif

int main(void) {
    start(NULL, 0);
    definitions();
    callbacks_and_cleanups();
    interrupts();
    modules_and_names();
#if defined __x86_64__ || defined __aarch64__
    structs_through_addresses();
#endif
    finish();

    start(&(sedge_option){SEDGE_OPTION_FUEL, 1000}, 1);
    fuel();
    finish();
    return 0;
}
