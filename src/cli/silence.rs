//! Findings that the user has asked not to see: `whyplan-ignore` comments, and `whyplan.toml`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Error;
use crate::analysis::{Finding, Party, RuleId};
use crate::config::{Evaluated, ParsedFile, shown};
use crate::source::{FileId, Files, Sources, Span, normalize};
use crate::syntax::Block;
use crate::value::strip_keys;

pub const SETTINGS_FILE: &str = "whyplan.toml";
const SETTINGS_VERSION: i64 = 1;

/// The `whyplan-ignore` comments of some files.
#[derive(Default)]
pub struct Comments {
    /// `None` stands for every rule.
    covered: FxHashMap<FileId, Vec<(Span, Option<RuleId>)>>,
    /// Comments that name no rule, which would otherwise do nothing without a word.
    pub mistakes: Vec<String>,
}

impl Comments {
    pub fn of(evaluated: &Evaluated) -> Comments {
        let mut comments = Comments::default();
        evaluated.files().for_each(|file| comments.read(file));
        comments
    }

    pub fn absorb(&mut self, other: Comments) {
        self.covered.extend(other.covered);
    }

    fn read(&mut self, file: &ParsedFile) {
        for (position, &comment) in file.comments.iter().enumerate() {
            let text = file.source.slice(comment).trim_start_matches(['#', '/', '*', ' ', '\t']);
            let Some(rest) = text.strip_prefix("whyplan-ignore") else { continue };
            let (covered, names) = match rest.strip_prefix("-file") {
                Some(names) => (Span { start: 0, end: u32::MAX, ..comment }, names),
                None => (reach(file, position, comment), rest),
            };
            // Whatever follows the last rule is the reason.
            let mut rules = Vec::new();
            for entry in names.trim_start_matches(':').trim_end_matches("*/").split(',') {
                let mut words = entry.split_whitespace();
                rules.push(words.next().and_then(|name| rule_named(name.trim_end_matches([':', ';', '.']))));
                if words.next().is_some() {
                    break;
                }
            }
            if rules.contains(&None) {
                let (path, line) = (shown(&file.source.path), file.source.line_of(comment.start));
                self.mistakes.push(format!(
                    "{path}:{line}: this `whyplan-ignore` names no known rule; `whyplan rule` lists them"
                ));
            }
            self.covered
                .entry(comment.file)
                .or_default()
                .extend(rules.into_iter().flatten().map(|rule| (covered, rule)));
        }
    }

    /// A comment at any one of a finding's places is enough.
    pub fn silences(&self, finding: &Finding) -> bool {
        finding.parties.iter().filter_map(|party| party.span).any(|span| {
            let mut comments = self.covered.get(&span.file).into_iter().flatten();
            comments.any(|(covered, rule)| {
                rule.is_none_or(|rule| rule == finding.rule) && (covered.start..=covered.end).contains(&span.start)
            })
        })
    }
}

/// The inner `None` is `all`.
fn rule_named(name: &str) -> Option<Option<RuleId>> {
    if name == "all" { Some(None) } else { RuleId::from_str(name, false).ok().map(Some) }
}

/// The line of code that a comment is on or above, with the whole of any block or argument that starts there.
fn reach(file: &ParsedFile, position: usize, comment: Span) -> Span {
    let source = &file.source;
    let line_at = |offset: u32| source.line_span(source.line_of(offset)).unwrap_or(comment);
    let mut line = line_at(comment.start);
    if source.slice(Span { end: comment.start, ..line }).trim().is_empty() {
        let skip_blanks = |from: u32| {
            let rest = source.text.get(from as usize..).unwrap_or_default();
            from + (rest.len() - rest.trim_start().len()) as u32
        };
        let mut code = skip_blanks(comment.end);
        for next in file.comments.iter().skip(position + 1) {
            if next.start != code {
                break;
            }
            code = skip_blanks(next.end);
        }
        line = line_at(code);
    }
    let first = file.blocks.partition_point(|block| block.span.end < line.start);
    let end = file.blocks.get(first).and_then(|block| end_of_what_starts_on(block, line));
    Span { end: end.unwrap_or(0).max(line.end), ..line }
}

fn end_of_what_starts_on(block: &Block, line: Span) -> Option<u32> {
    let starts_here = |span: Span| (line.start..=line.end).contains(&span.start).then_some(span.end);
    starts_here(block.span)
        .or_else(|| block.body.attributes.iter().find_map(|attribute| starts_here(attribute.span)))
        .or_else(|| block.body.blocks.iter().find_map(|nested| end_of_what_starts_on(nested, line)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    ignore: Vec<WrittenIgnore>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenIgnore {
    rules: Vec<String>,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    addresses: Vec<String>,
    #[serde(default, rename = "reason")]
    _reason: String,
}

struct Ignore {
    rules: Vec<Option<RuleId>>,
    paths: GlobSet,
    addresses: Vec<String>,
}

/// One `whyplan.toml`. Its patterns are relative to its own folder.
#[derive(Default)]
pub struct Settings {
    dir: PathBuf,
    exclude: GlobSet,
    ignores: Vec<Ignore>,
}

impl Settings {
    /// The nearest file in or above a folder, within its repository.
    pub fn locate(files: &dyn Files, dir: &Path) -> Option<PathBuf> {
        for folder in files.resolve(dir).ok()?.ancestors() {
            if files.exists(&folder.join(SETTINGS_FILE)) {
                return Some(folder.join(SETTINGS_FILE));
            } else if files.exists(&folder.join(".git")) {
                break;
            }
        }
        None
    }

    pub fn read(files: &dyn Files, path: &Path) -> Result<Settings, Error> {
        Settings::parse(files, path).map_err(|reason| Error::Message(format!("{}: {reason}", shown(path))))
    }

    fn parse(files: &dyn Files, path: &Path) -> Result<Settings, String> {
        let source = Sources::default().load(files, path).map_err(|error| error.to_string())?;
        let describe = |error: toml::de::Error| match error.span() {
            Some(span) => format!("line {}: {}", source.line_of(span.start as u32), error.message()),
            None => error.message().to_owned(),
        };
        // A later format may have keys that this one lacks, so the version is looked at first.
        match source.text.parse::<toml::Table>().map_err(describe)?.get("version").and_then(toml::Value::as_integer) {
            Some(SETTINGS_VERSION) => {}
            Some(other) => {
                return Err(format!("it has version {other}, and this whyplan reads version {SETTINGS_VERSION}"));
            }
            None => return Err(format!("it must start with `version = {SETTINGS_VERSION}`")),
        }
        let written: Written = toml::from_str(&source.text).map_err(describe)?;
        let ignore = |written: WrittenIgnore| {
            let rule = |name: &String| {
                rule_named(name).ok_or_else(|| format!("`{name}` is not a rule; `whyplan rule` lists them"))
            };
            let rules = written.rules.iter().map(rule).collect::<Result<_, _>>()?;
            Ok(Ignore { rules, paths: patterns(&written.paths)?, addresses: written.addresses })
        };
        Ok(Settings {
            dir: path.parent().unwrap_or(path).to_owned(),
            exclude: patterns(&written.exclude)?,
            ignores: written.ignore.into_iter().map(ignore).collect::<Result<_, String>>()?,
        })
    }

    /// A pattern that matches a folder covers all that is in it.
    fn matches(&self, patterns: &GlobSet, files: &dyn Files, path: &Path) -> bool {
        let real = || files.resolve(path).unwrap_or_else(|_| normalize(path));
        !patterns.is_empty()
            && real().strip_prefix(&self.dir).is_ok_and(|inside| inside.ancestors().any(|it| patterns.is_match(it)))
    }

    pub fn excludes(&self, files: &dyn Files, path: &Path) -> bool {
        self.matches(&self.exclude, files, path)
    }

    pub fn silences(&self, files: &dyn Files, sources: &Sources, finding: &Finding) -> bool {
        let is_in = |patterns: &GlobSet, party: &Party| {
            party
                .span
                .and_then(|span| sources.get(span.file))
                .is_some_and(|file| self.matches(patterns, files, &file.path))
        };
        let covers = |ignore: &Ignore, party: &Party| {
            let is_named = |pattern: &String| {
                [&party.address, &strip_keys(&party.address)].iter().any(|it| crate::catalog::glob(pattern, it))
            };
            (ignore.paths.is_empty() || is_in(&ignore.paths, party))
                && (ignore.addresses.is_empty() || ignore.addresses.iter().any(is_named))
        };
        let nobody = [Party::default()];
        let parties = if finding.parties.is_empty() { &nobody } else { finding.parties.as_slice() };
        parties.iter().all(|party| is_in(&self.exclude, party))
            || self.ignores.iter().any(|ignore| {
                ignore.rules.iter().any(|rule| rule.is_none_or(|rule| rule == finding.rule))
                    && parties.iter().any(|party| covers(ignore, party))
            })
    }
}

fn patterns(written: &[String]) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in written {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        set.add(GlobBuilder::new(pattern).literal_separator(true).build().map_err(|error| error.to_string())?);
    }
    set.build().map_err(|error| error.to_string())
}
