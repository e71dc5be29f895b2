//! Removes what terminals, browsers and Windows consoles add to Terraform's text, before any line of it is read.

use std::borrow::Cow;

use super::wrapping;

const ESCAPE: char = '\x1b';
const BELL: char = '\x07';
const NO_BREAK_SPACE: char = '\u{a0}';
/// Jenkins hides notes in its console log behind the escape for invisible text. Each runs up to the next escape.
const JENKINS_NOTE: &str = "\x1b[8mha:";

/// The characters of the box around an error, each with its spellings in a console that uses code page 437 or 1252.
const BORDERS: [(char, [&str; 3]); 5] = [
    ('│', ["│", "Γöé", "â”‚"]),
    ('╷', ["╷", "Γò╖", "â•·"]),
    ('╵', ["╵", "Γò╡", "â•µ"]),
    ('─', ["─", "ΓöÇ", "â”€"]),
    ('├', ["├", "Γö£", "â”œ"]),
];

/// The text without terminal escapes, and with one spelling for box borders and spaces. Clean text is not copied.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut text = without_escapes(text);
    if text.is_ascii() {
        return text;
    }
    // Files that were joined together each bring their byte order mark.
    if text.contains("\n\u{feff}") {
        text = text.replace("\n\u{feff}", "\n").into();
    }
    if text.contains(NO_BREAK_SPACE) {
        text = with_plain_spaces(&text).into();
    }
    if BORDERS.iter().any(|(_, [_, dos, windows])| text.contains(dos) || text.contains(windows)) {
        text = text.split_inclusive('\n').map(with_plain_border).collect::<String>().into();
    }
    text
}

fn without_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    // Each piece is stripped by itself, so that an escape that is never closed cannot hide the rest of the plan.
    // The bell closes the escape that Buildkite puts before each line, which a terminal would leave open.
    for piece in text.split_inclusive(['\n', '\r', BELL]) {
        if !piece.contains(ESCAPE) {
            plain.push_str(piece);
            continue;
        }
        let (content, line_end) = piece.split_at(piece.trim_end_matches(['\n', '\r']).len());
        plain.extend(anstream::adapter::strip_str(&without_jenkins_notes(content)));
        plain.push_str(line_end);
    }
    plain.into()
}

fn without_jenkins_notes(line: &str) -> Cow<'_, str> {
    let Some((before, notes)) = line.split_once(JENKINS_NOTE) else { return line.into() };
    let mut visible = before.to_owned();
    for note in notes.split(JENKINS_NOTE) {
        visible.push_str(note.trim_start_matches(|character| character != ESCAPE));
    }
    visible.into()
}

/// Text that was copied from a browser has no-break spaces. Inside a value they may be real, so there they are kept,
/// unless they also stand where Terraform never puts one: in the indentation, or after a header's `#`.
fn with_plain_spaces(text: &str) -> String {
    let is_indented_with_them = text.contains("\n\u{a0}") || text.contains("\n \u{a0}");
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let may_hold_value = line.starts_with("    ") || line.contains('"');
        let is_header_with_them = line.starts_with("  #\u{a0}");
        if may_hold_value && !is_indented_with_them && !is_header_with_them {
            plain.push_str(line);
        } else {
            plain.push_str(&line.replace(NO_BREAK_SPACE, " "));
        }
    }
    plain
}

/// Spells the border at the start of a line, after any prefix of a log, as Terraform does. The rest is left as it is.
fn with_plain_border(line: &str) -> Cow<'_, str> {
    if line.is_ascii() {
        return line.into();
    }
    let content = line.trim_end_matches(['\n', '\r']);
    let Some(prefix) = content.strip_suffix(wrapping::parse(content).text) else { return line.into() };
    let mut plain = prefix.to_owned();
    let mut rest = line.strip_prefix(prefix).unwrap_or_default();
    while let Some((character, after)) = strip_border_or_space(rest) {
        plain.push(character);
        rest = after;
    }
    (plain + rest).into()
}

fn strip_border_or_space(text: &str) -> Option<(char, &str)> {
    for (border, spellings) in BORDERS {
        if let Some(rest) = spellings.iter().find_map(|spelling| text.strip_prefix(spelling)) {
            return Some((border, rest));
        }
    }
    Some((' ', text.strip_prefix(' ')?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::clean;

    #[test]
    fn an_escape_that_is_never_closed_ends_with_its_line() {
        assert_eq!(clean("a\x1b]0;title\nb\x1bPx\r\nc\x1b_bk;t=1\x07d\x1b[\ne"), "a\nb\r\ncd\ne");
    }

    #[test]
    fn only_a_border_is_respelled() {
        assert_eq!(clean("03:04:05 Γöé   Γö£ΓöÇΓöÇ\r\nâ”‚ a = \"Γöé\""), "03:04:05 │   ├──\r\n│ a = \"Γöé\"");
    }

    #[test]
    fn no_break_spaces_are_kept_only_in_a_value() {
        let text = "  #\u{a0}a.b[\"c\"]\u{a0}will be created\n    d = \"e\u{a0}f\"";
        assert_eq!(clean(text), "  # a.b[\"c\"] will be created\n    d = \"e\u{a0}f\"");
    }

    proptest! {
        #[test]
        fn no_escape_and_every_line_is_left(text in "[\x1b\x07\n\\[\\]PX_m0;é│\u{9c}\u{90}😀]{0,24}") {
            let cleaned = clean(&text);
            prop_assert!(!cleaned.contains('\x1b'));
            prop_assert_eq!(cleaned.matches('\n').count(), text.matches('\n').count());
        }
    }
}
