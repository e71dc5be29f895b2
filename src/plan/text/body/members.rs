//! Collects the lines of one list or map as they are read, and builds its value before and its value after.

use std::collections::BTreeMap;

use crate::plan::text::sides::{Sides, ValuePair};
use crate::value::{Map, Text, Value};

/// The elements of a list, or the nested blocks of one type.
#[derive(Default)]
pub struct Elements {
    pub before: Vec<Value>,
    pub after: Vec<Value>,
    /// Whether the whole list is unknown on the side after, whatever elements were shown.
    pub is_known_after_apply: bool,
}

impl Elements {
    pub fn add(&mut self, sides: Sides, pair: ValuePair) {
        if sides.before {
            self.before.push(pair.before);
        }
        if sides.after {
            self.after.push(pair.after);
        }
    }

    pub fn add_hidden(&mut self, count: usize) {
        self.before.extend(std::iter::repeat_n(Value::hidden().clone(), count));
        self.after.extend(std::iter::repeat_n(Value::hidden().clone(), count));
    }

    pub fn into_lists(self) -> ValuePair {
        let after = if self.is_known_after_apply { Value::after_apply() } else { Value::List(self.after.into()) };
        ValuePair { before: Value::List(self.before.into()), after }
    }
}

/// The attributes and nested blocks of a map, an object or a block.
pub struct Members<'a> {
    /// The sides on which the map itself exists.
    pub sides: Sides,
    before: Side,
    after: Side,
    blocks_by_type: BTreeMap<&'a str, Elements>,
    /// Whether the map has more members than the text shows.
    pub is_partial: bool,
    pub has_hidden_blocks: bool,
    /// Whether Terraform shows nothing of the block, because some of it is sensitive.
    pub is_sensitive: bool,
}

/// The members of a map on one side of the change.
#[derive(Default)]
struct Side {
    entries: Vec<(Text, Value)>,
    /// The names of the members that only the other side has.
    absent: Vec<Text>,
}

impl<'a> Members<'a> {
    pub fn new(sides: Sides) -> Self {
        Members {
            sides,
            before: Side::default(),
            after: Side::default(),
            blocks_by_type: BTreeMap::new(),
            is_partial: false,
            has_hidden_blocks: false,
            is_sensitive: false,
        }
    }

    pub fn blocks_of_type(&mut self, block_type: &'a str) -> &mut Elements {
        self.blocks_by_type.entry(block_type).or_default()
    }

    pub fn add(&mut self, name: Text, member_sides: Sides, pair: ValuePair) {
        if member_sides == Sides::BOTH {
            self.before.entries.push((name.clone(), pair.before));
            self.after.entries.push((name, pair.after));
        } else if member_sides.before {
            if self.sides.after {
                self.after.absent.push(name.clone());
            }
            self.before.entries.push((name, pair.before));
        } else if member_sides.after {
            if self.sides.before {
                self.before.absent.push(name.clone());
            }
            self.after.entries.push((name, pair.after));
        }
    }

    pub fn into_maps(mut self) -> ValuePair {
        self.add_blocks_as_lists();
        // One map serves both sides where it can, which halves the memory for what does not change.
        if self.is_unchanged() {
            return ValuePair::same(self.before.into_map(self.is_partial));
        }
        let mut maps = ValuePair::default();
        if self.sides.before {
            maps.before = self.before.into_map(self.is_partial);
        }
        if self.sides.after {
            maps.after = self.after.into_map(self.is_partial);
        }
        maps
    }

    /// Makes the blocks of each type one attribute that holds a list, as they are in plan JSON.
    fn add_blocks_as_lists(&mut self) {
        for (block_type, mut blocks) in std::mem::take(&mut self.blocks_by_type) {
            // `# (2 unchanged blocks hidden)` does not name their type, so each type may have more.
            if self.has_hidden_blocks {
                blocks.add_hidden(1);
            }
            self.add(block_type.into(), self.sides, blocks.into_lists());
        }
    }

    fn is_unchanged(&self) -> bool {
        self.sides == Sides::BOTH
            && self.before.entries == self.after.entries
            && self.before.absent.is_empty()
            && self.after.absent.is_empty()
    }
}

impl Side {
    fn into_map(mut self, is_partial: bool) -> Value {
        // What a partial map lacks counts as hidden, so a member that is known to be absent must be an explicit null.
        if is_partial {
            self.entries.splice(..0, self.absent.into_iter().map(|name| (name, Value::Null)));
        }
        Value::Map(Map::from(self.entries).with_partial(is_partial))
    }
}
