//! Turns findings into the editor's diagnostics.
//!
//! A finding such as `two-owners` points at several blocks, often in several files. Each place gets a diagnostic that
//! links to the others, so the finding shows wherever the user is typing.

use std::collections::BTreeMap;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Url};

use super::findings::{Findings, Underline};
use crate::render::printable;
use crate::report::{Finding, Severity};

pub fn diagnostics_by_file(findings: &Findings) -> BTreeMap<Url, Vec<Diagnostic>> {
    let mut by_file: BTreeMap<Url, Vec<Diagnostic>> = BTreeMap::new();
    for finding in &findings.all {
        let underlines = findings.underlines(finding);
        let message = format!("{}\n{}", finding.message, finding.help);
        for (position, underline) in underlines.iter().enumerate() {
            by_file.entry(underline.uri.clone()).or_default().push(Diagnostic {
                range: underline.range,
                severity: Some(severity_at(finding, position)),
                code: Some(NumberOrString::String(finding.rule.to_string())),
                source: Some("whyplan".into()),
                message: printable(message.trim_end()).into(),
                related_information: Some(links_to_other_places(&underlines, position)),
                ..Diagnostic::default()
            });
        }
    }
    by_file
}

/// Only a finding's first place has its full severity, so that the editor counts one error or warning for it.
fn severity_at(finding: &Finding, position: usize) -> DiagnosticSeverity {
    match finding.severity {
        Severity::Note => DiagnosticSeverity::HINT,
        Severity::Warning | Severity::Error if position > 0 => DiagnosticSeverity::INFORMATION,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Error => DiagnosticSeverity::ERROR,
    }
}

fn links_to_other_places(underlines: &[Underline], own_position: usize) -> Vec<DiagnosticRelatedInformation> {
    let mut links = Vec::new();
    for (position, underline) in underlines.iter().enumerate() {
        if position == own_position {
            continue;
        }
        let message = format!("{} {}", underline.location.address, underline.location.label);
        links.push(DiagnosticRelatedInformation {
            location: Location::new(underline.uri.clone(), underline.range),
            message: printable(message.trim()).into(),
        });
    }
    links
}
