//! Recognises a secret that is also, by chance, part of a name in the config.
//!
//! If a password is `postgres`, printing `aws_db_instance.(sensitive value)` would hide nothing from anyone who can
//! read the config, and would show them what the password is. So such names are printed as they are.

use std::ops::Range;

use super::looks::is_ordinary;

/// How many bytes are read on each side of a match, so that a long text with many matches stays linear.
const MAX_CONTEXT: usize = 256;
const CONFIG_FILE_ENDINGS: [&str; 4] = [".tf", ".tofu", ".tfvars", ".tf.json"];
const BLOCK_HEADER_STARTS: [&str; 5] = ["resource \"", "data \"", "module \"", "variable \"", "output \""];

/// Whether a range holds ordinary words that are part of a config file's path, a block's header or an address.
pub fn is_in_config_name(text: &str, range: &Range<usize>) -> bool {
    let matched = text.get(range.clone()).unwrap_or_default();
    if !matched.chars().all(is_name_character) || !is_ordinary(matched) {
        return false;
    }
    let context_start = text.ceil_char_boundary(range.start.saturating_sub(MAX_CONTEXT));
    let context_end = text.floor_char_boundary(range.end + MAX_CONTEXT);
    let before = text.get(context_start..range.start).unwrap_or_default();
    let after = text.get(range.end..context_end).unwrap_or_default();
    starts_with_rest_of_config_path(after) || ends_in_block_header(before) || ends_in_address(before)
}

fn starts_with_rest_of_config_path(text: &str) -> bool {
    let rest_of_path = text.split(|c| !is_name_character(c) && c != '/' && c != '.').next().unwrap_or_default();
    CONFIG_FILE_ENDINGS.iter().any(|ending| rest_of_path.ends_with(ending))
}

fn ends_in_block_header(text: &str) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    BLOCK_HEADER_STARTS.iter().any(|start| last_line.starts_with(start)) && !last_line.contains('{')
}

/// Whether the text stops inside the name of an address, as `module.` and `aws_db_instance.main_` do.
fn ends_in_address(text: &str) -> bool {
    let Some(before_dot) = text.trim_end_matches(is_name_character).strip_suffix('.') else { return false };
    let qualifier = before_dot.rsplit(|c| !is_name_character(c)).next().unwrap_or_default();
    let looks_like_resource_type = qualifier.contains('_') && !qualifier.contains(char::is_uppercase);
    matches!(qualifier, "module" | "var" | "local" | "output") || looks_like_resource_type
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
