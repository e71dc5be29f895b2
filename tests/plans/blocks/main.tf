# Nested blocks, sets and policies, in syntax that 0.12 also reads. `step` is 0 for the state and 1 for the plan.
variable "step" {}

provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    dynamodb = "http://127.0.0.1:5000"
    ec2      = "http://127.0.0.1:5000"
    iam      = "http://127.0.0.1:5000"
    ssm      = "http://127.0.0.1:5000"
  }
}

resource "aws_security_group" "web" {
  name = "web"
  tags = { Keep = "1", Step = var.step }

  dynamic "ingress" {
    for_each = [[80, 443], [443, 8443]][var.step]
    content {
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}

resource "aws_dynamodb_table" "carts" {
  name         = "carts"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = ["id", "cart"][var.step]

  attribute {
    name = ["id", "cart"][var.step]
    type = "S"
  }

  timeouts {
    create = "1${var.step}m"
  }
}

data "aws_iam_policy_document" "carts" {
  statement {
    actions   = ["dynamodb:GetItem"]
    resources = [aws_dynamodb_table.carts.arn]
  }

  statement {
    actions   = ["s3:GetObject", "s3:ListBucket"]
    resources = ["*"]
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["true"]
    }
  }
}

resource "aws_iam_policy" "carts" {
  name   = "carts"
  policy = data.aws_iam_policy_document.carts.json
}

resource "aws_iam_role" "app" {
  name = "app"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [for service in ["ec2", "ecs", "eks", "glue", ["lambda", "events"][var.step]] : {
      Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${service}.amazonaws.com" }
    }]
  })
}

resource "aws_ssm_parameter" "token" {
  name  = "/token"
  type  = "SecureString"
  value = "planted-secret-${var.step}"
}

resource "null_resource" "script" {
  triggers = { text = "first\n  second ${var.step}\nthird\n", same = "1" }
}
