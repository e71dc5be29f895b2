//! The edits that fixers make. New code needs no indentation or alignment, and its line ends are plain `\n`.

use std::ops::Range;

use super::intent::{Change, Edit, Fix};
use super::patch::surroundings;
use super::site::Site;
use super::splice::Splice;
use super::version::Feature;
use crate::source::Span;
use crate::syntax::{Block, Body, Expr, ExprKind, is_identifier};

/// A string as an HCL literal.
pub fn literal(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>().replace("${", "$${").replace("%{", "%%{"))
}

/// A string as a key in `{ key = value }`.
pub fn object_key(text: &str) -> String {
    if is_identifier(text) && text != "for" { text.to_owned() } else { literal(text) }
}

impl Fix {
    /// A comment inside the span moves to the line above, unless some new text of this fix holds it.
    pub fn replace(&mut self, site: Site, span: Span, text: impl Into<String>) {
        self.splice(site, span, span.range(), text.into());
    }

    /// Like [`Fix::replace`], for an expression whose new text holds whatever else changes in its block.
    pub fn replace_sharing_block(&mut self, site: Site, span: Span, text: impl Into<String>) {
        let first_edit = self.edits.len();
        self.replace(site, span, text);
        self.edits.iter_mut().skip(first_edit).for_each(|edit| edit.shares_block = true);
    }

    fn splice(&mut self, site: Site, in_file_of: Span, range: Range<usize>, text: String) {
        let Some(file) = site.module.file(in_file_of.file) else {
            return self.refuse("The code to change is not in this module.");
        };
        let is_inside_block = range.start < site.block.span.range().end && site.block.span.range().start < range.end;
        if file.is_override() || (is_inside_block && site.module.is_overridden(&site.name())) {
            self.refuse(format!("An override file changes `{}`, so both places must change together.", site.name()));
        }
        let blocks_up_to = |offset: usize| file.blocks.partition_point(|block| block.span.range().start <= offset);
        self.edits.push(Edit {
            file: file.source.clone(),
            // New code below a block belongs to it, even where the next block starts on that very line.
            block: blocks_up_to(in_file_of.range().start),
            shares_block: false,
            surroundings: surroundings(file, blocks_up_to(range.start)),
            splice: Splice { range, text },
            module: site.call,
            is_installed: site.module.is_installed(),
            needs: None,
        });
    }

    /// Removes an attribute or a block, with its lines if nothing else is on them. Comments stay.
    pub fn remove(&mut self, site: Site, span: Span) {
        let (before, after) = around(site, span);
        let (indent, rest) = (before.len() - before.trim_end().len(), after.len() - after.trim_start().len());
        let range = span.range();
        let start = if before.trim().is_empty() || after.trim() == "}" { range.start - indent } else { range.start };
        self.splice(site, span, start..range.end + rest, String::new());
    }

    /// Removes a local, and its `locals` block if that holds nothing else.
    pub fn remove_local(&mut self, site: Site) {
        match site.local {
            Some(local) if site.block.body.attributes.len() > 1 => self.remove(site, local.span),
            _ => self.remove(site, site.block.span),
        }
    }

    /// Sets an argument of the site's block or of a block nested in it.
    pub fn set_argument(&mut self, site: Site, body: &Body, name: &str, value: &str) {
        let line = format!("{name} = {value}\n");
        match (body.attribute(name), body.attributes.last()) {
            (Some(attribute), _) => self.replace(site, attribute.value.span, value),
            (None, Some(last)) if !is_on_one_line(site, body) => self.insert_below(site, last.span, line),
            (None, _) => self.append(site, body, line),
        }
    }

    /// Adds a block at the end of a body.
    pub fn add_nested_block(&mut self, site: Site, body: &Body, block: &str) {
        self.append(site, body, format!("\n{}\n", block.trim_end()));
    }

    fn append(&mut self, site: Site, body: &Body, lines: String) {
        let Range { start: open, end } = body.span.range();
        let close = Span { start: body.span.end.saturating_sub(1), ..body.span };
        let mut at = close.range().start - around(site, close).0.len();
        if is_on_one_line(site, body) {
            let inside = site.text(body.span).get(1..end - open - 1).unwrap_or_default();
            at = close.range().start;
            if !inside.trim().is_empty() {
                self.splice(site, close, open + 1..at - inside.trim_start().len(), "\n".to_owned());
            }
            self.splice(site, close, open + 1 + inside.trim_end().len()..at, "\n".to_owned());
        } else if !around(site, close).0.trim().is_empty() {
            return self.refuse("The block's closing brace does not stand on a line of its own.");
        }
        self.splice(site, close, at..at, lines);
    }

    fn insert_below(&mut self, site: Site, span: Span, lines: String) {
        let rest = around(site, span).1;
        let at = span.range().end + rest.len();
        if !rest.ends_with('\n') {
            self.splice(site, span, at..at, "\n".to_owned());
        }
        self.splice(site, span, at..at, lines);
    }

    /// Adds top-level blocks below the site's block.
    pub fn add_after(&mut self, site: Site, blocks: &str) {
        self.insert_below(site, site.block.span, format!("\n{}\n", blocks.trim_end()));
    }

    /// Adds top-level blocks above the site's block and the comment that introduces it.
    pub fn add_before(&mut self, site: Site, blocks: &str) {
        let span = site.block.span;
        let mut at = span.range().start - around(site, span).0.len();
        let comments = site.module.file(span.file).map_or(&[][..], |file| &file.comments);
        for comment in comments.iter().take(comments.partition_point(|comment| comment.start <= span.start)).rev() {
            let (before, after) = around(site, *comment);
            if !before.trim().is_empty() || comment.range().end + after.len() != at {
                break;
            }
            at = comment.range().start - before.len();
        }
        self.splice(site, span, at..at, format!("\n{}\n\n", blocks.trim_end()));
    }

    /// Adds items to `ignore_changes` or `replace_triggered_by`, and makes the list or the `lifecycle` block if need be.
    pub fn add_to_lifecycle(&mut self, site: Site, argument: &str, items: &[String]) {
        let (first_edit, items) = (self.edits.len(), items.join(", "));
        let lifecycle: Option<&Block> = site.block.body.blocks_of("lifecycle").next();
        match (lifecycle, lifecycle.and_then(|block| block.body.value(argument))) {
            (None, _) => {
                self.add_nested_block(site, &site.block.body, &format!("lifecycle {{\n{argument} = [{items}]\n}}"))
            }
            (Some(block), None) => self.set_argument(site, &block.body, argument, &format!("[{items}]")),
            (_, Some(list)) => self.extend_list(site, list, &items),
        }
        self.declare(site, Change::Sets(format!("lifecycle.{argument}").into()));
        if argument == "replace_triggered_by" {
            self.mark_needs(first_edit, Feature::ReplaceTriggeredBy, Vec::new());
        }
    }

    /// A list with an item on each line gets another line.
    fn extend_list(&mut self, site: Site, list: &Expr, items: &str) {
        let ExprKind::Tuple(present) = &list.kind else { return self.refuse("The list to add to is not written out.") };
        let Some(last) = present.last().map(|last| last.span) else {
            return self.replace(site, list.span, format!("[{items}]"));
        };
        let (end, rest) = (Span { start: last.end, ..last }, around(site, last).1);
        if list.span.range().end <= last.range().end + rest.len() {
            return self.replace(site, end, format!(", {items}"));
        } else if !rest.trim_start().starts_with(',') {
            self.replace(site, end, ",");
        }
        self.insert_below(site, last, format!("{items},\n"));
    }

    fn mark_needs(&mut self, first_edit: usize, feature: Feature, commands: Vec<String>) {
        for edit in self.edits.iter_mut().skip(first_edit) {
            edit.needs = Some((feature, commands.clone()));
        }
    }

    /// Writes a `moved` block below the site. The addresses are whole, as in a plan, and lie in the site's module or below.
    pub fn moved(&mut self, site: Site, from: &str, to: &str) {
        let first_edit = self.edits.len();
        self.add_after(site, &format!("moved {{\nfrom = {}\nto = {}\n}}", relative(site, from), relative(site, to)));
        self.moves.push((from.into(), to.into()));
        self.mark_needs(
            first_edit,
            Feature::Moved,
            vec![format!("terraform state mv {} {}", shell_quoted(from), shell_quoted(to))],
        );
    }

    /// Writes a `removed` block below the site, which drops a resource from the state and leaves the real object alone.
    /// `block` is its name in the site's module, such as `aws_iam_policy_attachment.old`.
    pub fn forget(&mut self, site: Site, block: &str) {
        let (first_edit, model) = (self.edits.len(), site.cx.model);
        self.add_after(site, &format!("removed {{\nfrom = {block}\n\nlifecycle {{\ndestroy = false\n}}\n}}"));
        let instances = model.of_block(&site.symbol(block)).iter();
        let mut commands: Vec<String> = instances
            .map(|&id| {
                format!("terraform state rm {}", shell_quoted(model[id].address.with_key(Default::default()).as_str()))
            })
            .collect();
        commands.dedup();
        self.mark_needs(first_edit, Feature::Removed, commands);
    }

    /// A name that nothing in the module has or had. `kind` is a resource type, `local`, `var` or `output`.
    pub fn fresh_name(&mut self, site: Site, kind: &str, wish: &str) -> String {
        let words = wish.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
        let stem =
            Some(words.collect::<Vec<_>>().join("_")).filter(|stem| is_identifier(stem)).unwrap_or("this".into());
        let is_taken = |name: &String| {
            let name = format!("{kind}.{name}");
            let (symbol, model) = (site.symbol(&name), site.cx.this_run);
            self.new_names.contains(symbol.as_str())
                || model.graph.find(&symbol).is_some()
                || !model.of_block(&symbol).is_empty()
                || !site.uses(&name).is_empty()
        };
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        let name = names.find(|name| !is_taken(name)).unwrap_or_default();
        self.new_names.insert(site.symbol(&format!("{kind}.{name}")).into());
        name
    }

    /// Points every reference to `old` at `new`, but for those in the site's own block and in `moved` blocks.
    pub fn rename_references(&mut self, site: Site, old: &str, new: &str) {
        for found in site.uses(old) {
            if found.site.block.span != site.block.span && found.site.block.kind.text != "moved" {
                self.replace_sharing_block(found.site, found.head, new);
                self.declare(found.site, Change::Respells(found.head));
            }
        }
    }
}

/// What shares a line with the span: before it, and after it with the line end.
fn around<'a>(site: Site<'a>, span: Span) -> (&'a str, &'a str) {
    let Some(file) = site.file(span) else { return ("", "") };
    let part = |range: Range<usize>| file.text.get(range).unwrap_or_default();
    let Range { start, end } = span.range();
    (part(file.line_around(span.start).start..start), part(end..file.line_around(span.end).end))
}

/// A block in the one-line form, whose one argument may still run over several lines.
fn is_on_one_line(site: Site, body: &Body) -> bool {
    let first = body.attributes.first().map_or(body.span.end, |attribute| attribute.span.start);
    !site.text(Span { end: first, ..body.span }).contains('\n')
}

/// An address without the modules that enclose the site.
fn relative<'a>(site: Site, address: &'a str) -> &'a str {
    let Some(call) = site.call else { return address };
    let module = &site.cx.model.graph[call].symbol;
    let ends = address.match_indices('.').filter_map(|(at, _)| Some((address.get(..at)?, address.get(at + 1..)?)));
    ends.into_iter().find(|(prefix, _)| crate::value::strip_keys(prefix) == *module).map_or(address, |(_, rest)| rest)
}

/// An address as one word for a POSIX shell.
pub fn shell_quoted(address: &str) -> String {
    format!("'{}'", address.replace('\'', r"'\''"))
}
