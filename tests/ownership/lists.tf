# Roles whose own lists fight with standalone resources.

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  read = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
  sqs  = "arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess"
  jobs = { ingest = [local.sqs], report = null }
}

resource "aws_iam_policy" "own" {
  name   = "own"
  policy = local.read
}

resource "aws_iam_policy" "team" {
  for_each = toset(["north", "south"])

  name   = each.key
  policy = local.read
}

resource "aws_iam_role" "literal" {
  count = 2

  name               = "literal-${count.index}"
  assume_role_policy = local.trust
  managed_policy_arns = [
    "arn:aws:iam::aws:policy/AmazonSNSReadOnlyAccess", # for alerts
    aws_iam_policy.own.arn,
  ]
}

resource "aws_iam_role" "job" {
  for_each = local.jobs

  name                = "job-${each.key}"
  assume_role_policy  = local.trust
  managed_policy_arns = each.value

  dynamic "inline_policy" {
    for_each = toset(["a", "b"])

    content {
      name   = "${each.key}-${inline_policy.key}"
      policy = local.read
    }
  }
}

resource "aws_iam_role" "late" {
  name                = "late"
  assume_role_policy  = local.trust
  managed_policy_arns = [for policy in aws_iam_policy.team : policy.arn]

  inline_policy {
    name   = "heredoc"
    policy = <<-JSON
      {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sqs:ReceiveMessage", "Resource": "*"}]}
    JSON
  }
}

resource "aws_iam_role" "listed" {
  name               = "listed"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachments_exclusive" "listed" {
  role_name   = aws_iam_role.listed.name
  policy_arns = [local.sqs]
}

resource "aws_iam_role_policy_attachment" "listed" {
  role       = aws_iam_role.listed.name
  policy_arn = aws_iam_policy.own.arn
}

resource "aws_iam_role_policy_attachment" "bucket" {
  for_each = { a = aws_iam_role.literal[0].name, b = aws_iam_role.job["ingest"].name, c = aws_iam_role.late.name }

  role       = each.value
  policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}

resource "aws_iam_role_policy" "extra" {
  for_each = { b = aws_iam_role.job["report"].name, c = aws_iam_role.late.name }

  name   = "extra"
  role   = each.value
  policy = local.read
}
