# An attachment is deleted while the role's list declares the policy.

resource "aws_iam_role" "this" {
  name                = var.name
  assume_role_policy  = local.trust
  managed_policy_arns = [local.s3_read]
}
