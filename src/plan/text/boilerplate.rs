//! Recognises the fixed text around a plan, such as `Note: You didn't use the -out option to save this plan`.
//!
//! It says nothing about this plan and is dropped. Any other line that is not understood is kept and shown to the user.

use super::opening::split_action_symbol;

/// The commands that can make a plan.
const TOOL_NAMES: [&str; 4] = ["terraform", "tofu", "terragrunt", "tf"];
/// A shell's prompt, such as `(venv) me@host ~/infra $`, is taken to have no more words than this.
const MAX_PROMPT_WORDS: usize = 5;

/// Terraform wraps these at the terminal's width. OpenTofu prints the same ones with its own name.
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

/// The starts of lines that go on with a name or a version. Terraform's come first, then those of Atlantis.
const LINE_STARTS: &[&str] = &[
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
const CI_LINE_STARTS: &[&str] = &[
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

/// What follows each symbol in the legend above the changes.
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

/// Follows Terraform's paragraphs from line to line, since they may be wrapped anywhere.
#[derive(Default)]
pub struct Boilerplate {
    /// What is still to come of the paragraph being read.
    rest_of_paragraph: &'static str,
}

impl Boilerplate {
    /// Whether a line is boilerplate. It must be given the lines outside resources in order, without indentation.
    pub fn accepts(&mut self, text: &str) -> bool {
        let text = text.replace("OpenTofu", "Terraform").replace("tofu apply", "terraform apply");
        self.follow_paragraph(&text)
            || LINE_STARTS.iter().any(|start| text.starts_with(start))
            || is_legend_line(&text)
            || is_ci_line(&text)
            || is_variable_prompt(&text)
            || is_horizontal_rule(&text)
            || is_shell_command(&text)
    }

    /// Whether the line continues the paragraph being read or starts another. Remembers what is left of it.
    fn follow_paragraph(&mut self, text: &str) -> bool {
        let mut rest = self.rest_of_paragraph.strip_prefix(text);
        // A single word is too little to recognise a paragraph by.
        if rest.is_none() && text.contains(' ') {
            rest = PARAGRAPHS.iter().find_map(|paragraph| paragraph.strip_prefix(text));
        }
        self.rest_of_paragraph = rest.unwrap_or_default().trim_ascii_start();
        rest.is_some()
    }
}

fn is_legend_line(text: &str) -> bool {
    let (_, meaning) = split_action_symbol(text);
    LEGEND.contains(&meaning)
}

/// Terraform prints `var.region` on a line of its own before it asks for the value.
fn is_variable_prompt(text: &str) -> bool {
    text.starts_with("var.") && !text.contains(' ')
}

/// Whether a CI system wrote the line. This is asked of every line of every body, so the first character is tested
/// first.
pub fn is_ci_line(text: &str) -> bool {
    text.starts_with(['#', ':', '[']) && CI_LINE_STARTS.iter().any(|start| text.starts_with(start))
}

pub fn is_horizontal_rule(text: &str) -> bool {
    text.len() >= "---".len() && text.chars().all(|character| "-─=~".contains(character))
}

/// Whether the line is a shell's prompt, alone or with the command that made the plan.
fn is_shell_command(text: &str) -> bool {
    let is_bare_prompt = text.ends_with('$') && text.matches(' ').count() <= 1;
    is_bare_prompt || text.starts_with("terraform plan") || is_windows_command(text) || is_unix_command(text)
}

/// Recognises `C:\infra>terraform plan`, which has no space after the prompt.
fn is_windows_command(text: &str) -> bool {
    let Some((_, command)) = text.rsplit_once('>') else { return false };
    command.split(' ').next().is_some_and(is_tool_name)
}

/// Recognises `me@host:~$ terraform plan`, and the `+ terraform plan` that `set -x` prints.
fn is_unix_command(text: &str) -> bool {
    let mut words = text.split(' ');
    let has_prompt =
        words.by_ref().take(MAX_PROMPT_WORDS).any(|word| word.ends_with(['$', '%', '>', '#', '❯']) || word == "+");
    has_prompt && words.any(is_tool_name)
}

fn is_tool_name(word: &str) -> bool {
    TOOL_NAMES.contains(&word.trim_end_matches(".exe"))
}
