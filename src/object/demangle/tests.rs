use super::demangle;

#[test]
fn names_are_spelt_as_in_their_source() {
    for (symbol, name) in [
        ("_Z5saxpyPfi", "saxpy(float*, int)"),
        ("_ZN12_GLOBAL__N_11kEv.1", "(anonymous namespace)::k() [clone .1]"),
        ("_Z4tileILj256ELb1E3BoxIfEEvPKT1_RS2_", "void tile<256u, true, Box<float> >(Box<float> const*, Box<float>&)"),
        ("_Z1kPU3AS1KfS0_Dv4_DF16_", "k(float const AS1*, float const AS1*, _Float16 __vector(4))"),
        ("_Z1kPFviERA2_A3_iM1AKFivE", "k(void (*)(int), int (&) [2][3], int (A::*)() const)"),
        ("_Z1kIJiRfEJEEvDpOT_DpT0_", "void k<int, float&>(int&&, float&)"),
        ("_ZN1AIiEC2B2v1Ev", "A<int>::A[abi:v1]()"),
        ("_ZNK1AcviEv", "A::operator int() const"),
        ("_ZZ3runvENKUlT_E0_clIfEEDaS_", "auto run()::{lambda(auto:1)#2}::operator()<float>(float) const"),
        ("_Z1kILi2EENSt9enable_ifIXgtT_Lin1EEvE4typeEv", "std::enable_if<(2)>(-1), void>::type k<2>()"),
        ("_Z1kITnSt5arrayIiLm1EEL4Mode3EEvv", "void k<(Mode)3>()"),
    ] {
        assert_eq!(demangle(symbol).as_deref(), Some(name));
    }
}

#[test]
fn other_names_and_those_that_would_take_long_are_left_alone() {
    let doubling =
        String::from_iter((0..30).map(|index| format!("S_IS{0}_S{0}_E", char::from_digit(index, 36).unwrap())));
    let doubling = format!("_Z1k1AIiE{}", doubling.to_uppercase());
    assert!(demangle(&doubling[..9 + 3 * 10]).is_some());
    let (damaged, deep) = (format!("_Z1k{}", "StI".repeat(40)), format!("_Z1k{}i", "P".repeat(9000)));
    for symbol in ["f", "_Z", "_Z9k", "_Z1kS_", "_Z1kIT_EvT_", "_Z1é", &doubling, &damaged, &deep] {
        assert_eq!(demangle(symbol), None, "{symbol}");
    }
}
