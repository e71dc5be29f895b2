# Two policies for one bucket, and for one topic.

resource "aws_s3_bucket" "logs" {
  bucket = "logs"
}

resource "aws_s3_bucket_policy" "read" {
  bucket = aws_s3_bucket.logs.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Read"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::123456789012:role/reader" }
      Action    = "s3:GetObject"
      Resource  = "arn:aws:s3:::logs/*"
    }]
  })
}

resource "aws_s3_bucket_policy" "write" {
  bucket = aws_s3_bucket.logs.bucket
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Write"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::123456789012:role/writer" }
      Action    = "s3:PutObject"
      Resource  = "arn:aws:s3:::logs/*"
    }]
  })
}

data "aws_iam_policy_document" "send" {
  statement {
    sid       = "Send"
    actions   = ["sns:Publish"]
    resources = ["*"]

    principals {
      type        = "Service"
      identifiers = ["events.amazonaws.com"]
    }
  }
}

resource "aws_sns_topic" "jobs" {
  name   = "jobs"
  policy = <<-JSON
    {"Version": "2012-10-17", "Statement": [{"Sid": "Take", "Effect": "Allow", "Action": "sns:Subscribe",
      "Resource": "*", "Principal": {"AWS": "arn:aws:iam::123456789012:role/reader"}}]}
  JSON
}

resource "aws_sns_topic_policy" "jobs" {
  arn    = aws_sns_topic.jobs.arn
  policy = data.aws_iam_policy_document.send.json
}
