//! String templates: `"${var.env}-logs"` in a config, and those that `templatefile` and `templatestring` render.

use std::path::Path;
use std::rc::Rc;

use super::env::Env;
use super::instances::ModuleInstanceId;
use super::{Evaluation, Evaluator, Failure};
use crate::config::limits::MAX_VALUE_SIZE;
use crate::config::operators::may_be_null;
use crate::source::Span;
use crate::syntax::{Expr, TemplatePart, parse_template};
use crate::value::{Operator, Term, Value};

/// Rendering a template counts as this many nested expressions. A template that renders itself then soon meets the
/// limit on nesting, and does not go on until the steps run out.
const NESTING_PER_TEMPLATE: usize = 256;
/// The cost of parsing a template, beside one step for each byte.
const STEPS_PER_PARSE: usize = 200;

impl Evaluator<'_> {
    pub(super) fn eval_template(&mut self, parts: &[TemplatePart], span: Span, env: Env) -> Evaluation {
        let mut pieces = Vec::with_capacity(parts.len());
        for part in parts {
            pieces.push(self.eval_template_part(part, span, env)?);
        }
        // A null in a template is an error.
        for piece in &pieces {
            if may_turn_out_null(piece) {
                self.note_may_fail(|| Value::call("tostring", vec![piece.clone()]));
            }
        }
        Ok(self.join_pieces(pieces, span))
    }

    fn eval_template_part(&mut self, part: &TemplatePart, span: Span, env: Env) -> Evaluation {
        match part {
            TemplatePart::Literal(text) => Ok(Value::String(text.clone())),
            TemplatePart::Interpolation(expr) => self.eval_string(expr, env),
            TemplatePart::If(directive) => {
                let test = self.eval_test(&directive.condition, env)?;
                self.branch_on(&test, &mut |evaluator, outcome| {
                    let parts = if outcome { &directive.then } else { &directive.otherwise };
                    evaluator.eval_template(parts, span, env)
                })
            }
            TemplatePart::For(directive) => self.eval_template_for(directive, span, env),
        }
    }

    pub(super) fn join_pieces(&mut self, pieces: Vec<Value>, span: Span) -> Value {
        let size: usize = pieces.iter().flat_map(Value::pieces).map(Value::own_size).sum();
        self.steps += size;
        if size > MAX_VALUE_SIZE {
            return self.give_up(span, "it is too large");
        }
        Value::concat(pieces)
    }

    /// Parses a file once, however many instances render it. `None` if it cannot be read or parsed.
    pub(super) fn load_template_file(&mut self, path: &Path) -> Option<Rc<Expr>> {
        let loader = self.context.loader;
        let cached = self.template_files.entry(path.to_owned()).or_insert_with(|| {
            let source = loader.sources.load(loader.files, path).ok()?;
            parse_template(&source).ok().map(Rc::new)
        });
        cached.clone()
    }

    /// `templatestring(template, variables)`. A failure inside the template is reported at the call.
    pub(super) fn render_template_string(
        &mut self,
        template: &str,
        variables: &Value,
        call_span: Span,
        env: Env,
    ) -> Evaluation {
        self.steps += STEPS_PER_PARSE + template.len();
        let source = self.context.loader.sources.add("(templatestring)".into(), template.to_owned());
        let template = parse_template(&source).map_err(|_| Failure::at(call_span, "its template is not valid"))?;
        self.render_template(&template, variables, env.module).map_err(|failure| Failure::at(call_span, failure.reason))
    }

    /// Evaluates a template that sees no names but those in `variables`.
    pub(super) fn render_template(
        &mut self,
        template: &Expr,
        variables: &Value,
        module: ModuleInstanceId,
    ) -> Evaluation {
        self.nesting += NESTING_PER_TEMPLATE;
        let rendered = self.eval(template, Env { template_variables: Some(variables), ..Env::of_module(module) });
        self.nesting -= NESTING_PER_TEMPLATE;
        rendered
    }
}

/// Whether an unknown piece of a template may be null. A variable may, but a resource's attribute is taken to be set.
fn may_turn_out_null(piece: &Value) -> bool {
    if let Some((Operator::Conditional, [_, arms @ ..])) = piece.as_call() {
        return arms.iter().any(|arm| arm.is_null() || may_turn_out_null(arm));
    }
    let Some(unknown) = piece.as_unknown() else { return false };
    !matches!(unknown.term(), Term::Attribute { .. }) && may_be_null(piece)
}
