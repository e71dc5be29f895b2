# A resource is narrowed, and another widened.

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
      { Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::a/logs/*" },
      { Effect = "Allow", Action = "s3:PutObject", Resource = "arn:aws:s3:::a/*" },
    ]
  })
}
