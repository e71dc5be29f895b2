provider "aws" {
  region = "us-east-1"
}

data "aws_caller_identity" "current" {}

data "aws_ssm_parameter" "bucket" {
  name = "/shared/bucket"
}

data "aws_ssm_parameter" "steady" {
  name = "/shared/steady"
}

data "aws_iam_policy_document" "follows_lookup" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["arn:aws:s3:::${data.aws_ssm_parameter.bucket.insecure_value}/*"]
  }
}

resource "aws_iam_policy" "follows_lookup" {
  name   = "follows-lookup"
  policy = data.aws_iam_policy_document.follows_lookup.json
}

data "aws_vpcs" "all" {
  tags = { Shared = "yes" }
}

resource "aws_ssm_parameter" "vpcs" {
  name           = "/app/vpcs"
  type           = "String"
  insecure_value = join(",", data.aws_vpcs.all.ids)
}

data "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
}

data "aws_iam_policy_document" "edited_beside_lookup" {
  statement {
    actions   = ["ec2:CreateSubnet"]
    resources = [data.aws_vpc.main.arn]
  }
}

resource "aws_iam_policy" "edited_beside_lookup" {
  name   = "edited-beside-lookup"
  policy = data.aws_iam_policy_document.edited_beside_lookup.json
}

resource "aws_sns_topic" "edited_template" {
  name = "old-${data.aws_caller_identity.current.account_id}"
}

resource "aws_cloudwatch_log_group" "edited_template" {
  name = "/old/${data.aws_vpc.main.id}"
}

resource "aws_sqs_queue" "tag_drift" {
  name = "tag-drift"
  tags = { Owner = "payments" }
}

resource "aws_sqs_queue" "ignored_drift_and_edit" {
  name = "ignored-drift"
  tags = { Owner = "payments", Scanned = "no" }

  lifecycle {
    ignore_changes = [tags["Scanned"]]
  }
}

resource "aws_sns_topic" "deleted" {
  name = "deleted"
}

resource "aws_ssm_parameter" "topic" {
  name           = "/app/topic"
  type           = "String"
  insecure_value = aws_sns_topic.deleted.arn
}

resource "aws_ssm_parameter" "settings" {
  name           = "/app/settings"
  type           = "String"
  insecure_value = jsonencode({ a = 1, b = [true] })
}

resource "aws_iam_role" "edited_list" {
  name                = "edited-list"
  managed_policy_arns = ["arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess", "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

