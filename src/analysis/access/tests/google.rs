use serde_json::json;

use super::check;

fn policy_data(bindings: serde_json::Value) -> serde_json::Value {
    json!(json!({"bindings": bindings}).to_string())
}

#[test]
fn every_family_has_members() {
    check(
        r#"- google_project_iam_member.a {"project":"shop","role":"roles/viewer","member":"user:a","etag":"x"}
           + google_folder_iam_member.b {"folder":"folders/7","role":"roles/owner","member":"user:a","id":"?"}
           + google_storage_bucket_iam_member.c {"bucket":"logs","role":"roles/viewer","member":"allUsers"}
           - google_cloud_run_service_iam_member.d {"service":"projects/shop/locations/eu/services/api","project":"shop","location":"eu","role":"roles/run.invoker","member":"serviceAccount:ci@shop"}
           = google_service_account.ci {"email":"ci@shop","member":"serviceAccount:ci@shop"}"#,
        &[
            "- user:a!: roles/viewer on project shop",
            "- serviceAccount:ci@shop: roles/run.invoker on cloud run service api in shop",
            "+ allUsers!: roles/viewer on storage bucket logs Anyone",
            "+ user:a!: roles/owner on folder 7 ManagesPermissions",
        ],
    );
}

#[test]
fn a_binding_is_for_one_role_and_condition() {
    let binding = r#"google_project_iam_binding.b {"project":"shop","role":"roles/viewer","members":["user:a","user:b"],"condition":[{"title":"t","expression":"day"}]}"#;
    let dropped = format!(r#"~ {binding} {{"members":["user:b"]}}"#);
    check(&dropped, &["- user:a!: roles/viewer on project shop when day"]);
    let always =
        r#"= google_project_iam_member.m {"project":"shop","role":"roles/viewer","member":"user:a","condition":[]}"#;
    check(&format!("{dropped}\n{always}"), &[]);
}

#[test]
fn a_policy_is_compared_binding_by_binding() {
    let old = policy_data(json!([{"role": "roles/a", "members": ["user:a", "user:b"]}]));
    let new =
        policy_data(json!([{"role": "roles/b", "members": ["user:a"]}, {"role": "roles/a", "members": ["user:b"]}]));
    check(
        &format!(
            r#"~ google_storage_bucket_iam_policy.p {{"bucket":"b/logs","policy_data":{old}}} {{"bucket":"logs","policy_data":{new}}}"#
        ),
        &["- user:a!: roles/a on storage bucket logs", "+ user:a!: roles/b on storage bucket logs"],
    );
}

#[test]
fn an_unknown_policy_is_not_analysed() {
    let old = policy_data(json!([{"role": "roles/a", "members": ["user:a"]}]));
    check(
        &format!(r#"~ google_project_iam_policy.p {{"project":"shop","policy_data":{old}}} {{"policy_data":"?"}}"#),
        &["? user:a!: roles/a on project shop", "p: its new `policy_data` is not known until apply"],
    );
}

#[test]
fn a_new_binding_removes_the_members_that_it_does_not_list() {
    let binding =
        r#"+ google_pubsub_topic_iam_binding.b {"topic":"jobs","project":"?","role":"roles/a","members":["user:a"]}"#;
    let member = |role: &str| {
        let arguments = json!({"topic": "projects/shop/topics/jobs", "project": "shop", "role": format!("roles/{role}"), "member": "user:b"});
        format!("= google_pubsub_topic_iam_member.{role} {arguments}\n")
    };
    check(
        &(member("a") + &member("other") + binding),
        &[
            "- user:b!: roles/a on pubsub topic jobs in shop",
            "+ user:a!: roles/a on pubsub topic jobs in shop",
            "b: it removes every other member of `roles/a` on pubsub topic jobs in shop, and the plan does not show what is there now",
        ],
    );
    let topic = r#"+ google_pubsub_topic.t {"name":"jobs","project":"?"}"#;
    check(&format!("{topic}\n{binding}"), &["+ user:a!: roles/a on pubsub topic jobs"]);
}

#[test]
fn a_custom_role_changes_for_those_who_have_it() {
    check(
        r#"~ google_project_iam_custom_role.r {"name":"projects/shop/roles/r","permissions":["a.b.get","a.b.list"]} {"permissions":["a.b.get","a.b.setIamPolicy"]}
           = google_project_iam_member.m {"project":"shop","role":"projects/shop/roles/r","member":"user:a"}"#,
        &[
            "- user:a!: a.b.list on project shop via custom role projects/shop/roles/r",
            "+ user:a!: a.b.setIamPolicy on project shop via custom role projects/shop/roles/r ManagesPermissions",
        ],
    );
}

#[test]
fn an_unknown_name_does_not_prove_a_binding_to_be_on_a_new_object() {
    let plan = r#"+ google_project_iam_binding.b {"project":"?","role":"roles/a","members":["user:a"]}"#;
    let model = crate::analysis::sketch::model(plan);
    assert_eq!(crate::analysis::Analysis::new(&model).access().not_analysed.len(), 1);
}
