provider "aws" {
  region = "us-east-1"
}

locals {
  s3  = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
  sns = "arn:aws:iam::aws:policy/AmazonSNSReadOnlyAccess"
  sqs = "arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess"

  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

# A list of policies beside an attachment.
resource "aws_iam_role" "billing" {
  name                = "billing"
  assume_role_policy  = local.trust
  managed_policy_arns = [local.sqs]
}

resource "aws_iam_policy" "invoices" {
  name   = "read-invoices"
  policy = local.read
}

resource "aws_iam_role_policy_attachment" "invoices" {
  role       = aws_iam_role.billing.name
  policy_arn = aws_iam_policy.invoices.arn
}

# The same for each of several instances.
resource "aws_iam_role" "worker" {
  for_each            = toset(["blue", "green"])
  name                = "worker-${each.key}"
  assume_role_policy  = local.trust
  managed_policy_arns = [local.sqs]
}

resource "aws_iam_role_policy_attachment" "alerts" {
  for_each   = aws_iam_role.worker
  role       = each.value.name
  policy_arn = local.sns
}

# An inline policy beside a standalone one.
resource "aws_iam_role" "reports" {
  name               = "reports"
  assume_role_policy = local.trust

  inline_policy {
    name   = "own"
    policy = local.read
  }
}

resource "aws_iam_role_policy" "added" {
  name   = "added"
  role   = aws_iam_role.reports.id
  policy = local.read
}

# A module whose empty default claims the whole set.
module "role" {
  source = "./role"
  trust  = local.trust
}

resource "aws_iam_role_policy_attachment" "module" {
  role       = module.role.name
  policy_arn = local.sns
}

# Exclusive claims on a policy and a group that outsiders share.
resource "aws_iam_role" "indexer" {
  name               = "indexer"
  assume_role_policy = local.trust
}

resource "aws_iam_user" "release" {
  name = "release"
}

resource "aws_iam_policy_attachment" "s3" {
  name       = "s3"
  roles      = [aws_iam_role.indexer.name]
  users      = [aws_iam_user.release.name]
  policy_arn = local.s3
}

resource "aws_iam_group_membership" "deployers" {
  name  = "deployers"
  group = "deployers"
  users = [aws_iam_user.release.name]
}
