//! Recognises a finding in another analysis of the same root module, such as the one after an edit.

use crate::analysis::{Annotation, Finding, RuleId};
use crate::value::{Text, strip_keys};

/// What a finding is about: its rule, and the blocks and arguments that it points at.
///
/// It leaves out lines, which edits shift, and instance keys, which differ with the values of the root variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingIdentity {
    pub rule: RuleId,
    places: Vec<Place>,
}

/// The block that an annotation points at, such as `module.app.aws_iam_role.this`, and the argument in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    block: Text,
    argument: Option<Text>,
}

impl Place {
    pub fn of(annotation: &Annotation) -> Place {
        Place { block: strip_keys(&annotation.address), argument: annotation.argument.clone() }
    }
}

impl FindingIdentity {
    pub fn of(finding: &Finding) -> FindingIdentity {
        FindingIdentity { rule: finding.rule(), places: finding.identifying_annotations().map(Place::of).collect() }
    }

    /// The address, without instance keys, of the block that the finding is mainly about.
    pub fn primary_block(&self) -> Option<&Text> {
        self.places.first().map(|place| &place.block)
    }
}

/// Tells a root module's findings apart, even two about the same argument. It has an offset in a file, so it matches
/// only between analyses of the same text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingKey {
    identity: FindingIdentity,
    /// Where the primary annotation starts in its file.
    offset: Option<u32>,
}

impl FindingKey {
    pub fn of(finding: &Finding) -> FindingKey {
        let span = finding.primary().and_then(|annotation| annotation.span);
        FindingKey { identity: FindingIdentity::of(finding), offset: span.map(|span| span.start) }
    }
}
