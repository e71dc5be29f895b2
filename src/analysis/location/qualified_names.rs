//! Reads the account and the region out of names that contain them, such as `arn:aws:sqs:eu-west-1:123456789012:jobs`.

use crate::value::Text;

const AWS_ACCOUNT_ID_DIGITS: usize = 12;
/// How URLs, Azure ids and Google paths begin.
const QUALIFIED_PREFIXES: [&str; 6] =
    ["https://", "http://", "/subscriptions/", "projects/", "organizations/", "folders/"];

/// The AWS account id in an ARN, or the text itself if it is an account id.
pub fn account_of(principal: &str) -> Option<&str> {
    let account = if principal.starts_with("arn:") { principal.split(':').nth(4)? } else { principal };
    let is_account_id = account.len() == AWS_ACCOUNT_ID_DIGITS && account.bytes().all(|byte| byte.is_ascii_digit());
    if is_account_id { Some(account) } else { None }
}

/// The region in an ARN. The ARN of a global object, such as a role, has none.
pub fn region_of(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.split(':').nth(2).filter(|region| !region.is_empty())
}

/// Whether a name says by itself where its object is, as a full ARN, a URL, a cloud's path or the email address of a
/// service account does.
pub fn is_qualified(name: &str) -> bool {
    if name.starts_with("arn:") {
        // An ARN without an account id, such as a bucket's, does not say which account the object is in.
        return account_of(name).is_some();
    }
    QUALIFIED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || name.ends_with(".gserviceaccount.com")
}

/// The account in an ARN, an Azure id or a Google path, in lower case. A plain word is taken as the account itself.
pub fn account_in(text: &str) -> Option<Text> {
    let account = if text.starts_with("arn:") {
        account_of(text)?
    } else if text.contains('/') {
        let path = text.strip_prefix("/subscriptions/").or_else(|| text.strip_prefix("projects/"))?;
        path.split('/').next()?
    } else {
        text
    };
    if account.is_empty() { None } else { Some(account.to_lowercase().into()) }
}
