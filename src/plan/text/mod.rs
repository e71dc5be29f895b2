//! Reads the text that `terraform plan`, `apply`, `destroy` and `show` print, whole or in part.

mod cursor;
mod diagnostic;
mod draft;
mod header;
mod heredoc;
mod landmark;
mod legacy;
mod prose;
mod scalar;
mod sensitive;
mod values;
mod wrapping;

pub use landmark::{Landmark, landmark};
pub use wrapping::{clean, unwrap};

use super::ReadError;
use crate::model::{Action, Model, OutputChange, PlanFormat, Tool};
use crate::value::{Address, Map, Secrets, Value};
use cursor::Cursor;
use draft::Draft;
use header::{Header, Kind, Opening};
use values::{Body, Pair, Sides};

pub fn read(text: &str, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    let text = wrapping::clean(text);
    let units = wrapping::units(&text)?;
    let (mut plans, mut strays, mut json_plans) = (Vec::new(), Vec::new(), Vec::new());
    for unit in &units {
        let mut reader = Reader::new(unit);
        reader.read_all()?;
        if reader.plans.is_empty()
            && let Some(json) = wrapping::embedded_json(&unit.lines)
        {
            let mut models = super::json::read(&json, secrets)?;
            models
                .iter_mut()
                .flat_map(|model| &mut model.plan)
                .for_each(|info| info.unit = unit.name.map(String::from));
            json_plans.append(&mut models);
        } else {
            plans.append(&mut reader.plans);
            strays.push(reader.draft.info);
        }
    }
    // What belongs to no plan is still passed on.
    if let Some(last) = plans.last_mut() {
        for mut stray in strays {
            last.info.unread.append(&mut stray.unread);
            last.info.diagnostics.append(&mut stray.diagnostics);
        }
    }
    let models: Vec<_> = plans.into_iter().map(|plan| plan.finish(secrets)).chain(json_plans).collect();
    match models.is_empty() {
        true if text.trim().is_empty() => Err(ReadError::Empty),
        true => Err(ReadError::NoPlan),
        false => Ok(models),
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    prose: prose::Prose,
    unit: Option<&'a str>,
    draft: Draft<'a>,
    /// Data sources read after a plan's end, which belong to the next plan unless an apply read them.
    late_reads: Vec<(&'a str, &'a str)>,
    plans: Vec<Draft<'a>>,
}

impl<'a> Reader<'a> {
    fn new(unit: &'a wrapping::Unit<'a>) -> Self {
        Reader {
            cursor: Cursor::new(&unit.lines),
            prose: prose::Prose::default(),
            unit: unit.name,
            draft: Draft::default(),
            late_reads: Vec::new(),
            plans: Vec::new(),
        }
    }

    fn read_all(&mut self) -> Result<(), ReadError> {
        while let Some(line) = self.cursor.peek_filled() {
            let text = line.trim_ascii();
            match landmark(text) {
                Some(Landmark::Diagnostic) => self.diagnostic(text),
                Some(landmark) => {
                    self.cursor.advance();
                    self.landmark(landmark, text)?;
                }
                None => self.other(text)?,
            }
        }
        self.next_plan();
        Ok(())
    }

    fn next_plan(&mut self) {
        if self.draft.is_plan() {
            let mut plan = std::mem::take(&mut self.draft);
            plan.info.unit = self.unit.map(String::from);
            if plan.info.format != PlanFormat::LegacyText {
                plan.info.format = PlanFormat::Text;
            }
            self.plans.push(plan);
            self.draft.refreshed = std::mem::take(&mut self.late_reads);
        }
    }

    /// Called at a line that comes before any change of its plan.
    fn start(&mut self) {
        if self.draft.has_end || self.draft.has_changes() {
            self.next_plan();
        }
    }

    fn landmark(&mut self, landmark: Landmark<'a>, text: &'a str) -> Result<(), ReadError> {
        match landmark {
            Landmark::Refresh { is_deposed: true, .. } => return Ok(()),
            Landmark::Refresh { address, id, .. } => {
                if self.draft.has_end && !text.contains(": Refreshing state") {
                    self.late_reads.push((address, id));
                } else {
                    self.start();
                    self.draft.refreshed.push((address, id));
                }
                return Ok(());
            }
            Landmark::Applying => {
                self.late_reads.clear();
                self.draft.info.says_destroy |= text.starts_with("Destroy complete!");
                self.draft.info.unread.push(text.into());
            }
            Landmark::DriftSection | Landmark::Legend | Landmark::Actions | Landmark::Failure => {
                self.start();
                self.draft.has_start = true;
                self.draft.info.failed |= landmark == Landmark::Failure;
            }
            // Atlantis repeats the summary below the plan.
            Landmark::Counts | Landmark::NoChanges if self.draft.info.summary.as_deref() == Some(text) => {}
            Landmark::Counts | Landmark::NoChanges => {
                if landmark == Landmark::NoChanges || self.draft.has_end {
                    self.start();
                }
                self.draft.has_start |= landmark == Landmark::NoChanges;
                self.draft.has_end = true;
                self.draft.info.summary = Some(text.into());
            }
            Landmark::NoActions => (self.draft.has_start, self.draft.has_end) = (true, true),
            Landmark::Outputs => self.outputs()?,
            Landmark::Approval { is_destroy } => self.draft.info.says_destroy |= is_destroy,
            Landmark::Diagnostic => {}
        }
        if text.contains("OpenTofu") {
            self.draft.info.tool = Tool::OpenTofu;
        }
        self.prose.is_standing_text(text);
        Ok(())
    }

    fn diagnostic(&mut self, text: &str) {
        let lines_left = self.cursor.lines.len();
        if let Some(diagnostic) = diagnostic::read(&mut self.cursor) {
            self.draft.info.failed |= diagnostic.is_error;
            self.draft.info.diagnostics.push(diagnostic);
        } else if self.cursor.lines.len() == lines_left {
            self.draft.info.unread.push(text.into());
            self.cursor.advance();
        }
    }

    fn other(&mut self, text: &'a str) -> Result<(), ReadError> {
        let opening = Opening::parse(text).filter(|opening| opening.action != Action::NoOp);
        if let Some(opening) = opening {
            return self.resource(Header::from_opening(&opening));
        }
        self.cursor.advance();
        if let Some(action) = text.strip_prefix("# ").and_then(|rest| rest.strip_suffix(" will be invoked")) {
            self.draft.gaps.push(super::invocation_gap(action));
        } else if let Some(header) = Header::parse(text) {
            return self.resource(header);
        } else if let Some(mut header) = legacy::header(text).filter(|_| !self.draft.has_end) {
            legacy::read_attributes(&mut self.cursor, &mut header.planned);
            self.draft.info.format = PlanFormat::LegacyText;
            self.draft.add(header);
        } else if let Some(project) = prose::atlantis_project(text) {
            self.next_plan();
            self.unit = Some(project).filter(|folder| *folder != ".");
        } else if is_state_heading(text) && !self.draft.is_plan() && self.plans.is_empty() {
            return Err(ReadError::State);
        } else if text.starts_with("No current changes.") {
            self.draft.defers = true;
            self.draft.info.unread.push(text.into());
        } else if !self.prose.is_standing_text(text) {
            self.draft.info.unread.push(text.into());
        }
        Ok(())
    }

    /// Reads the remarks and the body that follow a header.
    fn resource(&mut self, mut header: Header) -> Result<(), ReadError> {
        if self.draft.has_end && header.kind == Kind::Change {
            self.next_plan();
        }
        let is_remark = |line: &&str| line.starts_with('#') && !landmark::ends_resource(line);
        while let Some(remark) = self.cursor.peek_filled().map(str::trim_ascii).filter(is_remark) {
            header.remark(remark);
            self.cursor.advance();
        }
        let action = header.planned.action;
        let sides = Sides { before: action != Action::Create, after: action != Action::Delete };
        let mut pair = Pair::same(Value::Map(Map::default().with_partial(true)));
        match self.cursor.peek_filled().and_then(|line| Opening::parse(line.trim_ascii())) {
            Some(opening) if opening.is_empty => self.cursor.advance(),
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
