//! Manual pages, set for a terminal.

use std::io::{self, Write};

use super::page::{BOLD, CYAN, DIM, MAGENTA, PLAIN, Page, width_of};
use crate::render::manual::{CAUSES, RULES, summary};

pub fn index(out: &mut dyn Write, width: usize, color: bool) -> io::Result<()> {
    let mut page = Page::new(out, width, color);
    let column = RULES.iter().chain(CAUSES).map(|(id, _)| id.len()).max().unwrap_or(0) + 4;
    for (title, pages) in [("Rules", RULES), ("Causes, beside two-owners", CAUSES)] {
        page.gap().put(BOLD, title).end();
        for (id, text) in pages {
            page.space(2).put(MAGENTA, id).tab(column).flow(PLAIN, &summary(text)).end();
        }
    }
    page.gap().put(DIM, "`whyplan rule ID` prints a whole page.").end();
    page.flush(true)
}

/// Knows as much Markdown as the pages use: headings, paragraphs, lists, tables, links and fenced code.
pub fn manual_page(out: &mut dyn Write, markdown: &str, width: usize, color: bool) -> io::Result<()> {
    let mut page = Page::new(out, width, color);
    let mut lines = markdown.lines().peekable();
    while let Some(line) = lines.next() {
        if line.trim().is_empty() {
            page.gap();
        } else if line.trim_start().starts_with("```") {
            for code in lines.by_ref().take_while(|line| !line.trim_start().starts_with("```")) {
                page.space(6).put(CYAN, code).end();
            }
        } else if line.starts_with('#') {
            page.put(BOLD, line.trim_start_matches(['#', ' '])).end();
            lines.next_if(|line| line.is_empty());
        } else if line.starts_with('|') {
            let rest = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('|')));
            table(&mut page, rest.skip(1));
        } else {
            let (marker, first) = line.split_at(marker_length(line));
            let continues = |line: &&str| !line.trim().is_empty() && marker_length(line) == 0 && !line.contains("```");
            let rest = std::iter::from_fn(|| lines.next_if(continues));
            let text = [first].into_iter().chain(rest).map(str::trim).collect::<Vec<_>>().join(" ");
            page.space(2).put(PLAIN, marker).flow(PLAIN, &unmarked(&text)).end();
        }
    }
    page.flush(true)
}

/// The length of the `- ` or `1. ` that starts an item of a list, with its indentation.
fn marker_length(line: &str) -> usize {
    let item = line.trim_start();
    let rest =
        item.strip_prefix("- ").or_else(|| item.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". "));
    rest.map_or(0, |rest| line.len() - rest.len())
}

/// Rows are too long for columns, so the other cells of each stand under its first.
fn table<'a>(page: &mut Page, rows: impl Iterator<Item = &'a str>) {
    let cells = |row: &str| row.trim_matches(['|', ' ']).split(" | ").map(|cell| unmarked(cell.trim())).collect();
    let rows: Vec<Vec<String>> = rows.map(cells).collect();
    let first_width = rows.iter().filter_map(|row| row.first()).map(|cell| width_of(cell)).max().unwrap_or(0);
    for (first, rest) in rows.iter().filter_map(|row| row.split_first()) {
        page.space(2).flow(BOLD, first);
        if first_width <= 24 {
            page.tab(first_width + 4).flow(PLAIN, &rest.join(": ")).end();
        } else {
            page.end();
            rest.iter().for_each(|cell| page.paragraph(6, PLAIN, cell));
        }
    }
}

/// Without emphasis and the targets of links.
fn unmarked(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("](")
        && let (Some((head, label)), Some((_, tail))) = (before.rsplit_once('['), after.split_once(')'))
    {
        plain.extend([head, label]);
        rest = tail;
    }
    (plain + rest).replace("**", "")
}
