# A role is replaced under its name, and its attachment is not.

resource "terraform_data" "generation" {
  input = 2
}

resource "aws_iam_role" "this" {
  name                  = var.name
  assume_role_policy    = local.trust
  force_detach_policies = true

  lifecycle {
    replace_triggered_by = [terraform_data.generation]
  }
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = local.s3_read
}
