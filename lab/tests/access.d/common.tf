# Copied into every case.

variable "name" {
  type = string
}

locals {
  s3_read  = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
  sqs_read = "arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess"
  lambda   = { Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }
  trust    = jsonencode({ Version = "2012-10-17", Statement = [local.lambda] })

  # A policy for each action, on every resource.
  allow = {
    for action in ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:*", "sns:Publish"] :
    action => jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = action, Resource = "*" }] })
  }
}
