# A deferred document in an inline_policy block drops an action.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust

  inline_policy {
    name   = "queue"
    policy = data.aws_iam_policy_document.this.json
  }
}

resource "aws_cloudwatch_log_group" "this" {
  name              = var.name
  retention_in_days = 30
}

data "aws_iam_policy_document" "this" {
  depends_on = [aws_cloudwatch_log_group.this]

  statement {
    sid       = "Queue"
    actions   = ["sqs:ReceiveMessage"]
    resources = ["*"]
  }
}
