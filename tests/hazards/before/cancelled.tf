resource "aws_iam_user" "deploy" {
  name = "deploy"
}

resource "aws_iam_user_policy_attachment" "kept" {
  user       = aws_iam_user.deploy.name
  policy_arn = local.read_only
}

resource "aws_iam_user_policy_attachment" "twin" {
  user       = aws_iam_user.deploy.name
  policy_arn = local.read_only
}

# A role of the same name is another principal, and loses nothing.
resource "aws_iam_role" "deploy" {
  name               = "deploy"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "deploy" {
  role       = aws_iam_role.deploy.name
  policy_arn = local.read_only
}

resource "aws_iam_group" "oncall" {
  name = "oncall"
}

resource "aws_iam_group_membership" "oncall" {
  name  = "oncall"
  group = aws_iam_group.oncall.name
  users = [aws_iam_user.deploy.name]
}

# The role's update stands between the destroy and the create, so this rename loses nothing.
resource "aws_iam_role" "audit" {
  name               = "audit"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "audit_old" {
  role       = aws_iam_role.audit.name
  policy_arn = local.read_only
}
