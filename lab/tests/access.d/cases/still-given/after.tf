# An inline policy is deleted, and another gives its action.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy" "wide" {
  name   = "wide"
  role   = aws_iam_role.this.name
  policy = local.allow["sqs:*"]
}
