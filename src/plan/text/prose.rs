//! The standing text around a plan, which says nothing about this plan and is left out.

/// Terraform wraps these at the terminal's width. They are written here as OpenTofu's are once its name is swapped.
const PARAGRAPHS: &[&str] = &[
    "Terraform used the selected providers to generate the following execution plan. Resource actions are indicated with the following symbols:",
    "An execution plan has been generated and is shown below. Resource actions are indicated with the following symbols:",
    "Refreshing Terraform state in-memory prior to plan... The refreshed state will be used to calculate this plan, but will not be persisted to local or remote state storage.",
    "Terraform detected the following changes made outside of Terraform since the last \"terraform apply\" which may have affected this plan:",
    "Terraform detected the following changes made outside of Terraform since the last \"terraform apply\":",
    "Unless you have made equivalent changes to your configuration, or ignored the relevant attributes using ignore_changes, the following plan may include actions to undo or respond to these changes.",
    "This is a refresh-only plan, so Terraform will not take any actions to undo these. If you were expecting these changes then you can apply this plan to record the updated values in the Terraform state without changing any remote objects.",
    "You can apply this plan to save these new output values to the Terraform state, without changing any real infrastructure.",
    "Terraform has compared your real infrastructure against your configuration and found no differences, so no changes are needed.",
    "Terraform has checked that the real remote objects still match the result of your most recent changes, and found no differences.",
    "Either you have not created any objects yet or the existing objects were already deleted outside of Terraform.",
    "Your configuration already matches the changes detected above. If you'd like to update the Terraform state to match, create and apply a refresh-only plan: terraform apply -refresh-only",
    "This means that Terraform did not detect any differences between your configuration and real physical resources that exist. As a result, no actions need to be performed.",
    "Note: You didn't use the -out option to save this plan, so Terraform can't guarantee to take exactly these actions if you run \"terraform apply\" now.",
    "Note: You didn't specify an \"-out\" parameter to save this plan, so Terraform can't guarantee that exactly these actions will be performed if \"terraform apply\" is subsequently run.",
    "To perform exactly these actions, run the following command to apply:",
    "Terraform planned the following actions, but then encountered a problem:",
    "Planning failed. Terraform encountered an error while generating this plan.",
    "Terraform will perform the actions described above. Only 'yes' will be accepted to approve.",
    "Terraform will destroy all your managed infrastructure, as shown above. There is no undo. Only 'yes' will be accepted to confirm.",
    "Terraform will write these changes to the state without modifying any real infrastructure. There is no undo. Only 'yes' will be accepted to confirm.",
    "Terraform has been successfully initialized!",
    "You may now begin working with Terraform. Try running \"terraform plan\" to see any changes that are required for your infrastructure. All Terraform commands should now work.",
    "If you ever set or change modules or backend configuration for Terraform, rerun this command to reinitialize your working directory. If you forget, other commands will detect it and remind you to do so if necessary.",
    "Terraform has created a lock file .terraform.lock.hcl to record the provider selections it made above. Include this file in your version control repository so that Terraform can guarantee to make the same selections by default when you run \"terraform init\" in the future.",
    "Successfully configured the backend \"s3\"! Terraform will automatically use this backend unless the backend configuration changes.",
    "use this backend unless the backend configuration changes.",
    "Running plan in HCP Terraform. Output will stream here. Pressing Ctrl-C will stop streaming the logs, but will not stop the plan running remotely.",
    "Running plan in Terraform Cloud. Output will stream here. Pressing Ctrl-C will stop streaming the logs, but will not stop the plan running remotely.",
    "Preparing the remote plan...",
    "Waiting for the plan to start...",
    "Acquiring state lock. This may take a few moments...",
    "Releasing state lock. This may take a few moments...",
];

/// Lines that go on with a name or a version: Terraform's, then those of Atlantis.
const OPENINGS: &[&str] = &[
    "Terraform v",
    "Terraform will invoke the following action",
    "# Actions to be invoked ",
    "Configuring remote state backend",
    "### Plan Summary",
    "Saved the plan to:",
    "This plan was saved to:",
    "terraform apply \"",
    "tofu apply \"",
    "Enter a value:",
    "Initializing ",
    "Successfully configured the backend",
    "- Finding ",
    "- Installing ",
    "- Installed ",
    "- Reusing previous version",
    "- Using previously-installed",
    "- Downloading plugin",
    "- Checking for available",
    "- terraform.io/builtin/",
    "```",
    "<details",
    "</details",
    "<summary",
    "<br>",
    "* :",
    "* `atlantis ",
    "atlantis apply",
    "atlantis plan",
    "atlantis unlock",
    "**Note: Objects have changed",
];

/// What a CI system writes between a step's own lines.
const RUNNER_OPENINGS: &[&str] = &[
    "##[group]",
    "##[endgroup]",
    "##[debug]",
    "::debug::",
    "::group::",
    "::endgroup::",
    "[command]",
    "[Pipeline]",
    "::set-output ",
];

const LEGEND: [&str; 9] = [
    "create",
    "update in-place",
    "update in-place (current -> planned)",
    "destroy",
    "destroy and then create replacement",
    "create replacement and then destroy",
    "read (data resources)",
    "forget",
    "open (ephemeral resources)",
];

#[derive(Default)]
pub struct Prose {
    /// What is still to come of the paragraph being read.
    expected: &'static str,
}

impl Prose {
    /// Takes each line outside a resource in turn, without its indentation.
    pub fn is_standing_text(&mut self, text: &str) -> bool {
        let text = text.replace("OpenTofu", "Terraform").replace("tofu apply", "terraform apply");
        let starts = PARAGRAPHS.iter().filter(|_| text.contains(' '));
        let rest = std::iter::once(&self.expected).chain(starts).find_map(|known| known.strip_prefix(&text));
        self.expected = rest.unwrap_or_default().trim_ascii_start();
        rest.is_some()
            || OPENINGS.iter().any(|opening| text.starts_with(opening))
            || LEGEND.contains(&super::header::split_symbol(&text).1)
            || is_runner_line(&text)
            || (text.starts_with("var.") && !text.contains(' '))
            || is_rule(&text)
            || is_command(&text)
    }
}

pub fn is_rule(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| "-─=~".contains(character)) && text.len() >= 3
}

/// A shell's prompt with the command that made the plan, or with none.
fn is_command(text: &str) -> bool {
    let is_tool = |word: &str| ["terraform", "tofu", "terragrunt", "tf"].contains(&word.trim_end_matches(".exe"));
    let mut words = text.split(' ');
    let ends_prompt = |word: &str| word.ends_with(['$', '%', '>', '#', '❯']) || word == "+";
    let after_prompt = text.rsplit_once('>').is_some_and(|(_, command)| command.split(' ').next().is_some_and(is_tool));
    after_prompt
        || text.starts_with("terraform plan")
        || (text.ends_with('$') && text.matches(' ').count() <= 1)
        || (words.by_ref().take(5).any(ends_prompt) && words.any(is_tool))
}

pub fn is_runner_line(text: &str) -> bool {
    text.starts_with(['#', ':', '[']) && RUNNER_OPENINGS.iter().any(|opening| text.starts_with(opening))
}
