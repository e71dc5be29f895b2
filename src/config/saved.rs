//! The config inside a saved plan, laid out again as it was on disk.
//!
//! A saved plan is a zip file. It keeps the files of the call `module.app` in `tfconfig/m-app/`, and lists in
//! `tfconfig/modules.json` which folder each call's files came from.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::source::{Files, Memory};

/// An entry of `modules.json`.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct SavedModule {
    /// The names of the calls, such as `app.db`. Empty for the root module.
    key: String,
    dir: String,
}

/// `members` are the files in the zip. `None` if the list of modules or one of their files cannot be read.
pub fn unpack_saved(members: &dyn Files) -> Option<Memory> {
    let archive = Path::new("tfconfig");
    let manifest = members.read(&archive.join("modules.json")).ok()?;
    let modules: Vec<SavedModule> = serde_json::from_slice(&manifest).ok()?;
    let mut config = Memory::default();
    for module in &modules {
        let folder = archive.join(format!("m-{}", module.key));
        let original_dir = module.dir.replace('\\', "/");
        for entry in members.list(&folder).unwrap_or_default() {
            let bytes = members.read(&folder.join(&entry.name)).ok()?;
            config.insert(Path::new(&original_dir).join(&entry.name), bytes);
        }
    }
    // The loader finds remote modules through the manifest that `terraform init` writes, which has the same form.
    config.insert(".terraform/modules/modules.json", serde_json::json!({ "Modules": modules }).to_string());
    Some(config)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Inputs, Loader, Role};
    use crate::source::Sources;

    #[test]
    fn local_and_remote_modules_are_found() {
        let members = Memory::from_iter([
            (
                "tfconfig/modules.json",
                r#"[{"Key":"","Dir":"."},{"Key":"near","Source":"../near","Dir":"../near"},
                    {"Key":"far","Source":"acme/far/aws","Dir":".terraform/modules/far"}]"#,
            ),
            (
                "tfconfig/m-/main.tf",
                "module \"near\" { source = \"../near\" }\nmodule \"far\" { source = \"acme/far/aws\" }\n",
            ),
            ("tfconfig/m-near/a.tf", "resource \"aws_vpc\" \"a\" {}\n"),
            ("tfconfig/m-far/b.tf", "resource \"aws_vpc\" \"b\" {}\n"),
        ]);
        let (config, sources) = (unpack_saved(&members).unwrap(), Sources::default());
        let model =
            Loader::new(&config, &sources).evaluate(Path::new(""), &Inputs::default(), Role::Root, None).unwrap().model;
        assert!(model.find("module.near.aws_vpc.a").is_some() && model.find("module.far.aws_vpc.b").is_some());
    }
}
