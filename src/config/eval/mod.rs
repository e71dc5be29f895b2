//! The evaluator. Each value is worked out when it is first asked for, and once.

mod access;
mod attempts;
mod calls;
mod compared;
mod expand;
mod expression;
mod gaps;
mod host;
mod loops;
mod oracle;
mod providers;
mod resources;
mod types;
mod values;
mod variables;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::inputs::Given;
use super::limits::{Extent, MAX_NESTING, MAX_STEPS, MAX_VALUE_DEPTH, MAX_VALUE_SIZE, Scales, abridged};
use super::module::{Item, ItemKind};
use super::sensitive::{conceal, mark_source};
use super::tree::{Call, Tree};
use super::{Loader, shown};
use crate::model::{ConfigInfo, Gap, GapKind, Graph, Guard, Instance, MissingKey, Model, NodeId, ProviderConfig};
use crate::source::Span;
use crate::syntax::Expr;
use crate::value::{Address, Key, Map, Text, Value};
pub(super) use compared::Compared;
use resources::Object;
pub use values::Values;

#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub loader: &'a Loader<'a>,
    pub tree: &'a Tree,
    pub graph: &'a Graph,
    pub given: &'a Given,
    pub workspace: Option<&'a str>,
    pub plan: Option<&'a Model>,
    pub purpose: Purpose<'a>,
}

/// What one evaluation is given, beside the modules.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub given: &'a Given,
    pub workspace: Option<&'a str>,
    pub plan: Option<&'a Model>,
    pub purpose: Purpose<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// The config as this run's variables make it.
    ThisRun,
    /// The root variables stay unknown and do not take their defaults, so the result holds in every environment.
    AnyInput,
    /// One side of a comparison. The root variables in the map have these values, whatever the files say.
    Comparison(&'a Map),
}

pub(super) struct Outcome {
    pub instances: Vec<Instance>,
    pub providers: Vec<ProviderConfig>,
    pub secrets: Vec<Text>,
    pub gaps: Vec<Gap>,
    pub values: Values,
    pub compared: Compared,
}

pub(super) fn run<'a>(setting: Setting<'a>, info: &'a mut ConfigInfo) -> Outcome {
    let mut evaluator = Evaluator {
        setting,
        info,
        scopes: Vec::new(),
        scope_by_address: FxHashMap::default(),
        objects: Vec::new(),
        object_by_address: FxHashMap::default(),
        remote_instances: Vec::new(),
        unknown_repetitions: FxHashMap::default(),
        success: None,
        steps: 0,
        nesting: 0,
        scales: Scales::default(),
        choices: FxHashMap::default(),
        indexed: FxHashMap::default(),
        boundary: OnceCell::new(),
        templates: FxHashMap::default(),
        planned_keys: OnceCell::new(),
        secrets: Vec::new(),
        gaps: gaps::Gaps::default(),
    };
    evaluator.add_scope(0, Text::default(), None, Each::default(), Guard::default());
    let mut next = 0;
    while next < evaluator.scopes.len() {
        evaluator.visit(next);
        next += 1;
    }
    evaluator.root_provider_blocks();
    let instances = evaluator.instances();
    // What is shown of a fix is masked as the evaluation with this run's inputs says.
    if setting.loader.finds_source_to_mask && !matches!(setting.purpose, Purpose::AnyInput) {
        mark_source(setting, &instances, evaluator.info, &mut evaluator.secrets);
    }
    let providers = evaluator.provider_configs(&instances);
    evaluator.providers_of_shrinking_blocks();
    let mut gaps = evaluator.gaps.sentences(setting.loader.sources);
    if evaluator.is_spent() {
        evaluator.info.is_past_limit = true;
        let root = shown(&evaluator.info.root);
        gaps.push(Gap::new(
            GapKind::PastLimit,
            format!("evaluating {root} took more than {MAX_STEPS} steps, so the rest of its values are unknown"),
        ));
    }
    let mut values = Values::default();
    let mut compared = Compared::default();
    match setting.purpose {
        Purpose::ThisRun => {}
        Purpose::AnyInput => values = evaluator.values(),
        Purpose::Comparison(_) => compared = evaluator.compared(),
    }
    Outcome { instances, providers, secrets: evaluator.secrets, gaps, values, compared }
}

struct Evaluator<'a> {
    setting: Setting<'a>,
    info: &'a mut ConfigInfo,
    scopes: Vec<Scope>,
    scope_by_address: FxHashMap<Text, usize>,
    objects: Vec<Object>,
    object_by_address: FxHashMap<Address, usize>,
    /// This and the next are kept only for a comparison.
    remote_instances: Vec<compared::RemoteInstance>,
    unknown_repetitions: FxHashMap<Text, Value>,
    /// Set inside `try` and `can`.
    success: Option<attempts::Success>,
    steps: usize,
    nesting: usize,
    scales: Scales,
    /// Configs read `settings[terraform.workspace].name` thousands of times, so both steps are remembered. The first is
    /// filed under the map's address, and the map is kept so that the address is not used again.
    choices: FxHashMap<(usize, Value), (Value, Value)>,
    indexed: FxHashMap<(Value, Value), Value>,
    boundary: OnceCell<PathBuf>,
    templates: FxHashMap<PathBuf, Option<std::rc::Rc<Expr>>>,
    planned_keys: OnceCell<FxHashMap<Text, Vec<Key>>>,
    secrets: Vec<Text>,
    gaps: gaps::Gaps,
}

/// One instance of a module.
struct Scope {
    call: usize,
    /// Empty for the root.
    address: Text,
    parent: Option<usize>,
    each: Each,
    guard: Guard,
    /// One for each of the module's items.
    slots: Vec<Slot>,
}

#[derive(Clone, Default)]
enum Slot {
    #[default]
    Empty,
    Busy,
    Done(Value),
}

/// `each.key` or `count.index`, and `each.value`.
#[derive(Clone, Default)]
struct Each {
    key: Value,
    value: Value,
    is_generic: bool,
}

/// What names mean where an expression stands.
#[derive(Clone, Copy)]
struct Env<'e> {
    scope: usize,
    each: Option<&'e Each>,
    bound: Option<&'e Binding<'e>>,
    /// In a template file, these are the only names.
    template_variables: Option<&'e Value>,
    /// How many loops over unknown collections it is in.
    generic_loops: usize,
}

impl<'e> Env<'e> {
    fn of(scope: usize) -> Env<'e> {
        Env { scope, each: None, bound: None, template_variables: None, generic_loops: 0 }
    }

    fn with_each(self, each: &'e Each) -> Env<'e> {
        Env { each: Some(each), generic_loops: usize::from(each.is_generic), ..self }
    }

    fn with(self, binding: &'e Binding<'e>) -> Env<'e> {
        Env { bound: Some(binding), ..self }
    }
}

struct Binding<'e> {
    name: &'e str,
    value: &'e Value,
    outer: Option<&'e Binding<'e>>,
}

/// An error that Terraform would give too. Whatever is merely beyond whyplan is an unknown value instead.
struct Failure {
    span: Span,
    /// It never quotes a value, which may be a secret.
    reason: Cow<'static, str>,
    /// The collection and the key, for a key that is not there.
    missing: Option<(Value, Value)>,
}

type Evaluation<T = Value> = Result<T, Box<Failure>>;

fn failure(span: Span, reason: impl Into<Cow<'static, str>>) -> Box<Failure> {
    Box::new(Failure { span, reason: reason.into(), missing: None })
}

impl<'a> Evaluator<'a> {
    fn call_of(&self, scope: usize) -> &'a Call {
        &self.setting.tree.calls[self.scopes[scope].call]
    }

    fn item(&self, scope: usize, item: usize) -> &'a Item {
        &self.call_of(scope).module.items[item]
    }

    fn add_scope(&mut self, call: usize, address: Text, parent: Option<usize>, each: Each, guard: Guard) {
        let slots = vec![Slot::Empty; self.setting.tree.calls[call].nodes.len()];
        self.steps += slots.len();
        self.scope_by_address.insert(address.clone(), self.scopes.len());
        self.scopes.push(Scope { call, address, parent, each, guard, slots });
    }

    /// Expands a module instance's blocks. Its other values wait until they are used, unless they may hold a secret
    /// or a missing key.
    fn visit(&mut self, scope: usize) {
        let call = self.call_of(scope);
        let has_failed = self.setting.plan.is_some_and(|plan| plan.evidence().plan_has_failed());
        for (index, (item, &node)) in call.module.items.iter().zip(&call.nodes).enumerate() {
            let is_telling = || {
                self.setting.graph[node].arguments.iter().any(|value| {
                    value.calls.iter().any(|function| function == "sensitive")
                        || value.references.iter().any(|reference| matches!(reference.key, Key::Name(_)))
                })
            };
            let is_block = matches!(item.kind, ItemKind::Resource(_) | ItemKind::Call);
            if is_block || has_failed || item.is_sensitive() || is_telling() {
                self.value_of(scope, index);
            }
        }
    }

    fn value_of(&mut self, scope: usize, index: usize) -> Value {
        let item = self.item(scope, index);
        match &self.scopes[scope].slots[index] {
            Slot::Done(value) => return value.clone(),
            Slot::Busy => return self.cycle(item.span()),
            Slot::Empty => self.scopes[scope].slots[index] = Slot::Busy,
        }
        let node = self.call_of(scope).nodes[index];
        let written = item.local().map(|local| &local.value).or_else(|| item.body().value("value"));
        let mut value = match (item.kind, written) {
            (ItemKind::Resource(_) | ItemKind::Call, _) => self.expand(scope, index),
            (ItemKind::Variable, _) => self.variable(scope, index),
            (_, Some(expr)) => self.settle(node, Env::of(scope), |it, env| it.eval(expr, env)),
            (_, None) => Value::opaque(),
        };
        if matches!(item.kind, ItemKind::Variable | ItemKind::Output) && item.is_sensitive() {
            value = conceal(&value, &mut self.secrets);
        }
        self.scopes[scope].slots[index] = Slot::Done(value.clone());
        value
    }

    /// Evaluates a whole argument or definition. An error ends here, as it does in Terraform: no `try` elsewhere sees it.
    fn settle(&mut self, node: NodeId, env: Env, evaluate: impl FnOnce(&mut Self, Env) -> Evaluation) -> Value {
        let outer = self.success.take();
        let result = evaluate(self, env);
        self.success = outer;
        result.unwrap_or_else(|failure| {
            let is_first = !self.gaps.has(failure.span);
            if let Some((collection, key)) = failure.missing.filter(|_| is_first) {
                let is_certain = self.scopes[env.scope].guard.is_always() && !self.info.is_library;
                self.info.missing_keys.push(MissingKey { node, span: failure.span, collection, key, is_certain });
            }
            self.gaps.add(failure.span, &failure.reason);
            Value::opaque()
        })
    }

    /// Terraform refuses a cycle before it evaluates anything, so no `try` sees this.
    fn cycle(&mut self, span: Span) -> Value {
        self.gaps.add(span, "it depends on itself");
        Value::opaque()
    }

    fn give_up(&mut self, span: Span, reason: &str) -> Value {
        self.gaps.add(span, reason);
        self.unseen()
    }

    /// The value of something that was not evaluated, and so may as well be an error.
    fn unseen(&mut self) -> Value {
        self.may_fail(Value::opaque);
        Value::opaque()
    }

    /// Once this is true every expression is unknown, so all loops end at once.
    fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    fn eval(&mut self, expr: &Expr, env: Env) -> Evaluation {
        self.steps += 1;
        if self.is_spent() {
            return Ok(self.unseen());
        } else if self.nesting >= MAX_NESTING {
            return Ok(self.give_up(expr.span, "the chain of references to it is too long"));
        }
        self.nesting += 1;
        let result = self.expression(expr, env);
        self.nesting -= 1;
        result
    }

    fn measure(&mut self, value: &Value) -> Extent {
        self.scales.measure(value, &mut self.steps)
    }

    /// For a value that was just put together.
    fn within_limits(&mut self, value: Value, span: Span) -> Value {
        let extent = self.measure(&value);
        if extent.size > MAX_VALUE_SIZE && !value.is_unknown() {
            self.give_up(span, "it is too large")
        } else if extent.depth > MAX_VALUE_DEPTH && !value.is_unknown() {
            self.give_up(span, "it is nested too deeply")
        } else {
            abridged(value)
        }
    }
}
