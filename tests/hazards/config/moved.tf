module "network" {
  source = "./network"
}

resource "aws_iam_policy" "team" {
  for_each = toset(["red", "blue"])
  name     = each.key
  policy   = local.send
}

resource "aws_iam_group_policy_attachment" "team" {
  for_each   = aws_iam_policy.team
  group      = aws_iam_group.oncall.name
  policy_arn = each.value.arn
}

# One log group goes and another comes.
resource "aws_cloudwatch_log_group" "app" {
  for_each = toset(["cart", "search"])
  name     = each.key
}
