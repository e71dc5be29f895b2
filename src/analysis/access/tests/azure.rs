use serde_json::json;

use super::check;

const CONTRIBUTOR: &str = "/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c";

fn assignment(head: &str, principal: &str, role: &str, scope: &str) -> String {
    let (sign, name) = head.split_at(1);
    let arguments = json!({"principal_id": principal, "role_definition_name": role, "role_definition_id": if sign == "+" { "?" } else { "" }, "scope": scope});
    format!("{sign} azurerm_role_assignment.{name} {arguments}\n")
}

#[test]
fn assignments_are_lost_and_gained_by_role_and_scope() {
    check(&assignment("-a", "p", "Reader", "/subscriptions/1"), &["- p!: Reader on /subscriptions/1"]);
    check(&assignment("+a", "p", "Owner", "/subscriptions/1"), &["+ p!: Owner on /subscriptions/1 ManagesPermissions"]);
}

#[test]
fn a_role_is_the_same_by_its_name_and_by_its_id() {
    let by_id = json!({"principal_id": "p", "role_definition_id": format!("/subscriptions/1{CONTRIBUTOR}"), "role_definition_name": "?", "scope": "/subscriptions/1"});
    let narrow = assignment("-old", "P", "Contributor", "/SUBSCRIPTIONS/1/resourceGroups/shop");
    check(&format!("{narrow}+ azurerm_role_assignment.new {by_id}"), &["+ P!: Contributor on /subscriptions/1"]);
}

#[test]
fn a_new_condition_narrows_an_assignment() {
    check(
        r#"-/+ azurerm_role_assignment.a {"principal_id":"p","role_definition_name":"Reader","scope":"/s","condition":""} {"condition":"x > 1"}"#,
        &["- p!: Reader on /s"],
    );
}

#[test]
fn identities_of_this_state_are_managed_and_named() {
    let identities = r#"= azurerm_user_assigned_identity.ci {"name":"ci","principal_id":"1"}
        = azurerm_linux_web_app.web {"name":"web","identity":[{"principal_id":"2"}]}"#;
    let gone = ["1", "2", "3"].map(|id| assignment(&format!("-a{id}"), id, "Reader", "/s")).concat();
    check(&(gone + identities), &["- 3!: Reader on /s", "- ci (1): Reader on /s", "- web (2): Reader on /s"]);
}

#[test]
fn a_custom_role_changes_for_those_who_have_it() {
    let permissions = |actions: &[&str], not: &[&str], data: &[&str]| json!([{"actions": actions, "not_actions": not, "data_actions": data}]);
    let old = json!({"name": "Ops", "permissions": permissions(&["Microsoft.Web/*", "Microsoft.Sql/read"], &[], &["Microsoft.Storage/blobs/read"])});
    let new = json!({"permissions": permissions(&["Microsoft.Web/*", "Microsoft.Storage/*"], &["Microsoft.Web/sites/delete"], &[])});
    check(
        &format!("{}~ azurerm_role_definition.ops {old} {new}", assignment("=a", "p", "Ops", "/s")),
        &[
            "- p!: Microsoft.Sql/read on /s via custom role Ops",
            "- p!: Microsoft.Storage/blobs/read on /s via custom role Ops",
            "- p!: Microsoft.Web/sites/delete on /s via custom role Ops",
            "+ p!: Microsoft.Storage/* except Microsoft.Web/sites/delete on /s via custom role Ops",
        ],
    );
}

#[test]
fn key_vault_permissions_count_one_by_one_wherever_they_are_written() {
    check(
        r#"~ azurerm_key_vault_access_policy.a {"key_vault_id":"/v","object_id":"p","secret_permissions":["Get","List"],"key_permissions":["Get"]} {"secret_permissions":["get","Set"]}"#,
        &["- p!: List on /v", "+ p!: Set on /v"],
    );
    let entry = |id| json!({"object_id": id, "secret_permissions": ["Get"]});
    let (old, new) =
        (json!({"id": "/v", "access_policy": [entry("p"), entry("q")]}), json!({"access_policy": [entry("q")]}));
    check(&format!("~ azurerm_key_vault.v {old} {new}"), &["- p!: Get on /v"]);
}

#[test]
fn entra_members_lose_the_group_and_what_it_loses() {
    let group = r#"azuread_group.g {"object_id":"g","display_name":"Admins","members":["p","q"]}"#;
    check(&format!("~ {group} {{\"members\":[\"q\"]}}"), &["- p!: Admins (g)"]);
    check(
        &format!("= {group}\n- azuread_group_member.m {{\"group_object_id\":\"g\",\"member_object_id\":\"q\"}}"),
        &["- q!: Admins (g)"],
    );
    let (own, shared) = (assignment("=own", "q", "Reader", "/s"), assignment("-shared", "g", "Reader", "/s"));
    check(
        &format!("{own}{shared}= {group}"),
        &["- p!: Reader on /s via group Admins (g)", "- Admins (g): Reader on /s"],
    );
}

#[test]
fn a_replaced_scope_takes_its_assignments() {
    let group = r#"-/+ azurerm_resource_group.g {"id":"/subscriptions/1/resourceGroups/g","name":"g","location":"a"} {"location":"b","id":"?"}"#;
    let kept = assignment("=a", "p", "Reader", "/subscriptions/1/resourceGroups/g");
    check(&(kept + group), &["- p!: Reader on /subscriptions/1/resourceGroups/g"]);
}
