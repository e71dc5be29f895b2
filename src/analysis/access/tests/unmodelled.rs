//! Types and arguments that are known only by their names.

use super::check;
use crate::analysis::access::Risk::{self, Either, Gain, Loss};
use crate::analysis::{Analysis, sketch};
use crate::config::{Inputs, testing};

#[track_caller]
fn check_risks(cases: &[(&str, Risk)]) {
    for (plan, risk) in cases {
        let access = Analysis::new(&sketch::model(plan)).access();
        assert_eq!(access.not_analysed.iter().map(|entry| entry.risk).collect::<Vec<_>>(), [*risk], "{plan}");
    }
}

#[track_caller]
fn check_quiet(plans: &[&str]) {
    for plan in plans {
        let access = Analysis::new(&sketch::model(plan)).access();
        assert!(access.changes.is_empty() && access.not_analysed.is_empty(), "{plan}: {access:?}");
    }
}

#[test]
fn a_grant_of_any_provider_goes_one_way() {
    for resource_type in [
        "aws_lakeformation_permissions",
        "azurerm_kusto_database_principal_assignment",
        "azurerm_federated_identity_credential",
        "kubernetes_cluster_role_v1",
        "gitlab_project_membership",
        "vault_policy",
        "okta_group_memberships",
        "datadog_api_key",
        "snowflake_grant_privileges_to_account_role",
        "databricks_group_member",
        "postgresql_grant",
        "cloudflare_account_member",
        "oci_identity_policy",
        "alicloud_ram_role_policy_attachment",
        "acme_widget_permission",
    ] {
        check_risks(&[
            (&format!(r#"+ {resource_type}.x {{"to": "a"}}"#), Gain),
            (&format!(r#"- {resource_type}.x {{"to": "a"}}"#), Loss),
            (&format!(r#"~ {resource_type}.x {{"to": "a"}} {{"to": "b"}}"#), Either),
        ]);
        check_quiet(&[&format!(
            r#"~ {resource_type}.x {{"description": "a"}} {{"description": "b", "tags": {{"role": "c"}}}}"#
        )]);
    }
}

#[test]
fn limits_and_principals() {
    check_risks(&[
        (r#"+ google_iam_deny_policy.x {"name": "d"}"#, Loss),
        (r#"+ google_project_iam_member_remove.x {"member": "user:a"}"#, Loss),
        (r#"- aws_s3_bucket_public_access_block.x {"bucket": "b", "block_public_acls": true}"#, Gain),
        (r#"~ aws_s3_bucket_public_access_block.x {"block_public_acls": true} {"block_public_acls": false}"#, Gain),
        (r#"+ databricks_permissions.x {"job_id": "1"}"#, Either),
        (r#"- aws_iam_user.x {"name": "bob", "force_destroy": true}"#, Loss),
        (r#"-/+ google_service_account.x {"account_id": "a"} {"account_id": "b"}"#, Loss),
        (r#"~ google_service_account.x {"disabled": false} {"disabled": true}"#, Loss),
        (r#"+ postgresql_role.x {"name": "a", "superuser": true}"#, Gain),
    ]);
}

#[test]
fn arguments_of_ordinary_resources() {
    check_risks(&[
        (r#"~ aws_lambda_function.x {"role": "a", "timeout": 1} {"role": "b"}"#, Either),
        (
            r#"~ google_cloud_run_v2_service.x {"template": [{"service_account": "a"}]} {"template": [{"service_account": "b"}]}"#,
            Either,
        ),
        (r#"~ aws_db_instance.x {"publicly_accessible": false} {"publicly_accessible": true}"#, Gain),
        (
            r#"~ azurerm_storage_container.x {"container_access_type": "blob"} {"container_access_type": "private"}"#,
            Loss,
        ),
        (r#"+ aws_s3_object.x {"acl": "public-read"}"#, Gain),
        (r#"+ aws_lambda_function_url.x {"authorization_type": "NONE"}"#, Gain),
        (r#"~ aws_db_snapshot.x {"shared_accounts": ["1", "2"]} {"shared_accounts": ["2"]}"#, Loss),
        (
            r#"~ kubernetes_config_map_v1_data.x {"metadata": [{"name": "aws-auth"}], "data": {"mapRoles": "a"}} {"data": {"mapRoles": "b"}}"#,
            Either,
        ),
        (r#"- kubernetes_manifest.x {"manifest": {"kind": "RoleBinding"}}"#, Loss),
    ]);
    check(
        r#"~ aws_ecs_task_definition.x {"task_role_arn": "a", "execution_role_arn": "a"} {"task_role_arn": "b", "execution_role_arn": "b"}"#,
        &["x: the change to `execution_role_arn` and `task_role_arn` may give access or take it away"],
    );
}

#[test]
fn what_the_rows_of_a_modelled_type_do_not_read() {
    check_risks(&[
        (
            r#"~ aws_eks_access_entry.x {"cluster_name": "c", "principal_arn": "p", "user_name": "a"} {"user_name": "b"}"#,
            Either,
        ),
        (
            r#"~ azurerm_role_definition.x {"name": "r", "assignable_scopes": ["/a"]} {"assignable_scopes": ["/b"]}"#,
            Either,
        ),
        (
            r#"~ google_bigquery_dataset.x {"dataset_id": "d", "access": [{"view": [{"table_id": "v"}]}]} {"access": []}"#,
            Loss,
        ),
        (r#"+ google_bigquery_dataset_access.x {"dataset_id": "d", "view": [{"table_id": "v"}]}"#, Gain),
    ]);
}

#[test]
fn ordinary_changes_are_quiet() {
    for resource_type in [
        "aws_appautoscaling_policy",
        "aws_ecr_lifecycle_policy",
        "aws_efs_backup_policy",
        "aws_sqs_queue_redrive_policy",
        "aws_network_acl_rule",
        "aws_security_group_rule",
        "aws_wafv2_web_acl",
        "aws_route53_records_exclusive",
        "aws_vpclattice_access_log_subscription",
        "azurerm_firewall_policy",
        "azurerm_storage_management_policy",
        "google_compute_ssl_policy",
        "google_monitoring_alert_policy",
        "kubernetes_network_policy_v1",
        "pagerduty_escalation_policy",
        "random_password",
    ] {
        let policy = if resource_type.ends_with("policy") { "policy" } else { "rule" };
        check_quiet(&[
            &format!(r#"+ {resource_type}.x {{"{policy}": "a"}}"#),
            &format!(r#"- {resource_type}.x {{"{policy}": "a"}}"#),
            &format!(r#"~ {resource_type}.x {{"{policy}": "a"}} {{"{policy}": "b"}}"#),
        ]);
    }
    check_quiet(&[
        r#"+ aws_iam_user.x {"name": "bob"}"#,
        r#"+ okta_user.x {"login": "bob"}"#,
        r#"~ aws_iam_role.x {"name": "r", "description": "a", "max_session_duration": 1} {"description": "b", "max_session_duration": 2}"#,
        r#"~ aws_lambda_function.x {"role": "r", "environment": [{"variables": {"role": "a"}}]} {"environment": [{"variables": {"role": "b"}}]}"#,
        r#"~ kubernetes_config_map.x {"metadata": [{"name": "app"}], "data": {"role": "a"}} {"data": {"role": "b"}}"#,
        r#"-/+ aws_ecs_task_definition.x {"task_role_arn": "r", "cpu": "1"} {"cpu": "2"}"#,
        r#"- aws_lambda_function.x {"role": "r"}"#,
        r#"- aws_s3_bucket.x {"bucket": "b"}
           - aws_s3_bucket_acl.x {"bucket": "b", "acl": "private"}
           - aws_s3_bucket_public_access_block.x {"bucket": "b", "block_public_acls": true}"#,
        r#"+ aws_iam_role.x {"name": "r", "assume_role_policy": "{\"Statement\": {\"Effect\": \"Allow\", \"Action\": \"sts:AssumeRole\", \"Principal\": {\"Service\": \"lambda.amazonaws.com\"}}}"}
           + aws_lambda_function.x {"role": "?"}"#,
        r#"+ aws_s3_bucket.x {"bucket": "b", "acl": "?", "grant": "?", "policy": "?"}
           + aws_s3_bucket_acl.x {"bucket": "b", "acl": "private"}
           + aws_s3_bucket_public_access_block.x {"bucket": "b", "block_public_acls": true}"#,
    ]);
}

const READ: &str = r#""{\"Statement\": {\"Effect\": \"Allow\", \"Action\": \"s3:GetObject\", \"Resource\": \"*\", \"Principal\": {\"Service\": \"x.amazonaws.com\"}}}""#;

#[test]
fn a_new_policy_replaces_the_one_that_its_object_has() {
    let policy = format!(r#"+ aws_s3_bucket_policy.x {{"bucket": "b", "policy": {READ}}}"#);
    let gain = "+ x.amazonaws.com: s3:GetObject on bucket b";
    let not_analysed = "x: it replaces any resource policy that bucket `b` has now, which the plan does not show";
    check(&policy, &[gain, not_analysed]);
    check(&format!("{policy}\n+ aws_s3_bucket.other {{\"bucket\": \"c\"}}"), &[gain, not_analysed]);
    check(&format!("{policy}\n+ aws_s3_bucket.b {{\"bucket\": \"b\"}}"), &[gain]);
    check(&format!("{policy}\n= aws_s3_bucket.b {{\"bucket\": \"b\", \"policy\": \"\"}}"), &[gain]);
}

/// The risks of a new bucket policy and a new public access block, whose `bucket` is known after apply.
fn risks_with_unknown_bucket(expression: Option<&str>) -> Vec<Risk> {
    let mut model = sketch::model(&format!(
        r#"+ aws_s3_bucket.new {{"id": "?", "bucket": "?", "bucket_prefix": "new"}}
           + aws_s3_object.old {{"id": "?", "bucket": "old", "key": "k", "etag": "?"}}
           + aws_s3_bucket_policy.x {{"bucket": "?", "policy": {READ}}}
           + aws_s3_bucket_public_access_block.x {{"bucket": "?", "block_public_acls": true}}"#
    ));
    if let Some(bucket) = expression {
        let config = format!(
            r#"resource "aws_s3_bucket" "new" {{ bucket_prefix = "new" }}
               resource "aws_s3_object" "old" {{
                 bucket = "old"
                 key    = "k"
               }}
               resource "aws_s3_bucket_policy" "x" {{
                 bucket = {bucket}
                 policy = {READ}
               }}
               resource "aws_s3_bucket_public_access_block" "x" {{
                 bucket            = {bucket}
                 block_public_acls = true
               }}"#
        );
        let (evaluated, _) = testing::evaluate(&[("main.tf", &config)], &Inputs::default(), Some(&model));
        model = model.with_config(evaluated.model);
    }
    Analysis::new(&model).access().not_analysed.iter().map(|entry| entry.risk).collect()
}

#[test]
fn an_unknown_parent_is_new_only_if_it_is_a_reference_to_a_new_one() {
    assert_eq!(risks_with_unknown_bucket(Some("aws_s3_bucket.new.id")), []);
    for expression in [None, Some("aws_s3_object.old.etag"), Some(r#""${aws_s3_bucket.new.id}-logs""#)] {
        assert_eq!(risks_with_unknown_bucket(expression), [Either, Loss], "{expression:?}");
    }
}

#[test]
fn an_unknown_policy_takes_nothing_from_a_new_role() {
    let policy = r#"+ aws_iam_role_policy.x {"role": "r", "name": "p", "policy": "?"}"#;
    check_risks(&[(policy, Either), (&format!("{policy}\n+ aws_iam_role.r {{\"name\": \"r\"}}"), Gain)]);
}

#[test]
fn common_grants_name_who_and_what() {
    check(
        r#"~ aws_eks_access_entry.x {"cluster_name": "c", "principal_arn": "p", "kubernetes_groups": ["a"]} {"kubernetes_groups": []}"#,
        &["- p!: a on c"],
    );
    check(
        r#"~ google_bigquery_dataset.x {"dataset_id": "d", "access": [{"role": "READER", "user_by_email": "a"}]} {"access": []}"#,
        &["- a!: READER on d"],
    );
    check(
        r#"+ kubernetes_cluster_role_binding_v1.x {"role_ref": [{"name": "admin"}], "subject": [{"kind": "Group", "name": "ops"}]}"#,
        &["+ ops!: admin when kind = Group"],
    );
    check(
        r#"~ github_team_membership.x {"team_id": "1", "username": "a", "role": "member"} {"role": "maintainer"}"#,
        &["- a!: member on 1", "+ a!: maintainer on 1"],
    );
}

#[test]
fn a_child_that_goes_with_its_parent_counts_as_deleted() {
    let bucket = r#"-/+ aws_s3_bucket.b {"bucket": "b"} {"object_lock_enabled": true}"#;
    check_risks(&[(&format!("{bucket}\n= aws_s3_bucket_public_access_block.b {{\"bucket\": \"b\"}}"), Gain)]);
    check_quiet(&[&format!("{bucket}\n= aws_s3_bucket_versioning.b {{\"bucket\": \"b\"}}")]);
}

#[test]
fn the_name_of_a_service_or_a_provider_does_not_decide() {
    check_risks(&[
        (r#"+ aws_guardduty_organization_admin_account.x {"admin_account_id": "2"}"#, Gain),
        (r#"- google_gke_hub_membership_rbac_role_binding.x {"user": "a"}"#, Loss),
        (r#"+ boundary_role.x {"scope_id": "a"}"#, Gain),
        (r#"~ google_project.x {"folder_id": "1"} {"folder_id": "2"}"#, Either),
    ]);
    check_quiet(&[r#"+ boundary_host_static.x {"address": "a"}"#, r#"+ aws_guardduty_detector.x {"enable": true}"#]);
}
