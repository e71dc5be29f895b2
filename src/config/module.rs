//! One folder's files as a module: its declarations by name, with override files merged in.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Gap, GapKind};
use crate::source::{FileId, SourceFile, Span};
use crate::syntax::{Attribute, Block, Body, Document, Expr, ExprKind, SyntaxError};
use crate::value::{Mode, Text};

#[derive(Clone, Debug)]
pub struct ParsedFile {
    pub source: Arc<SourceFile>,
    pub blocks: Vec<Arc<Block>>,
    pub errors: Vec<SyntaxError>,
    pub comments: Vec<Span>,
}

impl ParsedFile {
    pub(super) fn new(source: Arc<SourceFile>, document: Document) -> ParsedFile {
        let blocks = document.body.blocks.into_iter().map(Arc::new).collect();
        ParsedFile { source, blocks, errors: document.errors, comments: document.comments }
    }

    pub fn is_override(&self) -> bool {
        let name = self.source.path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
        stem == "override" || stem.ends_with("_override")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ItemKind {
    Resource(Mode),
    Local,
    Variable,
    Output,
    Call,
}

/// Something that an expression can refer to.
#[derive(Debug)]
pub(super) struct Item {
    pub kind: ItemKind,
    /// Empty for all but resources.
    pub resource_type: Text,
    pub name: Text,
    pub block: Arc<Block>,
    /// A local's place in its `locals` block.
    position: Option<usize>,
}

/// What makes an item unique in its module.
#[derive(Debug, PartialEq, Eq, Hash)]
struct ItemKey {
    kind: ItemKind,
    resource_type: Text,
    name: Text,
}

impl Item {
    fn key(&self) -> ItemKey {
        ItemKey { kind: self.kind, resource_type: self.resource_type.clone(), name: self.name.clone() }
    }

    pub fn body(&self) -> &Body {
        &self.block.body
    }

    pub fn local(&self) -> Option<&Attribute> {
        self.body().attributes.get(self.position?)
    }

    pub fn span(&self) -> Span {
        self.local().map_or(self.block.span, |local| local.span)
    }

    /// `prefix` is the module's address with a final dot, or empty.
    pub fn symbol(&self, prefix: &str) -> Text {
        let (namespace, dot) = match self.kind {
            ItemKind::Resource(mode) => (mode.prefix(), "."),
            ItemKind::Local => ("local.", ""),
            ItemKind::Variable => ("var.", ""),
            ItemKind::Output => ("output.", ""),
            ItemKind::Call => ("module.", ""),
        };
        [prefix, namespace, &self.resource_type, dot, &self.name].concat().into()
    }

    /// The type as the catalog spells it.
    pub fn catalog_type(&self) -> Text {
        match self.kind {
            ItemKind::Resource(Mode::Data) => [Mode::Data.prefix(), &self.resource_type].concat().into(),
            _ => self.resource_type.clone(),
        }
    }

    pub fn is_sensitive(&self) -> bool {
        self.position.is_none() && ["sensitive", "ephemeral"].iter().any(|name| flag(self.body(), name) == Some(true))
    }
}

#[derive(Debug, Default)]
pub struct Module {
    /// As the user would write it from the current folder.
    pub dir: PathBuf,
    pub files: Vec<ParsedFile>,
    /// With links followed.
    pub real_dir: PathBuf,
    pub(super) items: Vec<Item>,
    /// Places in `items`, by [`Item::key`].
    index: FxHashMap<ItemKey, usize>,
    /// The `terraform`, `provider`, `moved`, `removed` and `import` blocks, by kind.
    settings: FxHashMap<Text, Vec<Arc<Block>>>,
    /// The names of the variable files in the folder, sorted.
    pub(super) variable_files: Vec<String>,
    pub(super) gaps: Vec<Gap>,
    /// Places in `files`.
    file_places: FxHashMap<FileId, usize>,
    /// What an override file declares, such as `aws_iam_role.app` or `local.x`.
    overridden: FxHashSet<Text>,
}

impl Module {
    /// Whether `terraform init` put it here, so that it is not the user's to edit.
    pub fn is_installed(&self) -> bool {
        self.dir.iter().any(|part| part == ".terraform")
    }

    pub fn is_overridden(&self, name: &str) -> bool {
        self.overridden.contains(name)
    }

    pub fn file(&self, id: FileId) -> Option<&ParsedFile> {
        self.files.get(*self.file_places.get(&id)?)
    }

    pub(super) fn find(&self, kind: ItemKind, resource_type: &str, name: &str) -> Option<usize> {
        self.index.get(&ItemKey { kind, resource_type: resource_type.into(), name: name.into() }).copied()
    }

    pub(super) fn items_of(&self, kind: ItemKind) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().filter(move |(_, item)| item.kind == kind)
    }

    pub(super) fn settings(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.settings.get(kind).into_iter().flatten().map(Arc::as_ref)
    }

    /// Whether it has a `provider` block for a name such as `aws` or `aws.eu`.
    pub fn has_provider_block(&self, name: &str) -> bool {
        self.settings("provider").any(|block| provider_name(block) == name)
    }

    pub(super) fn has_backend(&self) -> bool {
        let mut nested = self.settings("terraform").flat_map(|block| &block.body.blocks);
        nested.any(|block| matches!(block.kind.text.as_str(), "backend" | "cloud"))
    }

    /// Indexes the files' blocks. Override files come last, as Terraform reads them.
    pub(super) fn with_files(mut self, files: Vec<ParsedFile>) -> Module {
        for overrides in [false, true] {
            for file in files.iter().filter(|file| file.is_override() == overrides) {
                file.blocks.iter().for_each(|block| self.declare(block, overrides));
            }
        }
        let file_places = files.iter().enumerate().map(|(place, file)| (file.source.id, place)).collect();
        Module { files, file_places, ..self }
    }

    /// Each declaration and setting as a block of its own, with overrides merged in. A local comes as a `locals` block
    /// that holds only it.
    pub fn blocks(&self) -> Vec<Arc<Block>> {
        let mut blocks = Vec::with_capacity(self.items.len());
        for item in &self.items {
            let Some(local) = item.local() else {
                blocks.push(Arc::clone(&item.block));
                continue;
            };
            let body = Body { attributes: vec![local.clone()], blocks: Vec::new(), span: local.span };
            blocks.push(Arc::new(Block { kind: item.block.kind.clone(), labels: Vec::new(), body, span: local.span }));
        }
        for kind in ["provider", "moved", "removed", "import"] {
            blocks.extend(self.settings.get(kind).into_iter().flatten().cloned());
        }
        blocks
    }

    /// The module in the same folder, but made of these blocks.
    pub fn with_blocks(&self, blocks: &[Arc<Block>]) -> Module {
        let mut module = Module {
            dir: self.dir.clone(),
            real_dir: self.real_dir.clone(),
            files: self.files.clone(),
            file_places: self.file_places.clone(),
            ..Module::default()
        };
        for block in blocks {
            module.declare(block, false);
        }
        module
    }

    fn declare(&mut self, block: &Arc<Block>, overrides: bool) {
        let mut add = |kind, resource_type: &str, name: &Text, position| {
            let (resource_type, name, block) = (resource_type.into(), name.clone(), Arc::clone(block));
            self.add(Item { kind, resource_type, name, block, position }, overrides);
        };
        match (block.kind.text.as_str(), block.labels.as_slice()) {
            ("resource", [kind, name]) => add(ItemKind::Resource(Mode::Managed), &kind.text, &name.text, None),
            ("data", [kind, name]) => add(ItemKind::Resource(Mode::Data), &kind.text, &name.text, None),
            ("ephemeral", [kind, name]) => add(ItemKind::Resource(Mode::Ephemeral), &kind.text, &name.text, None),
            ("variable", [name]) => add(ItemKind::Variable, "", &name.text, None),
            ("output", [name]) => add(ItemKind::Output, "", &name.text, None),
            ("module", [name]) => add(ItemKind::Call, "", &name.text, None),
            ("locals", []) => {
                for (position, local) in block.body.attributes.iter().enumerate() {
                    add(ItemKind::Local, "", &local.name.text, Some(position));
                }
            }
            ("check", [_]) => {
                block.body.blocks_of("data").for_each(|data| self.declare(&Arc::new(data.clone()), overrides));
            }
            ("provider", [_]) if overrides => {
                let providers = self.settings.entry(block.kind.text.clone()).or_default();
                match providers.iter_mut().find(|base| provider_name(base) == provider_name(block)) {
                    Some(base) => merge(&mut Arc::make_mut(base).body, &block.body),
                    None => providers.push(Arc::clone(block)),
                }
            }
            ("terraform" | "provider" | "moved" | "removed" | "import", _) => {
                self.settings.entry(block.kind.text.clone()).or_default().push(Arc::clone(block));
            }
            _ => {}
        }
    }

    fn add(&mut self, item: Item, overrides: bool) {
        if overrides {
            self.overridden.insert(item.symbol(""));
        }
        let position = *self.index.entry(item.key()).or_insert(self.items.len());
        match self.items.get_mut(position) {
            None => self.items.push(item),
            Some(base) if overrides && item.kind == ItemKind::Local => *base = item,
            Some(base) if overrides => merge(&mut Arc::make_mut(&mut base.block).body, item.body()),
            Some(_) => {
                let (symbol, dir) = (item.symbol(""), super::shown(&self.dir));
                self.gaps.push(Gap::new(
                    GapKind::UnreadConfig,
                    format!("`{symbol}` is declared twice in {dir}, so only the first was checked"),
                ));
            }
        }
    }
}

/// An override replaces attributes by name and nested blocks by type. Only `lifecycle` is merged further.
fn merge(base: &mut Body, over: &Body) {
    let mut over = over.clone();
    let base_lifecycle = base.blocks_of("lifecycle").next().cloned();
    if let (Some(mut merged), Some(lifecycle)) =
        (base_lifecycle, over.blocks.iter_mut().find(|block| block.kind.text == "lifecycle"))
    {
        merge(&mut merged.body, &lifecycle.body);
        *lifecycle = merged;
    }
    let attributes = over.attributes.iter().map(|attribute| attribute.name.text.as_str());
    let replaced: FxHashSet<&str> = attributes.chain(over.blocks.iter().map(block_type)).collect();
    base.attributes.retain(|attribute| !replaced.contains(attribute.name.text.as_str()));
    base.blocks.retain(|block| !replaced.contains(block_type(block)));
    base.attributes.extend(over.attributes);
    base.blocks.extend(over.blocks);
}

/// The type of a nested block, or of those that a `dynamic` block makes.
pub fn block_type(block: &Block) -> &str {
    block.label(0).filter(|_| block.kind.text == "dynamic").unwrap_or(&block.kind.text)
}

/// Such as `aws` or `aws.eu`.
pub fn provider_name(block: &Block) -> Text {
    let name = block.label(0).unwrap_or_default();
    match block.body.value("alias").and_then(Expr::as_str) {
        Some(alias) => smol_str::format_smolstr!("{name}.{alias}"),
        None => name.into(),
    }
}

/// A setting that must be written as a literal.
pub(super) fn flag(body: &Body, name: &str) -> Option<bool> {
    match &body.value(name)?.unwrapped().kind {
        ExprKind::Bool(value) => Some(*value),
        ExprKind::String(text) => text.parse().ok(),
        _ => None,
    }
}

/// The elements of a list that is written out.
pub(super) fn listed<'a>(body: &'a Body, name: &str) -> &'a [Expr] {
    match body.value(name).map(|list| &list.kind) {
        Some(ExprKind::Tuple(items)) => items,
        _ => &[],
    }
}
