provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_get_ec2_platforms      = true
  skip_metadata_api_check     = true
}

# Its creation puts every document off to apply, so the plan holds their arguments.
resource "null_resource" "pending" {}

locals {
  base = jsonencode({
    Version = "2012-10-17"
    Id      = "base"
    Statement = [
      { Sid = "Read", Effect = "Allow", Action = ["s3:GetObject", "s3:ListBucket"], Resource = ["arn:aws:s3:::a"] },
      { Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" },
      { Sid = "Keep", Effect = "Deny", NotAction = "iam:*", NotResource = ["b", "a", "c"] },
    ]
  })
  other = jsonencode({
    Statement = [
      { Sid = "Other", Effect = "Allow", Action = "sns:Publish", Resource = "&{kept}" },
      { Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" },
    ]
  })
  deny = jsonencode({ Id = "deny", Statement = [{ Sid = "Read", Effect = "Deny", Action = "s3:*", Resource = "*" }] })
}

data "aws_iam_policy_document" "source_json" {
  depends_on = [null_resource.pending]

  source_json = local.base
  statement {
    sid       = "Read"
    actions   = ["ec2:DescribeInstances"]
    resources = ["*"]
  }
  statement {
    sid     = "New"
    actions = ["s3:GetObject"]
  }
}

data "aws_iam_policy_document" "override_json" {
  depends_on = [null_resource.pending]

  override_json = local.deny
  statement {
    sid       = "Read"
    actions   = ["ec2:DescribeInstances"]
    resources = ["*"]
  }
  statement {
    sid     = "New"
    actions = ["s3:GetObject"]
  }
}

data "aws_iam_policy_document" "both_json" {
  depends_on = [null_resource.pending]

  source_json   = local.base
  override_json = local.other
  statement {
    sid       = "Read"
    actions   = ["ec2:DescribeInstances"]
    resources = ["*"]
  }
  statement {
    sid     = "New"
    actions = ["s3:GetObject"]
  }
}
