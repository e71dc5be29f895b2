# The first of two counted attachments is dropped.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "this" {
  count      = length([local.sqs_read])
  role       = aws_iam_role.this.name
  policy_arn = [local.sqs_read][count.index]
}
