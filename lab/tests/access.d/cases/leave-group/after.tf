# A user leaves a group.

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
