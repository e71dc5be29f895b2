//! Indexes the instances that the plan changes, so that finding the source of a value never scans the whole plan.

use rustc_hash::FxHashMap;

use super::MAX_CANDIDATES;
use crate::analysis::changed::{ChangedAttribute, ChangedAttributes, changed};
use crate::model::{Action, InstanceId, Model};
use crate::value::Text;

/// A shorter value would match another by chance.
const MIN_IDENTIFIER_LENGTH: usize = 4;

/// The last words of the attributes by which resources refer to each other, as in `key_id` or `self_link`.
const IDENTIFIER_SUFFIXES: [&str; 13] =
    ["id", "arn", "name", "url", "uri", "link", "email", "endpoint", "address", "ip", "fqdn", "hex", "output"];

/// This attribute is indexed although its values are short. In return it matches only an argument named after it.
pub(super) const VERSION: &str = "version";

/// An id, an ARN or a similar computed attribute that has a value now, and that a change makes unknown.
pub(super) struct RecomputedIdentifier {
    pub instance: InstanceId,
    pub attribute: Text,
    /// Whether it only repeats one of the resource's own unknown arguments, so that the value starts elsewhere. The
    /// `id` of an `aws_s3_bucket_versioning` repeats its `bucket`.
    pub repeats_argument: bool,
}

/// The instances for which the plan has an action.
#[derive(Default)]
pub struct PendingChanges {
    /// The changes of each block, under the block's first instance, which is cheaper to hash than its address.
    by_block: FxHashMap<InstanceId, Vec<InstanceId>>,
    identifiers_by_old_value: FxHashMap<Text, Vec<RecomputedIdentifier>>,
    producing_unknowns: Vec<InstanceId>,
    has_deferred_reads: bool,
}

impl PendingChanges {
    pub fn new(model: &Model) -> PendingChanges {
        let mut pending = PendingChanges::default();
        for (id, instance, planned) in model.changes() {
            if planned.action == Action::NoOp {
                continue;
            }
            pending.by_block.entry(model.first_of_block(id)).or_default().push(id);
            pending.has_deferred_reads |= planned.action == Action::Read;
            if instance.after().has_unknown() {
                pending.add_unknown_values(model, id);
            }
        }
        pending
    }

    fn add_unknown_values(&mut self, model: &Model, id: InstanceId) {
        let instance = &model[id];
        let creates = instance.action().creates();
        // A plain create has no old values to index, so its attributes need not be compared.
        if creates && instance.before().is_null() {
            self.producing_unknowns.push(id);
            return;
        }
        let changed = changed(model, id);
        // An unknown among the real changes is taken from elsewhere. Only one among the noise is computed here.
        if creates || changed.noise.iter().any(|attribute| attribute.after.has_unknown()) {
            self.producing_unknowns.push(id);
        }
        for attribute in &changed.noise {
            if attribute.after.is_unknown() {
                self.add_if_identifier(id, attribute, &changed);
            }
        }
    }

    fn add_if_identifier(&mut self, id: InstanceId, computed: &ChangedAttribute, changed: &ChangedAttributes) {
        let Some(old_value) = computed.before.as_str() else { return };
        let is_identifier = old_value.len() >= MIN_IDENTIFIER_LENGTH && is_identifier_name(computed.name);
        if !is_identifier && computed.name != VERSION {
            return;
        }
        let repeats_argument =
            changed.real.iter().any(|argument| argument.before == computed.before && argument.after.is_unknown());
        let identifier = RecomputedIdentifier { instance: id, attribute: computed.name.clone(), repeats_argument };

        // Only the first few are ever tried, so those at which the value starts go to the front. That is skipped
        // once the list is long, since inserting there would take quadratic time.
        let identifiers = self.identifiers_by_old_value.entry(old_value.into()).or_default();
        if repeats_argument || identifiers.len() > MAX_CANDIDATES {
            identifiers.push(identifier);
        } else {
            identifiers.insert(0, identifier);
        }
    }

    /// The changes among the instances of a block. `block` is an address without keys.
    pub fn of_block(&self, model: &Model, block: &str) -> &[InstanceId] {
        let changes = model.of_block(block).first().and_then(|first| self.by_block.get(first));
        changes.map_or(&[], Vec::as_slice)
    }

    pub fn has_deferred_reads(&self) -> bool {
        self.has_deferred_reads
    }

    /// The changes in which a provider computes a value during the apply. Unless a volatile function is behind it,
    /// an unknown value in the plan starts at one of these.
    pub fn producing_unknowns(&self) -> &[InstanceId] {
        &self.producing_unknowns
    }

    /// The first few identifiers that have this value now, and will be computed again.
    pub(super) fn identifiers_with_old_value(&self, value: &str) -> &[RecomputedIdentifier] {
        let identifiers = self.identifiers_by_old_value.get(value).map_or(&[][..], Vec::as_slice);
        identifiers.get(..MAX_CANDIDATES).unwrap_or(identifiers)
    }
}

/// Whether other resources are likely to refer to an object by this attribute. An `owner_id` is an account number,
/// which many unrelated values contain.
fn is_identifier_name(attribute: &str) -> bool {
    let last_word = attribute.rsplit('_').next().unwrap_or_default();
    IDENTIFIER_SUFFIXES.contains(&last_word) && !attribute.starts_with("owner")
}
