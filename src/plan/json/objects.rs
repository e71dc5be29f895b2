//! Decodes the objects in plan JSON, at once where they hold secrets and otherwise on first use.

use std::sync::{Arc, OnceLock};

use super::document::{Change, Raw};
use crate::model::{Instance, Lazy};
use crate::plan::{ReadError, masking};
use crate::value::{Address, Copies, JsonReader, Map, Secrets, Value};

pub fn decode(raw: Raw<'_>) -> Result<Value, ReadError> {
    raw.map_or(Ok(Value::Null), |raw| Value::from_json(raw.get()).ok_or(ReadError::BadValue))
}

/// A mask that marks nothing is not worth decoding.
fn marking(mask: Raw<'_>) -> Raw<'_> {
    let is_true = |text: &str, at: usize| text.get(at.saturating_sub(2)..).is_some_and(|word| word.starts_with("true"));
    mask.filter(|mask| memchr::memchr_iter(b'u', mask.get().as_bytes()).any(|at| is_true(mask.get(), at)))
}

/// The new side of a change, with its unknown parts filled in.
pub fn decode_after(change: &Change<'_>) -> Result<Value, ReadError> {
    Ok(with_unknowns(&decode(change.after)?, &decode(marking(change.after_unknown))?))
}

/// An unknown member is left out of its object, and an unknown element is null.
fn with_unknowns(value: &Value, mask: &Value) -> Value {
    match mask {
        Value::Bool(true) => Value::after_apply(),
        _ if !mask.any(&mut |part| part.as_bool() == Some(true)) => value.clone(),
        Value::Map(marks) => {
            let none = Map::default();
            let known = value.as_map().unwrap_or(&none);
            let members = known.beside(marks).map(|(key, member, mark)| (key.clone(), with_unknowns(member, mark)));
            let mut entries = Vec::with_capacity(known.len() + marks.len());
            entries.extend(members);
            Value::Map(entries.into())
        }
        _ => Value::list((0..value.items().len().max(mask.items().len())).map(|index| {
            let [item, mark] = [value, mask].map(|list| list.items().get(index).unwrap_or(Value::null()));
            with_unknowns(item, mark)
        })),
    }
}

/// Makes the values of one plan. None may be used before [`Objects::finish`], when every secret is known.
pub struct Objects<'a> {
    copies: Arc<OnceLock<Arc<Copies>>>,
    paths: masking::SensitivePaths,
    reader: JsonReader<'a>,
    /// The text of the last resting object. The two sides of a no-op share it.
    latest: Arc<str>,
    secrets: &'a mut Secrets,
}

impl<'a> Objects<'a> {
    pub fn new(secrets: &'a mut Secrets) -> Self {
        Objects {
            latest: Arc::default(),
            copies: Arc::default(),
            paths: masking::SensitivePaths::default(),
            reader: JsonReader::sharing(),
            secrets,
        }
    }

    /// Hides the copies of secrets in the changed objects. The resting ones do that on first use.
    pub fn finish(self, instances: &mut [Instance]) -> Arc<Copies> {
        let copies = self.copies.get_or_init(|| self.secrets.copies());
        for planned in instances.iter_mut().filter_map(|instance| instance.planned.as_mut()) {
            if let (Lazy::Ready(before), Lazy::Ready(after)) = (&mut planned.before, &mut planned.after) {
                copies.hide_both(before, after);
            }
        }
        Arc::clone(copies)
    }

    /// Both sides of a change. Either side's mask holds for both, as in Terraform's own diff.
    pub fn changed(&mut self, address: &Address, change: &Change<'a>) -> Result<(Lazy, Lazy), ReadError> {
        let masks = [self.decode(marking(change.before_sensitive))?, self.decode(marking(change.after_sensitive))?];
        let before = self.decode(change.before)?;
        let after = with_unknowns(&self.decode(change.after)?, &self.decode(marking(change.after_unknown))?);
        let [before, after] = [before, after].map(|object| self.masked(address, object, &masks));
        Ok((before.into(), after.into()))
    }

    /// An object that is seldom looked at, such as that of a no-op.
    pub fn resting(&mut self, address: &Address, raw: Raw<'a>, masks: [Raw<'a>; 2]) -> Result<Lazy, ReadError> {
        let Some(text) = raw.map(|raw| raw.get()) else { return Ok(Lazy::default()) };
        let masks = [self.decode(marking(masks[0]))?, self.decode(marking(masks[1]))?];
        if !masks.iter().all(Value::is_null) || !self.paths.of(address).is_empty() {
            let object = self.decode(raw).map(|object| self.masked(address, object, &masks))?;
            return Ok(self.later(move || object));
        }
        // A plan gives each object four or five times, so a copy lets most of the input's memory go.
        if *self.latest != *text {
            self.latest = text.into();
        }
        let text = Arc::clone(&self.latest);
        Ok(self.later(move || Value::from_json(&text).unwrap_or_else(Value::opaque)))
    }

    fn decode(&mut self, raw: Raw<'a>) -> Result<Value, ReadError> {
        raw.map_or(Ok(Value::Null), |raw| self.reader.read(raw.get()).ok_or(ReadError::BadValue))
    }

    fn masked(&mut self, address: &Address, object: Value, masks: &[Value; 2]) -> Value {
        let masks: Vec<&Value> = masks.iter().filter(|mask| !mask.is_null()).collect();
        let object = if masks.is_empty() { object } else { masking::by_masks(&object, &masks, self.secrets) };
        masking::by_paths(object, self.paths.of(address), self.secrets)
    }

    fn later(&self, object: impl FnOnce() -> Value + Send + 'static) -> Lazy {
        let copies = Arc::clone(&self.copies);
        Lazy::later(move || copies.get().map_or_else(Value::opaque, |copies| copies.hide(object())))
    }
}
