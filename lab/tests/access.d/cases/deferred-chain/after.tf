# A deferred document overrides a statement of another, and drops an action.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

resource "aws_cloudwatch_log_group" "this" {
  name              = var.name
  retention_in_days = 30
}

data "aws_iam_policy_document" "strict" {
  depends_on = [aws_cloudwatch_log_group.this]

  statement {
    sid       = "Queue"
    actions   = ["sqs:ReceiveMessage"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "this" {
  override_policy_documents = [data.aws_iam_policy_document.strict.json]

  statement {
    sid       = "Queue"
    actions   = ["sqs:*"]
    resources = ["*"]
  }
}

resource "aws_iam_role_policy" "this" {
  name   = "this"
  role   = aws_iam_role.this.name
  policy = data.aws_iam_policy_document.this.json
}
