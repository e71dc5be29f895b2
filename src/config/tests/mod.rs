mod expressions;
mod instances;
mod loading;
mod soundness;

use super::Inputs;
use super::testing::evaluate;
use crate::model::Model;
use crate::value::Value;

fn model_of(files: &[(&str, &str)]) -> Model {
    evaluate(files, &Inputs::default(), None).0.model
}

fn declared<'a>(model: &'a Model, address: &str, argument: &str) -> &'a Value {
    let id = model.find(address).unwrap_or_else(|| panic!("no {address} among {:?}", addresses(model)));
    model[id].declared.as_ref().unwrap().get(argument)
}

fn addresses(model: &Model) -> Vec<&str> {
    model.instances().map(|(_, instance)| instance.address.as_str()).collect()
}

/// Each expression, evaluated beside the given declarations, is shown as the text after it.
#[track_caller]
fn check(declarations: &str, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (expression, want) in cases {
        let main = format!("{declarations}\nresource \"probe\" \"it\" {{\n  value = {expression}\n}}\n");
        let got = declared(&model_of(&[("main.tf", &main)]), "probe.it", "value").to_string();
        if got != *want {
            wrong.push(format!("{expression}\n  gives {got}\n  not   {want}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
