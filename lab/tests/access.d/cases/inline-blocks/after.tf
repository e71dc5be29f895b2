# One inline_policy block changes and one stays.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust

  inline_policy {
    name   = "a"
    policy = local.allow["sns:Publish"]
  }

  inline_policy {
    name   = "b"
    policy = local.allow["sqs:ReceiveMessage"]
  }
}
