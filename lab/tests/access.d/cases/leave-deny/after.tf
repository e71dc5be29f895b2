# A user leaves a group that has a Deny, and is left with no Allow.

resource "aws_iam_user" "this" {
  name = var.name
}

resource "aws_iam_group" "this" {
  name = var.name
}

resource "aws_iam_group_policy" "this" {
  name  = "this"
  group = aws_iam_group.this.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" },
      { Effect = "Deny", Action = "sns:*", Resource = "*" },
    ]
  })
}
