//! Whether the user's Terraform can read what a fix writes.

use super::pinned_version::{Pin, PinnedVersion};
use crate::config::Module;
use crate::model::{Model, Tool};

type Version = [u64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Moved,
    ReplaceTriggeredBy,
    /// With `lifecycle { destroy = false }`.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Yes,
    /// Nothing tells the version, or `required_version` allows both older and newer ones.
    Perhaps,
    No,
}

impl Feature {
    fn since(self, tool: Tool) -> Version {
        match (self, tool) {
            (Feature::Moved, _) => [1, 1, 0],
            (Feature::ReplaceTriggeredBy, _) => [1, 2, 0],
            (Feature::Removed, Tool::Terraform) => [1, 7, 0],
            (Feature::Removed, Tool::OpenTofu) => [1, 10, 0],
        }
    }

    pub fn requirement(self) -> &'static str {
        match self {
            Feature::Moved => "`moved` needs Terraform 1.1",
            Feature::ReplaceTriggeredBy => "`replace_triggered_by` needs Terraform 1.2",
            Feature::Removed => "`removed` needs Terraform 1.7 or OpenTofu 1.10",
        }
    }

    /// Those that a root module's Terraform is known to be too old for.
    pub fn unsupported(model: &Model, pins: &[PinnedVersion]) -> Vec<Feature> {
        let mut features = vec![Feature::Moved, Feature::ReplaceTriggeredBy, Feature::Removed];
        features.retain(|it| it.pinned_out(model, pins).is_some() || it.support(model, pins) == Support::No);
        features
    }

    /// Whether a folder that is not evaluated rules it out, by its own `required_version` or a pin.
    pub fn is_ruled_out_in(self, module: &Module, pins: &[PinnedVersion]) -> bool {
        let blocks = module.files.iter().flat_map(|file| &file.blocks).filter(|block| block.kind.text == "terraform");
        let required = blocks.filter_map(|block| block.body.value("required_version")?.as_str());
        let mut constraints: Vec<&str> = required.flat_map(|constraints| constraints.split(',')).collect();
        let mut tool = Tool::Terraform;
        if let Some(pin) = pins.first() {
            tool = pin.tool;
            if let Pin::Constraint(pinned) = &pin.version {
                constraints.extend(pinned.split(','));
            }
        }
        support(constraints, self.since(tool)) == Support::No
    }

    /// The first of the pins that is too old for it.
    pub fn pinned_out<'a>(self, model: &Model, pins: &'a [PinnedVersion]) -> Option<&'a PinnedVersion> {
        pins.iter().find(|pin| self.support_of_pin(model, pin) == Support::No)
    }

    /// The plan's version decides. Without one, the pins and `required_version` do.
    pub fn support(self, model: &Model, pins: &[PinnedVersion]) -> Support {
        let since = self.since(tool(model, pins));
        if let Some(version) = model.plan.as_ref().and_then(|plan| plan.version.as_deref()) {
            return support([version], since);
        }
        let is_pinned_in = !pins.is_empty() && pins.iter().all(|pin| self.support_of_pin(model, pin) == Support::Yes);
        match support(required_versions(model), since) {
            Support::Perhaps if is_pinned_in => Support::Yes,
            support => support,
        }
    }

    fn support_of_pin(self, model: &Model, pin: &PinnedVersion) -> Support {
        let since = self.since(pin.tool);
        match &pin.version {
            Pin::Constraint(constraints) => support(constraints.split(','), since),
            Pin::OldestAllowed if support(required_versions(model), since) == Support::Yes => Support::Yes,
            Pin::OldestAllowed => Support::No,
            Pin::Latest => Support::Perhaps,
        }
    }
}

/// The tool that runs a config. Only OpenTofu reads `.tofu` files.
fn tool(model: &Model, pins: &[PinnedVersion]) -> Tool {
    if let Some(plan) = &model.plan {
        return plan.tool;
    }
    let mut files = model.config.iter().flat_map(|config| config.files.values());
    let has_tofu_file = files.any(|(_, file)| file.path.extension().is_some_and(|extension| extension == "tofu"));
    if has_tofu_file || pins.iter().any(|pin| pin.tool == Tool::OpenTofu) { Tool::OpenTofu } else { Tool::Terraform }
}

fn required_versions(model: &Model) -> impl Iterator<Item = &str> {
    let required = model.config.iter().flat_map(|config| &config.required_version);
    required.flat_map(|constraints| constraints.split(','))
}

fn support<'a>(constraints: impl IntoIterator<Item = &'a str>, since: Version) -> Support {
    let mut support = Support::Perhaps;
    for (lowest, beyond) in constraints.into_iter().filter_map(allowed) {
        if beyond <= since {
            return Support::No;
        } else if lowest >= since {
            support = Support::Yes;
        }
    }
    support
}

/// The lowest version that a constraint allows, and the first one past those it allows.
fn allowed(constraint: &str) -> Option<(Version, Version)> {
    const NEVER: Version = [u64::MAX; 3];
    let (operator, version) = constraint.split_at(constraint.find(|c: char| c.is_ascii_digit())?);
    let numbers = version.trim().split(['-', '+']).next()?.split('.');
    let numbers: Vec<u64> = numbers.map(|number| number.parse::<u32>().ok().map(u64::from)).collect::<Option<_>>()?;
    let exact @ [major, minor, patch] = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let next = [major, minor, patch + 1];
    Some(match operator.trim_end_matches('v').trim() {
        "" | "=" => (exact, next),
        ">=" => (exact, NEVER),
        ">" => (next, NEVER),
        "<" => ([0; 3], exact),
        "<=" => ([0; 3], next),
        "~>" if numbers.len() > 2 => (exact, [major, minor + 1, 0]),
        "~>" => (exact, [major + 1, 0, 0]),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_allow_forbid_or_leave_open() {
        for (constraints, want) in [
            ("1.5.7", Support::No),
            ("~> 1.6.0", Support::No),
            ("~> 0.14", Support::No),
            (">= 1.0, < 1.7", Support::No),
            ("~> 1.6", Support::Perhaps),
            (">= 0.13, != 1.7.0", Support::Perhaps),
            ("<= 1.7", Support::Perhaps),
            ("", Support::Perhaps),
            (">= v1.7.0-beta1", Support::Yes),
            ("= 1.15.5", Support::Yes),
        ] {
            assert_eq!(support(constraints.split(','), [1, 7, 0]), want, "{constraints}");
        }
    }
}
