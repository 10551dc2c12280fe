//! The instruction table, which is the only place where an instruction's bits and syntax appear.
//!
//! An opcode is given as the top eleven bits of the word, with zeros after one that is shorter.

use super::Immediate::*;
use super::Operand::*;
use super::Row;
use super::Unit::*;

macro_rules! instructions {
    ($($name:ident $mnemonic:literal $opcode:literal $unit:ident $operands:tt $($more:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($name,)*
        }

        static ROWS: [Row; Opcode::ALL.len()] =
            [$(Row::new($mnemonic, $opcode, $unit, &$operands)$(.$more())?,)*];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name,)*];

            #[inline]
            pub const fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }

            pub fn from_mnemonic(mnemonic: &str) -> Option<Opcode> {
                match mnemonic {
                    $($mnemonic => Some(Opcode::$name),)*
                    _ => None,
                }
            }
        }
    };
}

instructions! {
    // Loads and stores, and the masks that insert a scalar into a quadword.
    Lqd        "lqd"        0x1a0  Memory    [Out, Indexed(Displacement)];
    Lqx        "lqx"        0x1c4  Memory    [Out, Ra, Rb];
    Lqa        "lqa"        0x184  Memory    [Out, Value(Address)];
    Lqr        "lqr"        0x19c  Memory    [Out, Value(Distance)];
    Stqd       "stqd"       0x120  Memory    [In, Indexed(Displacement)];
    Stqx       "stqx"       0x144  Memory    [In, Ra, Rb];
    Stqa       "stqa"       0x104  Memory    [In, Value(Address)];
    Stqr       "stqr"       0x11c  Memory    [In, Value(Distance)];
    Cbd        "cbd"        0x1f4  Permute   [Out, Indexed(Modular7)];
    Cbx        "cbx"        0x1d4  Permute   [Out, Ra, Rb];
    Chd        "chd"        0x1f5  Permute   [Out, Indexed(Modular7)];
    Chx        "chx"        0x1d5  Permute   [Out, Ra, Rb];
    Cwd        "cwd"        0x1f6  Permute   [Out, Indexed(Modular7)];
    Cwx        "cwx"        0x1d6  Permute   [Out, Ra, Rb];
    Cdd        "cdd"        0x1f7  Permute   [Out, Indexed(Modular7)];
    Cdx        "cdx"        0x1d7  Permute   [Out, Ra, Rb];

    // Constants.
    Il         "il"         0x204  Simple    [Out, Value(Signed16)];
    Ilh        "ilh"        0x20c  Simple    [Out, Value(Bits16)];
    Ilhu       "ilhu"       0x208  Simple    [Out, Value(Bits16)];
    Iohl       "iohl"       0x304  Simple    [InOut, Value(Bits16)];
    Ila        "ila"        0x210  Simple    [Out, Value(Unsigned18)];
    Fsmbi      "fsmbi"      0x194  Permute   [Out, Value(Bits16)];

    // Integer arithmetic.
    A          "a"          0x0c0  Simple    [Out, Ra, Rb];
    Ai         "ai"         0x0e0  Simple    [Out, Ra, Value(Signed10)];
    Ah         "ah"         0x0c8  Simple    [Out, Ra, Rb];
    Ahi        "ahi"        0x0e8  Simple    [Out, Ra, Value(Signed10)];
    Sf         "sf"         0x040  Simple    [Out, Ra, Rb];
    Sfi        "sfi"        0x060  Simple    [Out, Ra, Value(Signed10)];
    Sfh        "sfh"        0x048  Simple    [Out, Ra, Rb];
    Sfhi       "sfhi"       0x068  Simple    [Out, Ra, Value(Signed10)];
    Cg         "cg"         0x0c2  Simple    [Out, Ra, Rb];
    Bg         "bg"         0x042  Simple    [Out, Ra, Rb];
    Addx       "addx"       0x340  Simple    [InOut, Ra, Rb];
    Cgx        "cgx"        0x342  Simple    [InOut, Ra, Rb];
    Sfx        "sfx"        0x341  Simple    [InOut, Ra, Rb];
    Bgx        "bgx"        0x343  Simple    [InOut, Ra, Rb];
    Mpy        "mpy"        0x3c4  Multiply  [Out, Ra, Rb];
    Mpyi       "mpyi"       0x3a0  Multiply  [Out, Ra, Value(Signed10)];
    Mpyu       "mpyu"       0x3cc  Multiply  [Out, Ra, Rb];
    Mpyui      "mpyui"      0x3a8  Multiply  [Out, Ra, Value(Signed10)];
    Mpyh       "mpyh"       0x3c5  Multiply  [Out, Ra, Rb];
    Mpys       "mpys"       0x3c7  Multiply  [Out, Ra, Rb];
    Mpyhh      "mpyhh"      0x3c6  Multiply  [Out, Ra, Rb];
    Mpyhhu     "mpyhhu"     0x3ce  Multiply  [Out, Ra, Rb];
    Mpyhha     "mpyhha"     0x346  Multiply  [InOut, Ra, Rb];
    Mpyhhau    "mpyhhau"    0x34e  Multiply  [InOut, Ra, Rb];
    Mpya       "mpya"       0x600  Multiply  [Out, Ra, Rb, Rc];
    Avgb       "avgb"       0x0d3  Byte      [Out, Ra, Rb];
    Absdb      "absdb"      0x053  Byte      [Out, Ra, Rb];
    Sumb       "sumb"       0x253  Byte      [Out, Ra, Rb];
    Cntb       "cntb"       0x2b4  Byte      [Out, Ra];
    Clz        "clz"        0x2a5  Simple    [Out, Ra];
    Xsbh       "xsbh"       0x2b6  Simple    [Out, Ra];
    Xshw       "xshw"       0x2ae  Simple    [Out, Ra];
    Xswd       "xswd"       0x2a6  Simple    [Out, Ra];

    // Logic and masks.
    And        "and"        0x0c1  Simple    [Out, Ra, Rb];
    Andi       "andi"       0x0a0  Simple    [Out, Ra, Value(Signed10)];
    Andhi      "andhi"      0x0a8  Simple    [Out, Ra, Value(Signed10)];
    Andbi      "andbi"      0x0b0  Simple    [Out, Ra, Value(Signed10)];
    Or         "or"         0x041  Simple    [Out, Ra, Rb];
    Ori        "ori"        0x020  Simple    [Out, Ra, Value(Signed10)];
    Orhi       "orhi"       0x028  Simple    [Out, Ra, Value(Signed10)];
    Orbi       "orbi"       0x030  Simple    [Out, Ra, Value(Signed10)];
    Xor        "xor"        0x241  Simple    [Out, Ra, Rb];
    Xori       "xori"       0x220  Simple    [Out, Ra, Value(Signed10)];
    Xorhi      "xorhi"      0x228  Simple    [Out, Ra, Value(Signed10)];
    Xorbi      "xorbi"      0x230  Simple    [Out, Ra, Value(Signed10)];
    Nand       "nand"       0x0c9  Simple    [Out, Ra, Rb];
    Nor        "nor"        0x049  Simple    [Out, Ra, Rb];
    Eqv        "eqv"        0x249  Simple    [Out, Ra, Rb];
    Andc       "andc"       0x2c1  Simple    [Out, Ra, Rb];
    Orc        "orc"        0x2c9  Simple    [Out, Ra, Rb];
    Selb       "selb"       0x400  Simple    [Out, Ra, Rb, Rc];
    Shufb      "shufb"      0x580  Permute   [Out, Ra, Rb, Rc];
    Fsm        "fsm"        0x1b4  Permute   [Out, Ra];
    Fsmh       "fsmh"       0x1b5  Permute   [Out, Ra];
    Fsmb       "fsmb"       0x1b6  Permute   [Out, Ra];
    Gb         "gb"         0x1b0  Permute   [Out, Ra];
    Gbh        "gbh"        0x1b1  Permute   [Out, Ra];
    Gbb        "gbb"        0x1b2  Permute   [Out, Ra];
    Orx        "orx"        0x1f0  Permute   [Out, Ra];

    // Shifts and rotations of lanes. Those with `m` shift right, by the negated count.
    Shl        "shl"        0x05b  Shift     [Out, Ra, Rb];
    Shli       "shli"       0x07b  Shift     [Out, Ra, Value(Unsigned7)];
    Shlh       "shlh"       0x05f  Shift     [Out, Ra, Rb];
    Shlhi      "shlhi"      0x07f  Shift     [Out, Ra, Value(Unsigned7)];
    Rot        "rot"        0x058  Shift     [Out, Ra, Rb];
    Roti       "roti"       0x078  Shift     [Out, Ra, Value(Modular7)];
    Roth       "roth"       0x05c  Shift     [Out, Ra, Rb];
    Rothi      "rothi"      0x07c  Shift     [Out, Ra, Value(Modular7)];
    Rotm       "rotm"       0x059  Shift     [Out, Ra, Rb];
    Rotmi      "rotmi"      0x079  Shift     [Out, Ra, Value(Signed7)];
    Rothm      "rothm"      0x05d  Shift     [Out, Ra, Rb];
    Rothmi     "rothmi"     0x07d  Shift     [Out, Ra, Value(Signed6)];
    Rotma      "rotma"      0x05a  Shift     [Out, Ra, Rb];
    Rotmai     "rotmai"     0x07a  Shift     [Out, Ra, Value(Signed7)];
    Rotmah     "rotmah"     0x05e  Shift     [Out, Ra, Rb];
    Rotmahi    "rotmahi"    0x07e  Shift     [Out, Ra, Value(Signed6)];

    // The same for whole quadwords, by bits or by bytes.
    Shlqbi     "shlqbi"     0x1db  Permute   [Out, Ra, Rb];
    Shlqbii    "shlqbii"    0x1fb  Permute   [Out, Ra, Value(Modular7)];
    Shlqby     "shlqby"     0x1df  Permute   [Out, Ra, Rb];
    Shlqbyi    "shlqbyi"    0x1ff  Permute   [Out, Ra, Value(Unsigned7)];
    Shlqbybi   "shlqbybi"   0x1cf  Permute   [Out, Ra, Rb];
    Rotqbi     "rotqbi"     0x1d8  Permute   [Out, Ra, Rb];
    Rotqbii    "rotqbii"    0x1f8  Permute   [Out, Ra, Value(Modular7)];
    Rotqby     "rotqby"     0x1dc  Permute   [Out, Ra, Rb];
    Rotqbyi    "rotqbyi"    0x1fc  Permute   [Out, Ra, Value(Modular7)];
    Rotqbybi   "rotqbybi"   0x1cc  Permute   [Out, Ra, Rb];
    Rotqmbi    "rotqmbi"    0x1d9  Permute   [Out, Ra, Rb];
    Rotqmbii   "rotqmbii"   0x1f9  Permute   [Out, Ra, Value(Modular7)];
    Rotqmby    "rotqmby"    0x1dd  Permute   [Out, Ra, Rb];
    Rotqmbyi   "rotqmbyi"   0x1fd  Permute   [Out, Ra, Value(Signed6)];
    Rotqmbybi  "rotqmbybi"  0x1cd  Permute   [Out, Ra, Rb];

    // Comparisons and halts.
    Ceq        "ceq"        0x3c0  Simple    [Out, Ra, Rb];
    Ceqi       "ceqi"       0x3e0  Simple    [Out, Ra, Value(Signed10)];
    Ceqh       "ceqh"       0x3c8  Simple    [Out, Ra, Rb];
    Ceqhi      "ceqhi"      0x3e8  Simple    [Out, Ra, Value(Signed10)];
    Ceqb       "ceqb"       0x3d0  Simple    [Out, Ra, Rb];
    Ceqbi      "ceqbi"      0x3f0  Simple    [Out, Ra, Value(Signed10)];
    Cgt        "cgt"        0x240  Simple    [Out, Ra, Rb];
    Cgti       "cgti"       0x260  Simple    [Out, Ra, Value(Signed10)];
    Cgth       "cgth"       0x248  Simple    [Out, Ra, Rb];
    Cgthi      "cgthi"      0x268  Simple    [Out, Ra, Value(Signed10)];
    Cgtb       "cgtb"       0x250  Simple    [Out, Ra, Rb];
    Cgtbi      "cgtbi"      0x270  Simple    [Out, Ra, Value(Signed10)];
    Clgt       "clgt"       0x2c0  Simple    [Out, Ra, Rb];
    Clgti      "clgti"      0x2e0  Simple    [Out, Ra, Value(Signed10)];
    Clgth      "clgth"      0x2c8  Simple    [Out, Ra, Rb];
    Clgthi     "clgthi"     0x2e8  Simple    [Out, Ra, Value(Signed10)];
    Clgtb      "clgtb"      0x2d0  Simple    [Out, Ra, Rb];
    Clgtbi     "clgtbi"     0x2f0  Simple    [Out, Ra, Value(Signed10)];
    Heq        "heq"        0x3d8  Simple    [Ignored, Ra, Rb];
    Heqi       "heqi"       0x3f8  Simple    [Ignored, Ra, Value(Signed10)];
    Hgt        "hgt"        0x258  Simple    [Ignored, Ra, Rb];
    Hgti       "hgti"       0x278  Simple    [Ignored, Ra, Value(Signed10)];
    Hlgt       "hlgt"       0x2d8  Simple    [Ignored, Ra, Rb];
    Hlgti      "hlgti"      0x2f8  Simple    [Ignored, Ra, Value(Signed10)];

    // Branches and their hints.
    Br         "br"         0x190  Branch    [Value(Distance)];
    Bra        "bra"        0x180  Branch    [Value(Address)];
    Brsl       "brsl"       0x198  Branch    [Out, Value(Distance)];
    Brasl      "brasl"      0x188  Branch    [Out, Value(Address)];
    Brz        "brz"        0x100  Branch    [In, Value(Distance)];
    Brnz       "brnz"       0x108  Branch    [In, Value(Distance)];
    Brhz       "brhz"       0x110  Branch    [In, Value(Distance)];
    Brhnz      "brhnz"      0x118  Branch    [In, Value(Distance)];
    Bi         "bi"         0x1a8  Branch    [Ra] with_suffixes;
    Bisl       "bisl"       0x1a9  Branch    [Out, Ra] with_suffixes;
    Bisled     "bisled"     0x1ab  Branch    [Out, Ra] with_suffixes;
    Iret       "iret"       0x1aa  Branch    [Ra] with_suffixes;
    Biz        "biz"        0x128  Branch    [In, Ra] with_suffixes;
    Binz       "binz"       0x129  Branch    [In, Ra] with_suffixes;
    Bihz       "bihz"       0x12a  Branch    [In, Ra] with_suffixes;
    Bihnz      "bihnz"      0x12b  Branch    [In, Ra] with_suffixes;
    Hbra       "hbra"       0x080  Memory    [Value(Hinted), Value(Address)];
    Hbrr       "hbrr"       0x090  Memory    [Value(Hinted), Value(Distance)];
    Hbr        "hbr"        0x1ac  Memory    [Value(HintedIndirect), Ra];
    Hbrp       "hbrp"       0x1ac  Memory    [] with_flag;

    // Single precision.
    Fa         "fa"         0x2c4  Single    [Out, Ra, Rb];
    Fs         "fs"         0x2c5  Single    [Out, Ra, Rb];
    Fm         "fm"         0x2c6  Single    [Out, Ra, Rb];
    Fma        "fma"        0x700  Single    [Out, Ra, Rb, Rc];
    Fms        "fms"        0x780  Single    [Out, Ra, Rb, Rc];
    Fnms       "fnms"       0x680  Single    [Out, Ra, Rb, Rc];
    Fceq       "fceq"       0x3c2  Simple    [Out, Ra, Rb];
    Fcgt       "fcgt"       0x2c2  Simple    [Out, Ra, Rb];
    Fcmeq      "fcmeq"      0x3ca  Simple    [Out, Ra, Rb];
    Fcmgt      "fcmgt"      0x2ca  Simple    [Out, Ra, Rb];
    Frest      "frest"      0x1b8  Permute   [Out, Ra];
    Frsqest    "frsqest"    0x1b9  Permute   [Out, Ra];
    Fi         "fi"         0x3d4  Multiply  [Out, Ra, Rb];
    Cflts      "cflts"      0x3b0  Multiply  [Out, Ra, Value(ScaleToInteger)];
    Cfltu      "cfltu"      0x3b2  Multiply  [Out, Ra, Value(ScaleToInteger)];
    Csflt      "csflt"      0x3b4  Multiply  [Out, Ra, Value(ScaleFromInteger)];
    Cuflt      "cuflt"      0x3b6  Multiply  [Out, Ra, Value(ScaleFromInteger)];

    // Double precision, and the status register.
    Dfa        "dfa"        0x2cc  Double    [Out, Ra, Rb];
    Dfs        "dfs"        0x2cd  Double    [Out, Ra, Rb];
    Dfm        "dfm"        0x2ce  Double    [Out, Ra, Rb];
    Dfma       "dfma"       0x35c  Double    [InOut, Ra, Rb];
    Dfms       "dfms"       0x35d  Double    [InOut, Ra, Rb];
    Dfnma      "dfnma"      0x35f  Double    [InOut, Ra, Rb];
    Dfnms      "dfnms"      0x35e  Double    [InOut, Ra, Rb];
    Fesd       "fesd"       0x3b8  Double    [Out, Ra];
    Frds       "frds"       0x3b9  Double    [Out, Ra];
    Fscrrd     "fscrrd"     0x398  Double    [Out];
    Fscrwr     "fscrwr"     0x3ba  Multiply  [Ignored, Ra];

    // Only the PowerXCell has these.
    Dfceq      "dfceq"      0x3c3  Simple    [Out, Ra, Rb];
    Dfcgt      "dfcgt"      0x2c3  Simple    [Out, Ra, Rb];
    Dfcmeq     "dfcmeq"     0x3cb  Simple    [Out, Ra, Rb];
    Dfcmgt     "dfcmgt"     0x2cb  Simple    [Out, Ra, Rb];
    Dftsv      "dftsv"      0x3bf  Simple    [Out, Ra, Value(Unsigned7)];

    // Control.
    Stop       "stop"       0x000  Branch    [Value(StopCode)];
    Stopd      "stopd"      0x140  Branch    [In, Ra, Rb];
    Sync       "sync"       0x002  Branch    [];
    Syncc      "syncc"      0x002  Branch    [] with_flag;
    Dsync      "dsync"      0x003  Branch    [];
    Nop        "nop"        0x201  EvenNop   [];
    Lnop       "lnop"       0x001  OddNop    [];
    Mfspr      "mfspr"      0x00c  Control   [Out, Value(SpecialRegister)];
    Mtspr      "mtspr"      0x10c  Control   [Value(SpecialRegister), In];
    Rdch       "rdch"       0x00d  Control   [Out, Value(ChannelNumber)];
    Rchcnt     "rchcnt"     0x00f  Control   [Out, Value(ChannelNumber)];
    Wrch       "wrch"       0x10d  Control   [Value(ChannelNumber), In];
}
