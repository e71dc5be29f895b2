use super::Operation;
use crate::analysis::{Analysis, sketch};

/// The steps, and then the edges between blocks.
#[track_caller]
fn check(plan: &str, want_steps: &str, want_edges: &[&str]) {
    let model = sketch::model(plan);
    let analysis = Analysis::new(&model);
    let short = |id| model[id].address.as_str().replace("x_y.", "").replace("module.", "");
    let step = |step: Vec<_>| step.into_iter().map(short).collect::<Vec<_>>().join(" ");
    assert_eq!(analysis.order().steps().into_iter().map(step).collect::<Vec<_>>().join(" | "), want_steps);
    let edges = analysis.order().edges().into_iter();
    let name = |ids: &[_]| model[ids[0]].address.name();
    assert_eq!(edges.map(|edge| format!("{} {}", name(&edge.first), name(&edge.then))).collect::<Vec<_>>(), want_edges);
}

#[test]
fn dependents_go_first_and_implied_edges_are_left_out() {
    check("- x_y.a\n- x_y.b needs x_y.a\n- x_y.c needs x_y.a x_y.b\n- x_y.d", "c d | b | a", &["b a", "c b"]);
    check("- x_y.a\n= x_y.b needs x_y.a\n- x_y.c needs x_y.a x_y.b", "c | a", &["c a"]);
}

#[test]
fn instances_of_a_module_do_not_wait_for_each_other() {
    let plan = "- module.m[0].x_y.a\n- module.m[1].x_y.a\n- module.m[0].x_y.b needs module.m.x_y.a";
    check(plan, "m[1].a m[0].b | m[0].a", &["b a"]);
}

#[test]
fn creating_first_puts_a_destroy_after_its_dependents_updates() {
    let plan = "+/- x_y.cert\n~ x_y.listener needs x_y.cert\n- x_y.rule needs x_y.listener";
    check(plan, "rule | cert", &["rule cert"]);
    let model = sketch::model(plan);
    let id = |address| model.find(address).unwrap();
    let (update, destroy) = (Operation::Write(id("x_y.listener")), Operation::Destroy(id("x_y.cert")));
    let analysis = Analysis::new(&model);
    assert!(analysis.order().precedes(update, destroy) && !analysis.order().precedes(destroy, update));
}

#[test]
fn a_cycle_ends_in_one_last_step() {
    let model = sketch::model("- x_y.a needs x_y.b\n- x_y.b needs x_y.a\n- x_y.c needs x_y.a");
    let analysis = Analysis::new(&model);
    assert!(analysis.order().has_cycle());
    assert_eq!(analysis.order().steps().iter().map(Vec::len).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn large_blocks_share_one_edge() {
    let model =
        sketch::model(&(0..3000).map(|n| format!("- x_y.a[{n}]\n- x_y.b[{n}] needs x_y.a\n")).collect::<String>());
    let analysis = Analysis::new(&model);
    assert_eq!(analysis.order().steps().iter().map(Vec::len).collect::<Vec<_>>(), [3000, 3000]);
    assert_eq!(analysis.order().edges().len(), 1);
}
