//! The named things that a module declares: resources, locals, variables, outputs and module calls.

use std::sync::Arc;

use super::blocks::literal_bool;
use crate::source::Span;
use crate::syntax::{Attribute, Block, Body};
use crate::value::{Mode, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum DeclarationKind {
    /// A `resource`, `data` or `ephemeral` block.
    Resource(Mode),
    Local,
    Variable,
    Output,
    /// A `module` block.
    ModuleCall,
}

impl DeclarationKind {
    /// Whether such a block makes instances, and so may have `count` or `for_each`.
    pub fn has_instances(self) -> bool {
        matches!(self, DeclarationKind::Resource(_) | DeclarationKind::ModuleCall)
    }
}

/// Something that an expression can refer to, such as `aws_vpc.main`, `var.region` or `local.tags`.
#[derive(Debug)]
pub(super) struct Declaration {
    pub kind: DeclarationKind,
    /// Empty unless this is a resource.
    pub resource_type: Text,
    pub name: Text,
    /// For a local, this is the whole `locals` block, which it shares with the other locals in there.
    pub block: Arc<Block>,
    /// For a local, which attribute of the block defines it.
    local_position: Option<usize>,
}

impl Declaration {
    /// What a top-level block declares. That is one thing for most blocks, and nothing for a block such as `moved`.
    pub fn all_in(block: &Arc<Block>) -> Vec<Declaration> {
        let (kind, resource_type, name) = match (block.kind.text.as_str(), block.labels.as_slice()) {
            ("resource", [resource_type, name]) => {
                (DeclarationKind::Resource(Mode::Managed), Some(resource_type), name)
            }
            ("data", [resource_type, name]) => (DeclarationKind::Resource(Mode::Data), Some(resource_type), name),
            ("ephemeral", [resource_type, name]) => {
                (DeclarationKind::Resource(Mode::Ephemeral), Some(resource_type), name)
            }
            ("variable", [name]) => (DeclarationKind::Variable, None, name),
            ("output", [name]) => (DeclarationKind::Output, None, name),
            ("module", [name]) => (DeclarationKind::ModuleCall, None, name),
            ("locals", []) => return Declaration::locals_in(block),
            _ => return Vec::new(),
        };
        vec![Declaration {
            kind,
            resource_type: resource_type.map(|label| label.text.clone()).unwrap_or_default(),
            name: name.text.clone(),
            block: Arc::clone(block),
            local_position: None,
        }]
    }

    fn locals_in(block: &Arc<Block>) -> Vec<Declaration> {
        let mut locals = Vec::with_capacity(block.body.attributes.len());
        for (position, attribute) in block.body.attributes.iter().enumerate() {
            locals.push(Declaration {
                kind: DeclarationKind::Local,
                resource_type: Text::default(),
                name: attribute.name.text.clone(),
                block: Arc::clone(block),
                local_position: Some(position),
            });
        }
        locals
    }

    pub fn body(&self) -> &Body {
        &self.block.body
    }

    /// The `name = value` that defines a local. `None` for every other kind of declaration.
    pub fn local(&self) -> Option<&Attribute> {
        self.body().attributes.get(self.local_position?)
    }

    pub fn span(&self) -> Span {
        self.local().map_or(self.block.span, |local| local.span)
    }

    /// The full name, such as `module.app.aws_vpc.main` for the prefix `module.app.`.
    pub fn symbol(&self, module_prefix: &str) -> Text {
        let namespace = match self.kind {
            DeclarationKind::Resource(mode) => {
                return [module_prefix, mode.prefix(), &self.resource_type, ".", &self.name].concat().into();
            }
            DeclarationKind::Local => "local.",
            DeclarationKind::Variable => "var.",
            DeclarationKind::Output => "output.",
            DeclarationKind::ModuleCall => "module.",
        };
        [module_prefix, namespace, &self.name].concat().into()
    }

    /// The resource type as the catalog spells it, which is with `data.` in front for a data source.
    pub fn catalog_type(&self) -> Text {
        match self.kind {
            DeclarationKind::Resource(Mode::Data) => [Mode::Data.prefix(), &self.resource_type].concat().into(),
            _ => self.resource_type.clone(),
        }
    }

    /// Whether the block says `sensitive = true` or `ephemeral = true`.
    pub fn is_sensitive(&self) -> bool {
        // In a `locals` block, those would only be two more locals.
        self.kind != DeclarationKind::Local
            && ["sensitive", "ephemeral"].iter().any(|name| literal_bool(self.body(), name) == Some(true))
    }
}
