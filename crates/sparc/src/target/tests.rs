use super::*;

fn target(word_bits: u32) -> Target {
    Target::new(Platform { word_bits, os: rtl::Os::Linux })
}

#[test]
fn the_command_line_has_the_last_word_on_features_but_not_on_the_processor() {
    let command_line = target(64).with_cpu("v9").unwrap().with_features("-vis3,+reserve-g2").unwrap();
    let own =
        Attributes { cpu: Some("niagara4".into()), features: Some("+vis3,-popc".into()), ..<_>::default() };
    let target = command_line.for_function(&own).unwrap();
    assert!(target.supports(Op::Fmaddd) && !target.supports(Op::Lzcnt) && !target.has(Features::POPC));
    assert_eq!(format!("{:?}", target.reserved()), "{%g2, %g6, %g7}");
}

#[test]
fn tuning_follows_the_processor_unless_it_is_named_and_adds_no_instructions() {
    let plain = target(64).with_cpu("ultrasparc3").unwrap();
    let tuned =
        |name: &str| plain.for_function(&Attributes { tune_cpu: Some(name.into()), ..<_>::default() });
    assert_eq!(plain.tuning, Tuning::UltraSparc3);
    assert_eq!(tuned("niagara4"), Ok(Target { tuning: Tuning::Niagara4, ..plain }));
    assert_eq!(
        tuned("pentium").unwrap_err(),
        "unknown processor `pentium`: the choices include v7, f930, v8, leon2, leon3, leon3v7, leon4, leon5, \
         at697f, ut699, gr712rc, gr740, myriad2, v9, ultrasparc, ultrasparc3, niagara, niagara2, niagara3, \
         niagara4, niagara7, m8"
    );
}

#[test]
fn older_processors_lack_instructions() {
    let on = |cpu| target(32).with_cpu(cpu).unwrap();
    assert!(!on("v7").supports(Op::Umul) && on("v8").supports(Op::Umul));
    assert!(!on("v8").supports(Op::Casa) && on("leon4").supports(Op::Casa));
    assert!(on("v8").supports(Op::RdPsr) && !on("v9").supports(Op::RdPsr));
}

#[test]
fn a_chips_workarounds_are_the_notes_that_clang_names_for_it() {
    let with = |list| target(32).with_cpu("leon3").unwrap().with_features(list).unwrap();
    assert_eq!(with("+fix-gr712rc"), with("+fix-tn0009,+fix-tn0011,+fix-tn0012,+fix-tn0013"));
    assert_eq!(with("+fix-ut700"), with("+fix-tn0009,+fix-tn0010,+fix-tn0013"));
}

#[test]
fn a_chips_workarounds_outlast_a_functions_own_processor() {
    let own = Attributes { cpu: Some("leon3".into()), ..<_>::default() };
    let on = |cpu| target(32).with_cpu(cpu).unwrap().for_function(&own).unwrap();
    assert!(!on("ut699").may_emit(Op::Fdivs) && on("at697f").has(Features::FIX_AT697F));
    assert!(on("v7").may_emit(Op::Fsmuld));
}

#[test]
fn the_ut699_has_instructions_that_are_not_emitted() {
    let by_flag = target(32).with_cpu("leon3").unwrap().with_features("+fix-ut699").unwrap();
    for target in [target(32).with_cpu("ut699").unwrap(), by_flag] {
        for op in [Op::Fdivs, Op::Fsqrts, Op::Fsmuld, Op::Swap, Op::Ldstub] {
            assert!(target.supports(op) && !target.may_emit(op), "{op:?}");
        }
        assert!(target.may_emit(Op::Fdivd) && !target.may_emit(Op::Casa));
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    assert_eq!(target(64).with_cpu("leon3").unwrap_err(), "the processor `leon3` cannot run 64-bit code");
    assert_eq!(target(64).with_features("+avx").unwrap_err(), "unknown target feature `avx`");
    assert!(target(32).with_features("+detectroundchange").unwrap_err().contains("`detectroundchange`"));
    assert!(target(32).with_cpu("at697e").unwrap_err().contains("`at697e` needs errata workarounds"));
}
