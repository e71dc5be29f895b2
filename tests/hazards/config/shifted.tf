variable "people" {
  default = ["ana", "cho", "dev"]
}

resource "aws_iam_user" "person" {
  count = length(var.people)
  name  = "staff-${var.people[count.index]}"
}

resource "aws_iam_user_policy_attachment" "person" {
  count      = length(var.people)
  user       = aws_iam_user.person[count.index].name
  policy_arn = local.read_only
}

output "people" {
  value = aws_iam_user.person[*].name
}
