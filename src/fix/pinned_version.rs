//! Reads the version of Terraform or OpenTofu that a version manager's file pins for a folder.
//!
//! A team with `1.5.7` in `.terraform-version` runs that version, even if `required_version` allows newer ones. A fix
//! must not write blocks that it cannot read.

use std::path::Path;

use crate::model::Tool;
use crate::source::{Files, decode};

/// How a version manager's file states the version.
#[derive(Clone, Copy)]
enum Format {
    /// The version alone, as tfenv, tofuenv, tenv and tfswitch read it.
    Bare(Tool),
    /// TOML with `version = "1.5.7"`, and perhaps `product = "opentofu"`.
    Tfswitch,
    /// A line for each tool, such as `terraform 1.5.7`.
    Asdf,
    /// TOML with `terraform = "1.5.7"` in a `[tools]` table.
    Mise,
}

/// Where one folder has several of these, the first that names a tool decides for it.
const PIN_FILES: [(&str, Format); 14] = [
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

/// The names under which asdf and mise know the two tools.
const TOOL_NAMES: [(&str, Tool); 4] = [
    ("terraform", Tool::Terraform),
    ("opentofu", Tool::OpenTofu),
    ("aqua:hashicorp/terraform", Tool::Terraform),
    ("aqua:opentofu/opentofu", Tool::OpenTofu),
];

#[derive(Debug, PartialEq, Eq)]
pub struct PinnedVersion {
    pub tool: Tool,
    pub version: Pin,
    /// The name of the file that pins it, for messages.
    pub file: &'static str,
}

/// Which version a version manager is told to use.
#[derive(Debug, PartialEq, Eq)]
pub enum Pin {
    /// One that meets this constraint, which is in the syntax of `required_version`.
    Constraint(String),
    /// The oldest one that `required_version` allows.
    OldestAllowed,
    /// The newest one, or any other choice that names no number.
    Latest,
}

/// For each tool, the nearest pin in the folder or above it, up to the top of its Git repository. The nearest comes
/// first.
pub fn pinned_versions(files: &dyn Files, dir: &Path) -> Vec<PinnedVersion> {
    let real_dir = files.resolve(dir).unwrap_or_else(|_| dir.to_owned());
    let mut pins: Vec<PinnedVersion> = Vec::new();
    for ancestor in real_dir.ancestors() {
        for pin in pins_in_folder(files, ancestor) {
            if !pins.iter().any(|nearer| nearer.tool == pin.tool) {
                pins.push(pin);
            }
        }
        if files.exists(&ancestor.join(".git")) {
            break;
        }
    }
    pins
}

fn pins_in_folder(files: &dyn Files, dir: &Path) -> Vec<PinnedVersion> {
    let mut pins = Vec::new();
    for (file, format) in PIN_FILES {
        let Ok(bytes) = files.read(&dir.join(file)) else { continue };
        let text = decode(&bytes).text;
        for (tool, version) in format.read(&text) {
            pins.push(PinnedVersion { tool, version, file });
        }
    }
    pins
}

impl Format {
    /// The pins in a file of this format. A file that does not parse pins nothing.
    fn read(self, text: &str) -> Vec<(Tool, Pin)> {
        match self {
            Format::Bare(tool) => lines_without_comments(text).take(1).map(|line| (tool, Pin::parse(line))).collect(),
            Format::Tfswitch => read_tfswitch(text).into_iter().collect(),
            Format::Asdf => lines_without_comments(text).filter_map(read_asdf_line).collect(),
            Format::Mise => read_mise(text),
        }
    }
}

fn lines_without_comments(text: &str) -> impl Iterator<Item = &str> {
    let before_comments = text.lines().filter_map(|line| line.split('#').next());
    before_comments.map(str::trim).filter(|line| !line.is_empty())
}

/// Any further versions on the line are only fallbacks.
fn read_asdf_line(line: &str) -> Option<(Tool, Pin)> {
    let mut words = line.split_whitespace();
    let name = words.next()?;
    let version = words.next()?;
    let (_, tool) = TOOL_NAMES.into_iter().find(|(tool_name, _)| *tool_name == name)?;
    Some((tool, Pin::parse(version)))
}

fn read_tfswitch(text: &str) -> Option<(Tool, Pin)> {
    let settings: toml::Table = text.parse().ok()?;
    let version = version_in_toml(settings.get("version")?)?;
    let product = settings.get("product").and_then(toml::Value::as_str);
    let tool = if product == Some("opentofu") { Tool::OpenTofu } else { Tool::Terraform };
    Some((tool, Pin::parse(version)))
}

fn read_mise(text: &str) -> Vec<(Tool, Pin)> {
    let settings: toml::Table = text.parse().unwrap_or_default();
    let Some(tools) = settings.get("tools") else { return Vec::new() };
    let mut pins = Vec::new();
    for (name, tool) in TOOL_NAMES {
        if let Some(version) = tools.get(name).and_then(version_in_toml) {
            pins.push((tool, Pin::parse(version)));
        }
    }
    pins
}

/// Besides a string, mise takes a table with options, and a list whose first entry is the default.
fn version_in_toml(value: &toml::Value) -> Option<&str> {
    match value {
        toml::Value::Array(versions) => version_in_toml(versions.first()?),
        toml::Value::Table(options) => version_in_toml(options.get("version")?),
        _ => value.as_str(),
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
        let pieces = text.split(|character: char| !character.is_ascii_digit());
        let numbers: Vec<&str> = pieces.filter(|digits| !digits.is_empty()).collect();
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
