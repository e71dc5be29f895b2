//! The module calls under one root module, and the way from a graph node back to its syntax.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::limits::{MAX_MODULE_DEPTH, MAX_NODES};
use super::module::{Item, ItemKind, Module, provider_name};
use super::references::{computed_key, static_name};
use super::resolver::RemoteCall;
use super::{Loader, shown};
use crate::model::{Gap, GapKind, Graph, Node, NodeId, NodeKind, Supply};
use crate::source::normalize;
use crate::syntax::{Attribute, Block, Expr, ExprKind};
use crate::value::{Mode, Text};

/// A module as one `module` block calls it, or as the root. Instance keys play no part.
#[derive(Debug)]
pub(super) struct Call {
    pub module: Arc<Module>,
    /// The calling module's place in the tree, and the block's among its items.
    pub caller: Option<(usize, usize)>,
    /// Such as `module.app.`, or empty.
    pub prefix: Text,
    /// One for each of the module's items.
    pub nodes: Vec<NodeId>,
    /// For each `module` block whose source could be read.
    pub children: FxHashMap<usize, usize>,
    /// The place of each attribute in the calling block, which may have thousands.
    arguments: FxHashMap<Text, usize>,
}

#[derive(Debug, Default)]
pub struct Tree {
    /// The root comes first.
    pub(super) calls: Vec<Call>,
    pub(super) places: FxHashMap<NodeId, (usize, usize)>,
    /// The calls of remote modules that `terraform init` has not fetched, with their sources.
    pub uninstalled: Vec<(Text, String)>,
    pub(super) gaps: Vec<Gap>,
}

pub struct Declaration<'a> {
    pub module: &'a Module,
    /// With any overrides merged in, so its parts may lie in several files.
    pub block: &'a Block,
    /// A local's definition within its `locals` block.
    pub attribute: Option<&'a Attribute>,
}

impl Tree {
    pub fn declaration(&self, node: NodeId) -> Option<Declaration<'_>> {
        let &(call, item) = self.places.get(&node)?;
        let module = &self.calls.get(call)?.module;
        let item = module.items.get(item)?;
        Some(Declaration { module, block: &item.block, attribute: item.local() })
    }

    /// The root first. A module that is called several times is listed as often.
    pub fn modules(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.calls.iter().map(|call| &call.module)
    }

    /// An argument of the `module` block that makes a call.
    pub(super) fn passed(&self, call: usize, name: &str) -> Option<&Expr> {
        let place = *self.calls[call].arguments.get(name)?;
        Some(&self.calling_attributes(self.calls[call].caller).get(place)?.value)
    }

    fn calling_attributes(&self, caller: Option<(usize, usize)>) -> &[Attribute] {
        caller.map_or(&[], |(parent, item)| &self.calls[parent].module.items[item].body().attributes)
    }

    /// Follows the module calls, and adds a node without arguments to the graph for every declaration.
    pub(super) fn build(loader: &Loader, root: Arc<Module>, graph: &mut Graph) -> Tree {
        let find_remote_module = loader.resolver.for_root(loader.files, &root.dir);
        let mut tree = Tree::default();
        tree.add(root, None, graph);
        let mut next = 0;
        while let Some(call) = tree.calls.get(next) {
            let (module, prefix) = (Arc::clone(&call.module), call.prefix.clone());
            for (index, item) in module.items_of(ItemKind::Call) {
                let symbol = item.symbol(&prefix);
                let source = item.body().value("source").and_then(Expr::as_str);
                let dir = source.and_then(|source| loader.local_source(&module, source));
                let version = item.body().value("version").and_then(Expr::as_str);
                let dir = dir.or_else(|| find_remote_module(&RemoteCall { symbol: &symbol, source, version }));
                let child = match (&dir, source) {
                    (Some(dir), _) => tree.admit(next, loader.module(dir)),
                    (None, Some(source)) => {
                        tree.uninstalled.push((symbol, without_credentials(source)));
                        continue;
                    }
                    (None, None) => Err("has a source that is not a plain string".to_owned()),
                };
                match child {
                    Ok(child) => tree.add(child, Some((next, index)), graph),
                    Err(reason) => {
                        let (name, dir) = (&item.name, shown(&module.dir));
                        tree.gaps.push(Gap::new(
                            GapKind::UnreadConfig,
                            format!("`module.{name}` in {dir} {reason}, so its resources were not checked"),
                        ));
                    }
                }
            }
            next += 1;
        }
        tree
    }

    fn admit(&self, parent: usize, child: Arc<Module>) -> Result<Arc<Module>, String> {
        let above = || std::iter::successors(Some(parent), |&call| self.calls[call].caller.map(|(parent, _)| parent));
        if child.files.is_empty() {
            Err(format!("calls {}, which holds no readable Terraform files", shown(&child.dir)))
        } else if above().any(|call| self.calls[call].module.real_dir == child.real_dir) {
            Err("calls a module that it is itself part of".into())
        } else if above().count() > MAX_MODULE_DEPTH {
            Err(format!("is nested more than {MAX_MODULE_DEPTH} modules deep"))
        } else if self.places.len() + self.calls.len() + child.items.len() > MAX_NODES {
            Err(format!("is past the limit of {MAX_NODES} declarations under one root module"))
        } else {
            Ok(child)
        }
    }

    fn add(&mut self, module: Arc<Module>, caller: Option<(usize, usize)>, graph: &mut Graph) {
        let place = self.calls.len();
        let enclosing = caller.map(|(parent, item)| {
            self.calls[parent].children.insert(item, place);
            self.calls[parent].nodes[item]
        });
        let prefix = enclosing.map_or_else(Text::default, |node| [&graph[node].symbol, "."].concat().into());
        let mut nodes = Vec::with_capacity(module.items.len());
        graph.reserve(module.items.len());
        self.places.reserve(module.items.len());
        for (index, item) in module.items.iter().enumerate() {
            let kind = match item.kind {
                ItemKind::Resource(Mode::Managed) => NodeKind::Resource,
                ItemKind::Resource(_) => NodeKind::Data,
                ItemKind::Local => NodeKind::Local,
                ItemKind::Variable => NodeKind::Variable(Supply::Outside),
                ItemKind::Output => NodeKind::Output,
                ItemKind::Call => NodeKind::Module,
            };
            let node = graph.add(Node::new(item.symbol(&prefix), kind, enclosing, Some(item.span())));
            self.places.insert(node, (place, index));
            nodes.push(node);
        }
        let places = self.calling_attributes(caller).iter().enumerate().rev();
        let arguments = places.map(|(place, attribute)| (attribute.name.text.clone(), place)).collect();
        self.calls.push(Call { module, caller, prefix, nodes, children: FxHashMap::default(), arguments });
    }

    /// The provider configuration that a resource uses, after following what the module calls pass down. OpenTofu may
    /// pick one of its instances by an expression, which comes with how many module calls out it stands.
    pub(super) fn provider_of<'a>(&'a self, mut call: usize, resource: &'a Item) -> (Text, Option<(usize, &'a Expr)>) {
        let implied = || resource.resource_type.split('_').next().unwrap_or_default().into();
        let written = resource.body().value("provider");
        let mut name: Text = written.and_then(static_name).unwrap_or_else(implied);
        let (mut key, mut level) = (written.and_then(computed_key).map(|key| (0, key)), 0);
        while let Some((parent, _)) = self.calls[call].caller {
            let passed = match self.passed(call, "providers").map(|providers| &providers.kind) {
                Some(ExprKind::Object(passed)) => passed.iter().find(|it| static_name(&it.key).as_ref() == Some(&name)),
                _ => None,
            };
            // A block with nothing but an alias only says that the module expects the provider.
            let configures = |block: &Block| {
                provider_name(block) == name && block.body.attributes.iter().any(|it| it.name.text != "alias")
            };
            level += 1;
            key = passed.and_then(|passed| computed_key(&passed.value)).map(|key| (level, key)).or(key);
            match passed.and_then(|passed| static_name(&passed.value)) {
                Some(outer) => name = outer,
                None if self.calls[call].module.settings("provider").any(configures) => break,
                None => {}
            }
            call = parent;
        }
        (if call == 0 { name } else { [self.calls[call].prefix.as_str(), &name].concat().into() }, key)
    }
}

impl Loader<'_> {
    /// The folder that a `source` names, if it is a local path.
    pub(super) fn local_source(&self, caller: &Module, source: &str) -> Option<PathBuf> {
        let source = source.replace('\\', "/");
        if !["./", "../", "/"].iter().any(|start| source.starts_with(start)) && source != "." && source != ".." {
            return None;
        }
        // `..` leads out of the real folder, which is another one when the caller was reached through a link.
        let written = normalize(&caller.dir.join(&source));
        let is_loaded = !self.module(&written).files.is_empty();
        Some(if is_loaded || !self.files.is_dir(&caller.real_dir.join(&source)) {
            written
        } else {
            caller.real_dir.join(source)
        })
    }
}

/// A source's URL may carry a password or a key. The revision goes too, so that versions of one module fold together.
fn without_credentials(source: &str) -> String {
    let source = source.split('?').next().unwrap_or_default();
    match source.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or_default()),
        None => source.to_owned(),
    }
}
