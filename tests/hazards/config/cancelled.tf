resource "aws_iam_user" "deploy" {
  name = "deploy"
}

resource "aws_iam_user_policy_attachment" "kept" {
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

resource "aws_iam_user_group_membership" "oncall" {
  user   = aws_iam_user.deploy.name
  groups = [aws_iam_group.oncall.name]
}

# The role's update stands between the destroy and the create, so this rename loses nothing.
resource "aws_iam_role" "audit" {
  name               = "audit"
  description        = "Reads the trail"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "audit" {
  role       = aws_iam_role.audit.name
  policy_arn = local.read_only
}
