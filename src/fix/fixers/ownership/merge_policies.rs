//! Merges the policies that several resources write to one slot.
//!
//! Of two `aws_s3_bucket_policy` resources for one bucket, the first gets the statements of both. The second is
//! forgotten and not destroyed, because destroying it would delete the bucket's policy.

use rustc_hash::FxHashMap;

use super::conflict::ConflictSites;
use super::copying::{META_ARGUMENTS, Repetition, end_of};
use super::policy_document::{Header, PolicyDocument, encoded_object};
use super::removed_block;
use crate::analysis::ownership::Claim;
use crate::analysis::words;
use crate::catalog;
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::edit::shell_quoted;
use crate::fix::site::Site;
use crate::model::InstanceId;
use crate::syntax::{Attribute, Expr, ExprKind};
use crate::value::Value;

/// A resource block that writes a policy to the slot.
struct Writer<'a> {
    claim: &'a Claim,
    site: Site<'a>,
    policy: &'a Attribute,
}

struct Merge<'a> {
    /// The block that gets all the statements.
    kept: Writer<'a>,
    /// The blocks that give theirs up. There is at least one.
    others: Vec<Writer<'a>>,
}

/// Gives `None` unless each block writes a policy. Other values in a slot have no statements to merge.
pub fn fix(conflict: &ConflictSites) -> Option<Fix> {
    let merge = Merge::new(conflict)?;
    let kept_name = merge.kept.site.name();
    let other_names = words::list(merge.others.iter().map(|writer| writer.site.name()));
    let summary = format!("Merge the statements of {other_names} into `{kept_name}`.");
    if !merge.others.iter().all(|writer| merge.can_move_code_of(writer)) {
        let reason =
            "They are in different modules or repeat differently, so the code of one cannot move into the other.";
        return Some(Fix::manual(summary, reason, merge.manual_steps()));
    }

    let mut fix = Fix::safe(summary, format!("`{kept_name}` updated to hold every statement, with nothing to destroy"));
    let documents: Vec<PolicyDocument> = merge.writers().map(Writer::document).collect();
    merge.write_merged_policy(&mut fix, &documents);
    for writer in &merge.others {
        merge.remove_policy_of(&mut fix, writer);
    }
    if let Some(sid) = sid_in_two_documents(&documents) {
        fix.risk(format!("Two statements have the Sid {sid}, which AWS may refuse: rename one."));
    }
    Some(fix)
}

impl<'a> Merge<'a> {
    /// Gives `None` if there is no second policy in the config, or no standalone resource to keep.
    fn new(conflict: &ConflictSites<'a>) -> Option<Merge<'a>> {
        if conflict.others.is_empty() {
            return None;
        }
        let mut writers = vec![Writer::new(conflict.claim, conflict.site)?];
        for other in &conflict.others {
            writers.push(Writer::new(other.claim, other.site)?);
        }
        // A standalone resource is kept, because its policy can refer to the object, and the object's own cannot.
        let position = writers.iter().position(Writer::is_standalone)?;
        let kept = writers.remove(position);
        Some(Merge { kept, others: writers })
    }

    /// The kept writer, and then the others.
    fn writers(&self) -> impl Iterator<Item = &Writer<'a>> {
        std::iter::once(&self.kept).chain(&self.others)
    }

    /// Whether the writer's code means the same in the kept block, and belongs there instance by instance.
    fn can_move_code_of(&self, writer: &Writer) -> bool {
        let instances = writer.site.cx.model.of_block(writer.claim.address.block());
        writer.site.call == self.kept.site.call
            && writer.repetition_code() == self.kept.repetition_code()
            && instances.iter().all(|&id| self.shares_slot_with_kept_instance(id))
    }

    /// Whether an instance writes the same slot as the kept block's instance with the same key.
    fn shares_slot_with_kept_instance(&self, id: InstanceId) -> bool {
        let cx = self.kept.site.cx;
        let kept = self.kept.claim;
        let address = &cx.model[id].address;
        let claims = cx.analysis.ownership().claims_of(id).filter(|(claim, _)| claim.row.set == kept.row.set);
        claims.flat_map(|(_, target_claims)| target_claims.all()).any(|claim| {
            claim.address.block() == kept.address.block()
                && claim.address.module() == address.module()
                && claim.address.key() == address.key()
        })
    }

    /// `documents` are those of [`Merge::writers`].
    fn write_merged_policy(&self, fix: &mut Fix, documents: &[PolicyDocument]) {
        let Writer { site, policy, .. } = self.kept;
        let header = Header::merged(fix, documents);
        let keeps_header = documents.first().is_some_and(|document| document.header.as_ref() == Some(&header));
        // Appending to the kept list, where that is possible, leaves its layout and its comments alone.
        if keeps_header
            && let Some(last_statement) = self.kept.last_listed_statement()
            && let Some(new_statements) = code_of_statements(&self.others)
        {
            let code: String = new_statements.iter().map(|statement| format!(", {statement}")).collect();
            fix.replace(site, end_of(last_statement.span), code);
        } else {
            let object = format!("{{\n{}Statement = {}\n}}", header.lines(), self.code_for_all_statements());
            fix.replace(site, policy.span, format!("{} = jsonencode({object})", policy.name.text));
        }
        fix.declare_argument(site, &policy.name.text);
    }

    /// A list of the statements if all are written out, and else code that decodes each policy to get them.
    fn code_for_all_statements(&self) -> String {
        if let Some(statements) = code_of_statements(self.writers()) {
            return format!("[{}]", statements.join(", "));
        }
        let lines: String =
            self.writers().map(|writer| format!("jsondecode({}).Statement,\n", writer.policy_code())).collect();
        format!("flatten([\n{lines}])")
    }

    /// Removes the policy argument from the object's own resource, or forgets a standalone resource.
    fn remove_policy_of(&self, fix: &mut Fix, writer: &Writer) {
        let site = writer.site;
        if !writer.is_standalone() {
            fix.remove(site, writer.policy.span);
            fix.declare_argument(site, &writer.policy.name.text);
            return;
        }
        removed_block::check_lost_meta_arguments(fix, site, self.kept.site);
        fix.forget(site, &site.name());
        fix.remove_block(site, |argument| self.is_accounted_for(writer, argument));
        removed_block::redirect_references(fix, site, &[self.kept.site.name()]);
    }

    /// Whether an argument of a forgotten resource lives on in the kept one. A setting beside the policy, such as
    /// `block_public_policy`, does so only if both blocks have the same code for it.
    fn is_accounted_for(&self, forgotten: &Writer, argument: &str) -> bool {
        argument == forgotten.policy.name.text
            || META_ARGUMENTS.contains(&argument)
            || forgotten.claim.row.target.paths().any(|path| path == argument)
            || forgotten.code_of(argument).is_some_and(|code| self.kept.code_of(argument) == Some(code))
    }

    /// The merged policy if it is known, and the commands that forget the other resources.
    fn manual_steps(&self) -> Vec<String> {
        let mut steps = Vec::from_iter(self.merged_policy_from_values());
        for writer in self.others.iter().filter(|writer| writer.is_standalone()) {
            steps.push(format!("terraform state rm {}", shell_quoted(writer.claim.address.as_str())));
        }
        steps
    }

    /// The argument for the kept block, made from the policies' values and not from their code.
    fn merged_policy_from_values(&self) -> Option<String> {
        let policies: Vec<&Value> = self.writers().map(Writer::known_policy).collect::<Option<_>>()?;
        let mut statement_lines = String::new();
        for policy in &policies {
            let statements = policy.get("Statement");
            for statement in statements.as_items().unwrap_or(std::slice::from_ref(statements)) {
                // A policy variable must be escaped, or Terraform would take it for an interpolation.
                statement_lines += &format!("    {},\n", statement.to_json().replace("${", "$${").replace("%{", "%%{"));
            }
        }
        // A `Version` is a date such as `2012-10-17`, so the greatest text is the newest.
        let newest_version = policies.iter().filter_map(|policy| policy.get("Version").as_str()).max();
        let version_line =
            newest_version.map(|version| format!("  Version = {}\n", literal(version))).unwrap_or_default();
        let argument = &self.kept.policy.name.text;
        Some(format!("{argument} = jsonencode({{\n{version_line}  Statement = [\n{statement_lines}  ]\n}})"))
    }
}

impl<'a> Writer<'a> {
    /// Gives `None` if what the claim writes is not a policy.
    fn new(claim: &'a Claim, site: Site<'a>) -> Option<Writer<'a>> {
        let argument = claim.argument()?;
        if !catalog::policy_attributes(claim.address.resource_type()).any(|(path, _)| path == argument) {
            return None;
        }
        Some(Writer { claim, site, policy: site.block.body.attribute(argument)? })
    }

    /// Whether it is a resource just for the policy, such as `aws_kms_key_policy`, and not the object's own.
    fn is_standalone(&self) -> bool {
        self.claim.row.attribute.is_none()
    }

    fn document(&self) -> PolicyDocument {
        PolicyDocument::read(self.site, &self.policy.name.text, &self.policy.value)
    }

    fn known_policy(&self) -> Option<&'a Value> {
        self.claim.members.all().first()?.values().next().filter(|policy| policy.is_known())
    }

    /// The block's `count` or `for_each` line. Where two blocks have the same, `each` and `count.index` mean the same
    /// in both.
    fn repetition_code(&self) -> String {
        Repetition::of(self.site).meta_argument(self.site)
    }

    fn code_of(&self, argument: &str) -> Option<&'a str> {
        self.site.value(argument).map(|value| self.site.text(value.span))
    }

    /// The policy's code, in a form that a closing parenthesis can follow. A heredoc needs its last line ended first.
    fn policy_code(&self) -> String {
        let code = self.site.text(self.policy.value.span);
        if code.starts_with("<<") { format!("{}\n", code.trim_end()) } else { code.to_owned() }
    }

    /// The expression in `jsonencode({ Statement = ... })`.
    fn statement_expr(&self) -> Option<&'a Expr> {
        let items = encoded_object(&self.policy.value)?;
        items.iter().find(|item| item.key.as_str() == Some("Statement")).map(|item| &item.value)
    }

    fn last_listed_statement(&self) -> Option<&'a Expr> {
        let ExprKind::Tuple(statements) = &self.statement_expr()?.kind else { return None };
        statements.last()
    }
}

/// The code of every statement of these writers, if all are written out.
fn code_of_statements<'a: 'w, 'w>(writers: impl IntoIterator<Item = &'w Writer<'a>>) -> Option<Vec<&'a str>> {
    let mut code = Vec::new();
    for writer in writers {
        let expr = writer.statement_expr()?;
        match &expr.kind {
            ExprKind::Tuple(statements) => {
                code.extend(statements.iter().map(|statement| writer.site.text(statement.span)))
            }
            // IAM allows a single statement without a list around it.
            ExprKind::Object(_) => code.push(writer.site.text(expr.span)),
            _ => return None,
        }
    }
    Some(code)
}

/// A `Sid` that the merge would repeat. A repeat within one document does not count, since its `sids` are those of all
/// the instances of its block.
fn sid_in_two_documents(documents: &[PolicyDocument]) -> Option<&Value> {
    let mut first_document_with = FxHashMap::default();
    for (position, document) in documents.iter().enumerate() {
        for sid in &document.sids {
            if *first_document_with.entry(sid).or_insert(position) != position {
                return Some(sid);
            }
        }
    }
    None
}
