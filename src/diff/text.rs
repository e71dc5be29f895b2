//! Diffs of plain text, line by line.

use similar::{Algorithm, DiffOp, DiffTag};

use super::tree::{Node, counted};
use super::{Mark, decode, shorten};

const CONTEXT_LINES: usize = 2;
/// How much is shown of a text that is added or removed whole.
const WHOLE_LINES: usize = 30;
/// Finding the shortest diff is quadratic at worst. Past this many lines, all between the shared ends counts as changed.
const MAX_COMPARED_LINES: usize = 6000;

pub fn difference(label: &str, old: &str, new: &str) -> Node {
    let visible = |text| str::chars(text).filter(|c| !c.is_whitespace());
    let only_whitespace = visible(old).eq(visible(new));
    if only_whitespace && decode::is_rewrapped(old, new) {
        return Node::new(Mark::Changed, label, None, None).with_note("the same base64, with other line breaks");
    }
    let is_prose = |text: &str| shorten::has_lines(text) && !shorten::is_blob(text);
    let node = if !is_prose(old) && !is_prose(new) {
        Node::changed(label, shorten::strings(old, new))
    } else if old.lines().eq(new.lines()) {
        let note = match (old.contains("\r\n"), new.contains("\r\n")) {
            (true, false) => "only the line ends change, from CRLF to LF",
            (false, true) => "only the line ends change, from LF to CRLF",
            _ if old.ends_with('\n') == new.ends_with('\n') => "only the line ends change",
            _ if new.ends_with('\n') => "only gains a final line break",
            _ => "only loses its final line break",
        };
        return Node::new(Mark::Changed, label, None, None).with_note(note);
    } else {
        Node::heading(label, changed_lines(old, new))
    };
    if only_whitespace { node.with_note("whitespace only") } else { node }
}

fn changed_lines(old: &str, new: &str) -> Vec<Node> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let (mut nodes, mut shown_to) = (Vec::new(), 0);
    let skipped = |lines: Option<&[&str]>| match lines.unwrap_or_default() {
        few @ ([] | [_]) => few.iter().map(|line| leaf(Mark::Context, line)).collect(),
        many => vec![Node::note(format!("{} lines unchanged", many.len()))],
    };
    for operation in similar::group_diff_ops(operations(&old, &new), CONTEXT_LINES).into_iter().flatten() {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            nodes.extend(skipped(old.get(shown_to..from.start)));
        }
        shown_to = if tag == DiffTag::Insert { shown_to } else { from.end };
        let (from, to) = (old.get(from).unwrap_or_default(), new.get(to).unwrap_or_default());
        match (tag, from, to) {
            (DiffTag::Equal, ..) => nodes.extend(from.iter().map(|line| leaf(Mark::Context, line))),
            (_, [from], [to]) if shorten::is_long_line(from) && shorten::is_long_line(to) => {
                nodes.push(Node::changed("", shorten::strings(from, to)));
            }
            _ => {
                let reveal = words(from).eq(words(to));
                for (mark, lines) in [(Mark::Removed, from), (Mark::Added, to)] {
                    nodes.extend(lines.iter().map(|line| match reveal {
                        true => leaf(mark, &line.replace(' ', "·").replace('\t', "→")),
                        false => leaf(mark, line),
                    }));
                }
            }
        }
    }
    nodes.extend(skipped(old.get(shown_to..)));
    nodes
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
    let mut lines = text.trim_end().lines();
    let mut nodes: Vec<Node> = lines.by_ref().take(WHOLE_LINES).map(|line| leaf(mark, line)).collect();
    let more = lines.count();
    nodes.extend((more > 0).then(|| Node::note(counted(more, "more line"))));
    nodes
}

fn leaf(mark: Mark, line: &str) -> Node {
    Node::leaf(mark, "", shorten::line(&line.replace('\t', "    ")))
}
