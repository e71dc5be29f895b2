//! A finding together with its fix, as a session handles them.

use std::sync::Arc;

use super::finding_identity::FindingIdentity;
use super::intent::Fix;
use super::request::RootIndex;
use crate::analysis::Finding;
use crate::model::{Graph, NodeId};
use crate::source::Span;
use crate::value::Text;

/// A finding, and the fix that was proposed for it.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub finding: Finding,
    pub fix: Fix,
    /// Where the finding was before any fix of this run shifted its lines.
    pub original_span: Option<Span>,
    pub(super) identity: FindingIdentity,
    /// The [`call_symbol`] of each module call that the fix makes an edit for.
    pub(super) calls: Vec<Text>,
}

impl Proposal {
    pub(super) fn new(finding: Finding, fix: Fix, graph: &Graph) -> Proposal {
        Proposal {
            original_span: finding.primary().and_then(|annotation| annotation.span),
            identity: FindingIdentity::of(&finding),
            calls: fix.edits.iter().map(|edit| call_symbol(graph, edit.module)).collect(),
            finding,
            fix,
        }
    }

    pub(super) fn finding_in(&self, root: RootIndex) -> FindingInRoot {
        FindingInRoot { root, identity: self.identity.clone() }
    }
}

/// Names a finding for a whole session. It stays the same when an edit makes the root module be analysed again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingInRoot {
    pub root: RootIndex,
    pub identity: FindingIdentity,
}

/// One set of edits that a session may try.
///
/// A module that is called twice gives two findings, whose fixes make the same edits to the same file. Those edits are
/// made once, and fix both.
pub struct Candidate {
    pub proposal: Arc<Proposal>,
    /// Every proposal that makes exactly these edits, `proposal` included, each with its root module.
    pub identical_proposals: Vec<(RootIndex, Arc<Proposal>)>,
}

impl Candidate {
    /// The findings that its edits fix.
    pub fn findings(&self) -> impl Iterator<Item = FindingInRoot> {
        self.identical_proposals.iter().map(|(root, proposal)| proposal.finding_in(*root))
    }
}

/// The symbol of a module call, such as `module.app.module.db`. The root module has no call, and its symbol is empty.
pub fn call_symbol(graph: &Graph, call: Option<NodeId>) -> Text {
    call.map(|call| graph[call].symbol.clone()).unwrap_or_default()
}
