/* Sedge, a JIT engine. docs/c.md is the guide, and docs/ir.md gives the meaning of each instruction.
 *
 * Errors. A function that can fail returns a sedge_error, which the caller frees, or NULL if all went well.
 * It then leaves NULL in any handle that it would have given. Nothing unwinds into C. A null pointer, an
 * unknown constant and a name that is not UTF-8 are errors. An array of no elements may be NULL.
 *
 * Ownership. Each handle that a function gives is freed once, by its own _free function, which also takes NULL.
 * Handles may be freed in any order: each keeps alive what it needs. Arguments are borrowed for the call only.
 *
 * Threads. Any threads may use a handle at once, but for a builder, a signature that is being changed, and a
 * deadline. Callbacks and destructors may run on any thread. They must not throw or longjmp.
 *
 * As in C itself, code that misuses memory on the host has undefined behaviour.
 */
#ifndef SEDGE_H
#define SEDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sedge_builder sedge_builder;
typedef struct sedge_ctype sedge_ctype;
typedef struct sedge_data sedge_data;
typedef struct sedge_deadline sedge_deadline;
typedef struct sedge_engine sedge_engine;
typedef struct sedge_error sedge_error;
typedef struct sedge_func sedge_func;
typedef struct sedge_global sedge_global;
typedef struct sedge_interrupter sedge_interrupter;
typedef struct sedge_module sedge_module;
typedef struct sedge_pending sedge_pending;
typedef struct sedge_scope sedge_scope;
typedef struct sedge_signature sedge_signature;

/* The library's version, such as "0.1.0". */
const char *sedge_version(void);

/* ---- Errors ---- */

/* Later versions may add kinds and trap codes. */
enum sedge_error_kinds {
    SEDGE_ERROR_NONE = 0,
    SEDGE_ERROR_MISUSE,      /* This API was given something that it does not take. */
    SEDGE_ERROR_INVALID,     /* The IR is wrong, or a name or a signature does not match. */
    SEDGE_ERROR_TRAP,
    SEDGE_ERROR_HOST,        /* It comes from sedge_error_new. */
    SEDGE_ERROR_UNDEFINED,   /* A function was called before it was defined. */
    SEDGE_ERROR_UNAVAILABLE, /* This machine cannot run the target's code. */
    SEDGE_ERROR_SYSTEM,      /* The system gave no memory or no thread. */
    SEDGE_ERROR_INTERNAL     /* A bug in Sedge. */
};

/* The codes from 0 to 65535 are the embedder's own. IR cannot raise the last three of these. */
enum sedge_trap_codes {
    SEDGE_TRAP_NONE = -1,
    SEDGE_TRAP_UNREACHABLE = 0x10000,
    SEDGE_TRAP_DIVISION_BY_ZERO,
    SEDGE_TRAP_INTEGER_OVERFLOW,
    SEDGE_TRAP_STACK_OVERFLOW,
    SEDGE_TRAP_OUT_OF_FUEL,
    SEDGE_TRAP_FAULT,
    SEDGE_TRAP_OUT_OF_BUDGET,
    SEDGE_TRAP_INTERRUPTED
};

/* Errors for a callback to return. */
sedge_error *sedge_error_new(const char *message);
sedge_error *sedge_error_new_trap(int32_t code);
void sedge_error_free(sedge_error *error);

/* These take NULL as no error. The texts last as long as the error. A position of 0 is none. */
uint32_t sedge_error_kind(const sedge_error *error);
const char *sedge_error_message(const sedge_error *error);
int32_t sedge_error_trap_code(const sedge_error *error);
uint32_t sedge_error_position(const sedge_error *error);

/* The name of a function in a trap's backtrace, innermost first, or NULL past the last. position may be NULL. */
const char *sedge_error_frame(const sedge_error *error, size_t index, uint32_t *position);

/* Sets what runs before the process aborts for a trap under sedge_func_address. NULL has it printed. */
void sedge_set_fatal_handler(void (*handler)(const sedge_error *error));

/* ---- Engines ---- */

enum sedge_option_keys {
    SEDGE_OPTION_THREADS = 1,   /* The most threads that compile one module. */
    SEDGE_OPTION_MEMORY,        /* The most bytes of code and data, or an emulated target's memory. */
    SEDGE_OPTION_BUDGET,        /* The most instructions of one call, where code does not run on the host. */
    SEDGE_OPTION_FUEL,          /* Has functions pay for each IR instruction, from so much at first. */
    SEDGE_OPTION_INTERRUPTIBLE, /* Whether loops check for an interrupt. The default is 1. */
    SEDGE_OPTION_OPTIMIZE,      /* Whether naive IR is cleaned up first. The default is 0. */
    SEDGE_OPTION_TRANSLATE      /* Whether an emulator compiles its hot code for the host. The default is 1. */
};

typedef struct sedge_option {
    uint32_t key;
    uint64_t value;
} sedge_option;

/* target is NULL for this machine, or a name such as "interpreter" or "hexagon". */
sedge_error *sedge_engine_new(const char *target, const sedge_option *options, size_t count, sedge_engine **out);
void sedge_engine_free(sedge_engine *engine);

/* These need SEDGE_OPTION_FUEL. */
sedge_error *sedge_engine_fuel(const sedge_engine *engine, uint64_t *out);
sedge_error *sedge_engine_set_fuel(const sedge_engine *engine, uint64_t fuel);

/* ---- Types and values ---- */

/* One of these, the width of any other integer up to 1024 bits, or a SEDGE_VECTOR. */
typedef uint32_t sedge_type;
enum sedge_types {
    SEDGE_I1 = 1,
    SEDGE_I8 = 8,
    SEDGE_I16 = 16,
    SEDGE_I32 = 32,
    SEDGE_I64 = 64,
    SEDGE_F32 = 0x1020,
    SEDGE_F64 = 0x1040,
    SEDGE_PTR = 0x2000,
    /* In a signature, add one of these to a narrow integer to have it extended as C does. */
    SEDGE_SIGNED = 0x4000,
    SEDGE_UNSIGNED = 0x8000
};
#define SEDGE_VECTOR(type, lanes) ((sedge_type)(type) | (sedge_type)(lanes) << 16)

/* An argument or a result, of one of the types from SEDGE_I1 to SEDGE_PTR. Other values cross only in calls
 * through addresses. */
typedef struct sedge_val {
    sedge_type type;
    union {
        int64_t i; /* Any integer. Sedge takes its low bits, and gives it sign-extended, but an i1 as 0 or 1. */
        float f32;
        double f64;
        uint64_t ptr; /* An address on the target. */
        uint64_t reserved[2];
    } as;
} sedge_val;

/* C's types, which each target lays out and passes by its own rules. */
sedge_error *sedge_ctype_scalar(sedge_type type, sedge_ctype **out);
sedge_error *sedge_ctype_struct(sedge_ctype *const *fields, size_t count, sedge_ctype **out);
sedge_error *sedge_ctype_union(sedge_ctype *const *fields, size_t count, sedge_ctype **out);
sedge_error *sedge_ctype_array(const sedge_ctype *element, uint32_t length, sedge_ctype **out);
void sedge_ctype_free(sedge_ctype *ctype);

enum sedge_sides { SEDGE_PARAM = 1, SEDGE_RESULT };

/* A signature with the target's C convention. */
sedge_error *sedge_signature_new(const sedge_type *params, size_t param_count, const sedge_type *results,
                                 size_t result_count, sedge_signature **out);
/* Add one more parameter or result. To a builder, a struct by value is its address. */
sedge_error *sedge_signature_add(sedge_signature *signature, uint32_t side, sedge_type type);
sedge_error *sedge_signature_add_ctype(sedge_signature *signature, uint32_t side, const sedge_ctype *ctype);
/* Adds C's "...". Parameters that are added later are the extra arguments of one call, which get promoted. */
sedge_error *sedge_signature_set_variadic(sedge_signature *signature);
/* Leaves the C convention for one in which any tail call works. */
sedge_error *sedge_signature_set_tail_convention(sedge_signature *signature);
void sedge_signature_free(sedge_signature *signature);

/* ---- Functions ---- */

/* Any C function. Cast it to its real type. */
typedef void (*sedge_address)(void);

/* Runs once, when Sedge has no more use for a user pointer, or at once if the function that took it fails.
 * It may be NULL. */
typedef void (*sedge_destructor)(void *user);

/* The results come with their types, and are zero. An error passes through the compiled frames, and comes out
 * of the sedge_call that entered them. */
typedef sedge_error *(*sedge_callback)(void *user, const sedge_val *args, size_t arg_count, sedge_val *results,
                                       size_t result_count);

/* A function to define with a builder. Others can refer to it at once. Its name is only a label. */
sedge_error *sedge_declare(const sedge_engine *engine, const char *name, const sedge_signature *signature,
                           sedge_func **out);
sedge_error *sedge_import(const sedge_engine *engine, const char *name, const sedge_signature *signature,
                          sedge_callback callback, void *user, sedge_destructor destructor, sedge_func **out);
/* A C function of this signature, which is called directly. Only on the host. */
sedge_error *sedge_import_address(const sedge_engine *engine, const char *name, const sedge_signature *signature,
                                  sedge_address address, sedge_func **out);

/* The counts must be those of the signature. A trap comes back as an error. */
sedge_error *sedge_call(const sedge_func *func, const sedge_val *args, size_t arg_count, sedge_val *results,
                        size_t result_count);

/* Its address on the host, which reaches each new definition, and works while the handle lives.
 * A trap in a call through it aborts the process. */
sedge_error *sedge_func_address(const sedge_func *func, sedge_address *out);

/* Its code is freed once no other function needs it, and no thread is in it. */
void sedge_func_free(sedge_func *func);

/* ---- Definitions ---- */

/* Starts a definition, in its entry block. */
sedge_error *sedge_builder_new(const sedge_func *func, sedge_builder **out);
void sedge_builder_free(sedge_builder *builder);

/* Each of these reports the builder's first mistake, and leaves the builder good only to be freed.
 * A definition replaces any earlier one for all callers. After an error nothing has changed. */
sedge_error *sedge_define(sedge_builder *builder);
/* Compiles it when it is first called. */
sedge_error *sedge_define_lazily(sedge_builder *builder);
/* Compiles it on another thread. Until then calls reach the earlier definition. out may be NULL. */
sedge_error *sedge_define_in_background(sedge_builder *builder, sedge_pending **out);
/* Defines all, or none. They call each other directly. */
sedge_error *sedge_define_group(const sedge_engine *engine, sedge_builder *const *builders, size_t count);

/* Waits for the definition to go in or to fail, once. Freeing the handle does not cancel it. */
sedge_error *sedge_pending_wait(sedge_pending *pending);
void sedge_pending_free(sedge_pending *pending);

/* Has generator fill a builder when the function is first called. Sedge defines and frees that builder.
 * If it fails, so does that call, and the next tries again. */
typedef sedge_error *(*sedge_generator)(void *user, sedge_builder *builder);
sedge_error *sedge_define_on_demand(const sedge_func *func, sedge_generator generator, void *user,
                                    sedge_destructor destructor);

/* ---- Globals and data ---- */

/* A variable that the host and compiled code share. Every access is atomic. */
sedge_error *sedge_global_new(const sedge_engine *engine, const char *name, const sedge_val *value,
                              sedge_global **out);
sedge_error *sedge_global_get(const sedge_global *global, sedge_val *out);
sedge_error *sedge_global_set(const sedge_global *global, const sedge_val *value);
void sedge_global_free(sedge_global *global);

/* Bytes on the target, all zero at first, whose address never changes. */
sedge_error *sedge_data_new(const sedge_engine *engine, const char *name, size_t size, size_t align,
                            sedge_data **out);
sedge_error *sedge_data_address(const sedge_data *data, uint64_t *out);
sedge_error *sedge_data_read(const sedge_data *data, size_t offset, void *bytes, size_t size);
sedge_error *sedge_data_write(const sedge_data *data, size_t offset, const void *bytes, size_t size);
/* Write a pointer, which keeps alive what it points to. */
sedge_error *sedge_data_point_to_func(const sedge_data *data, size_t offset, const sedge_func *func);
sedge_error *sedge_data_point_to_data(const sedge_data *data, size_t offset, const sedge_data *other,
                                      size_t other_offset);
void sedge_data_free(sedge_data *data);

/* ---- Modules and names ---- */

enum sedge_text_flags {
    SEDGE_TEXT_SIR = 0,
    SEDGE_TEXT_LLVM = 1,           /* The text is that of a .ll file, and not of a .sir file. */
    SEDGE_TEXT_IMPORT_PROCESS = 2, /* Other imports stand for symbols of the process, such as those of libc. */
    SEDGE_TEXT_SHADOW = 4          /* In a scope, what cannot be replaced in place is shadowed. */
};

/* Compiles a module, whose imports stand for the functions that bear their names. Errors give name as the file. */
sedge_error *sedge_module_new(const sedge_engine *engine, const char *name, const char *text, size_t size,
                              uint32_t flags, sedge_func *const *imports, size_t import_count, sedge_module **out);
sedge_error *sedge_module_func(const sedge_module *module, const char *name, sedge_func **out);
void sedge_module_free(sedge_module *module);

/* A table of names, as a REPL has. Code keeps what a name stood for when it was defined. */
sedge_error *sedge_scope_new(const sedge_engine *engine, sedge_scope **out);
/* Defines a module's functions and data under their names. Its imports are looked up in the scope. */
sedge_error *sedge_scope_define(const sedge_scope *scope, const char *name, const char *text, size_t size,
                                uint32_t flags);
/* Have something's label stand for it, in place of whatever had that name. */
sedge_error *sedge_scope_insert_func(const sedge_scope *scope, const sedge_func *func);
sedge_error *sedge_scope_insert_global(const sedge_scope *scope, const sedge_global *global);
sedge_error *sedge_scope_insert_data(const sedge_scope *scope, const sedge_data *data);
/* Give a new handle to what a name stands for. */
sedge_error *sedge_scope_func(const sedge_scope *scope, const char *name, sedge_func **out);
sedge_error *sedge_scope_global(const sedge_scope *scope, const char *name, sedge_global **out);
sedge_error *sedge_scope_data(const sedge_scope *scope, const char *name, sedge_data **out);
/* Forgets a name, if the scope has it. */
sedge_error *sedge_scope_remove(const sedge_scope *scope, const char *name);
void sedge_scope_free(sedge_scope *scope);

/* ---- Interrupts ---- */

/* Interrupts the calls of the thread that makes it. Each interrupt ends one with SEDGE_TRAP_INTERRUPTED. */
sedge_error *sedge_interrupter_new(sedge_interrupter **out);
/* Any thread may call this, and so may a signal handler. */
void sedge_interrupt(const sedge_interrupter *interrupter);
/* Takes back an interrupt that waits for this thread, and says whether there was one. */
bool sedge_take_pending_interrupt(void);
void sedge_interrupter_free(sedge_interrupter *interrupter);

/* Interrupts this thread after some time, unless this thread has freed it. */
sedge_error *sedge_deadline_new(uint64_t microseconds, sedge_deadline **out);
void sedge_deadline_free(sedge_deadline *deadline);

/* ---- Building ----
 *
 * These never fail, so calls to them nest: sedge_define reports the first mistake. Values, blocks and variables
 * belong to one builder, and need no freeing.
 */

typedef struct sedge_value { uint64_t id; } sedge_value;
typedef struct sedge_block { uint64_t id; } sedge_block;
typedef struct sedge_var { uint64_t id; } sedge_var;

/* Marks the instructions that follow with any number but 0, which traps and mistakes report. */
void sedge_build_position(sedge_builder *b, uint32_t position);
/* Has functions that are defined later take in this definition, in place of a call. */
void sedge_build_mark_inline(sedge_builder *b);

sedge_value sedge_build_param(sedge_builder *b, size_t index);
/* Constants. An integer may also be of a pointer's type. A vector has the number in every lane. */
sedge_value sedge_build_int(sedge_builder *b, sedge_type type, int64_t number);
sedge_value sedge_build_float(sedge_builder *b, sedge_type type, double number);
sedge_value sedge_build_func_address(sedge_builder *b, const sedge_func *func);
sedge_value sedge_build_data_address(sedge_builder *b, const sedge_data *data);

/* A variable is zero until it is set, and lives in registers where it can. */
sedge_var sedge_build_declare_var(sedge_builder *b, sedge_type type);
sedge_value sedge_build_get(sedge_builder *b, sedge_var var);
void sedge_build_set(sedge_builder *b, sedge_var var, sedge_value value);
sedge_value sedge_build_get_global(sedge_builder *b, const sedge_global *global);
void sedge_build_set_global(sedge_builder *b, const sedge_global *global, sedge_value value);

enum sedge_unary_ops {
    SEDGE_NEG = 0x100, SEDGE_NOT, SEDGE_ABS, SEDGE_CLZ, SEDGE_CTZ, SEDGE_POPCOUNT, SEDGE_BSWAP, SEDGE_BITREVERSE,
    SEDGE_FNEG, SEDGE_FABS, SEDGE_SQRT, SEDGE_FLOOR, SEDGE_CEIL, SEDGE_ROUNDZERO, SEDGE_ROUNDEVEN,
    SEDGE_REDUCE_ADD, SEDGE_REDUCE_MUL, SEDGE_REDUCE_AND, SEDGE_REDUCE_OR, SEDGE_REDUCE_XOR,
    SEDGE_REDUCE_SMIN, SEDGE_REDUCE_SMAX, SEDGE_REDUCE_UMIN, SEDGE_REDUCE_UMAX,
    SEDGE_REDUCE_FMIN, SEDGE_REDUCE_FMAX, SEDGE_REDUCE_FMINNUM, SEDGE_REDUCE_FMAXNUM
};
sedge_value sedge_build_unary(sedge_builder *b, uint32_t op, sedge_value x);

/* Comparisons give an i1. Those from SEDGE_FEQ to SEDGE_FGE treat a NaN as C's operators do. */
enum sedge_binary_ops {
    SEDGE_ADD = 0x200, SEDGE_SUB, SEDGE_MUL, SEDGE_SMULHIGH, SEDGE_UMULHIGH,
    SEDGE_SDIV, SEDGE_UDIV, SEDGE_SREM, SEDGE_UREM, SEDGE_AND, SEDGE_OR, SEDGE_XOR,
    SEDGE_SHL, SEDGE_LSHR, SEDGE_ASHR, SEDGE_SHL_UNCHECKED, SEDGE_LSHR_UNCHECKED, SEDGE_ASHR_UNCHECKED,
    SEDGE_ROTL, SEDGE_ROTR, SEDGE_SMIN, SEDGE_SMAX, SEDGE_UMIN, SEDGE_UMAX,
    SEDGE_SADD_SAT, SEDGE_UADD_SAT, SEDGE_SSUB_SAT, SEDGE_USUB_SAT,
    SEDGE_FADD, SEDGE_FSUB, SEDGE_FMUL, SEDGE_FDIV,
    SEDGE_FMIN, SEDGE_FMAX, SEDGE_FMINNUM, SEDGE_FMAXNUM, SEDGE_COPYSIGN,
    SEDGE_EQ, SEDGE_NE, SEDGE_SLT, SEDGE_SLE, SEDGE_SGT, SEDGE_SGE, SEDGE_ULT, SEDGE_ULE, SEDGE_UGT, SEDGE_UGE,
    SEDGE_FEQ, SEDGE_FNE, SEDGE_FLT, SEDGE_FLE, SEDGE_FGT, SEDGE_FGE,
    SEDGE_FORD, SEDGE_FUNO, SEDGE_FONE, SEDGE_FUEQ, SEDGE_FULT, SEDGE_FULE, SEDGE_FUGT, SEDGE_FUGE,
    SEDGE_EXTRACT_LANE
};
sedge_value sedge_build_binary(sedge_builder *b, uint32_t op, sedge_value x, sedge_value y);

enum sedge_ternary_ops { SEDGE_SELECT = 0x300, SEDGE_FSHL, SEDGE_FSHR, SEDGE_FMA, SEDGE_FMULADD, SEDGE_INSERT_LANE };
sedge_value sedge_build_ternary(sedge_builder *b, uint32_t op, sedge_value x, sedge_value y, sedge_value z);

/* Gives the wrapped result, and in wrapped an i1 that is set if it did wrap. */
enum sedge_overflow_ops {
    SEDGE_SADD_OVERFLOW = 0x400, SEDGE_UADD_OVERFLOW, SEDGE_SSUB_OVERFLOW, SEDGE_USUB_OVERFLOW,
    SEDGE_SMUL_OVERFLOW, SEDGE_UMUL_OVERFLOW
};
sedge_value sedge_build_overflow(sedge_builder *b, uint32_t op, sedge_value x, sedge_value y, sedge_value *wrapped);

enum sedge_convert_ops {
    SEDGE_TRUNC = 0x500, SEDGE_ZEXT, SEDGE_SEXT, SEDGE_FPEXT, SEDGE_FPTRUNC, SEDGE_SITOFP, SEDGE_UITOFP,
    SEDGE_FPTOSI, SEDGE_FPTOUI, SEDGE_FPTOSI_UNCHECKED, SEDGE_FPTOUI_UNCHECKED,
    SEDGE_PTRTOINT, SEDGE_INTTOPTR, SEDGE_BITCAST
};
sedge_value sedge_build_convert(sedge_builder *b, uint32_t op, sedge_type to, sedge_value x);

sedge_value sedge_build_splat(sedge_builder *b, sedge_value scalar, uint32_t lanes);
sedge_value sedge_build_shuffle(sedge_builder *b, sedge_value x, sedge_value y, const uint16_t *mask, size_t count);

/* An access is 0 for a plain one that is aligned to the size of a lane, or else at most one order, which makes
 * it atomic, with any of the last two. */
enum sedge_accesses {
    SEDGE_RELAXED = 1, SEDGE_ACQUIRE, SEDGE_RELEASE, SEDGE_ACQ_REL, SEDGE_SEQ_CST,
    SEDGE_UNALIGNED = 0x10,
    SEDGE_VOLATILE = 0x20
};
sedge_value sedge_build_load(sedge_builder *b, sedge_type type, sedge_value address, int32_t offset, uint32_t access);
void sedge_build_store(sedge_builder *b, sedge_value value, sedge_value address, int32_t offset, uint32_t access);
/* base + index * scale bytes. */
sedge_value sedge_build_ptr_add(sedge_builder *b, sedge_value base, sedge_value index, uint32_t scale);
/* The address of a field or an element, in a value of this type at an address. */
sedge_value sedge_build_field(sedge_builder *b, const sedge_ctype *ctype, sedge_value address, size_t index);

/* The address of stack memory. A slot is the same for the whole call, and alloca takes more each time. */
sedge_value sedge_build_slot(sedge_builder *b, sedge_type element, uint32_t count, uint32_t align);
sedge_value sedge_build_slot_for(sedge_builder *b, const sedge_ctype *ctype);
sedge_value sedge_build_alloca(sedge_builder *b, sedge_value size, uint32_t align);

/* For SEDGE_MEMSET the source is an i8. */
enum sedge_bulk_ops { SEDGE_MEMCPY = 0x600, SEDGE_MEMMOVE, SEDGE_MEMSET };
void sedge_build_bulk(sedge_builder *b, uint32_t op, sedge_value destination, sedge_value source, sedge_value size);

/* These give the old value. replaced gets an i1. */
enum sedge_atomic_ops {
    SEDGE_ATOMIC_XCHG = 0x700, SEDGE_ATOMIC_ADD, SEDGE_ATOMIC_SUB, SEDGE_ATOMIC_AND, SEDGE_ATOMIC_NAND,
    SEDGE_ATOMIC_OR, SEDGE_ATOMIC_XOR, SEDGE_ATOMIC_SMIN, SEDGE_ATOMIC_SMAX, SEDGE_ATOMIC_UMIN, SEDGE_ATOMIC_UMAX
};
sedge_value sedge_build_atomic(sedge_builder *b, uint32_t op, sedge_value address, sedge_value x, uint32_t order);
sedge_value sedge_build_compare_exchange(sedge_builder *b, sedge_value address, sedge_value expected,
                                         sedge_value replacement, uint32_t order, sedge_value *replaced);
void sedge_build_fence(sedge_builder *b, uint32_t order);

/* 32 bytes aligned to 8 hold a list. A scalar is an i32, an i64, an f64 or a pointer, and a struct is its address. */
void sedge_build_va_start(sedge_builder *b, sedge_value list);
sedge_value sedge_build_va_arg(sedge_builder *b, sedge_type type, sedge_value list);
sedge_value sedge_build_va_arg_struct(sedge_builder *b, const sedge_ctype *ctype, sedge_value list);

/* A new block. Blocks may be entered and filled in any order. Only a jump passes their parameters. */
sedge_block sedge_build_block(sedge_builder *b);
sedge_value sedge_build_block_param(sedge_builder *b, sedge_block block, sedge_type type);
void sedge_build_enter(sedge_builder *b, sedge_block block);

/* Each of these ends a block, but for trap_if. */
void sedge_build_jump(sedge_builder *b, sedge_block block, const sedge_value *args, size_t count);
void sedge_build_branch(sedge_builder *b, sedge_value condition, sedge_block if_true, sedge_block if_false);
void sedge_build_switch(sedge_builder *b, sedge_value value, sedge_block otherwise, const int64_t *keys,
                        const sedge_block *blocks, size_t count);
void sedge_build_ret(sedge_builder *b, const sedge_value *values, size_t count);
void sedge_build_trap(sedge_builder *b, int32_t code);
void sedge_build_trap_if(sedge_builder *b, sedge_value condition, int32_t code);

/* result_count must be the callee's. Unless cleanup is NULL, the call goes on in that block if a trap or a
 * callback's error passes through it. A clean-up ends with resume, or returns to catch it. */
void sedge_build_call(sedge_builder *b, const sedge_func *callee, const sedge_value *args, size_t arg_count,
                      sedge_value *results, size_t result_count, const sedge_block *cleanup);
void sedge_build_call_indirect(sedge_builder *b, const sedge_signature *signature, sedge_value callee,
                               const sedge_value *args, size_t arg_count, sedge_value *results,
                               size_t result_count, const sedge_block *cleanup);
void sedge_build_resume(sedge_builder *b);

/* End a block: free this function's frame, and have the callee return in its place. */
void sedge_build_tail_call(sedge_builder *b, const sedge_func *callee, const sedge_value *args, size_t count);
void sedge_build_tail_call_indirect(sedge_builder *b, const sedge_signature *signature, sedge_value callee,
                                    const sedge_value *args, size_t count);

#ifdef __cplusplus
}
#endif

#endif
