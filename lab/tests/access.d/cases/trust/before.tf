resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.trust
}
