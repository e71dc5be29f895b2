//! Goes through the lines of one unit, and tells where each of its plans starts and ends.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::atlantis::{self, Comment};
use super::cursor::Cursor;
use super::draft::{Draft, Stage};
use super::header::{self, Header, Kind, Opening};
use super::landmark::{self, Landmark, landmark};
use super::values::{Body, Pair, Sides};
use super::{counts, diagnostic, embedded, legacy, prose, units};
use crate::model::{Action, Diagnostic, Incomplete, OutputChange, PlanFormat, Runner, Tool};
use crate::plan::{ReadError, Step};
use crate::value::{Address, Map, Value};

/// A plan in the input, or the trace of one.
pub enum Found<'a> {
    Text(Box<Draft<'a>>),
    /// It may still turn out to be other JSON than a plan.
    Json {
        text: Cow<'a, str>,
        unit: Option<&'a str>,
    },
    Refused {
        error: ReadError,
        unit: Option<&'a str>,
    },
    /// An Atlantis comment promises a plan that it does not hold.
    Missing {
        reason: Incomplete,
        unit: Option<&'a str>,
    },
}

pub struct Reader<'a> {
    cursor: Cursor<'a>,
    prose: prose::Prose,
    unit: Option<&'a str>,
    comment: Option<Comment>,
    /// Data sources read after a plan's end, which belong to the next plan unless an apply read them.
    late_reads: Vec<(&'a str, &'a str)>,
    /// The `Plan:` lines that were read, and those that stand behind words that are not known.
    summaries: FxHashSet<&'a str>,
    quoted_summaries: Vec<&'a str>,
    /// Whether a run started after the last plan, and nothing has come of it yet.
    has_open_run: bool,
    /// The plan being read, and in the end the lines that belong to none.
    pub draft: Draft<'a>,
    pub found: Vec<Found<'a>>,
    /// What the applies in the input did.
    pub applied: Vec<Step>,
}

impl<'a> Reader<'a> {
    pub fn new(unit: &'a units::Unit<'a>) -> Self {
        Reader {
            cursor: Cursor::new(&unit.lines),
            prose: prose::Prose::default(),
            unit: unit.name,
            comment: None,
            late_reads: Vec::new(),
            summaries: FxHashSet::default(),
            quoted_summaries: Vec::new(),
            has_open_run: false,
            draft: Draft::default(),
            found: Vec::new(),
            applied: Vec::new(),
        }
    }

    pub fn read_all(&mut self) -> Result<(), ReadError> {
        while let Some(line) = self.cursor.peek_filled() {
            let text = line.trim_ascii();
            match landmark(text) {
                Some(Landmark::Diagnostic) => self.diagnostic(text),
                Some(landmark) => {
                    self.cursor.advance();
                    self.has_open_run = false;
                    self.landmark(landmark, text)?;
                }
                None if embedded::starts_object(&self.cursor) => {
                    let text = embedded::take_object(&mut self.cursor);
                    self.json(text);
                }
                None => self.other(text)?,
            }
        }
        self.end_comment();
        if self.has_open_run {
            self.next_plan();
            self.draft.info.add_incomplete(Incomplete::UnfinishedRun);
            self.next_plan();
        }
        // A script may well repeat the summary of a plan that was read.
        if self.quoted_summaries.iter().any(|summary| !self.summaries.contains(summary)) {
            self.refuse(ReadError::UnknownPrefix);
        }
        Ok(())
    }

    fn next_plan(&mut self) {
        if !self.draft.is_plan() {
            return;
        }
        let mut plan = std::mem::take(&mut self.draft);
        plan.info.unit = self.unit.map(String::from);
        if plan.info.format != PlanFormat::LegacyText {
            plan.info.format = PlanFormat::Text;
        }
        if let Some(comment) = &mut self.comment {
            comment.add_plan(!plan.says_no_changes(), plan.info.has_failed());
        }
        self.found.push(Found::Text(plan.into()));
        self.draft.refreshed = std::mem::take(&mut self.late_reads);
    }

    /// Called at a line that comes before any change of its plan. If the plan at hand is past it, that one is over.
    fn enter(&mut self, stage: Stage) {
        let is_repeated = stage != Stage::Refresh && stage == self.draft.stage;
        if self.draft.has_end || self.draft.has_changes() || self.draft.stage > stage || is_repeated {
            self.next_plan();
        }
        self.draft.stage = stage;
    }

    fn refuse(&mut self, error: ReadError) {
        self.found.push(Found::Refused { error, unit: self.unit });
    }

    fn json(&mut self, text: Cow<'a, str>) {
        // Other JSON, such as a structured log line, is left out, unless a plan would be lost with it.
        if !embedded::is_from_terraform(&text) {
            if embedded::quotes_plan_text(&text) {
                self.refuse(ReadError::QuotedText);
            }
            return;
        }
        if embedded::has_plan_key(&text) {
            self.has_open_run = false;
            self.next_plan();
            if let Some(comment) = &mut self.comment {
                comment.add_plan(true, false);
            }
        }
        self.found.push(Found::Json { text, unit: self.unit });
    }

    fn landmark(&mut self, landmark: Landmark<'a>, text: &'a str) -> Result<(), ReadError> {
        match landmark {
            Landmark::Refresh { is_deposed: true, .. } => return Ok(()),
            Landmark::Refresh { address, id, .. } => {
                if self.draft.has_end && !text.contains(": Refreshing state") {
                    self.late_reads.push((address, id));
                } else {
                    self.enter(Stage::Refresh);
                    self.draft.refreshed.push((address, id));
                }
                return Ok(());
            }
            Landmark::Applying => {
                self.applied.extend(landmark::applied_step(text));
                self.late_reads.clear();
                self.draft.is_applying = true;
                self.draft.info.says_destroy |= text.starts_with("Destroy complete!");
                self.draft.info.unread.push(text.into());
            }
            Landmark::DriftSection => self.open(Stage::Drift),
            Landmark::Legend => self.open(Stage::Legend),
            Landmark::Actions => self.open(Stage::Actions),
            Landmark::Failure => {
                self.open(Stage::Actions);
                self.draft.info.add_incomplete(Incomplete::Failed);
            }
            Landmark::ErrorStatus => self.note(self.draft.failure(), text),
            Landmark::Crash => self.note(Incomplete::Crashed, text),
            Landmark::Interrupt => self.note(Incomplete::Interrupted, text),
            Landmark::Truncation => self.note(Incomplete::Truncated, text),
            Landmark::Deferral => self.note(Incomplete::Deferred, text),
            // Atlantis repeats the summary below the plan.
            Landmark::Counts if self.draft.info.summary.as_deref() == Some(text) => {}
            Landmark::NoChanges if self.comment.is_some() && self.draft.says_no_changes() => {}
            Landmark::Counts => {
                if self.draft.has_end {
                    self.next_plan();
                }
                self.summaries.insert(text);
                self.draft.end_with(text);
            }
            Landmark::NoChanges => {
                // It stands in place of the legend.
                self.open(Stage::Legend);
                self.draft.end_with(text);
            }
            Landmark::OnlyOutputs => {
                // Without a `Plan:` line, the outputs are all that the plan has.
                self.draft.has_start |= !self.draft.has_end && !self.draft.info.outputs.is_empty();
                self.draft.has_end = true;
            }
            Landmark::RefreshOnly => {
                self.draft.info.refresh_only = true;
                self.draft.has_end = true;
            }
            Landmark::Outputs => {
                // Changed resources are counted before the outputs, so these are the next plan's.
                let lacks_counts =
                    self.draft.stage >= Stage::Legend && !self.draft.has_end && !self.draft.info.has_failed();
                if lacks_counts || self.draft.says_no_changes() || !self.draft.info.outputs.is_empty() {
                    self.next_plan();
                }
                self.outputs()?;
            }
            Landmark::Approval { is_destroy } => self.draft.info.says_destroy |= is_destroy,
            Landmark::Diagnostic => {}
        }
        if text.contains("OpenTofu") {
            self.draft.info.tool = Tool::OpenTofu;
        }
        self.prose.is_standing_text(text);
        Ok(())
    }

    fn open(&mut self, stage: Stage) {
        self.enter(stage);
        self.draft.has_start = true;
    }

    /// Passes on a line that says why the plan is not whole.
    fn note(&mut self, reason: Incomplete, text: &str) {
        self.draft.info.add_incomplete(reason);
        self.draft.info.unread.push(text.into());
    }

    fn diagnostic(&mut self, text: &str) {
        let lines_left = self.cursor.lines.len();
        if let Some(diagnostic) = diagnostic::read(&mut self.cursor) {
            if diagnostic.is_error {
                self.has_open_run = false;
                self.draft.info.add_incomplete(self.draft.failure());
            }
            self.draft.info.diagnostics.push(diagnostic);
        } else if self.cursor.lines.len() == lines_left {
            self.draft.info.unread.push(text.into());
            self.cursor.advance();
        }
    }

    fn other(&mut self, text: &'a str) -> Result<(), ReadError> {
        if landmark::starts_run(text) {
            self.has_open_run = self.draft.has_end || !self.found.is_empty();
        } else if landmark::ends_other_run(text) {
            self.has_open_run = false;
        }
        if let Some(opening) = Opening::parse(text)
            && opening.action != Action::NoOp
        {
            if self.draft.is_among_changes() {
                // Its header was lost or not understood, and with it the module and the key.
                self.draft.info.add_incomplete(Incomplete::UnreadLines);
            }
            return self.resource(Header::from_opening(&opening));
        }
        if let Some(action) = header::action_opening(text) {
            return self.invocation(action);
        }
        self.cursor.advance();
        if let Some(action) = text.strip_prefix("# ").and_then(|rest| rest.strip_suffix(" will be invoked")) {
            return self.invocation(action.into());
        } else if let Some(header) = Header::parse(text) {
            return self.resource(header);
        } else if let Some(mut header) = legacy::header(text).filter(|_| !self.draft.has_end) {
            legacy::read_attributes(&mut self.cursor, &mut header.planned);
            self.draft.info.format = PlanFormat::LegacyText;
            self.draft.add(header);
        } else if let Some(line) = atlantis::Line::parse(text) {
            self.atlantis(line, text);
        } else if is_state_heading(text) && !self.draft.is_plan() && self.found.is_empty() {
            return Err(ReadError::State);
        } else if !prose::is_runner_line(text) && embedded::has_plan_key(text) {
            self.json_behind_prefix(text);
        } else if !self.prose.is_standing_text(text) {
            self.unknown_line(text);
        }
        Ok(())
    }

    /// A script may put the name of a folder first. Anything else with a plan's keys is a piece of one.
    fn json_behind_prefix(&mut self, text: &'a str) {
        match text.find('{').and_then(|start| text.get(start..)) {
            Some(json) if json.starts_with("{\"format_version\"") => self.json(json.into()),
            _ => self.refuse(ReadError::PieceOfJson),
        }
    }

    fn unknown_line(&mut self, text: &'a str) {
        if text.starts_with("{\"f") && "{\"format_version\":".starts_with(text) {
            self.refuse(ReadError::PieceOfJson);
        }
        if self.draft.is_among_changes() && header::looks_like_a_change(text) {
            self.draft.info.add_incomplete(Incomplete::UnreadLines);
        }
        if text.contains(" will perform the following actions:") {
            self.refuse(ReadError::UnknownPrefix);
        }
        if let Some(summary) = text.find("Plan: ").and_then(|start| text.get(start..))
            && counts::figures(summary).is_some()
        {
            self.quoted_summaries.push(summary);
        }
        self.draft.info.unread.push(text.into());
        if self.draft.is_applying && text.ends_with(" = <<EOT") {
            self.pass_on_heredoc();
        }
    }

    /// The value of an output, printed after an apply, may hold any line at all.
    fn pass_on_heredoc(&mut self) {
        while let Some(line) = self.cursor.peek() {
            self.cursor.advance();
            self.draft.info.unread.push(line.trim_ascii().into());
            if line.trim_ascii() == "EOT" {
                return;
            }
        }
        self.draft.is_cut = true;
    }

    fn atlantis(&mut self, line: atlantis::Line<'a>, text: &str) {
        match line {
            atlantis::Line::Opening { is_plan, projects, folder } => {
                self.end_comment();
                self.comment = Some(Comment::new(is_plan, projects));
                self.unit = None;
                if let Some(folder) = folder {
                    self.start_project(folder);
                }
            }
            atlantis::Line::Heading { folder } => self.start_project(folder),
            atlantis::Line::Listed { folder } => {
                self.end_project();
                self.unit = project_name(folder);
            }
            atlantis::Line::Failure => {
                self.draft.info.add_incomplete(Incomplete::RunFailed(Runner::Atlantis));
                let summary = text.replace("**", "");
                self.draft.info.diagnostics.push(Diagnostic { is_error: true, summary, ..Diagnostic::default() });
            }
            atlantis::Line::Totals { with_changes, failed } => {
                self.end_project();
                if let Some(reason) = self.comment.get_or_insert_default().check_totals(with_changes, failed) {
                    self.draft.info.add_incomplete(reason);
                    self.next_plan();
                }
            }
            atlantis::Line::ContinuesInNext => self.comment.get_or_insert_default().awaits_continuation = true,
            atlantis::Line::ContinuesPrevious => {
                if !std::mem::take(&mut self.comment.get_or_insert_default().awaits_continuation) {
                    self.draft.info.add_incomplete(Incomplete::Truncated);
                }
            }
        }
    }

    fn start_project(&mut self, folder: &'a str) {
        self.end_project();
        self.unit = project_name(folder);
        self.comment.get_or_insert_default().add_heading();
    }

    fn end_project(&mut self) {
        self.next_plan();
        if let Some(comment) = &mut self.comment
            && std::mem::take(&mut comment.awaits_plan)
        {
            self.found.push(Found::Missing { reason: Incomplete::NeverPlanned(Runner::Atlantis), unit: self.unit });
        }
        if self.comment.is_some() {
            self.unit = None;
        }
    }

    fn end_comment(&mut self) {
        if self.comment.as_ref().is_some_and(|comment| comment.awaits_continuation) {
            self.draft.info.add_incomplete(Incomplete::Truncated);
        }
        self.end_project();
        if let Some(reason) = self.comment.take().and_then(|comment| comment.missing_plans()) {
            self.found.push(Found::Missing { reason, unit: None });
        }
    }

    /// Reads the block of an action, if that is at the cursor. Its settings are passed on as they are.
    fn invocation(&mut self, action: String) -> Result<(), ReadError> {
        self.draft.info.invocations.push(action);
        let Some(opening) = self.cursor.peek_filled().map(str::trim_ascii) else { return Ok(()) };
        if header::action_opening(opening).is_none() {
            return Ok(());
        }
        let lines = self.cursor.lines;
        self.cursor.advance();
        if !opening.ends_with('}') {
            let mut body = Body::new(&mut self.cursor);
            body.resource(Sides::BOTH);
            if body.is_too_deep {
                return Err(ReadError::BadValue);
            }
            self.draft.is_cut |= body.is_cut;
        }
        let block = lines.iter().take(lines.len() - self.cursor.lines.len());
        self.draft.info.unread.extend(block.map(|line| line.trim_ascii().into()));
        Ok(())
    }

    /// Reads the remarks and the body that follow a header.
    fn resource(&mut self, mut header: Header) -> Result<(), ReadError> {
        if self.draft.has_end && header.kind == Kind::Change {
            self.next_plan();
        }
        while let Some(remark) = self.cursor.peek_filled().map(str::trim_ascii).filter(|line| is_remark(line)) {
            header.remark(remark);
            self.cursor.advance();
        }
        let action = header.planned.action;
        let sides = Sides { before: action != Action::Create, after: action != Action::Delete };
        let mut pair = Pair::same(Value::Map(Map::default().with_partial(true)));
        match self.cursor.peek_filled().and_then(|line| Opening::parse(line.trim_ascii())) {
            Some(opening) if opening.is_empty => {
                self.cursor.advance();
                header.open(&opening);
            }
            Some(opening) => {
                self.cursor.advance();
                header.open(&opening);
                let mut body = Body::new(&mut self.cursor);
                pair = body.resource(sides);
                if body.is_too_deep {
                    return Err(ReadError::BadValue);
                }
                self.draft.is_cut |= body.is_cut;
                header.planned.replace_paths = body.replace_paths;
                header.planned.unread.append(&mut body.unread);
            }
            // The line may be there, with a symbol that is not known.
            None if action == Action::Unrecognised => {}
            None => self.draft.is_cut = true,
        }
        if action == Action::Read && !self.draft.is_cut {
            pair.after = whole_if_new(&pair);
        }
        let shown = |exists, value| if exists { value } else { Value::Null };
        header.planned.before = shown(sides.before && action != Action::Read, pair.before).into();
        header.planned.after = shown(sides.after && action != Action::Forget, pair.after).into();
        self.draft.add(header);
        Ok(())
    }

    fn outputs(&mut self) -> Result<(), ReadError> {
        let mut body = Body::new(&mut self.cursor);
        while let Some((name, Pair { before, after })) = body.output() {
            self.draft.info.outputs.push(OutputChange { name, before, after });
        }
        self.draft.is_cut |= body.is_cut || !body.unread.is_empty();
        self.draft.info.unread.append(&mut body.unread);
        if body.is_too_deep { Err(ReadError::BadValue) } else { Ok(()) }
    }
}

/// A read that shows no earlier result hides only empty values.
fn whole_if_new(read: &Pair) -> Value {
    match &read.after {
        Value::Map(map) if read.before.children().all(Value::is_blank) => Value::Map(map.clone().with_partial(false)),
        other => other.clone(),
    }
}

/// `terraform show` without a plan heads each resource of the state with `# ADDRESS:`.
fn is_state_heading(text: &str) -> bool {
    let address = text.strip_prefix("# ").and_then(|rest| rest.strip_suffix(':')).and_then(Address::parse);
    address.is_some_and(|address| address.resource_type().contains('_'))
}

fn project_name(folder: &str) -> Option<&str> {
    if folder == "." { None } else { Some(folder) }
}

/// OpenTofu 1.12 writes one reason without the comment's mark.
fn is_remark(text: &str) -> bool {
    text.starts_with("(because ") || (text.starts_with('#') && !landmark::ends_resource(text))
}
