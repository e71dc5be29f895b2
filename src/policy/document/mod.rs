//! Builds the JSON of a policy data source from its arguments, as its provider would.
//!
//! When the read of an `aws_iam_policy_document` is deferred, the plan shows every policy that uses it as known after
//! apply. Rendering the document here shows what the policy will be.

mod aws;
mod google;
mod values;

use crate::value::Value;

/// How a data source builds a policy from its arguments, if it does.
pub fn renderer(data_source: &str) -> Option<fn(&Value) -> Value> {
    match data_source {
        "data.aws_iam_policy_document" => Some(aws::render),
        "data.google_iam_policy" => Some(google::render),
        _ => None,
    }
}

/// Whether this attribute of such a data source holds the policy.
pub fn is_document(attribute: &str) -> bool {
    matches!(attribute, "json" | "minified_json" | "policy_data")
}
