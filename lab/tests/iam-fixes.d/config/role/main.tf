variable "trust" {
  type = string
}

variable "policy_arns" {
  type    = list(string)
  default = []
}

resource "aws_iam_role" "this" {
  name                = "in-module"
  assume_role_policy  = var.trust
  managed_policy_arns = var.policy_arns
}

output "name" {
  value = aws_iam_role.this.name
}
