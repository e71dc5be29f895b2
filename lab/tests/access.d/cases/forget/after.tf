# An attachment is forgotten.

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}

removed {
  from = aws_iam_role_policy_attachment.this

  lifecycle {
    destroy = false
  }
}
