//! The config inside a saved plan, laid out again as it was on disk.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::source::{Files, Memory};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: String,
}

/// A plan keeps each module call's files in a folder of its own, and lists where they came from.
pub fn unpack_saved(members: &dyn Files) -> Option<Memory> {
    let archive = Path::new("tfconfig");
    let records: Vec<Record> = serde_json::from_slice(&members.read(&archive.join("modules.json")).ok()?).ok()?;
    let mut config = Memory::default();
    for record in &records {
        let folder = archive.join(format!("m-{}", record.key));
        for entry in members.list(&folder).unwrap_or_default() {
            let dir = record.dir.replace('\\', "/");
            config.insert(Path::new(&dir).join(&entry.name), members.read(&folder.join(&entry.name)).ok()?);
        }
    }
    config.insert(".terraform/modules/modules.json", serde_json::json!({ "Modules": records }).to_string());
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
