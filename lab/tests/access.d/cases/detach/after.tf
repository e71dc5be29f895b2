# One of two attachments is deleted.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "queue" {
  role       = aws_iam_role.this.name
  policy_arn = local.sqs_read
}
