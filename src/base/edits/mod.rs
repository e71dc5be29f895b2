//! The edits between two versions of a config, and the config with any of them undone.

mod blocks;
mod data_files;
mod find;
mod fingerprint;
mod merge;
mod placement;
mod syntax;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub use syntax::Side;

use super::snapshot::Snapshot;
use crate::config::Module;
use crate::model::base::Edit;
use crate::source::Files;
use crate::syntax::{Block, Body};
use crate::value::Text;

/// One version of the config, with the files that it was read from.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub snapshot: &'a Snapshot,
    pub files: &'a dyn Files,
}

pub struct Edits<'a> {
    old: Version<'a>,
    new: Version<'a>,
    /// An edit goes by its position here.
    pub list: Vec<FoundEdit>,
    modules: Vec<EditedModule>,
    /// What the variable files assign, each side as one body.
    assignments: Option<EditedBody>,
    /// Each with the position of its first edit.
    files: Vec<(usize, data_files::ChangedFile)>,
}

pub struct FoundEdit {
    pub edit: Edit,
    pub role: Role,
}

/// How the effect of an edit is found.
pub enum Role {
    /// By undoing it, and evaluating the config again.
    Value {
        /// The resource's own argument that it is in, if it is in a resource block.
        argument: Option<(BlockName, Text)>,
    },
    /// A resource, a data source or a module call that came, went or was renamed. Its instances came or went with it.
    Instances(Vec<BlockName>),
    /// A new `moved`, `removed` or `import` block, with the address that it is about.
    StateChange(BlockName),
    /// What gives a value to a variable that only one side declares. It does nothing until an expression uses the
    /// variable, and that is the edit. Also a `source` that only follows a renamed folder. Both are in every merged
    /// config.
    Supporting,
}

/// A block, by its module's folder and its name there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockName {
    pub folder: PathBuf,
    pub symbol: String,
}

struct EditedModule {
    today: Arc<Module>,
    /// Another than today's only if the folder was renamed.
    old_folder: PathBuf,
    /// What is in every merged form of it: the blocks that did not change, and those that only one side has, since an
    /// expression from that side may refer to them.
    constant_blocks: Vec<Arc<Block>>,
    edited_blocks: Vec<EditedBlock>,
}

enum EditedBlock {
    /// With today's form, for its labels.
    Changed(Arc<Block>, EditedBody),
    /// A provider block that only one side has, with that side and the position of its edit.
    OnOneSide(Arc<Block>, Side, usize),
}

struct EditedBody {
    old: Body,
    new: Body,
    /// The positions of its edits.
    edits: Range<usize>,
}
