provider "aws" {
  region = "us-east-1"

  default_tags {
    tags = { Team = "payments" }
  }
}

variable "queues" {
  default = { mail = "mail", sms = "sms" }
}

locals {
  retention = 7
  stamp     = { Deployed = timestamp() }
  key_arn   = aws_kms_key.data.arn
}

resource "aws_sqs_queue" "work" {
  for_each = var.queues
  name     = each.value
}

module "pointer" {
  source   = "./pointer"
  for_each = aws_sqs_queue.work
  name     = each.key
  target   = each.value.arn
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/app"
  retention_in_days = local.retention
  tags              = local.stamp
}

resource "aws_ssm_parameter" "retention" {
  name           = "/app/retention"
  type           = "String"
  insecure_value = "${aws_cloudwatch_log_group.app.retention_in_days} days"
}

resource "aws_sns_topic" "stamped" {
  name = "stamped"
  tags = merge({ App = "shop" }, local.stamp)
}

resource "aws_kms_key" "data" {
  key_usage                = "ENCRYPT_DECRYPT"
  customer_master_key_spec = "RSA_2048"
}

resource "aws_iam_policy" "use_key" {
  name = "use-key"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "kms:DescribeKey", Resource = local.key_arn }]
  })
}

resource "terraform_data" "release" {
  input = "r1"
}

resource "aws_sns_topic" "per_release" {
  name = "per-release"

  lifecycle {
    replace_triggered_by = [terraform_data.release]
  }
}

resource "aws_sns_topic" "by_request" {
  name = "by-request"
}

resource "random_id" "suffix" {
  byte_length = 4
  keepers     = { generation = 1 }
}

resource "aws_ecr_repository" "images" {
  name = "images-${random_id.suffix.hex}"
}

resource "terraform_data" "always" {
  triggers_replace = [uuid()]
}

resource "aws_sns_topic" "shard" {
  count = 2
  name  = "shard-${count.index}"
}

resource "aws_sns_topic" "old" {
  name = "kept"
}

