//! One tiny function, `x * y + 1`, from its first builder call to its first result.
//!
//! A sample makes many of them in one engine. Neither making the engine nor freeing the code is timed.

use std::time::Duration;

use cranelift_codegen::ir::{AbiParam, InstBuilder, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::JITModule;
use cranelift_module::Module;
use sedge::{Func, Target};
use sedge_benches::Engine;
use sedge_benches::cranelift::jit_builder;

use crate::harness::{Harness, time};

pub fn benchmark(harness: &mut Harness) {
    harness.compare("tiny function", |engine, iterations| match engine {
        Engine::Sedge => sedge(iterations),
        Engine::Cranelift => cranelift(iterations),
    });
}

pub fn define(engine: &sedge::Engine) -> Func<fn(i64, i64) -> i64> {
    let function = engine.declare("tiny");
    let b = function.builder();
    b.ret([b.add(b.mul(b.param(0), b.param(1)), 1)]);
    b.define().expect("Sedge compiles the function");
    function
}

fn sedge(iterations: u64) -> Duration {
    let engine = sedge::Engine::new(Target::HOST).expect("the host has a back end");
    let mut functions = Vec::with_capacity(iterations as usize);
    time(iterations, || {
        let function = define(&engine);
        assert_eq!(function.call(6, 7).expect("it does not trap"), 43);
        functions.push(function);
    })
}

fn cranelift(iterations: u64) -> Duration {
    let mut module = JITModule::new(jit_builder());
    let (mut context, mut builder_context) = (module.make_context(), FunctionBuilderContext::new());
    let total = time(iterations, || {
        let signature = &mut context.func.signature;
        signature.params.extend([AbiParam::new(types::I64); 2]);
        signature.returns.push(AbiParam::new(types::I64));
        let id = module.declare_anonymous_function(signature).expect("it has no name to clash");

        let mut b = FunctionBuilder::new(&mut context.func, &mut builder_context);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        b.seal_block(entry);
        let (x, y) = (b.block_params(entry)[0], b.block_params(entry)[1]);
        let product = b.ins().imul(x, y);
        let sum = b.ins().iadd_imm_s(product, 1);
        b.ins().return_(&[sum]);
        b.finalize(module.target_config());

        module.define_function(id, &mut context).expect("Cranelift compiles the function");
        module.clear_context(&mut context);
        module.finalize_definitions().expect("the function links");
        let address = module.get_finalized_function(id);
        // SAFETY: that is the signature that it was built with.
        let function = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64, i64) -> i64>(address) };
        assert_eq!(function(6, 7), 43);
    });
    // SAFETY: none of the functions is running, or is called again.
    unsafe { module.free_memory() };
    total
}
