# An inline policy becomes a managed one with an action less.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "this" {
  name   = var.name
  policy = local.allow["sqs:SendMessage"]
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = aws_iam_policy.this.arn
}
