# A role is replaced under a new name.

resource "aws_iam_role" "this" {
  name               = "${var.name}-v2"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = local.s3_read
}

resource "aws_iam_role_policy" "this" {
  name   = "this"
  role   = aws_iam_role.this.name
  policy = local.allow["sqs:SendMessage"]
}
