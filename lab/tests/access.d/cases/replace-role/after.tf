# A role is replaced under its name, and its attachment is not.

resource "aws_iam_role" "this" {
  name                  = var.name
  assume_role_policy    = local.trust
  path                  = "/jobs/"
  force_detach_policies = true
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = local.s3_read
}
