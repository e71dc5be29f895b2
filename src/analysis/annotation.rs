//! A place in the config or the plan that a finding or a cause points at.

use crate::model::{InstanceId, Model, NodeId};
use crate::source::Span;
use crate::value::Text;

/// A place that plays a part in a finding or a cause.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    /// An instance's address, or a symbol such as `module.x` or `local.x`.
    pub address: Text,
    pub instance: Option<InstanceId>,
    pub node: Option<NodeId>,
    pub argument: Option<Text>,
    pub span: Option<Span>,
    /// Its part, in a few words: "removes what it does not list".
    pub label: String,
}

impl Annotation {
    pub fn instance(model: &Model, id: InstanceId, argument: Option<&str>, label: impl Into<String>) -> Annotation {
        let annotation = match model.node_id(id) {
            Some(node) => Annotation::node(model, node, argument, label),
            None => Annotation { argument: argument.map(Text::from), label: label.into(), ..Annotation::default() },
        };
        Annotation { address: model[id].address.as_str().into(), instance: Some(id), ..annotation }
    }

    pub fn node(model: &Model, id: NodeId, argument: Option<&str>, label: impl Into<String>) -> Annotation {
        let node = &model.graph[id];
        Annotation {
            address: node.symbol.clone(),
            instance: None,
            node: Some(id),
            argument: argument.map(Text::from),
            span: argument.map_or(node.span, |argument| node.span_of(argument)),
            label: label.into(),
        }
    }

    /// Points at some text within its place, which may be a long block or document, if the text is there.
    pub fn narrowed(self, model: &Model, text: &str) -> Annotation {
        let found = self.span.and_then(|span| {
            let start = span.start + model.config.as_ref()?.text(span)?.find(text)? as u32;
            Some(Span { start, end: start + text.len() as u32, ..span })
        });
        self.with_span(found)
    }

    /// Points at a narrower place, if there is one.
    pub fn with_span(self, span: Option<Span>) -> Annotation {
        Annotation { span: span.or(self.span), ..self }
    }
}
