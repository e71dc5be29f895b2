//! The open documents, and what the last check found in them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::protocol::{ActionParams, Range, path_of, uri_of};
use crate::cli::Error;
use crate::cli::variables::VariableArgs;
use crate::driver::{Driver, FixDisplay};
use crate::render::{distinct, printable};
use crate::report::{Finding, FixLevel, Location, Region, RuleId, Severity};
use crate::source::{Disk, Files, Overlay, Sources, decode, normalize};

struct Document {
    /// As the editor spells it.
    uri: String,
    text: String,
}

#[derive(Default)]
pub struct Workspace {
    documents: BTreeMap<PathBuf, Document>,
    findings: Vec<Finding>,
    /// The lines of each file that a finding points at or edits, by the name that the report gives it.
    lines: BTreeMap<String, Vec<String>>,
    /// The files that have diagnostics in the editor now.
    flagged: BTreeSet<String>,
}

impl Workspace {
    /// Opens, changes or, without a text, closes a document. Says whether it is a file.
    pub fn set(&mut self, uri: &str, text: Option<&str>) -> bool {
        let Some(path) = path_of(uri).map(|path| normalize(&path)) else { return false };
        match text {
            Some(text) => self.documents.insert(path, Document { uri: uri.into(), text: text.into() }),
            None => self.documents.remove(&path),
        };
        true
    }

    /// Checks the folder of every open document together, since one may be a module of another.
    pub fn check(&mut self, variables: &VariableArgs, min_severity: Severity) -> Result<(), Error> {
        self.findings.clear();
        self.lines.clear();
        let mut files = Overlay::new(&Disk);
        self.documents.iter().for_each(|(path, document)| files.insert(path, document.text.as_str()));
        let open: Vec<PathBuf> = self.documents.keys().filter(|path| is_config(path)).cloned().collect();
        if open.is_empty() {
            return Ok(());
        }
        let sources = Sources::default();
        let current_dir = std::env::current_dir().unwrap_or_default();
        let driver = Driver::new(&files, &sources, variables.inputs(), &current_dir);
        let display = FixDisplay { lowest_severity: min_severity, includes_edits: true };
        self.findings = driver.check(&open, display, &|_, _| {})?.findings;
        self.findings.retain(|finding| finding.severity >= min_severity);
        for finding in &self.findings {
            let places = finding.locations.iter().filter_map(|location| location.file.as_ref());
            for file in places.chain(finding.edits.iter().map(|edit| &edit.file)) {
                self.lines.entry(file.clone()).or_insert_with(|| {
                    let bytes = files.read(Path::new(file)).unwrap_or_default();
                    decode(&bytes).text.split('\n').map(String::from).collect()
                });
            }
        }
        Ok(())
    }

    /// The parameters of one notification for each file that has findings, or had them.
    pub fn diagnostics(&mut self) -> Vec<Value> {
        let open = self.documents.values().map(|document| document.uri.clone());
        let mut files: BTreeMap<String, Vec<Value>> =
            std::mem::take(&mut self.flagged).into_iter().chain(open).map(|uri| (uri, Vec::new())).collect();
        for finding in &self.findings {
            for (uri, diagnostic) in self.diagnostics_of(finding) {
                files.entry(uri).or_default().push(diagnostic);
            }
        }
        self.flagged = files.iter().filter(|(_, found)| !found.is_empty()).map(|(uri, _)| uri.clone()).collect();
        files.into_iter().map(|(uri, diagnostics)| json!({"uri": uri, "diagnostics": diagnostics})).collect()
    }

    /// One for each annotation, so that the finding shows wherever one is typing. The first annotation's is the loud one.
    fn diagnostics_of(&self, finding: &Finding) -> Vec<(String, Value)> {
        let places = self.places(finding);
        let diagnostic = |(index, (uri, range, _)): (usize, &(String, Range, &Location))| {
            let others = places.iter().enumerate().filter(|(other, _)| *other != index);
            let related = others.map(|(_, (uri, range, annotation))| {
                let message = format!("{} {}", annotation.address, annotation.label);
                json!({"location": {"uri": uri, "range": range}, "message": printable(message.trim())})
            });
            let severity = match finding.severity {
                Severity::Note => 4,
                _ if index > 0 => 3,
                Severity::Warning => 2,
                Severity::Error => 1,
            };
            let diagnostic = json!({
                "range": range,
                "severity": severity,
                "code": finding.rule,
                "source": "whyplan",
                "message": printable(format!("{}\n{}", finding.message, finding.help).trim_end()),
                "relatedInformation": related.collect::<Vec<_>>(),
            });
            (uri.clone(), diagnostic)
        };
        places.iter().enumerate().map(diagnostic).collect()
    }

    /// The first line of each annotation. Underlining a whole block would make it hard to read.
    fn places<'a>(&self, finding: &'a Finding) -> Vec<(String, Range, &'a Location)> {
        let place = |location: &'a Location| {
            let (file, mut region) = (location.file.as_ref()?, location.region?);
            let lines = self.lines.get(file)?;
            if region.end_line > region.line {
                let first = lines.get(region.line.checked_sub(1)? as usize)?;
                (region.end_line, region.end_column) = (region.line, first.trim_end().chars().count() as u32 + 1);
            }
            Some((self.uri(file), Range::of(region, lines), location))
        };
        distinct(&finding.locations).into_iter().filter_map(place).collect()
    }

    fn uri(&self, file: &str) -> String {
        let path = normalize(&std::path::absolute(file).unwrap_or_default());
        // The report may name an open file by another path, as through a link.
        let resolved = path.canonicalize().ok();
        let same_file =
            || self.documents.iter().find(|(open, _)| resolved.is_some() && open.canonicalize().ok() == resolved);
        let open = self.documents.get_key_value(&path).or_else(same_file);
        open.map_or_else(|| uri_of(&path), |(_, document)| document.uri.clone())
    }

    pub fn actions(&self, asked: &ActionParams) -> Vec<Value> {
        let lines = asked.range.start.line..=asked.range.end.line;
        let (mut fixes, mut silencers) = (Vec::new(), Vec::new());
        for finding in &self.findings {
            let places = self.places(finding);
            if !places
                .iter()
                .any(|(uri, range, _)| *uri == asked.text_document.uri && lines.contains(&range.start.line))
            {
                continue;
            }
            let edits = finding.edits.iter().map(|edit| (edit.file.as_str(), edit.region, edit.text.as_str()));
            let is_safe = finding.fix == FixLevel::Safe;
            let title = format!("Fix {}{}", finding.rule, if is_safe { "" } else { " (unsafe: read the next plan)" });
            fixes.extend(self.action(&title, is_safe, edits));
            silencers.extend(places.first().and_then(|(.., location)| self.silencer(finding.rule, location)));
        }
        silencers.dedup();
        fixes.into_iter().chain(silencers).collect()
    }

    fn silencer(&self, rule: RuleId, location: &Location) -> Option<Value> {
        let (file, line) = (location.file.as_ref()?, location.line?);
        (rule != RuleId::SyntaxError && !file.ends_with(".json")).then_some(())?;
        let text = self.lines.get(file)?.get(line.checked_sub(1)? as usize)?;
        let indent = text.strip_suffix(text.trim_start())?;
        let comment = format!("{indent}# whyplan-ignore: {rule}{}", if text.ends_with('\r') { "\r\n" } else { "\n" });
        let start = Region { line, column: 1, end_line: line, end_column: 1 };
        self.action(&format!("Ignore {rule} here"), false, [(file.as_str(), start, comment.as_str())])
    }

    fn action<'a>(
        &self,
        title: &str,
        is_preferred: bool,
        edits: impl IntoIterator<Item = (&'a str, Region, &'a str)>,
    ) -> Option<Value> {
        let mut changes: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (file, region, text) in edits {
            let edit = json!({"range": Range::of(region, self.lines.get(file)?), "newText": text});
            changes.entry(self.uri(file)).or_default().push(edit);
        }
        (!changes.is_empty()).then(
            || json!({"title": title, "kind": "quickfix", "isPreferred": is_preferred, "edit": {"changes": changes}}),
        )
    }
}

/// An editor sends every file of the languages that it was set up for, and HCL is more than Terraform.
fn is_config(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    [".tf", ".tofu"].iter().any(|end| name.ends_with(end))
}
