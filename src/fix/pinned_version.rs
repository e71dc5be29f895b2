//! The version of Terraform or OpenTofu that a version manager's file pins for a folder.

use std::path::Path;

use crate::model::Tool;
use crate::source::{Files, decode};

#[derive(Clone, Copy)]
enum Format {
    /// The version alone, as tfenv, tofuenv, tenv and tfswitch read it.
    Bare(Tool),
    /// `version = "1.5.7"`.
    Tfswitch,
    /// A line for each tool.
    Asdf,
    /// A `[tools]` table.
    Mise,
}

const FILES: [(&str, Format); 14] = [
    (".terraform-version", Format::Bare(Tool::Terraform)),
    (".opentofu-version", Format::Bare(Tool::OpenTofu)),
    (".tfswitchrc", Format::Bare(Tool::Terraform)),
    (".tfswitch.toml", Format::Tfswitch),
    (".tool-versions", Format::Asdf),
    ("mise.local.toml", Format::Mise),
    (".mise.local.toml", Format::Mise),
    ("mise.toml", Format::Mise),
    (".mise.toml", Format::Mise),
    ("mise/config.toml", Format::Mise),
    (".mise/config.toml", Format::Mise),
    (".config/mise.toml", Format::Mise),
    (".config/mise/config.toml", Format::Mise),
    (".rtx.toml", Format::Mise),
];
const TOOLS: [(&str, Tool); 4] = [
    ("terraform", Tool::Terraform),
    ("opentofu", Tool::OpenTofu),
    ("aqua:hashicorp/terraform", Tool::Terraform),
    ("aqua:opentofu/opentofu", Tool::OpenTofu),
];

#[derive(Debug, PartialEq, Eq)]
pub struct PinnedVersion {
    pub tool: Tool,
    pub version: Pin,
    /// The name of the file that says so.
    pub file: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Pin {
    /// In the form of `required_version`.
    Constraint(String),
    /// The oldest version that `required_version` allows.
    OldestAllowed,
    Latest,
}

/// For each tool, the nearest pin in the folder or above it, up to the top of its repository.
pub fn pinned_versions(files: &dyn Files, dir: &Path) -> Vec<PinnedVersion> {
    let mut pins: Vec<PinnedVersion> = Vec::new();
    for dir in files.resolve(dir).unwrap_or_else(|_| dir.to_owned()).ancestors() {
        for (file, format) in FILES {
            let Ok(bytes) = files.read(&dir.join(file)) else { continue };
            let text = decode(&bytes).text;
            for (tool, version) in versions_in(&text, format) {
                if pins.iter().all(|nearer| nearer.tool != tool) {
                    pins.push(PinnedVersion { tool, version: Pin::parse(&version), file });
                }
            }
        }
        if files.exists(&dir.join(".git")) {
            break;
        }
    }
    pins
}

fn versions_in(text: &str, format: Format) -> Vec<(Tool, String)> {
    let mut lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|it| !it.is_empty());
    let mut versions = Vec::new();
    match format {
        Format::Bare(tool) => versions.extend(lines.next().map(|line| (tool, line.to_owned()))),
        Format::Asdf => {
            for line in lines {
                if let [name, version, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
                    && let Some((_, tool)) = TOOLS.iter().find(|(known, _)| *known == name)
                {
                    versions.push((*tool, version.to_owned()));
                }
            }
        }
        Format::Tfswitch => {
            let settings: toml::Table = text.parse().unwrap_or_default();
            let is_tofu = settings.get("product").and_then(toml::Value::as_str) == Some("opentofu");
            let tool = if is_tofu { Tool::OpenTofu } else { Tool::Terraform };
            versions.extend(settings.get("version").and_then(toml_version).map(|version| (tool, version)));
        }
        Format::Mise => {
            let settings: toml::Table = text.parse().unwrap_or_default();
            for (name, tool) in TOOLS {
                let entry = settings.get("tools").and_then(|tools| tools.get(name));
                versions.extend(entry.and_then(toml_version).map(|version| (tool, version)));
            }
        }
    }
    versions
}

/// mise also takes a table with options, or a list whose first entry is the default.
fn toml_version(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::Array(versions) => toml_version(versions.first()?),
        toml::Value::Table(options) => toml_version(options.get("version")?),
        _ => value.as_str().map(str::to_owned),
    }
}

impl Pin {
    fn parse(text: &str) -> Pin {
        if text == "min-required" {
            return Pin::OldestAllowed;
        }
        if text.starts_with(['<', '>', '=', '~', '!']) {
            return Pin::Constraint(text.to_owned());
        }
        // Fewer than three numbers, as in `1.5` or `latest:^1\.5`, mean the newest version that starts with them.
        let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
        match numbers[..] {
            [] => Pin::Latest,
            [major] => Pin::Constraint(format!("~> {major}.0")),
            [major, minor] => Pin::Constraint(format!("~> {major}.{minor}.0")),
            [major, minor, patch, ..] => Pin::Constraint(format!("{major}.{minor}.{patch}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Memory;

    fn pins(files: &[(&str, &str)]) -> Vec<(Tool, Pin)> {
        let pins = pinned_versions(&Memory::from_iter(files.iter().copied()), Path::new("repo/env"));
        pins.into_iter().map(|pin| (pin.tool, pin.version)).collect()
    }

    #[test]
    fn each_version_manager_is_read() {
        for (file, text, tool, constraint) in [
            (".terraform-version", "\u{feff}# ours\r\nv1.5.7\r\n", Tool::Terraform, "1.5.7"),
            (".terraform-version", "latest:^1\\.6", Tool::Terraform, "~> 1.6.0"),
            (".terraform-version", "~> 1.4", Tool::Terraform, "~> 1.4"),
            (".opentofu-version", "1.8.0-rc1", Tool::OpenTofu, "1.8.0"),
            (".tfswitchrc", "0.14.11\n", Tool::Terraform, "0.14.11"),
            (".tfswitch.toml", "version = \"1.9.0\"\nproduct = \"opentofu\"", Tool::OpenTofu, "1.9.0"),
            (".tool-versions", "terraform-docs 0.16.0\nterraform 1.3.9 1.9.0 # old", Tool::Terraform, "1.3.9"),
            (".config/mise.toml", "[tools]\n\"aqua:hashicorp/terraform\" = \"1.5.7\"", Tool::Terraform, "1.5.7"),
            ("mise.toml", "[tools]\nopentofu = \"1.9\"", Tool::OpenTofu, "~> 1.9.0"),
            (".mise.toml", "[tools]\nterraform = [{ version = \"1\" }]", Tool::Terraform, "~> 1.0"),
        ] {
            assert_eq!(
                pins(&[(&format!("repo/{file}"), text)]),
                [(tool, Pin::Constraint(constraint.into()))],
                "{text}"
            );
        }
    }

    #[test]
    fn the_nearest_file_in_the_repository_wins() {
        let nearest = pins(&[("repo/.terraform-version", "1.5.7"), ("repo/env/.tool-versions", "terraform latest")]);
        assert_eq!(nearest, [(Tool::Terraform, Pin::Latest)]);
        assert_eq!(pins(&[(".terraform-version", "1.5.7"), ("repo/.git/HEAD", "")]), []);
    }
}
