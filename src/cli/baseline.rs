//! The findings that a repository has accepted for now, so that `check` fails only on new ones.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::Error;
use crate::diff::counted;
use crate::report::{Finding, Report, Severity};
use crate::source::{Disk, Files, decode, normalize};

const VERSION: u32 = 1;
const DEFAULT_FILE: &str = "whyplan-baseline.json";

#[derive(Clone, Debug, Args)]
pub struct BaselineArgs {
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's warnings and errors to the baseline [default file: whyplan-baseline.json]
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    write_baseline: Option<Option<PathBuf>>,
}

#[derive(Serialize, Deserialize)]
struct Baseline {
    version: u32,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    count: usize,
}

/// It has no line, file name or wording, so moving a block within its module makes no finding new.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    /// Relative to the baseline's own folder.
    folder: String,
    rule: String,
    severity: String,
    blocks: Vec<String>,
}

impl BaselineArgs {
    /// Writes the baseline if asked to, and takes the findings that it lists out of the report.
    pub fn apply(&self, report: &mut Report) -> Result<(), Error> {
        let path = match (&self.write_baseline, &self.baseline) {
            (Some(Some(path)), _) | (_, Some(path)) => path.as_path(),
            (Some(None), None) => Path::new(DEFAULT_FILE),
            (None, None) => return Ok(()),
        };
        let home = absolute(path.parent().unwrap_or(path));
        if self.write_baseline.is_some() {
            write(path, &home, &report.findings)?;
        }
        let mut allowed: BTreeMap<Key, usize> = BTreeMap::new();
        for Entry { key, count } in read(path)?.findings {
            let total = allowed.entry(key).or_default();
            *total = total.saturating_add(count);
        }
        let before = report.findings.len();
        report.findings.retain(|finding| {
            let left = allowed.get_mut(&Key::of(finding, &home)).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        });
        if let Some(checked) = &mut report.checked {
            checked.silenced += before - report.findings.len();
        }
        Ok(())
    }
}

impl Key {
    fn of(finding: &Finding, home: &Path) -> Key {
        let file = finding.locations.iter().find_map(|location| location.file.as_deref()).unwrap_or_default();
        let folder = absolute(Path::new(file).parent().unwrap_or(Path::new("")));
        let shared = folder.iter().zip(home).take_while(|(a, b)| a == b).count();
        let steps = home
            .iter()
            .skip(shared)
            .map(|_| "..".into())
            .chain(folder.iter().skip(shared).map(|step| step.to_string_lossy()));
        let folder = steps.collect::<Vec<_>>().join("/");
        Key {
            folder: if folder.is_empty() { ".".into() } else { folder },
            rule: finding.rule.to_string(),
            severity: finding.severity.to_string(),
            blocks: finding.blocks(),
        }
    }
}

fn absolute(folder: &Path) -> PathBuf {
    Disk.resolve(folder).unwrap_or_else(|_| normalize(folder))
}

fn read(path: &Path) -> Result<Baseline, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let refuse = |why: String| Error::Message(format!("cannot use {} as the baseline: {why}", path.display()));
    let bytes = Disk.read(path).map_err(|error| refuse(format!("{error}. `--write-baseline` makes one")))?;
    let text = decode(&bytes).text;
    // serde's own message may quote the file, which could be anything.
    let malformed =
        |error: serde_json::Error| refuse(format!("it is not one that whyplan wrote (line {})", error.line()));
    match serde_json::from_str::<Versioned>(&text).map_err(malformed)?.version {
        VERSION => serde_json::from_str(&text).map_err(malformed),
        other => Err(refuse(format!("its version is {other}, and this whyplan reads version {VERSION}"))),
    }
}

fn write(path: &Path, home: &Path, findings: &[Finding]) -> Result<(), Error> {
    // `check --write-baseline main.tf` must not destroy main.tf.
    if std::fs::metadata(path).is_ok_and(|file| file.len() > 0 || !file.is_file()) {
        read(path).map_err(|error| Error::Message(format!("{error}. It is left as it is")))?;
    }
    let mut counts: BTreeMap<Key, usize> = BTreeMap::new();
    for finding in findings.iter().filter(|finding| finding.severity >= Severity::Warning) {
        *counts.entry(Key::of(finding, home)).or_default() += 1;
    }
    let total = counts.values().sum();
    let findings = counts.into_iter().map(|(key, count)| Entry { key, count }).collect();
    let replace = || -> std::io::Result<()> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.prefix(".whyplan").tempfile_in(home)?;
        writeln!(file, "{}", serde_json::to_string_pretty(&Baseline { version: VERSION, findings })?)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|error| Error::Message(format!("cannot write {}: {error}", path.display())))?;
    writeln!(std::io::stderr(), "Wrote {} to {}.", counted(total, "finding"), path.display()).ok();
    Ok(())
}
