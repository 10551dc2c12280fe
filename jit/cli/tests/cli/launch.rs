//! `sedge launch`, and what the other commands add for PTX.

use crate::Folder;

const KERNELS: &str = r#"
.version 7.8
.target sm_80
.address_size 64

// Adds `amount` to one word for each thread, from `from` to `to`.
.visible .entry add(.param .u64 from, .param .u64 to, .param .s32 amount)
{
    .reg .b32 %thread, %x, %amount;
    .reg .b64 %from, %to;
    ld.param.u64 %from, [from];
    ld.param.u64 %to, [to];
    ld.param.s32 %amount, [amount];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %from, %thread, 4, %from;
    mad.wide.u32 %to, %thread, 4, %to;
    .loc 1 7 3
    ld.global.u32 %x, [%from];
    add.s32 %x, %x, %amount;
    st.global.u32 [%to], %x;
    ret;
}

// Takes struct { uint8_t byte; uint32_t *to; uint16_t half; }, and adds the two numbers to *to.
.visible .entry fields(.param .align 8 .b8 job[24])
{
    .reg .b32 %byte, %half;
    .reg .b64 %to;
    ld.param.u8 %byte, [job];
    ld.param.u64 %to, [job+8];
    ld.param.u16 %half, [job+16];
    add.u32 %half, %half, %byte;
    red.global.add.u32 [%to], %half;
    ret;
}

.visible .entry spin()
{
again:
    bra again;
}
.file 1 "add.cu"
"#;

fn words<const N: usize>(words: [i32; N]) -> Vec<u8> {
    words.map(i32::to_le_bytes).concat()
}

fn folder() -> Folder {
    let folder = Folder::with("k.ptx", KERNELS);
    folder.write("a,b:c", words([1, 2, 3]));
    folder
}

#[test]
fn buffers_come_from_files_and_go_to_them() {
    let folder = folder();
    let ran = folder.run("sedge launch k.ptx add --grid 1 --block 3 --stats in:a,b:c out:sums:16 s32:-5");
    ran.prints(0, "").complains("executed-instructions: 10\nthread-instructions: 30\n");
    assert_eq!(folder.read_bytes("sums"), words([-4, -3, -2, 0]));
}

#[test]
fn a_struct_is_laid_out_as_in_c() {
    let folder = folder();
    folder.run("sedge launch k.ptx fields --grid 2,1 --block 1,1,5 u8:7,inout:a,b:c,u16:0x100").prints(0, "");
    assert_eq!(folder.read_bytes("a,b:c"), words([1 + 10 * 263, 2, 3]));
}

#[test]
fn text_from_any_editor_gives_the_same_result() {
    let folder = folder();
    let text = KERNELS.trim().replace('\n', "\r\n").replace("    ", "\t").replace("Adds", "Añade");
    folder.write("é.PTX", format!("\u{feff}{text}"));
    folder.run("sedge launch é.PTX add --grid 1 --block 3 in:a,b:c out:sums:12 u32:1").prints(0, "");
    assert_eq!(folder.read_bytes("sums"), words([2, 3, 4]));
}

#[test]
fn a_launch_that_stops_says_where_and_saves_nothing() {
    let folder = folder();
    folder.write("sums", "as it was");
    let ran = folder.run("sedge launch k.ptx add --grid 1 --block 4 in:a,b:c out:sums:16 s32:0");
    ran.prints(134, "").complains("at offset 12 in a buffer of 12 bytes");
    ran.complains("in kernel @add, block (0,0,0), thread (3,0,0)").complains("k.ptx:18 (add.cu:7)");
    assert_eq!(folder.read("sums"), "as it was");

    let ran = folder.run("sedge launch k.ptx spin --grid 1 --block 1 --budget 3 --trace");
    ran.prints(134, "").complains("out of budget").complains("spin:40 bra again;");
}

#[test]
fn a_bad_launch_is_refused_with_its_cause() {
    let folder = folder();
    for (rest, cause) in [
        ("sum --grid 1 --block 1", "@sum is not a kernel: the module has @add, @fields, @spin"),
        ("add --grid 1 --block 1 u64:0 u64:0", "takes 3 arguments, but was given 2"),
        ("add --grid 1 --block 1 u64:0 u32:0 s32:0", "argument 2 of `add` must have 8 bytes, but has 4"),
        ("add --grid 1 --block 1 u64:0 u64:0 s32:2147483648", "is not a number of type s32"),
        ("add --grid 1 --block 1 u64:0 u64:0 5", "expected one of in, out,"),
        ("add --grid 1 --block 1 in:absent u64:0 s32:0", "cannot read absent"),
        ("add --grid 1 --block 1 in:. u64:0 s32:0", "not a plain file"),
        ("add --grid 1 --block 1 u64:0 out:sums s32:0", "expected out:FILE:BYTES"),
        ("add --grid 1 --block 1 u64:0 out:sums:99999999M s32:0", "no room"),
        ("spin --grid 0 --block 1", "the grid's x is 0"),
        ("spin --grid 1,1,1,1 --block 1", "one to three numbers"),
        ("spin --grid 1 --block 32,33", "the block has 1056 threads"),
        ("spin --grid 1 --block 1 --shared 1M", "bytes of shared memory"),
    ] {
        folder.run(&format!("sedge launch k.ptx {rest}")).prints(125, "").complains(cause);
    }
}

#[test]
fn an_unknown_instruction_is_named_and_stops_only_its_own_kernel() {
    let folder = Folder::with("k.ptx", KERNELS.replace("bra again", "dance.u32 again"));
    let ran = folder.run("sedge launch k.ptx fields --grid 1 --block 1 u8:1,out:sum:4,u16:1");
    ran.prints(0, "").complains("k.ptx:40:5: warning: ").complains("`dance");
    folder.run("sedge launch k.ptx spin --grid 1 --block 1").prints(125, "").complains("k.ptx:40:5: error: ");
}

#[test]
fn ptx_is_only_text() {
    let folder = Folder::with("a.sir", "func @main(%count: i32) -> i32 {\n ret %count\n}");
    folder.run("sedge compile --target ptx --emit asm a.sir -o a.ptx").prints(0, "");
    folder.run("sedge run a.ptx -- two three").prints(3, "");
    for (line, cause) in [
        ("compile --target ptx --emit obj a.sir -o a.o", "ptx is only text"),
        ("compile --target ptx --emit exe a.sir -o a", "ptx is only text"),
        ("compile --emit asm a.ptx", "it is PTX already"),
        ("run --target hexagon a.ptx", "a.ptx is PTX, and the target is hexagon"),
        ("run --target ptx --gdb 0 a.sir", "ptx has no"),
    ] {
        folder.run(&format!("sedge {line}")).prints(125, "").complains(cause);
    }
}

#[test]
fn a_file_test_launches_kernels() {
    let kernel = "
        func @fill(%out: ptr, %value: i32) kernel {
            %thread = intrinsic ptx.tid.x() -> i32
            %own = ptradd %out, %thread * 4
            store i32 %value, %own
            ret
        }";
    let test = |directive: &str| {
        Folder::with("a.sir", format!("; launch: @fill(i32[0..3], i32 7) grid 1 {directive}\n{kernel}"))
            .run("sedge test a.sir")
    };
    test("block 2 == [7 x 2, 2]").prints(0, "1 passed, 0 failed\n");
    test("block 4 traps fault").prints(0, "1 passed, 0 failed\n");
    for (directive, cause) in [
        ("block 1 == [7, 7, 2]", "expected 7 at index 1 of buffer 1, found 1"),
        ("block 3 traps fault", "but it finished"),
        ("block 3 == [7]", "has 1 elements, and its buffer 3"),
        ("== [7 x 3]", "expected `grid X block X`"),
    ] {
        let ran = test(directive);
        assert!(ran.status == Some(1) && ran.stdout.contains(cause), "{ran:?}");
    }
}
