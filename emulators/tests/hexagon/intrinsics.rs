//! Evaluating one instruction on values.

use sedge_emulators::hexagon::evaluate;
use sedge_isa::hexagon::Opcode::*;

#[test]
fn operands_are_in_the_order_of_the_syntax() {
    assert_eq!(evaluate(A2_sub, &[3, 5]), Some(vec![0xffff_fffe]));
    assert_eq!(evaluate(M2_dpmpyss_acc_s0, &[1 << 40, -2_i64 as u64, 3]), Some(vec![(1 << 40) - 6]));
    assert_eq!(evaluate(C2_muxii, &[0xfe, 1000, -7_i64 as u64]), Some(vec![0xffff_fff9]));
    assert_eq!(evaluate(C2_cmpgtui, &[9, 8]), Some(vec![0xff]));
    assert_eq!(evaluate(A4_addp_c, &[u64::MAX, 4, 1]), Some(vec![4, 0xff]));
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_eq!(evaluate(A2_add, &[1]), None);
    assert_eq!(evaluate(A2_add, &[1, 2, 3]), None);
    assert_eq!(evaluate(S2_asl_i_r, &[1, 32]), None);
    assert_eq!(evaluate(L2_loadri_io, &[0, 0]), None);
    assert_eq!(evaluate(A2_paddt, &[1, 2, 3]), None);
    assert_eq!(evaluate(A2_tfrcrr, &[0]), None);
}
