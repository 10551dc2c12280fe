//! The instruction table, which is the only place where an instruction's bits and syntax appear.
//!
//! | Letter | Operand |
//! |---|---|
//! | `A` to `F` | A register in the first to the sixth field |
//! | `R` | A register that may also be cp, dp, sp or lr |
//! | `U`, `P` | An unsigned literal, a bit position |
//! | `L` | A distance to a label. The row has the bits of the forward form |

use super::row::Format::*;
use super::row::Row;

macro_rules! instructions {
    ($($name:ident $format:expr, $syntax:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $(#[doc = concat!("`", $syntax, "`")] $name,)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name,)*];

            #[inline]
            pub fn row(self) -> &'static Row {
                static ROWS: &[Row] = &[$(Row::new($format, $syntax),)*];
                &ROWS[self as usize]
            }
        }
    };
}

instructions! {
    // Arithmetic and logic.
    Add               Three(2),              "add A, B, C";
    AddImm            Three(18),             "add A, B, U";
    Sub               Three(3),              "sub A, B, C";
    SubImm            Three(19),             "sub A, B, U";
    Neg               Two(18, 0),            "neg A, B";
    Mul               LongThree(7, 12),      "mul A, B, C";
    Divs              LongThree(8, 12),      "divs A, B, C";
    Divu              LongThree(9, 12),      "divu A, B, C";
    Rems              LongThree(24, 12),     "rems A, B, C";
    Remu              LongThree(25, 12),     "remu A, B, C";
    And               Three(7),              "and A, B, C";
    Andnot            Two(5, 0),             "andnot A, B";
    Or                Three(8),              "or A, B, C";
    Xor               LongThree(1, 12),      "xor A, B, C";
    Not               Two(17, 0),            "not A, B";
    Eq                Three(6),              "eq A, B, C";
    EqImm             Three(22),             "eq A, B, U";
    Lss               Three(24),             "lss A, B, C";
    Lsu               Three(25),             "lsu A, B, C";
    Ldc               RegisterAnd6(0x6800),  "ldc R, U";

    // Shifts and bits.
    Shl               Three(4),              "shl A, B, C";
    ShlImm            Three(20),             "shl A, B, P";
    Shr               Three(5),              "shr A, B, C";
    ShrImm            Three(21),             "shr A, B, P";
    Ashr              LongThree(2, 12),      "ashr A, B, C";
    AshrImm           LongThree(18, 12),     "ashr A, B, P";
    Sext              Two(6, 0),             "sext A, B";
    SextImm           Two(6, 1),             "sext A, P";
    Zext              Two(8, 0),             "zext A, B";
    ZextImm           Two(8, 1),             "zext A, P";
    Mkmsk             Two(20, 0),            "mkmsk A, B";
    MkmskImm          Two(20, 1),            "mkmsk A, P";
    Bitrev            LongTwo(0, 0),         "bitrev A, B";
    Byterev           LongTwo(0, 1),         "byterev A, B";
    Clz               LongTwo(1, 0),         "clz A, B";
    Crc32             LongThree(21, 12),     "crc32 A, B, C";
    Crc8              LongFour(0, 0),        "crc8 D, A, B, C";

    // Arithmetic on two words.
    Maccu             LongFour(0, 1),        "maccu A, D, B, C";
    Maccs             LongFour(1, 0),        "maccs A, D, B, C";
    Ldivu             LongFive(0, 0),        "ldivu A, D, E, B, C";
    Ladd              LongFive(0, 1),        "ladd D, A, B, C, E";
    Lsub              LongFive(1, 0),        "lsub D, A, B, C, E";
    Lmul              LongSix(0),            "lmul A, D, B, C, E, F";

    // Loads, stores and addresses. An index counts elements.
    Ldw               Three(9),              "ldw A, B[C]";
    LdwImm            Three(1),              "ldw A, B[U]";
    LdwDp             RegisterAnd6(0x5800),  "ldw R, dp[U]";
    LdwSp             RegisterAnd6(0x5c00),  "ldw R, sp[U]";
    LdwCp             RegisterAnd6(0x6c00),  "ldw R, cp[U]";
    LdwCpFar          Bits10(0xe400),        "ldw r11, cp[U]";
    Ld16s             Three(16),             "ld16s A, B[C]";
    Ld8u              Three(17),             "ld8u A, B[C]";
    Stw               LongThree(0, 12),      "stw A, B[C]";
    StwImm            Three(0),              "stw A, B[U]";
    StwDp             RegisterAnd6(0x5000),  "stw R, dp[U]";
    StwSp             RegisterAnd6(0x5400),  "stw R, sp[U]";
    St16              LongThree(16, 12),     "st16 A, B[C]";
    St8               LongThree(17, 12),     "st8 A, B[C]";
    Ldaw              LongThree(3, 12),      "ldaw A, B[C]";
    LdawBack          LongThree(4, 12),      "ldaw A, B[-C]";
    LdawImm           LongThree(19, 12),     "ldaw A, B[U]";
    LdawBackImm       LongThree(20, 12),     "ldaw A, B[-U]";
    LdawDp            RegisterAnd6(0x6000),  "ldaw R, dp[U]";
    LdawSp            RegisterAnd6(0x6400),  "ldaw R, sp[U]";
    LdawCp            Bits6(0x7f40),         "ldaw r11, cp[U]";
    Lda16             LongThree(5, 12),      "lda16 A, B[C]";
    Lda16Back         LongThree(6, 12),      "lda16 A, B[-C]";
    Ldap              Bits10(0xd800),        "ldap r11, L";

    // Branches, calls and frames.
    Bt                RegisterAnd6(0x7000),  "bt A, L";
    Bf                RegisterAnd6(0x7800),  "bf A, L";
    Bu                Bits6(0x7300),         "bu L";
    Bau               One(0x27f0),           "bau A";
    Bru               One(0x2fe0),           "bru A";
    Bl                Bits10(0xd000),        "bl L";
    Bla               One(0x27e0),           "bla A";
    BlaCp             Bits10(0xe000),        "bla cp[U]";
    Blat              Bits6(0x7340),         "blat U";
    Entsp             Bits6(0x7740),         "entsp U";
    Retsp             Bits6(0x77c0),         "retsp U";
    Extsp             Bits6(0x7780),         "extsp U";
    Extdp             Bits6(0x7380),         "extdp U";
    SetSp             One(0x2ff0),           "set sp, A";
    SetDp             One(0x37e0),           "set dp, A";
    SetCp             One(0x37f0),           "set cp, A";

    // Threads.
    GetId             Zero(0x17ee),          "get r11, id";
    Getst             Two(0, 1),             "getst A, res[B]";
    InitPc            Two(0, 0),             "init t[B]:pc, A";
    InitDp            Two(1, 0),             "init t[B]:dp, A";
    InitSp            Two(2, 0),             "init t[B]:sp, A";
    InitCp            Two(3, 0),             "init t[B]:cp, A";
    InitLr            LongTwo(2, 0),         "init t[B]:lr, A";
    SetThreadRegister Three(23),             "set t[C]:A, B";
    SetMasterRegister Two(3, 1),             "tsetmr A, B";
    Start             One(0x1fe0),           "start t[A]";
    Msync             One(0x1ff0),           "msync res[A]";
    Mjoin             One(0x17f0),           "mjoin res[A]";
    Ssync             Zero(0x07ee),          "ssync";
    Freet             Zero(0x07ef),          "freet";

    // Resources and channels.
    Getr              Two(16, 0),            "getr A, U";
    Freer             One(0x17e0),           "freer res[A]";
    Setc              LongTwo(5, 1),         "setc res[A], B";
    SetcImm           RegisterAnd6(0xe800),  "setc res[A], U";
    Setd              Two(2, 1),             "setd res[B], A";
    Getd              LongTwo(3, 1),         "getd A, res[B]";
    Setn              LongTwo(6, 0),         "setn res[B], A";
    Getn              LongTwo(6, 1),         "getn A, res[B]";
    Testlcl           LongTwo(4, 0),         "testlcl A, res[B]";
    In                Two(22, 0),            "in A, res[B]";
    Out               Two(21, 0),            "out res[B], A";
    Int               Two(17, 1),            "int A, res[B]";
    Outt              Two(1, 1),             "outt res[B], A";
    Inct              Two(16, 1),            "inct A, res[B]";
    Outct             Two(9, 0),             "outct res[A], B";
    OutctImm          Two(9, 1),             "outct res[A], U";
    Chkct             Two(25, 0),            "chkct res[A], B";
    ChkctImm          Two(25, 1),            "chkct res[A], U";
    Testct            Two(23, 1),            "testct A, res[B]";
    Testwct           Two(24, 1),            "testwct A, res[B]";

    // Ports.
    Inshr             Two(22, 1),            "inshr A, res[B]";
    Outshr            Two(21, 1),            "outshr res[B], A";
    Inpw              LongThree(18, 14),     "inpw A, res[B], P";
    Outpw             LongThree(18, 13),     "outpw res[B], A, P";
    Peek              Two(23, 0),            "peek A, res[B]";
    Endin             Two(18, 1),            "endin A, res[B]";
    Getts             Two(7, 0),             "getts A, res[B]";
    Setpt             Two(7, 1),             "setpt res[B], A";
    Clrpt             One(0x87e0),           "clrpt res[A]";
    Setpsc            Two(24, 0),            "setpsc res[B], A";
    Setclk            LongTwo(1, 1),         "setclk res[B], A";
    Settw             LongTwo(4, 1),         "settw res[B], A";
    Setrdy            LongTwo(5, 0),         "setrdy res[B], A";
    Syncr             One(0x87f0),           "syncr res[A]";

    // Events.
    Setv              One(0x47f0),           "setv res[A], r11";
    Setev             One(0x3ff0),           "setev res[A], r11";
    Eeu               One(0x07f0),           "eeu res[A]";
    Edu               One(0x07e0),           "edu res[A]";
    Eet               Two(4, 1),             "eet A, res[B]";
    Eef               Two(5, 1),             "eef A, res[B]";
    Clre              Zero(0x07ed),          "clre";
    Waiteu            Zero(0x07ec),          "waiteu";
    Waitet            One(0x0fe0),           "waitet A";
    Waitef            One(0x0ff0),           "waitef A";

    // Exceptions, the kernel and the debugger.
    Ecallf            One(0x4fe0),           "ecallf A";
    Ecallt            One(0x4ff0),           "ecallt A";
    Kcall             One(0x47e0),           "kcall A";
    KcallImm          Bits6(0x73c0),         "kcall U";
    Kret              Zero(0x07fd),          "kret";
    Kentsp            Bits6(0x7b80),         "kentsp U";
    Krestsp           Bits6(0x7bc0),         "krestsp U";
    Setsr             Bits6(0x7b40),         "setsr U";
    Clrsr             Bits6(0x7b00),         "clrsr U";
    Getsr             Bits6(0x7f00),         "getsr r11, U";
    SetKep            Zero(0x07ff),          "set kep, r11";
    GetKep            Zero(0x17ef),          "get r11, kep";
    GetKsp            Zero(0x17fc),          "get r11, ksp";
    GetEd             Zero(0x0ffe),          "get r11, ed";
    GetEt             Zero(0x0fff),          "get r11, et";
    LdwSpc            Zero(0x0fec),          "ldw spc, sp[1]";
    StwSpc            Zero(0x0fed),          "stw spc, sp[1]";
    LdwSsr            Zero(0x0fee),          "ldw ssr, sp[2]";
    StwSsr            Zero(0x0fef),          "stw ssr, sp[2]";
    LdwSed            Zero(0x17fd),          "ldw sed, sp[3]";
    StwSed            Zero(0x0ffc),          "stw sed, sp[3]";
    LdwEt             Zero(0x17fe),          "ldw et, sp[4]";
    StwEt             Zero(0x0ffd),          "stw et, sp[4]";
    GetPs             LongTwo(2, 1),         "get A, ps[B]";
    SetPs             LongTwo(3, 0),         "set ps[B], A";
    Dcall             Zero(0x07fc),          "dcall";
    Dret              Zero(0x07fe),          "dret";
    Dentsp            Zero(0x17ec),          "dentsp";
    Drestsp           Zero(0x17ed),          "drestsp";
    Dgetreg           One(0x3fe0),           "dgetreg A";
}
