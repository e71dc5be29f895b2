# Exclusive resources on a policy and a group that others use too.

locals {
  users = { "arn:aws:iam::aws:policy/AmazonSNSReadOnlyAccess" = ["ana", "bo"] }
}

resource "aws_iam_user" "this" {
  for_each = toset(["ana", "bo"])

  name = each.key
}

resource "aws_iam_user" "release" {
  name = "release"
}

resource "aws_iam_group" "ops" {
  name = "ops"
}

resource "aws_iam_policy_attachment" "read" {
  name       = "read"
  users      = [for user in aws_iam_user.this : user.name]
  groups     = [aws_iam_group.ops.name]
  policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}

resource "aws_iam_policy_attachment" "each" {
  for_each = local.users

  name       = "each"
  users      = each.value
  policy_arn = each.key

  depends_on = [aws_iam_user.this]
}

resource "aws_iam_group_membership" "deployers" {
  name  = "deployers"
  group = "deployers"
  users = [aws_iam_user.this["ana"].name, aws_iam_user.release.name]
}

resource "terraform_data" "after" {
  depends_on = [aws_iam_policy_attachment.read]
}
