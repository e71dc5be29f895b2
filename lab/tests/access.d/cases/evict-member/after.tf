# An exclusive membership drops a user that was added outside.

resource "aws_iam_user" "this" {
  name = var.name
}

resource "aws_iam_group" "this" {
  name = var.name
}

resource "aws_iam_group_policy" "this" {
  name   = "this"
  group  = aws_iam_group.this.name
  policy = local.allow["sqs:SendMessage"]
}

resource "aws_iam_group_membership" "this" {
  name  = var.name
  group = aws_iam_group.this.name
  users = [aws_iam_user.this.name]
}
