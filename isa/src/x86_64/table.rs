//! The instruction table: one row for each instruction, and the only place where its bits appear.

#![allow(
    clippy::unusual_byte_groupings,
    clippy::mistyped_literal_suffixes,
    reason = "the groups are prefix, escape and opcode"
)]

use super::Size::{Byte, Dword, Word};
use super::row::Encodings::{Legacy, Vex};
use super::row::Form::*;
use super::row::{Immediate, Row, bmi, fma, int, lane_shift, packed, plain, scalar, sse};

macro_rules! instructions {
    ($(#[$about:meta])* $set:ident { $($(#[$doc:meta])* $name:ident $mnemonic:literal = $row:expr;)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $set {
            $($(#[$doc])* $name,)*
        }

        impl $set {
            pub const ALL: &[$set] = &[$($set::$name,)*];

            #[inline]
            pub fn row(self) -> &'static Row {
                static ROWS: [Row; $set::ALL.len()] = [$(Row { mnemonic: $mnemonic, ..$row },)*];
                &ROWS[self as usize]
            }
        }
    };
}

instructions! {
    /// An instruction on general registers.
    Op {
        // Moves
        Mov "mov" = int(RegRm, 0x8b).any_size();
        MovToRm "mov" = int(RmReg, 0x89).any_size();
        MovImm "mov" = int(Rm, 0xc7).any_size().imm(Immediate::Sized);
        MovFullImm "mov" = int(Reg, 0xb8).imm(Immediate::Full);
        MovzxByte "movzx" = int(RegRm, 0x0f_b6).reads(Byte);
        MovzxWord "movzx" = int(RegRm, 0x0f_b7).reads(Word).at_least(Dword);
        MovsxByte "movsx" = int(RegRm, 0x0f_be).reads(Byte);
        MovsxWord "movsx" = int(RegRm, 0x0f_bf).reads(Word).at_least(Dword);
        Movsxd "movsxd" = int(RegRm, 0x63).reads(Dword).wide();
        Lea "lea" = int(RegRm, 0x8d).memory_only();
        Cmov "cmov" = int(RegRm, 0x0f_40).conditional();
        Set "set" = plain(Rm, 0x0f_90).reads(Byte).conditional();
        Push "push" = plain(Reg, 0x50);
        PushImm "push" = plain(Bare, 0x68).imm(Immediate::Shrinking);
        Pop "pop" = plain(Reg, 0x58);

        // Arithmetic and logic
        Add "add" = int(RegRm, 0x03).any_size();
        AddToRm "add" = int(RmReg, 0x01).any_size();
        AddImm "add" = int(Rm, 0x81).digit(0).any_size().imm(Immediate::Shrinking);
        Or "or" = int(RegRm, 0x0b).any_size();
        OrToRm "or" = int(RmReg, 0x09).any_size();
        OrImm "or" = int(Rm, 0x81).digit(1).any_size().imm(Immediate::Shrinking);
        Adc "adc" = int(RegRm, 0x13).any_size();
        AdcToRm "adc" = int(RmReg, 0x11).any_size();
        AdcImm "adc" = int(Rm, 0x81).digit(2).any_size().imm(Immediate::Shrinking);
        Sbb "sbb" = int(RegRm, 0x1b).any_size();
        SbbToRm "sbb" = int(RmReg, 0x19).any_size();
        SbbImm "sbb" = int(Rm, 0x81).digit(3).any_size().imm(Immediate::Shrinking);
        And "and" = int(RegRm, 0x23).any_size();
        AndToRm "and" = int(RmReg, 0x21).any_size();
        AndImm "and" = int(Rm, 0x81).digit(4).any_size().imm(Immediate::Shrinking);
        Sub "sub" = int(RegRm, 0x2b).any_size();
        SubToRm "sub" = int(RmReg, 0x29).any_size();
        SubImm "sub" = int(Rm, 0x81).digit(5).any_size().imm(Immediate::Shrinking);
        Xor "xor" = int(RegRm, 0x33).any_size();
        XorToRm "xor" = int(RmReg, 0x31).any_size();
        XorImm "xor" = int(Rm, 0x81).digit(6).any_size().imm(Immediate::Shrinking);
        Cmp "cmp" = int(RegRm, 0x3b).any_size();
        CmpToRm "cmp" = int(RmReg, 0x39).any_size();
        CmpImm "cmp" = int(Rm, 0x81).digit(7).any_size().imm(Immediate::Shrinking);
        Test "test" = int(RmReg, 0x85).any_size();
        TestImm "test" = int(Rm, 0xf7).any_size().imm(Immediate::Sized);
        Not "not" = int(Rm, 0xf7).digit(2).any_size();
        Neg "neg" = int(Rm, 0xf7).digit(3).any_size();
        MulWide "mul" = int(Rm, 0xf7).digit(4).any_size();
        ImulWide "imul" = int(Rm, 0xf7).digit(5).any_size();
        Div "div" = int(Rm, 0xf7).digit(6).any_size();
        Idiv "idiv" = int(Rm, 0xf7).digit(7).any_size();
        Inc "inc" = int(Rm, 0xff).any_size();
        Dec "dec" = int(Rm, 0xff).digit(1).any_size();
        Imul "imul" = int(RegRm, 0x0f_af);
        ImulImm "imul" = int(RegRm, 0x69).imm(Immediate::Shrinking);
        Cdq "cdq" = plain(Bare, 0x99);
        Cqo "cqo" = plain(Bare, 0x99).wide();

        // Shifts and bits
        RolImm "rol" = int(Rm, 0xc1).digit(0).any_size().imm(Immediate::Count);
        RolCl "rol" = int(RmCl, 0xd3).digit(0).any_size();
        RorImm "ror" = int(Rm, 0xc1).digit(1).any_size().imm(Immediate::Count);
        RorCl "ror" = int(RmCl, 0xd3).digit(1).any_size();
        ShlImm "shl" = int(Rm, 0xc1).digit(4).any_size().imm(Immediate::Count);
        ShlCl "shl" = int(RmCl, 0xd3).digit(4).any_size();
        ShrImm "shr" = int(Rm, 0xc1).digit(5).any_size().imm(Immediate::Count);
        ShrCl "shr" = int(RmCl, 0xd3).digit(5).any_size();
        SarImm "sar" = int(Rm, 0xc1).digit(7).any_size().imm(Immediate::Count);
        SarCl "sar" = int(RmCl, 0xd3).digit(7).any_size();
        ShldImm "shld" = int(RmReg, 0x0f_a4).imm8();
        ShldCl "shld" = int(RmRegCl, 0x0f_a5);
        ShrdImm "shrd" = int(RmReg, 0x0f_ac).imm8();
        ShrdCl "shrd" = int(RmRegCl, 0x0f_ad);
        Bt "bt" = int(RmReg, 0x0f_a3);
        BtImm "bt" = int(Rm, 0x0f_ba).digit(4).imm8();
        Bts "bts" = int(RmReg, 0x0f_ab);
        Btr "btr" = int(RmReg, 0x0f_b3);
        Btc "btc" = int(RmReg, 0x0f_bb);
        Bswap "bswap" = int(Reg, 0x0f_c8).at_least(Dword);
        Bsf "bsf" = int(RegRm, 0x0f_bc);
        Bsr "bsr" = int(RegRm, 0x0f_bd);
        Tzcnt "tzcnt" = int(RegRm, 0xf3_0f_bc);
        Lzcnt "lzcnt" = int(RegRm, 0xf3_0f_bd);
        Popcnt "popcnt" = int(RegRm, 0xf3_0f_b8);

        // BMI1 and BMI2
        Andn "andn" = bmi(RegVvvvRm, 0x0f38_f2);
        Blsr "blsr" = bmi(VvvvRm, 0x0f38_f3).digit(1);
        Blsmsk "blsmsk" = bmi(VvvvRm, 0x0f38_f3).digit(2);
        Blsi "blsi" = bmi(VvvvRm, 0x0f38_f3).digit(3);
        Bzhi "bzhi" = bmi(RegRmVvvv, 0x0f38_f5);
        Shlx "shlx" = bmi(RegRmVvvv, 0x66_0f38_f7);
        Sarx "sarx" = bmi(RegRmVvvv, 0xf3_0f38_f7);
        Shrx "shrx" = bmi(RegRmVvvv, 0xf2_0f38_f7);
        Rorx "rorx" = bmi(RegRm, 0xf2_0f3a_f0).imm8();

        // Atomics
        Xchg "xchg" = int(RmReg, 0x87).any_size();
        Xadd "xadd" = int(RmReg, 0x0f_c1).any_size();
        Cmpxchg "cmpxchg" = int(RmReg, 0x0f_b1).any_size();
        Mfence "mfence" = plain(Bare, 0x0f_ae).digit(6);

        // Control
        JumpShort "jmp" = plain(Bare, 0xeb).imm(Immediate::Relative8);
        Jump "jmp" = plain(Bare, 0xe9).imm(Immediate::Relative32);
        JumpIfShort "j" = plain(Bare, 0x70).imm(Immediate::Relative8).conditional();
        JumpIf "j" = plain(Bare, 0x0f_80).imm(Immediate::Relative32).conditional();
        JumpRm "jmp" = plain(Rm, 0xff).digit(4);
        Call "call" = plain(Bare, 0xe8).imm(Immediate::Relative32);
        CallRm "call" = plain(Rm, 0xff).digit(2);
        Ret "ret" = plain(Bare, 0xc3);
        RetImm "ret" = plain(Bare, 0xc2).imm(Immediate::Word);
        Leave "leave" = plain(Bare, 0xc9);
        Ud2 "ud2" = plain(Bare, 0x0f_0b);
        Int3 "int3" = plain(Bare, 0xcc);
    }
}

instructions! {
    /// An instruction on xmm registers. Rows before the first that names an extension are in SSE2.
    Sse {
        // Moves
        Movaps "movaps" = sse(RegRm, 0x0f_28, 16);
        Movups "movups" = sse(RegRm, 0x0f_10, 16);
        MovssLoad "movss" = sse(RegRm, 0xf3_0f_10, 4).memory_only();
        MovsdLoad "movsd" = sse(RegRm, 0xf2_0f_10, 8).memory_only();
        /// Copies the low half and clears the high half.
        Movq "movq" = sse(RegRm, 0xf3_0f_7e, 8);
        MovapsStore "movaps" = sse(RmReg, 0x0f_29, 16);
        MovupsStore "movups" = sse(RmReg, 0x0f_11, 16);
        MovssStore "movss" = sse(RmReg, 0xf3_0f_11, 4).memory_only();
        MovsdStore "movsd" = sse(RmReg, 0xf2_0f_11, 8).memory_only();
        MovssMerge "movss" = scalar(0xf3_0f_10, 4).no_memory();
        MovsdMerge "movsd" = scalar(0xf2_0f_10, 8).no_memory();
        Movhlps "movhlps" = packed(0x0f_12).no_memory();
        Movlhps "movlhps" = packed(0x0f_16).no_memory();
        MovdToXmm "movd" = sse(RegRm, 0x66_0f_6e, 4).general_rm();
        MovqToXmm "movq" = sse(RegRm, 0x66_0f_6e, 8).general_rm().wide();
        MovdFromXmm "movd" = sse(RmReg, 0x66_0f_7e, 4).general_rm();
        MovqFromXmm "movq" = sse(RmReg, 0x66_0f_7e, 8).general_rm().wide();
        Movmskps "movmskps" = sse(RegRm, 0x0f_50, 16).general_reg().no_memory();
        Movmskpd "movmskpd" = sse(RegRm, 0x66_0f_50, 16).general_reg().no_memory();
        Pmovmskb "pmovmskb" = sse(RegRm, 0x66_0f_d7, 16).general_reg().no_memory();

        // Float arithmetic
        Addss "addss" = scalar(0xf3_0f_58, 4).commutative();
        Addsd "addsd" = scalar(0xf2_0f_58, 8).commutative();
        Addps "addps" = packed(0x0f_58).commutative();
        Addpd "addpd" = packed(0x66_0f_58).commutative();
        Mulss "mulss" = scalar(0xf3_0f_59, 4).commutative();
        Mulsd "mulsd" = scalar(0xf2_0f_59, 8).commutative();
        Mulps "mulps" = packed(0x0f_59).commutative();
        Mulpd "mulpd" = packed(0x66_0f_59).commutative();
        Subss "subss" = scalar(0xf3_0f_5c, 4);
        Subsd "subsd" = scalar(0xf2_0f_5c, 8);
        Subps "subps" = packed(0x0f_5c);
        Subpd "subpd" = packed(0x66_0f_5c);
        Minss "minss" = scalar(0xf3_0f_5d, 4);
        Minsd "minsd" = scalar(0xf2_0f_5d, 8);
        Minps "minps" = packed(0x0f_5d);
        Minpd "minpd" = packed(0x66_0f_5d);
        Divss "divss" = scalar(0xf3_0f_5e, 4);
        Divsd "divsd" = scalar(0xf2_0f_5e, 8);
        Divps "divps" = packed(0x0f_5e);
        Divpd "divpd" = packed(0x66_0f_5e);
        Maxss "maxss" = scalar(0xf3_0f_5f, 4);
        Maxsd "maxsd" = scalar(0xf2_0f_5f, 8);
        Maxps "maxps" = packed(0x0f_5f);
        Maxpd "maxpd" = packed(0x66_0f_5f);
        Cmpss "cmpss" = scalar(0xf3_0f_c2, 4).imm8();
        Cmpsd "cmpsd" = scalar(0xf2_0f_c2, 8).imm8();
        Cmpps "cmpps" = packed(0x0f_c2).imm8();
        Cmppd "cmppd" = packed(0x66_0f_c2).imm8();
        Sqrtss "sqrtss" = scalar(0xf3_0f_51, 4);
        Sqrtsd "sqrtsd" = scalar(0xf2_0f_51, 8);
        Sqrtps "sqrtps" = sse(RegRm, 0x0f_51, 16);
        Sqrtpd "sqrtpd" = sse(RegRm, 0x66_0f_51, 16);
        Ucomiss "ucomiss" = sse(RegRm, 0x0f_2e, 4);
        Ucomisd "ucomisd" = sse(RegRm, 0x66_0f_2e, 8);
        Andps "andps" = packed(0x0f_54).commutative();
        Andnps "andnps" = packed(0x0f_55);
        Orps "orps" = packed(0x0f_56).commutative();
        Xorps "xorps" = packed(0x0f_57).commutative();

        // Conversions
        Cvtsi2ss32 "cvtsi2ss" = scalar(0xf3_0f_2a, 4).general_rm();
        Cvtsi2ss64 "cvtsi2ss" = scalar(0xf3_0f_2a, 8).general_rm().wide();
        Cvttss2si32 "cvttss2si" = sse(RegRm, 0xf3_0f_2c, 4).general_reg();
        Cvttss2si64 "cvttss2si" = sse(RegRm, 0xf3_0f_2c, 4).general_reg().wide();
        Cvtsi2sd32 "cvtsi2sd" = scalar(0xf2_0f_2a, 4).general_rm();
        Cvtsi2sd64 "cvtsi2sd" = scalar(0xf2_0f_2a, 8).general_rm().wide();
        Cvttsd2si32 "cvttsd2si" = sse(RegRm, 0xf2_0f_2c, 8).general_reg();
        Cvttsd2si64 "cvttsd2si" = sse(RegRm, 0xf2_0f_2c, 8).general_reg().wide();
        Cvtss2Sd "cvtss2sd" = scalar(0xf3_0f_5a, 4);
        Cvtsd2Ss "cvtsd2ss" = scalar(0xf2_0f_5a, 8);
        Cvtps2Pd "cvtps2pd" = sse(RegRm, 0x0f_5a, 8);
        Cvtpd2Ps "cvtpd2ps" = sse(RegRm, 0x66_0f_5a, 16);
        Cvtdq2Ps "cvtdq2ps" = sse(RegRm, 0x0f_5b, 16);
        Cvttps2Dq "cvttps2dq" = sse(RegRm, 0xf3_0f_5b, 16);
        Cvtdq2Pd "cvtdq2pd" = sse(RegRm, 0xf3_0f_e6, 8);
        Cvttpd2Dq "cvttpd2dq" = sse(RegRm, 0x66_0f_e6, 16);

        // Integer lanes
        Paddb "paddb" = packed(0x66_0f_fc).commutative();
        Paddw "paddw" = packed(0x66_0f_fd).commutative();
        Paddd "paddd" = packed(0x66_0f_fe).commutative();
        Paddq "paddq" = packed(0x66_0f_d4).commutative();
        Psubb "psubb" = packed(0x66_0f_f8);
        Psubw "psubw" = packed(0x66_0f_f9);
        Psubd "psubd" = packed(0x66_0f_fa);
        Psubq "psubq" = packed(0x66_0f_fb);
        Paddsb "paddsb" = packed(0x66_0f_ec).commutative();
        Paddsw "paddsw" = packed(0x66_0f_ed).commutative();
        Paddusb "paddusb" = packed(0x66_0f_dc).commutative();
        Paddusw "paddusw" = packed(0x66_0f_dd).commutative();
        Psubsb "psubsb" = packed(0x66_0f_e8);
        Psubsw "psubsw" = packed(0x66_0f_e9);
        Psubusb "psubusb" = packed(0x66_0f_d8);
        Psubusw "psubusw" = packed(0x66_0f_d9);
        Pmullw "pmullw" = packed(0x66_0f_d5).commutative();
        Pmulhw "pmulhw" = packed(0x66_0f_e5).commutative();
        Pmulhuw "pmulhuw" = packed(0x66_0f_e4).commutative();
        Pmuludq "pmuludq" = packed(0x66_0f_f4).commutative();
        Pmaddwd "pmaddwd" = packed(0x66_0f_f5).commutative();
        Psadbw "psadbw" = packed(0x66_0f_f6).commutative();
        Pavgb "pavgb" = packed(0x66_0f_e0).commutative();
        Pavgw "pavgw" = packed(0x66_0f_e3).commutative();
        Pminub "pminub" = packed(0x66_0f_da).commutative();
        Pmaxub "pmaxub" = packed(0x66_0f_de).commutative();
        Pminsw "pminsw" = packed(0x66_0f_ea).commutative();
        Pmaxsw "pmaxsw" = packed(0x66_0f_ee).commutative();
        Pand "pand" = packed(0x66_0f_db).commutative();
        Pandn "pandn" = packed(0x66_0f_df);
        Por "por" = packed(0x66_0f_eb).commutative();
        Pxor "pxor" = packed(0x66_0f_ef).commutative();
        Pcmpeqb "pcmpeqb" = packed(0x66_0f_74).commutative();
        Pcmpeqw "pcmpeqw" = packed(0x66_0f_75).commutative();
        Pcmpeqd "pcmpeqd" = packed(0x66_0f_76).commutative();
        Pcmpgtb "pcmpgtb" = packed(0x66_0f_64);
        Pcmpgtw "pcmpgtw" = packed(0x66_0f_65);
        Pcmpgtd "pcmpgtd" = packed(0x66_0f_66);
        Psllw "psllw" = packed(0x66_0f_f1);
        Pslld "pslld" = packed(0x66_0f_f2);
        Psllq "psllq" = packed(0x66_0f_f3);
        Psrlw "psrlw" = packed(0x66_0f_d1);
        Psrld "psrld" = packed(0x66_0f_d2);
        Psrlq "psrlq" = packed(0x66_0f_d3);
        Psraw "psraw" = packed(0x66_0f_e1);
        Psrad "psrad" = packed(0x66_0f_e2);
        PsllwImm "psllw" = lane_shift(0x66_0f_71, 6);
        PslldImm "pslld" = lane_shift(0x66_0f_72, 6);
        PsllqImm "psllq" = lane_shift(0x66_0f_73, 6);
        PslldqImm "pslldq" = lane_shift(0x66_0f_73, 7);
        PsrlwImm "psrlw" = lane_shift(0x66_0f_71, 2);
        PsrldImm "psrld" = lane_shift(0x66_0f_72, 2);
        PsrlqImm "psrlq" = lane_shift(0x66_0f_73, 2);
        PsrldqImm "psrldq" = lane_shift(0x66_0f_73, 3);
        PsrawImm "psraw" = lane_shift(0x66_0f_71, 4);
        PsradImm "psrad" = lane_shift(0x66_0f_72, 4);

        // Shuffles
        Packsswb "packsswb" = packed(0x66_0f_63);
        Packssdw "packssdw" = packed(0x66_0f_6b);
        Packuswb "packuswb" = packed(0x66_0f_67);
        Punpcklbw "punpcklbw" = packed(0x66_0f_60);
        Punpcklwd "punpcklwd" = packed(0x66_0f_61);
        Punpckldq "punpckldq" = packed(0x66_0f_62);
        Punpcklqdq "punpcklqdq" = packed(0x66_0f_6c);
        Punpckhbw "punpckhbw" = packed(0x66_0f_68);
        Punpckhwd "punpckhwd" = packed(0x66_0f_69);
        Punpckhdq "punpckhdq" = packed(0x66_0f_6a);
        Punpckhqdq "punpckhqdq" = packed(0x66_0f_6d);
        Unpcklpd "unpcklpd" = packed(0x66_0f_14);
        Unpckhpd "unpckhpd" = packed(0x66_0f_15);
        Unpcklps "unpcklps" = packed(0x0f_14);
        Unpckhps "unpckhps" = packed(0x0f_15);
        Shufps "shufps" = packed(0x0f_c6).imm8();
        Shufpd "shufpd" = packed(0x66_0f_c6).imm8();
        Pshufd "pshufd" = sse(RegRm, 0x66_0f_70, 16).imm8();
        Pshuflw "pshuflw" = sse(RegRm, 0xf2_0f_70, 16).imm8();
        Pshufhw "pshufhw" = sse(RegRm, 0xf3_0f_70, 16).imm8();
        Pinsrw "pinsrw" = scalar(0x66_0f_c4, 2).general_rm().imm8();
        Pextrw "pextrw" = sse(RegRm, 0x66_0f_c5, 16).general_reg().no_memory().imm8();

        // SSSE3
        Pshufb "pshufb" = packed(0x66_0f38_00);
        Phaddw "phaddw" = packed(0x66_0f38_01);
        Phaddd "phaddd" = packed(0x66_0f38_02);
        Pmaddubsw "pmaddubsw" = packed(0x66_0f38_04);
        Pmulhrsw "pmulhrsw" = packed(0x66_0f38_0b).commutative();
        Palignr "palignr" = packed(0x66_0f3a_0f).imm8();
        Pabsb "pabsb" = sse(RegRm, 0x66_0f38_1c, 16);
        Pabsw "pabsw" = sse(RegRm, 0x66_0f38_1d, 16);
        Pabsd "pabsd" = sse(RegRm, 0x66_0f38_1e, 16);

        // SSE4.1
        Pmuldq "pmuldq" = packed(0x66_0f38_28).commutative();
        Pcmpeqq "pcmpeqq" = packed(0x66_0f38_29).commutative();
        Packusdw "packusdw" = packed(0x66_0f38_2b);
        Pminsb "pminsb" = packed(0x66_0f38_38).commutative();
        Pminsd "pminsd" = packed(0x66_0f38_39).commutative();
        Pminuw "pminuw" = packed(0x66_0f38_3a).commutative();
        Pminud "pminud" = packed(0x66_0f38_3b).commutative();
        Pmaxsb "pmaxsb" = packed(0x66_0f38_3c).commutative();
        Pmaxsd "pmaxsd" = packed(0x66_0f38_3d).commutative();
        Pmaxuw "pmaxuw" = packed(0x66_0f38_3e).commutative();
        Pmaxud "pmaxud" = packed(0x66_0f38_3f).commutative();
        Pmulld "pmulld" = packed(0x66_0f38_40).commutative();
        Pmovsxbw "pmovsxbw" = sse(RegRm, 0x66_0f38_20, 8);
        Pmovsxbd "pmovsxbd" = sse(RegRm, 0x66_0f38_21, 4);
        Pmovsxbq "pmovsxbq" = sse(RegRm, 0x66_0f38_22, 2);
        Pmovsxwd "pmovsxwd" = sse(RegRm, 0x66_0f38_23, 8);
        Pmovsxwq "pmovsxwq" = sse(RegRm, 0x66_0f38_24, 4);
        Pmovsxdq "pmovsxdq" = sse(RegRm, 0x66_0f38_25, 8);
        Pmovzxbw "pmovzxbw" = sse(RegRm, 0x66_0f38_30, 8);
        Pmovzxbd "pmovzxbd" = sse(RegRm, 0x66_0f38_31, 4);
        Pmovzxbq "pmovzxbq" = sse(RegRm, 0x66_0f38_32, 2);
        Pmovzxwd "pmovzxwd" = sse(RegRm, 0x66_0f38_33, 8);
        Pmovzxwq "pmovzxwq" = sse(RegRm, 0x66_0f38_34, 4);
        Pmovzxdq "pmovzxdq" = sse(RegRm, 0x66_0f38_35, 8);
        Ptest "ptest" = sse(RegRm, 0x66_0f38_17, 16);
        Roundps "roundps" = sse(RegRm, 0x66_0f3a_08, 16).imm8();
        Roundpd "roundpd" = sse(RegRm, 0x66_0f3a_09, 16).imm8();
        Roundss "roundss" = scalar(0x66_0f3a_0a, 4).imm8();
        Roundsd "roundsd" = scalar(0x66_0f3a_0b, 8).imm8();
        Blendps "blendps" = packed(0x66_0f3a_0c).imm8();
        Blendpd "blendpd" = packed(0x66_0f3a_0d).imm8();
        Pblendw "pblendw" = packed(0x66_0f3a_0e).imm8();
        Insertps "insertps" = packed(0x66_0f3a_21).imm8().no_memory();
        Pinsrb "pinsrb" = scalar(0x66_0f3a_20, 1).general_rm().imm8();
        Pinsrd "pinsrd" = scalar(0x66_0f3a_22, 4).general_rm().imm8();
        Pinsrq "pinsrq" = scalar(0x66_0f3a_22, 8).general_rm().imm8().wide();
        Pextrb "pextrb" = sse(RmReg, 0x66_0f3a_14, 1).general_rm().imm8();
        PextrwStore "pextrw" = sse(RmReg, 0x66_0f3a_15, 2).general_rm().imm8().memory_only();
        Pextrd "pextrd" = sse(RmReg, 0x66_0f3a_16, 4).general_rm().imm8();
        Pextrq "pextrq" = sse(RmReg, 0x66_0f3a_16, 8).general_rm().imm8().wide();

        // SSE4.1 blends by the mask in xmm0, and their AVX forms, which name the mask
        Pblendvb "pblendvb" = packed(0x66_0f38_10).encodings(Legacy);
        Blendvps "blendvps" = packed(0x66_0f38_14).encodings(Legacy);
        Blendvpd "blendvpd" = packed(0x66_0f38_15).encodings(Legacy);
        Vpblendvb "pblendvb" = packed(0x66_0f3a_4c).encodings(Vex).imm(Immediate::Register);
        Vblendvps "blendvps" = packed(0x66_0f3a_4a).encodings(Vex).imm(Immediate::Register);
        Vblendvpd "blendvpd" = packed(0x66_0f3a_4b).encodings(Vex).imm(Immediate::Register);

        // SSE4.2
        Pcmpgtq "pcmpgtq" = packed(0x66_0f38_37);

        // FMA: reg = vvvv * rm + reg, with the product or the addend negated
        Fmadd231Ps "fmadd231ps" = fma(0x66_0f38_b8, 16);
        Fmadd231Pd "fmadd231pd" = fma(0x66_0f38_b8, 16).wide();
        Fmadd231Ss "fmadd231ss" = fma(0x66_0f38_b9, 4);
        Fmadd231Sd "fmadd231sd" = fma(0x66_0f38_b9, 8).wide();
        Fmsub231Ps "fmsub231ps" = fma(0x66_0f38_ba, 16);
        Fmsub231Pd "fmsub231pd" = fma(0x66_0f38_ba, 16).wide();
        Fmsub231Ss "fmsub231ss" = fma(0x66_0f38_bb, 4);
        Fmsub231Sd "fmsub231sd" = fma(0x66_0f38_bb, 8).wide();
        Fnmadd231Ps "fnmadd231ps" = fma(0x66_0f38_bc, 16);
        Fnmadd231Pd "fnmadd231pd" = fma(0x66_0f38_bc, 16).wide();
        Fnmadd231Ss "fnmadd231ss" = fma(0x66_0f38_bd, 4);
        Fnmadd231Sd "fnmadd231sd" = fma(0x66_0f38_bd, 8).wide();
        Fnmsub231Ps "fnmsub231ps" = fma(0x66_0f38_be, 16);
        Fnmsub231Pd "fnmsub231pd" = fma(0x66_0f38_be, 16).wide();
        Fnmsub231Ss "fnmsub231ss" = fma(0x66_0f38_bf, 4);
        Fnmsub231Sd "fnmsub231sd" = fma(0x66_0f38_bf, 8).wide();
    }
}
