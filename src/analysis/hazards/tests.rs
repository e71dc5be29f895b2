use crate::analysis::{Analysis, sketch};

/// Checks the hazards of a plan, each written with the names of its two blocks. `?` marks a loss that is not certain.
#[track_caller]
fn check(plan: &str, want: &[&str]) {
    let model = sketch::model(plan);
    let analysis = Analysis::new(&model);
    let name = |id| model[id].address.name();
    let mut hazards = Vec::new();
    for lost in analysis.lost_children() {
        let mark = if lost.certain { "" } else { "?" };
        hazards.push(format!("{} lost with {}{mark}", name(lost.child), name(lost.parent)));
    }
    for pair in analysis.cancellations() {
        hazards.push(format!("{} cancels {}: {:?}", name(pair.remover), name(pair.declarer), pair.certainty));
    }
    for pair in analysis.unordered_destroys() {
        hazards.push(format!("{} unordered with {}", name(pair.first), name(pair.then)));
    }
    assert_eq!(hazards, want);
}

#[test]
fn a_bucket_takes_its_policy_unless_that_is_written_again() {
    let bucket = r#"-/+ aws_s3_bucket.b {"id":"b","bucket":"b","object_lock_enabled":false} {"object_lock_enabled":true,"id":"?"}"#;
    let policy = |action: &str, edit: &str| {
        format!(
            "{bucket}\n{action} aws_s3_bucket_policy.p {{\"bucket\":\"b\",\"policy\":\"1\"}} {edit} needs aws_s3_bucket.b"
        )
    };
    check(&policy("=", ""), &["p lost with b"]);
    check(&policy("~", r#"{"policy":"?"}"#), &["p lost with b?"]);
    check(&policy("~", r#"{"policy":"2"}"#), &[]);
    check(&policy("-/+", r#"{"bucket":"?"}"#), &[]);
}

#[test]
fn an_azure_scope_takes_the_assignments_on_and_below_it() {
    check(
        r#"-/+ azurerm_resource_group.g {"id":"/subscriptions/1/resourceGroups/shop","name":"shop","location":"a"} {"location":"b","id":"?"}
           = azurerm_role_assignment.on {"scope":"/subscriptions/1/resourcegroups/SHOP"}
           = azurerm_role_assignment.below {"scope":"/subscriptions/1/resourceGroups/shop/providers/Microsoft.Web/sites/x"}
           = azurerm_role_assignment.beside {"scope":"/subscriptions/1/resourceGroups/shop2"}
           = azurerm_role_assignment.above {"scope":"/subscriptions/1"}"#,
        &["on lost with g", "below lost with g"],
    );
}

#[test]
fn a_google_resource_takes_its_members() {
    check(
        r#"-/+ google_storage_bucket.b {"id":"logs","name":"logs","location":"US"} {"location":"EU","id":"?"}
           = google_storage_bucket_iam_member.m {"bucket":"b/logs","role":"r","member":"user:a"}
           -/+ google_pubsub_topic.t {"id":"projects/p/topics/t","name":"t","project":"p"} {"id":"?"}
           = google_pubsub_topic_iam_member.here {"topic":"projects/p/topics/t","project":"p","role":"r","member":"user:a"}
           = google_pubsub_topic_iam_member.there {"topic":"t","project":"q","role":"r","member":"user:a"}"#,
        &["m lost with b", "here lost with t"],
    );
}

#[test]
fn a_user_takes_its_policies_only_by_force() {
    let plan = r#"-/+ aws_iam_user.u {"name":"u","force_destroy":true} {"id":"?"}
                  = aws_iam_user_policy.p {"user":"u","name":"p"}"#;
    check(plan, &["p lost with u"]);
    check(&plan.replace("true", "false"), &[]);
}

#[test]
fn a_role_of_the_same_name_in_another_account_is_not_the_parent() {
    check(
        r#"-/+ aws_iam_role.test {"name":"ci","path":"/"} {"path":"/x/"}
           = aws_iam_role.live {"name":"ci"}
           = aws_iam_role_policy_attachment.of_live {"role":"ci","policy_arn":"a"} needs aws_iam_role.live
           = aws_iam_role_policy_attachment.of_test {"role":"ci","policy_arn":"b"} needs aws_iam_role.test"#,
        &["of_test lost with test"],
    );
}

#[test]
fn a_deleted_duplicate_cancels_the_one_that_stays() {
    check(
        r#"- aws_iam_user_policy_attachment.old {"id":"1","user":"ci","policy_arn":"a"}
           = aws_iam_user_policy_attachment.kept {"id":"2","user":"ci","policy_arn":"a"}
           = aws_iam_user_policy_attachment.other {"id":"3","user":"ci","policy_arn":"b"}
           = aws_iam_role_policy_attachment.role {"id":"4","role":"ci","policy_arn":"a"}
           - aws_s3_bucket_policy.first {"id":"b","bucket":"b","policy":"1"}
           = aws_s3_bucket_policy.second {"id":"b","bucket":"b","policy":"2"}"#,
        &["old cancels kept: Certain", "first cancels second: Certain"],
    );
}

#[test]
fn grants_cancel_across_types() {
    check(
        r#"- google_project_iam_binding.all {"id":"1","project":"p","role":"r","members":["user:a","user:b"],"condition":[]}
           + google_project_iam_member.a {"id":"?","project":"p","role":"r","member":"user:a","condition":[]}
           = google_project_iam_member.b {"id":"2","project":"p","role":"r","member":"user:b","condition":[]}
           = google_project_iam_member.elsewhere {"id":"3","project":"q","role":"r","member":"user:b","condition":[]}
           = google_folder_iam_member.folder {"id":"4","folder":"p","role":"r","member":"user:b","condition":[]}
           - aws_iam_group_membership.team {"id":"t","group":"g","users":["ana"]}
           = aws_iam_user_group_membership.ana {"id":"5","user":"ana","groups":["g","h"]}"#,
        &["all cancels a: Race", "all cancels b: Certain", "team cancels ana: Certain"],
    );
}

#[test]
fn what_a_role_only_reads_back_is_not_declared() {
    check(
        r#"- aws_iam_role_policy_attachment.a {"id":"1","role":"ci","policy_arn":"a"}
           = aws_iam_role.ci {"name":"ci","managed_policy_arns":["a"]}"#,
        &[],
    );
}

#[test]
fn creating_first_cancels_only_the_same_grant() {
    let attachment = r#"+/- aws_iam_role_policy_attachment.a {"id":"1","role":"ci","policy_arn":"a"}"#;
    check(&format!(r#"{attachment} {{"id":"?"}}"#), &["a cancels a: Certain"]);
    check(&format!(r#"{attachment} {{"policy_arn":"b"}}"#), &[]);
    check(&format!(r#"{attachment} {{"id":"?"}}"#).replace("+/-", "-/+"), &[]);
    check(&format!("{attachment} {{\"policy_arn\":\"?\"}}\n+ aws_iam_policy.new {{\"arn\":\"?\"}}"), &[]);
    check(r#"+/- aws_iam_role_policy.p {"id":"1","role":"ci","name":"terraform-1"} {"id":"?","name":"?"}"#, &[]);
}

#[test]
fn a_child_without_an_edge_is_unordered() {
    check(
        r#"- aws_iam_role.r {"name":"r","arn":"arn:r","managed_policy_arns":["arn:p"]}
           - aws_iam_policy.p {"arn":"arn:p"}
           - aws_iam_role_policy_attachment.linked {"role":"r","policy_arn":"arn:p"} needs aws_iam_role.r aws_iam_policy.p
           - aws_iam_role_policy.loose {"role":"r","name":"x"}
           - aws_iam_role_policy.stranger {"role":"other","name":"x"}"#,
        &["loose unordered with r"],
    );
}

#[test]
fn the_switch_that_counts_is_the_one_in_state() {
    let pairs = [
        ("aws_iam_user", r#""name":"p""#, "force_destroy", r#"aws_iam_access_key.c {"user":"p"}"#),
        ("aws_s3_bucket", r#""bucket":"p""#, "force_destroy", r#"aws_s3_bucket_object.c {"bucket":"p"}"#),
        ("aws_route53_zone", r#""zone_id":"p""#, "force_destroy", r#"aws_route53_record.c {"zone_id":"p"}"#),
        ("google_storage_bucket", r#""name":"p""#, "force_destroy", r#"google_storage_bucket_object.c {"bucket":"p"}"#),
        (
            "google_dns_managed_zone",
            r#""name":"p""#,
            "force_destroy",
            r#"google_dns_record_set.c {"managed_zone":"p"}"#,
        ),
        (
            "google_bigquery_dataset",
            r#""dataset_id":"p""#,
            "delete_contents_on_destroy",
            r#"google_bigquery_table.c {"dataset_id":"p"}"#,
        ),
    ];
    for (parent, name, switch, child) in pairs {
        let plan =
            |old: bool| format!("-/+ {parent}.p {{{name},\"{switch}\":{old}}} {{\"{switch}\":{}}}\n= {child}", !old);
        check(&plan(true), &["c lost with p"]);
        check(&plan(false), &[]);
    }
}

#[test]
fn a_protected_parent_takes_nothing_with_it() {
    let plan = r#"-/+ google_sql_database_instance.p {"name":"p","deletion_protection":true} {"id":"?"}
                  = google_sql_user.c {"instance":"p","name":"c"}"#;
    check(plan, &[]);
    check(&plan.replace("true", "false"), &["c lost with p"]);
    check(&plan.replace(r#""deletion_protection":true"#, r#""deletion_policy":"ABANDON""#), &[]);
}

#[test]
fn a_resource_group_takes_its_resources_only_if_the_provider_lets_it() {
    let lines = r#"-/+ azurerm_resource_group.p {"name":"p"} {"id":"?"}
                   = azurerm_storage_account.c {"name":"c","resource_group_name":"p"}"#;
    check(lines, &["c lost with p?"]);
    for (features, want) in
        [("", None), ("resource_group { prevent_deletion_if_contains_resources = false }", Some(true))]
    {
        let plan = sketch::model(lines);
        let main = format!("provider \"azurerm\" {{\nfeatures {{\n{features}\n}}\n}}");
        let config = crate::config::testing::model(&main);
        let model = plan.with_config(config);
        assert_eq!(Analysis::new(&model).lost_children().first().map(|lost_child| lost_child.certain), want);
    }
}
