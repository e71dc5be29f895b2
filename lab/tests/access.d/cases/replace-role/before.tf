resource "aws_iam_role" "this" {
  name                  = var.name
  assume_role_policy    = local.trust
  path                  = "/"
  force_detach_policies = true
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = local.s3_read
}
