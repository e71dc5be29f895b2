//! Hides sensitive source in diffs. It goes by text, since a fix may move an expression to where nothing marks it.

use aho_corasick::{AhoCorasick, MatchKind};

use crate::model::Model;
use crate::source::Sources;
use crate::syntax::{self, ExprKind};
use crate::value::Secrets;

const MASK: &str = Secrets::PLACEHOLDER;
/// A shorter number would hide every count and port.
const MIN_DIGITS: usize = 4;

/// The source of each string and number within the config's sensitive expressions.
pub fn sensitive_literals(model: &Model, sources: &Sources) -> Vec<String> {
    let mut literals = Vec::new();
    for span in model.config.iter().flat_map(|config| config.sensitive_spans.iter()) {
        let Some(file) = sources.get(span.file) else { continue };
        let alone = Sources::default().add(file.path.clone(), format!("{}\n", file.slice(span)));
        let Ok(expr) = syntax::parse_expression(&alone) else {
            literals
                .extend(file.slice(span).lines().map(str::trim).filter(|line| line.contains('=')).map(str::to_owned));
            continue;
        };
        expr.walk(&mut |part| {
            let text = alone.slice(part.span);
            let shows_it = match part.kind {
                ExprKind::String(_) | ExprKind::Template(_) => text.starts_with(['"', '<']) && text != "\"\"",
                ExprKind::Number(_) => text.len() >= MIN_DIGITS,
                _ => false,
            };
            literals.extend(shows_it.then(|| text.to_owned()));
        });
    }
    literals
}

pub struct Mask(Option<AhoCorasick>);

impl Mask {
    pub fn new(literals: &[String]) -> Mask {
        Mask(AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(literals).ok())
    }

    /// Lines keep their numbers.
    pub fn apply(&self, text: &str) -> String {
        let Some(finder) = &self.0 else { return MASK.to_owned() };
        let mut masked = String::with_capacity(text.len());
        finder.replace_all_with(text, &mut masked, |_, found, out| {
            out.push_str(&vec![MASK; found.split('\n').count()].join("\n"));
            true
        });
        masked
    }
}
