//! One finding for the instances of a block, since they share their lines and their fix.

use rustc_hash::FxHashMap;

use crate::analysis::Finding;
use crate::value::strip_keys;

/// Findings of one severity whose first two annotations are the same blocks become one. It keeps every annotation.
pub fn merge_instances(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged: Vec<(Finding, usize)> = Vec::new();
    let mut positions = FxHashMap::default();
    for finding in findings {
        let blocks: Vec<_> =
            finding.identifying_annotations().map(|p| (strip_keys(&p.address), p.argument.clone(), p.span)).collect();
        let position = *positions.entry((finding.severity, blocks)).or_insert(merged.len());
        match merged.get_mut(position) {
            Some((first, more)) => {
                let address = |finding: &Finding| finding.primary().map(|annotation| annotation.address.clone());
                *more += usize::from(address(first) != address(&finding));
                first.annotations.extend(finding.annotations);
            }
            None => merged.push((finding, 0)),
        }
    }
    let count = |(mut finding, more): (Finding, usize)| {
        match more {
            0 => {}
            1 => finding.message.push_str(" The same holds for one more instance."),
            _ => finding.message.push_str(&format!(" The same holds for {more} more instances.")),
        }
        finding
    };
    merged.into_iter().map(count).collect()
}
