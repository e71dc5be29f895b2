//! Holds a config's value against the plan's by the words in them.
//!
//! The two seldom have one shape: a policy is blocks in the config and a string of JSON in the state, and a reference
//! is an id there. Their words can be compared all the same.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::base::references;
use crate::value::{Address, Text, Value};

use super::compare::declared;
use super::instances::Instances;

/// How often each run of letters and digits occurs, in lower case.
#[derive(Default)]
pub struct Words(FxHashMap<Text, usize>);

impl Words {
    pub fn of(value: &Value) -> Words {
        let mut words = Words::default();
        words.add(value);
        words
    }

    /// With those of the data sources that the value is made from.
    pub fn of_config(values: &[&Value], config: &Instances) -> Words {
        let mut words = Words::default();
        let mut seen: FxHashSet<&Address> = FxHashSet::default();
        let mut pending = values.to_vec();
        while let Some(value) = pending.pop() {
            words.add(value);
            for (address, _) in references(value) {
                if address.is_data() && seen.insert(address) {
                    // The names of a document's arguments are not those of the JSON that it makes.
                    pending.extend(config.find(address).map(declared).into_iter().flat_map(leaves));
                }
            }
        }
        words
    }

    fn add(&mut self, value: &Value) {
        value.any_operand(&mut |part| {
            if let Some(map) = part.as_map() {
                for (key, _) in map.iter().filter(|(_, member)| !member.is_blank()) {
                    self.add_text(key);
                }
            } else if let Some(text) = part.to_text() {
                self.add_text(&text);
            }
            false
        });
    }

    fn add_text(&mut self, text: &str) {
        for word in text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()) {
            *self.0.entry(word.to_lowercase().into()).or_default() += 1;
        }
    }

    pub fn count(&self, word: &str) -> usize {
        self.0.get(word).copied().unwrap_or(0)
    }

    pub fn contains(&self, word: &str) -> bool {
        self.0.contains_key(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(Text::as_str)
    }

    /// The words that this has more often than the other.
    pub fn beyond<'a>(&'a self, other: &'a Words) -> Vec<&'a str> {
        self.iter().filter(|word| self.count(word) > other.count(word)).collect()
    }
}

fn leaves(value: &Value) -> Vec<&Value> {
    let mut leaves = Vec::new();
    value.any(&mut |part| {
        if part.children().next().is_none() {
            leaves.push(part);
        }
        false
    });
    leaves
}

/// One changed attribute, as the plan shows it and as today's config has it.
pub struct ChangedWords {
    pub before: Words,
    pub after: Words,
    pub today: Words,
}

impl ChangedWords {
    /// Whether the edits from an older value to today's are at odds with what the plan changes. They are if they drop a
    /// word that the state does not have: an edit from `small` to `large` does not account for a plan from `medium` to
    /// `large`.
    pub fn contradict(&self, older: &Words) -> bool {
        let dropped = older.beyond(&self.today);
        let written = self.today.beyond(older);
        // The state may hold a hash of the value, or what a lookup made of it. Its words then say nothing.
        let shows_config = if written.is_empty() {
            self.today.iter().next().is_none() || self.today.iter().any(|word| self.after.contains(word))
        } else {
            written.iter().all(|word| self.after.contains(word))
        };
        let is_hashed = self.before.iter().all(|word| !older.contains(word)) && self.today.iter().next().is_none();
        shows_config && !is_hashed && !dropped.iter().all(|word| self.before.contains(word))
    }

    /// How many of the words that the plan adds or takes away are not accounted for by the edits since an older value.
    pub fn unaccounted(&self, older: &Words) -> usize {
        let is_added_earlier = |word: &&str| self.today.contains(word) && older.count(word) >= self.today.count(word);
        let is_removed_earlier = |word: &&str| older.count(word) <= self.today.count(word);
        self.after.beyond(&self.before).into_iter().filter(is_added_earlier).count()
            + self.before.beyond(&self.after).into_iter().filter(is_removed_earlier).count()
    }
}
