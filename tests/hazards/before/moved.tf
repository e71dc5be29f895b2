module "net" {
  source = "./network"
}

resource "aws_iam_policy" "team" {
  count  = 2
  name   = ["red", "blue"][count.index]
  policy = local.send
}

resource "aws_iam_group_policy_attachment" "team" {
  count      = 2
  group      = aws_iam_group.oncall.name
  policy_arn = aws_iam_policy.team[count.index].arn
}

# One log group goes and another comes.
resource "aws_cloudwatch_log_group" "app" {
  for_each = toset(["cart", "mail"])
  name     = each.key
}
