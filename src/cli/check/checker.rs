//! Checks every root module under some paths and makes one report. It reads only through `Files`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::safe_fixes::{self, Unconfirmed};
use crate::analysis::ownership::SharedClaim;
use crate::analysis::{self, Analysis, Annotation, RuleId, Severity, two_owners};
use crate::cli::Error;
use crate::cli::dry_run::DryRun;
use crate::cli::fix::Selection;
use crate::cli::silence::{Comments, Settings};
use crate::config::{Evaluated, Inputs, Loader, Role, Target, shown};
use crate::fix::{Callers, Context, FindingKey, UseIndex, propose};
use crate::model::{ConfigInfo, Gap, GapKind, Model};
use crate::report::{Builder, Checked, Finding, Report};
use crate::source::{FileId, Files, Sources, Span, normalize};
use crate::value::{Secrets, Text};

/// Further instances of a finding in one root module add their addresses to it, up to this many.
const MAX_LOCATIONS: usize = 100;
/// After so many, the rest are likely to follow from the first.
const MAX_SYNTAX_ERRORS: usize = 10;

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a Sources,
    pub inputs: &'a Inputs,
    pub current_dir: &'a Path,
    /// Whether each fix comes with its edits, as SARIF and editors need.
    pub wants_edits: bool,
    /// Confirming a safe fix is slow, so findings below this severity get none.
    pub lowest_shown: Severity,
}

/// Findings with one identity are one fault in the source, however many instances and root modules show it.
type Identity = (RuleId, Vec<(PathBuf, u32)>);

/// What is kept of a root module once its model is dropped.
#[derive(Default)]
struct Outcome {
    findings: Vec<(Identity, Finding)>,
    unconfirmed: Vec<Unconfirmed>,
    silenced: Vec<Identity>,
    gaps: Vec<Gap>,
    /// The source of each module that is not installed, and a call of it.
    uninstalled: Vec<(String, String)>,
    files: Vec<FileId>,
    claims: Vec<SharedClaim>,
    secrets: Vec<Text>,
    sensitive_spans: Vec<Span>,
    comments: Comments,
}

impl Checker<'_> {
    /// The loader reads the same files. `progress` is told how many of how many modules are done.
    pub fn check(
        &self,
        loader: &Loader,
        paths: &[PathBuf],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Report, Error> {
        let found = loader.discover(paths)?;
        let located: Vec<_> =
            found.targets.par_iter().map(|target| Settings::locate(self.files, &target.dir)).collect();
        let mut settings = BTreeMap::from([(None, Settings::default())]);
        for path in located.iter().flatten().collect::<BTreeSet<_>>() {
            settings.insert(Some(path.clone()), Settings::read(self.files, path)?);
        }
        let targets =
            found.targets.iter().zip(&located).filter_map(|(target, path)| Some((target, settings.get(path)?)));
        let targets: Vec<_> =
            targets.filter(|(target, settings)| !settings.excludes(self.files, &target.dir)).collect();

        let done = AtomicUsize::new(0);
        let outcomes = targets.par_iter().with_max_len(1).map(|(target, settings)| {
            let outcome = self.check_one(loader, target, settings);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, targets.len());
            outcome
        });
        let mut outcomes = outcomes.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        self.confirm_safe_fixes(loader, &targets, &mut outcomes);
        let shared = self.across_roots(&mut outcomes, settings.values().collect());
        outcomes.push(shared);
        let root_modules = targets.iter().filter(|(target, _)| target.role == Role::Root).count();
        Ok(self.report(outcomes, found.gaps, root_modules))
    }

    fn check_one(&self, loader: &Loader, target: &Target, settings: &Settings) -> Result<Outcome, Error> {
        let mut evaluated = loader.evaluate(&target.dir, self.inputs, target.role, None)?;
        let mut comments = Comments::of(&evaluated);
        let (analysis, use_index) = (Analysis::new(&evaluated.model), UseIndex::default());
        let findings = syntax_errors(&evaluated).into_iter().chain(analysis.findings()).collect();
        let mut gaps = Vec::new();
        for mistake in std::mem::take(&mut comments.mistakes) {
            gaps.push(Gap::new(GapKind::BadIgnoreComment, mistake));
        }
        // Modules that are not installed are reported once for each source, over all root modules.
        gaps.extend(evaluated.model.gaps.iter().filter(|gap| gap.kind != GapKind::ModuleNotInstalled).cloned());
        gaps.extend(analysis.gaps());
        let outcome = Outcome { gaps, comments, secrets: std::mem::take(&mut evaluated.secrets), ..Outcome::default() };
        let call = |symbol: &Text| format!("`{symbol}` in {}", shown(&target.dir));
        Ok(Outcome {
            uninstalled: evaluated
                .tree
                .uninstalled
                .iter()
                .map(|(symbol, source)| (source.clone(), call(symbol)))
                .collect(),
            files: evaluated.files().map(|file| file.source.id).collect(),
            claims: analysis.ownership().shared(&evaluated.model),
            sensitive_spans: evaluated.model.config.iter().flat_map(|it| it.sensitive_spans.iter()).collect(),
            ..self.with_findings(
                outcome,
                &evaluated.model,
                Some(Context::new(&analysis, &evaluated.tree, &use_index)),
                findings,
                &[settings],
            )
        })
    }

    /// `whyplan fix` leaves notes alone unless it is asked for them, so they have a run of their own.
    fn confirm_safe_fixes(&self, loader: &Loader, targets: &[(&Target, &Settings)], outcomes: &mut [Outcome]) {
        let callers = Callers::new(loader, self.current_dir);
        let settings = targets.iter().map(|(target, settings)| (normalize(&target.dir), *settings)).collect();
        for lowest in [Severity::Warning, Severity::Note] {
            let mut roots = Vec::new();
            for ((target, _), outcome) in targets.iter().zip(outcomes.iter()) {
                let is_in_this_run = |it: &&Unconfirmed| it.severity.min(Severity::Warning) == lowest;
                let unconfirmed = outcome.unconfirmed.iter().filter(is_in_this_run).collect();
                roots.push(safe_fixes::Root { target, files: &outcome.files, unconfirmed });
            }
            let dry_run = DryRun {
                selection: Selection { loader, lowest, rules: &[], settings: &settings },
                inputs: self.inputs,
                callers: &callers,
                current_dir: self.current_dir,
                wants_edits: self.wants_edits,
            };
            for (root, position, fix) in safe_fixes::confirm(&dry_run, &roots) {
                if let Some((_, finding)) = outcomes.get_mut(root).and_then(|it| it.findings.get_mut(position)) {
                    finding.set_fix(fix);
                }
            }
        }
    }

    fn across_roots(&self, outcomes: &mut [Outcome], settings: Vec<&Settings>) -> Outcome {
        let findings = two_owners::across_roots(outcomes.iter_mut().map(|it| std::mem::take(&mut it.claims)).collect());
        let (mut all, mut config) = (Outcome::default(), ConfigInfo::default());
        for outcome in outcomes.iter_mut().filter(|_| !findings.is_empty()) {
            all.secrets.append(&mut outcome.secrets);
            all.comments.absorb(std::mem::take(&mut outcome.comments));
            config.sensitive_spans.extend(outcome.sensitive_spans.drain(..));
        }
        let mut model = Model::default();
        model.config = Some(config);
        self.with_findings(all, &model, None, findings, &settings)
    }

    /// Adds the findings that are not silenced, and redacts them and the gaps.
    fn with_findings(
        &self,
        mut outcome: Outcome,
        model: &Model,
        fixes: Option<Context>,
        mut findings: Vec<analysis::Finding>,
        settings: &[&Settings],
    ) -> Outcome {
        let mut secrets = Secrets::default();
        if !findings.is_empty() || !outcome.gaps.is_empty() {
            outcome.secrets.iter().for_each(|secret| secrets.add(secret));
        }
        let builder = self.builder(&secrets);
        let preview = (self.wants_edits && !findings.is_empty()).then(|| builder.preview(model));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let (mut positions, mut real_paths) = (FxHashMap::default(), FxHashMap::default());
        for finding in findings {
            let identity = self.identity(&finding, &mut real_paths);
            if outcome.comments.silences(&finding)
                || settings.iter().any(|it| it.silences(self.files, self.sources, &finding))
            {
                outcome.silenced.push(identity);
                continue;
            }
            let position = *positions.entry(identity.clone()).or_insert(outcome.findings.len());
            match outcome.findings.get_mut(position) {
                None => {
                    let mut reported = builder.finding(model, &finding);
                    let fixes = if finding.severity >= self.lowest_shown { fixes } else { None };
                    match fixes.and_then(|cx| propose(cx, &finding)) {
                        Some(fix) if fix.is_safe() => outcome.unconfirmed.push(Unconfirmed {
                            position,
                            key: FindingKey::of(&finding),
                            severity: finding.severity,
                            edited: fix.files().map(|file| file.id).collect(),
                        }),
                        Some(fix) => reported.set_fix(builder.shown_fix(&fix, preview.as_ref())),
                        None => {}
                    }
                    outcome.findings.push((identity, reported));
                }
                Some((_, first)) => {
                    let room = MAX_LOCATIONS.saturating_sub(first.locations.len());
                    for location in
                        finding.annotations.iter().take(room).map(|annotation| builder.location(model, annotation))
                    {
                        if !first.locations.contains(&location) {
                            first.locations.push(location);
                        }
                    }
                }
            }
        }
        for gap in &mut outcome.gaps {
            gap.message = builder.text(&gap.message);
        }
        outcome
    }

    /// Links are followed, so that a file that several root modules link to counts once.
    fn identity(&self, finding: &analysis::Finding, real_paths: &mut FxHashMap<FileId, PathBuf>) -> Identity {
        let real_path = |file: FileId| {
            let path = self.sources.get(file).map(|file| file.path.clone()).unwrap_or_default();
            self.files.resolve(&path).unwrap_or(path)
        };
        let spans = finding.identifying_annotations().filter_map(|annotation| annotation.span);
        let places =
            spans.map(|span| (real_paths.entry(span.file).or_insert_with(|| real_path(span.file)).clone(), span.start));
        (finding.rule(), places.collect())
    }

    fn builder<'b>(&'b self, secrets: &'b Secrets) -> Builder<'b> {
        Builder { sources: self.sources, secrets, current_dir: self.current_dir }
    }

    fn report(&self, outcomes: Vec<Outcome>, mut gaps: Vec<Gap>, root_modules: usize) -> Report {
        let (mut findings, mut silenced, mut files) = (BTreeMap::new(), BTreeSet::new(), FxHashSet::default());
        let mut uninstalled: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for outcome in outcomes {
            for (identity, finding) in outcome.findings {
                if findings.get(&identity).is_none_or(|first: &Finding| first.severity < finding.severity) {
                    findings.insert(identity, finding);
                }
            }
            for (source, call) in outcome.uninstalled {
                uninstalled.entry(source).or_default().insert(call);
            }
            silenced.extend(outcome.silenced);
            files.extend(outcome.files);
            gaps.extend(outcome.gaps);
        }
        let not_installed = uninstalled.iter().map(|(source, calls)| match (calls.first(), calls.len()) {
            (Some(call), 1) => format!("{call} is not installed, so its resources were not checked"),
            (_, count) => {
                format!("`{source}` is not installed, so the resources of its {count} calls were not checked")
            }
        });
        let mut seen = FxHashSet::default();
        let gaps: Vec<_> = not_installed
            .map(|message| Gap::new(GapKind::ModuleNotInstalled, message))
            .chain(gaps)
            .filter(|gap| seen.insert(gap.clone()))
            .collect();
        let checked = Checked { paths: Vec::new(), files: files.len(), root_modules, silenced: silenced.len() };
        Report {
            checked: Some(checked),
            ..self.builder(&Secrets::default()).report(findings.into_values().collect(), &gaps)
        }
    }
}

fn syntax_errors(evaluated: &Evaluated) -> Vec<analysis::Finding> {
    let errors = evaluated.files().flat_map(|file| file.errors.iter().take(MAX_SYNTAX_ERRORS));
    let finding = |error: &crate::syntax::SyntaxError| {
        let message = format!("Terraform cannot read this file: {}.", error.message.trim_end_matches('.'));
        let help = "Correct the syntax. What the error is in was left out, and the rest was checked.";
        analysis::Finding::new(analysis::Problem::SyntaxError, Severity::Error, message, help)
            .at(Annotation { span: Some(error.span), ..Annotation::default() })
    };
    errors.map(finding).collect()
}
