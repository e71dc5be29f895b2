//! Finds conflicts between root modules, such as two that each set the policy of the same bucket.

use super::repeats::{DistinctFindings, GroupedFindings};
use super::root_module::CheckedRoot;
use crate::analysis::two_owners;
use crate::driver::reported_findings::ReportedFindings;
use crate::driver::silence::{IgnoreComments, SettingsFiles};
use crate::driver::{Driver, add_secrets};
use crate::model::{ConfigInfo, Model};
use crate::value::Secrets;

/// Takes the shared claims out of the root modules. The findings have no fixes, since a fixer sees one root module.
pub fn find_conflicts(driver: &Driver, roots: &mut [CheckedRoot], settings_files: &SettingsFiles) -> DistinctFindings {
    let claims_by_root = roots.iter_mut().map(|root| std::mem::take(&mut root.shared_claims)).collect();
    let findings = two_owners::across_roots(claims_by_root);
    if findings.is_empty() {
        return DistinctFindings::default();
    }

    // A conflict may point into any root module, so the comments and the secrets of all of them apply.
    let mut comments = IgnoreComments::default();
    let mut secrets = Secrets::default();
    let mut config_info = ConfigInfo::default();
    for root in roots {
        comments.include(&root.ignore_comments);
        add_secrets(&mut secrets, &root.secrets);
        config_info.sensitive_spans.extend(root.sensitive_spans.iter().copied());
    }
    // The report asks a model only for the source that it must mask, so an otherwise empty one will do.
    let mut model = Model::default();
    model.config = Some(config_info);

    let builder = driver.report_builder(&secrets);
    let grouped =
        GroupedFindings::of(driver, findings, |finding| driver.is_silenced(finding, &comments, settings_files.all()));
    let reported = ReportedFindings::without_fixes(&grouped.first_occurrences, &model, builder);
    grouped.fold_into(reported, &model, builder)
}
