//! `whyplan.toml`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::rule_named;
use crate::analysis::{Annotation, Finding, RuleId};
use crate::catalog::glob;
use crate::cli::Error;
use crate::config::shown;
use crate::source::{Files, Sources, normalize};
use crate::value::strip_keys;

const SETTINGS_FILE: &str = "whyplan.toml";
const SETTINGS_VERSION: i64 = 1;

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
    addresses: FxHashSet<String>,
    /// Those with wildcards.
    address_patterns: Vec<String>,
}

/// One `whyplan.toml`. Its patterns are relative to its own folder.
#[derive(Default)]
pub struct Settings {
    dir: PathBuf,
    exclude: GlobSet,
    ignores: Vec<Ignore>,
    /// Places in `ignores`, by each address of an entry that spells out all of its addresses.
    by_address: FxHashMap<String, Vec<usize>>,
    /// The other entries, by what each of their paths spells out before any wildcard.
    by_path: FxHashMap<PathBuf, Vec<usize>>,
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
        let (dir, exclude) = (path.parent().unwrap_or(path).to_owned(), patterns(&written.exclude)?);
        let mut settings = Settings { dir, exclude, ..Settings::default() };
        written.ignore.into_iter().try_for_each(|ignore| settings.add(ignore))?;
        Ok(settings)
    }

    fn add(&mut self, written: WrittenIgnore) -> Result<(), String> {
        let rule = |name: &String| {
            rule_named(name).ok_or_else(|| format!("`{name}` is not a rule; `whyplan rule` lists them"))
        };
        let (rules, paths) = (written.rules.iter().map(rule).collect::<Result<_, _>>()?, patterns(&written.paths)?);
        let (address_patterns, plain): (Vec<_>, Vec<_>) =
            written.addresses.into_iter().partition(|address| address.contains(['*', '?']));
        let place = self.ignores.len();
        if address_patterns.is_empty() && !plain.is_empty() {
            plain.iter().for_each(|address| self.by_address.entry(address.clone()).or_default().push(place));
        } else {
            let anywhere = written.paths.is_empty().then(PathBuf::new);
            let starts: FxHashSet<PathBuf> = written.paths.iter().map(|it| plain_start(it)).chain(anywhere).collect();
            starts.into_iter().for_each(|start| self.by_path.entry(start).or_default().push(place));
        }
        self.ignores.push(Ignore { rules, paths, addresses: plain.into_iter().collect(), address_patterns });
        Ok(())
    }

    /// The path from this file's folder, with links resolved.
    fn inside(&self, files: &dyn Files, path: &Path) -> Option<PathBuf> {
        let real = files.resolve(path).unwrap_or_else(|_| normalize(path));
        real.strip_prefix(&self.dir).ok().map(Path::to_owned)
    }

    pub fn excludes(&self, files: &dyn Files, path: &Path) -> bool {
        !self.exclude.is_empty() && matches(&self.exclude, self.inside(files, path).as_deref())
    }

    pub fn silences(&self, files: &dyn Files, sources: &Sources, finding: &Finding) -> bool {
        if self.exclude.is_empty() && self.ignores.is_empty() {
            return false;
        }
        let (nobody, mut is_excluded) = ([Annotation::default()], true);
        for annotation in if finding.annotations.is_empty() { &nobody } else { finding.annotations.as_slice() } {
            let path = annotation.span.and_then(|span| self.inside(files, &sources.get(span.file)?.path));
            is_excluded &= matches(&self.exclude, path.as_deref());
            if self.ignores(finding.rule(), path.as_deref(), [&annotation.address, &strip_keys(&annotation.address)]) {
                return true;
            }
        }
        is_excluded
    }

    fn ignores(&self, rule: RuleId, path: Option<&Path>, addresses: [&str; 2]) -> bool {
        let by_address = addresses.iter().filter_map(|&address| self.by_address.get(address));
        let by_path = path.unwrap_or(Path::new("")).ancestors().filter_map(|start| self.by_path.get(start));
        by_address.chain(by_path).flatten().filter_map(|&place| self.ignores.get(place)).any(|ignore| {
            let is_named = |address: &&str| {
                ignore.addresses.contains(*address) || ignore.address_patterns.iter().any(|it| glob(it, address))
            };
            let names_none = ignore.addresses.is_empty() && ignore.address_patterns.is_empty();
            ignore.rules.iter().any(|ignored| ignored.is_none_or(|ignored| ignored == rule))
                && (ignore.paths.is_empty() || matches(&ignore.paths, path))
                && (names_none || addresses.iter().any(is_named))
        })
    }
}

/// A pattern that matches a folder covers all that is in it.
fn matches(patterns: &GlobSet, path: Option<&Path>) -> bool {
    path.is_some_and(|path| path.ancestors().any(|it| patterns.is_match(it)))
}

fn plain_start(pattern: &str) -> PathBuf {
    trimmed(pattern).split('/').take_while(|name| !name.contains(['*', '?', '[', '{', '\\'])).collect()
}

fn trimmed(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_end_matches('/')
}

fn patterns(written: &[String]) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in written {
        set.add(GlobBuilder::new(trimmed(pattern)).literal_separator(true).build().map_err(|error| error.to_string())?);
    }
    set.build().map_err(|error| error.to_string())
}
