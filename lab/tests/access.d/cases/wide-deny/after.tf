# A Deny of everything but one action takes only what was allowed.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy" "this" {
  name = "this"
  role = aws_iam_role.this.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" },
      { Effect = "Allow", Action = "sns:Publish", Resource = "*" },
      { Effect = "Deny", NotAction = "sns:Publish", Resource = "*" },
    ]
  })
}
