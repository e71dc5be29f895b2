//! Decides whether the user's Terraform or OpenTofu can read the blocks that a fix writes.
//!
//! Three things give the version: the plan, a version manager's file such as `.terraform-version`, and
//! `required_version`. With `required_version = "~> 1.5.0"`, for example, a fix cannot use a `removed` block.

use std::ops::Range;

use super::pinned_version::{Pin, PinnedVersion};
use crate::config::Module;
use crate::model::{Model, Tool};

/// The major, minor and patch numbers. Arrays compare in that order.
type Version = [u64; 3];

const LOWEST_VERSION: Version = [0; 3];
const BEYOND_EVERY_VERSION: Version = [u64::MAX; 3];

/// A part of the Terraform language that fixes write and older versions reject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Moved,
    ReplaceTriggeredBy,
    /// A `removed` block with `lifecycle { destroy = false }`.
    Removed,
}

/// Whether the version in use has a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Yes,
    /// Nothing gives the version, or the constraints allow both older and newer ones.
    Unknown,
    No,
}

impl Feature {
    const ALL: [Feature; 3] = [Feature::Moved, Feature::ReplaceTriggeredBy, Feature::Removed];

    fn first_version(self, tool: Tool) -> Version {
        match (self, tool) {
            (Feature::Moved, _) => [1, 1, 0],
            (Feature::ReplaceTriggeredBy, _) => [1, 2, 0],
            (Feature::Removed, Tool::Terraform) => [1, 7, 0],
            (Feature::Removed, Tool::OpenTofu) => [1, 10, 0],
        }
    }

    /// The start of a sentence for the user, which names the versions that have the feature.
    pub fn requirement(self) -> &'static str {
        match self {
            Feature::Moved => "`moved` needs Terraform 1.1",
            Feature::ReplaceTriggeredBy => "`replace_triggered_by` needs Terraform 1.2",
            Feature::Removed => "`removed` needs Terraform 1.7 or OpenTofu 1.10",
        }
    }

    /// The features that a root module's Terraform is known to be too old for.
    pub fn unsupported(model: &Model, pins: &[PinnedVersion]) -> Vec<Feature> {
        let mut features = Feature::ALL.to_vec();
        features.retain(|feature| {
            feature.first_too_old_pin(model, pins).is_some() || feature.support(model, pins) == Support::No
        });
        features
    }

    /// Whether a folder that is parsed but not evaluated is too old for the feature, by its own `required_version` or
    /// by its nearest pin.
    pub fn is_ruled_out_in(self, module: &Module, pins: &[PinnedVersion]) -> bool {
        let mut constraints = required_versions_in_source(module);
        let mut tool = Tool::Terraform;
        if let Some(nearest_pin) = pins.first() {
            tool = nearest_pin.tool;
            if let Pin::Constraint(pinned) = &nearest_pin.version {
                constraints.extend(pinned.split(','));
            }
        }
        support_under(constraints, self.first_version(tool)) == Support::No
    }

    /// A pin counts even against a plan from a newer version, since whoever follows the pin must read the config too.
    pub fn first_too_old_pin<'a>(self, model: &Model, pins: &'a [PinnedVersion]) -> Option<&'a PinnedVersion> {
        pins.iter().find(|pin| self.support_by_pin(model, pin) == Support::No)
    }

    /// The version that made the plan decides. Without one, `required_version` does. If that allows both older and
    /// newer versions, pins that are all new enough decide for the feature.
    pub fn support(self, model: &Model, pins: &[PinnedVersion]) -> Support {
        let first_version = self.first_version(tool_in_use(model, pins));
        if let Some(version) = model.plan.as_ref().and_then(|plan| plan.version.as_deref()) {
            return support_under([version], first_version);
        }
        let support = support_under(required_versions(model), first_version);
        let are_pins_new_enough =
            !pins.is_empty() && pins.iter().all(|pin| self.support_by_pin(model, pin) == Support::Yes);
        if support == Support::Unknown && are_pins_new_enough { Support::Yes } else { support }
    }

    fn support_by_pin(self, model: &Model, pin: &PinnedVersion) -> Support {
        let first_version = self.first_version(pin.tool);
        match &pin.version {
            Pin::Constraint(constraints) => support_under(constraints.split(','), first_version),
            // The oldest allowed version has the feature only if every allowed version does.
            Pin::OldestAllowed => match support_under(required_versions(model), first_version) {
                Support::Yes => Support::Yes,
                Support::Unknown | Support::No => Support::No,
            },
            Pin::Latest => Support::Unknown,
        }
    }
}

/// The tool that made the plan. Without a plan it is OpenTofu if that is pinned, or if the config has a `.tofu` file.
fn tool_in_use(model: &Model, pins: &[PinnedVersion]) -> Tool {
    if let Some(plan) = &model.plan {
        return plan.tool;
    }
    let mut files = model.config.iter().flat_map(|config| config.files.values());
    let has_tofu_file = files.any(|(_, file)| file.path.extension().is_some_and(|extension| extension == "tofu"));
    if has_tofu_file || pins.iter().any(|pin| pin.tool == Tool::OpenTofu) { Tool::OpenTofu } else { Tool::Terraform }
}

/// The single constraints, such as `>= 1.3`, in every `required_version` of an evaluated config.
fn required_versions(model: &Model) -> impl Iterator<Item = &str> {
    let required = model.config.iter().flat_map(|config| &config.required_version);
    required.flat_map(|constraints| constraints.split(','))
}

/// The single constraints in the `terraform` blocks of one parsed folder.
fn required_versions_in_source(module: &Module) -> Vec<&str> {
    let blocks = module.files.iter().flat_map(|file| &file.blocks).filter(|block| block.kind.text == "terraform");
    let required = blocks.filter_map(|block| block.body.value("required_version")?.as_str());
    required.flat_map(|constraints| constraints.split(',')).collect()
}

/// Whether the versions that meet all the constraints have a feature that came with `first_version`.
fn support_under<'a>(constraints: impl IntoIterator<Item = &'a str>, first_version: Version) -> Support {
    let mut support = Support::Unknown;
    for allowed in constraints.into_iter().filter_map(allowed_versions) {
        if allowed.end <= first_version {
            return Support::No;
        }
        if allowed.start >= first_version {
            support = Support::Yes;
        }
    }
    support
}

/// The versions that one constraint allows. `None` for `!=`, which sets no bound, and for what is not understood.
fn allowed_versions(constraint: &str) -> Option<Range<Version>> {
    let first_digit = constraint.find(|character: char| character.is_ascii_digit())?;
    let (operator, version_text) = constraint.split_at(first_digit);
    let numbers = version_numbers(version_text)?;
    let version = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let [major, minor, patch] = version;
    let next_patch = [major, minor, patch + 1];
    match operator.trim_end_matches('v').trim() {
        "" | "=" => Some(version..next_patch),
        ">=" => Some(version..BEYOND_EVERY_VERSION),
        ">" => Some(next_patch..BEYOND_EVERY_VERSION),
        "<" => Some(LOWEST_VERSION..version),
        "<=" => Some(LOWEST_VERSION..next_patch),
        // With `~>`, only the last number that is written may grow.
        "~>" if numbers.len() > 2 => Some(version..[major, minor + 1, 0]),
        "~>" => Some(version..[major + 1, 0, 0]),
        _ => None,
    }
}

/// The numbers in a version such as `1.7.0-beta1`. Each must fit 32 bits, so that adding one to it cannot overflow.
fn version_numbers(text: &str) -> Option<Vec<u64>> {
    let without_suffix = text.trim().split(['-', '+']).next()?;
    without_suffix.split('.').map(|number| number.parse::<u32>().ok().map(u64::from)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_allow_forbid_or_leave_unknown() {
        for (constraints, want) in [
            ("1.5.7", Support::No),
            ("~> 1.6.0", Support::No),
            ("~> 0.14", Support::No),
            (">= 1.0, < 1.7", Support::No),
            ("~> 1.6", Support::Unknown),
            (">= 0.13, != 1.7.0", Support::Unknown),
            ("<= 1.7", Support::Unknown),
            ("", Support::Unknown),
            (">= v1.7.0-beta1", Support::Yes),
            ("= 1.15.5", Support::Yes),
        ] {
            assert_eq!(support_under(constraints.split(','), [1, 7, 0]), want, "{constraints}");
        }
    }
}
