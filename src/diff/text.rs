//! Diffs of plain text, line by line.

use similar::{Algorithm, DiffOp, DiffTag};

use super::tree::Node;
use super::{Detail, Mark, decode, long_line, shorten};

const CONTEXT_LINES: usize = 2;
/// A longer line is shown by the parts that change, or by its ends if none does.
const LONG_LINE: usize = 200;
/// Finding the shortest diff is quadratic at worst. Past this many lines, all between the shared ends counts as changed.
const MAX_COMPARED_LINES: usize = 6000;

pub fn difference(label: &str, old: &str, new: &str, detail: Detail) -> Node {
    let visible = |text| str::chars(text).filter(|c| !c.is_whitespace());
    let only_whitespace = visible(old).eq(visible(new));
    if only_whitespace && detail == Detail::Compact && decode::is_rewrapped(old, new) {
        return Node::new(Mark::Changed, label, None, None).with_note("the same base64, with other line breaks");
    }
    let node = if !shorten::has_lines(old) && !shorten::has_lines(new) {
        Node::changed(label, shorten::strings(old, new, detail))
    } else if old.lines().eq(new.lines()) && detail == Detail::Compact {
        let note = line_ends(old, new).unwrap_or("the line ends change");
        return Node::new(Mark::Changed, label, None, None).with_note(note);
    } else {
        let mut lines = changed_lines(old, new, detail);
        lines.extend(line_ends(old, new).map(|note| Node::note(note.into())));
        Node::heading(label, lines)
    };
    if only_whitespace { node.with_note("whitespace only") } else { node }
}

/// What a comparison of lines does not show.
fn line_ends(old: &str, new: &str) -> Option<&'static str> {
    match (old.contains("\r\n"), new.contains("\r\n")) {
        (true, false) => Some("the line ends change from CRLF to LF"),
        (false, true) => Some("the line ends change from LF to CRLF"),
        _ if old.ends_with('\n') == new.ends_with('\n') => None,
        _ if new.ends_with('\n') => Some("gains a final line break"),
        _ => Some("loses its final line break"),
    }
}

fn changed_lines(old: &str, new: &str, detail: Detail) -> Vec<Node> {
    let old: Vec<&str> = old.lines().collect();
    let new: Vec<&str> = new.lines().collect();
    let mut nodes = Vec::new();
    let mut shown_to = 0;
    for operation in similar::group_diff_ops(operations(&old, &new), CONTEXT_LINES).into_iter().flatten() {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            nodes.extend(skipped(old.get(shown_to..from.start).unwrap_or_default(), detail));
        }
        if tag != DiffTag::Insert {
            shown_to = from.end;
        }
        let from = old.get(from).unwrap_or_default();
        if tag == DiffTag::Equal {
            nodes.extend(from.iter().map(|line| context(line, detail)));
        } else {
            nodes.extend(replaced(from, new.get(to).unwrap_or_default(), detail));
        }
    }
    nodes.extend(skipped(old.get(shown_to..).unwrap_or_default(), detail));
    nodes
}

/// Unchanged lines that are far from any change.
fn skipped(lines: &[&str], detail: Detail) -> Vec<Node> {
    if lines.len() > 1 && detail == Detail::Compact {
        return vec![Node::note(format!("{} lines unchanged", lines.len()))];
    }
    lines.iter().map(|line| context(line, detail)).collect()
}

fn context(line: &str, detail: Detail) -> Node {
    match detail {
        Detail::Compact => leaf(Mark::Context, &long_line::unchanged(line, LONG_LINE)),
        Detail::Full => leaf(Mark::Context, line),
    }
}

fn replaced(from: &[&str], to: &[&str], detail: Detail) -> Vec<Node> {
    if let ([from], [to]) = (from, to)
        && from.len().min(to.len()) > LONG_LINE
    {
        return vec![Node::changed("", shorten::strings(from, to, detail))];
    }
    let only_whitespace = words(from).eq(words(to));
    let mut nodes = Vec::new();
    for (mark, lines) in [(Mark::Removed, from), (Mark::Added, to)] {
        for line in lines {
            if only_whitespace {
                nodes.push(leaf(mark, &line.replace(' ', "·").replace('\t', "→")));
            } else {
                nodes.push(leaf(mark, &with_trailing_space_shown(line)));
            }
        }
    }
    nodes
}

/// A space after a backslash breaks a script, and cannot be seen.
fn with_trailing_space_shown(line: &str) -> String {
    let text = line.trim_end_matches([' ', '\t']);
    let trailing = line.strip_prefix(text).unwrap_or_default();
    text.to_owned() + &trailing.replace(' ', "·").replace('\t', "→")
}

fn words<'a>(lines: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().flat_map(|line| line.split_whitespace())
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old.iter().skip(head).rev().zip(new.iter().skip(head).rev()).take_while(|(a, b)| a == b).count();
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    if old_len + new_len <= MAX_COMPARED_LINES {
        return similar::capture_diff_slices(Algorithm::Patience, old, new);
    }
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: head },
        DiffOp::Replace { old_index: head, old_len, new_index: head, new_len },
        DiffOp::Equal { old_index: head + old_len, new_index: head + new_len, len: tail },
    ]
}

pub fn whole(mark: Mark, text: &str) -> Vec<Node> {
    text.trim_end().lines().map(|line| leaf(mark, line)).collect()
}

fn leaf(mark: Mark, line: &str) -> Node {
    Node::leaf(mark, "", line.replace('\t', "    "))
}
