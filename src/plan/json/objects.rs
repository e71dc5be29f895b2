//! Decodes the attributes of the resources in plan JSON, with unknown values filled in and secrets concealed.
//!
//! The objects of a change are decoded at once. Those that do not change are most of a large plan and are seldom looked
//! at, so they are decoded on first use, unless they hold secrets that must be known before anything is shown.

use std::sync::{Arc, OnceLock};

use super::document::{Change, Raw, decode};
use crate::model::{Instance, Lazy};
use crate::plan::{ReadError, masking};
use crate::value::{Address, Copies, Map, Secrets, SharingDecoder, Value};

/// Whether a mask may have `true` anywhere. Most have not, and are not worth decoding.
pub fn marks_something(mask: Raw<'_>) -> bool {
    mask.is_some_and(|mask| mask.get().contains("true"))
}

/// The new side of a change, with its unknown parts filled in.
pub fn decode_after(change: &Change<'_>) -> Result<Value, ReadError> {
    let after = decode(change.after)?;
    if !marks_something(change.after_unknown) {
        return Ok(after);
    }
    Ok(with_unknowns(&after, &decode(change.after_unknown)?))
}

/// Puts "known after apply" wherever the mask has `true`. The plan leaves an unknown member out of its object, and
/// writes null for an unknown element of a list.
fn with_unknowns(value: &Value, mask: &Value) -> Value {
    if mask.as_bool() == Some(true) {
        return Value::after_apply();
    }
    if !mask.any(&mut |part| part.as_bool() == Some(true)) {
        return value.clone();
    }
    if let Some(masks) = mask.as_map() {
        let no_members = Map::default();
        let members = value.as_map().unwrap_or(&no_members).beside(masks);
        return Value::map(members.map(|(name, member, mask)| (name.clone(), with_unknowns(member, mask))));
    }
    let length = value.items().len().max(mask.items().len());
    Value::list((0..length).map(|index| with_unknowns(item_or_null(value, index), item_or_null(mask, index))))
}

fn item_or_null(list: &Value, index: usize) -> &Value {
    list.items().get(index).unwrap_or(Value::null())
}

/// Makes the objects of one plan. None may be used before [`ObjectDecoder::finish`], when every secret is known.
pub struct ObjectDecoder<'a> {
    secrets: &'a mut Secrets,
    /// Finds unmarked copies of the secrets. It is set at the end, and shared with every object that is decoded later.
    copies: Arc<OnceLock<Arc<Copies>>>,
    /// The attributes that the catalog knows to be sensitive, whatever the masks say.
    sensitive_paths: masking::SensitivePaths,
    json: SharingDecoder<'a>,
    /// The text of the last object that was left undecoded, which the two sides of a no-op share.
    last_undecoded: Arc<str>,
}

impl<'a> ObjectDecoder<'a> {
    pub fn new(secrets: &'a mut Secrets) -> Self {
        ObjectDecoder {
            secrets,
            copies: Arc::default(),
            sensitive_paths: masking::SensitivePaths::default(),
            json: SharingDecoder::default(),
            last_undecoded: Arc::default(),
        }
    }

    /// Hides the copies of secrets in the changed objects. The unchanged ones do that on first use.
    pub fn finish(self, instances: &mut [Instance]) -> Arc<Copies> {
        let copies = self.copies.get_or_init(|| self.secrets.copies());
        for planned in instances.iter_mut().filter_map(|instance| instance.planned.as_mut()) {
            if let (Lazy::Ready(before), Lazy::Ready(after)) = (&mut planned.before, &mut planned.after) {
                copies.hide_both(before, after);
            }
        }
        Arc::clone(copies)
    }

    /// The object before and after a change. Either side's mask holds for both, as in Terraform's own diff.
    pub fn decode_change(&mut self, address: &Address, change: &Change<'a>) -> Result<(Lazy, Lazy), ReadError> {
        let masks = self.decode_masks(&[change.before_sensitive, change.after_sensitive])?;
        let before = self.decode(change.before)?;
        let mut after = self.decode(change.after)?;
        if marks_something(change.after_unknown) {
            after = with_unknowns(&after, &self.decode(change.after_unknown)?);
        }
        Ok((self.conceal(address, before, &masks).into(), self.conceal(address, after, &masks).into()))
    }

    /// An object that is seldom looked at, such as that of a no-op. `masks` mark its sensitive parts.
    pub fn decode_lazily(&mut self, address: &Address, raw: Raw<'a>, masks: &[Raw<'a>]) -> Result<Lazy, ReadError> {
        let Some(text) = raw.map(|raw| raw.get()) else { return Ok(Lazy::default()) };
        let masks = self.decode_masks(masks)?;
        if !masks.is_empty() || !self.sensitive_paths.of(address).is_empty() {
            let object = self.decode(raw)?;
            let object = self.conceal(address, object, &masks);
            return Ok(self.hide_copies_on_first_use(move || object));
        }
        // A plan gives each object four or five times, so keeping one copy lets most of the input's memory go.
        if *self.last_undecoded != *text {
            self.last_undecoded = text.into();
        }
        let text = Arc::clone(&self.last_undecoded);
        Ok(self.hide_copies_on_first_use(move || Value::from_json(&text).unwrap_or_else(Value::opaque)))
    }

    fn decode(&mut self, raw: Raw<'a>) -> Result<Value, ReadError> {
        raw.map_or(Ok(Value::Null), |raw| self.json.decode(raw.get()).ok_or(ReadError::BadValue))
    }

    /// Leaves out the masks that mark nothing.
    fn decode_masks(&mut self, masks: &[Raw<'a>]) -> Result<Vec<Value>, ReadError> {
        masks.iter().filter(|mask| marks_something(**mask)).map(|mask| self.decode(*mask)).collect()
    }

    /// Replaces what the masks or the catalog call sensitive.
    fn conceal(&mut self, address: &Address, mut object: Value, masks: &[Value]) -> Value {
        if !masks.is_empty() {
            object = masking::by_masks(&object, &Vec::from_iter(masks), self.secrets);
        }
        masking::by_paths(object, self.sensitive_paths.of(address), self.secrets)
    }

    fn hide_copies_on_first_use(&self, make_object: impl FnOnce() -> Value + Send + 'static) -> Lazy {
        let copies = Arc::clone(&self.copies);
        Lazy::later(move || copies.get().map_or_else(Value::opaque, |copies| copies.hide(make_object())))
    }
}
