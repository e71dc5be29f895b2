provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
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

data "aws_iam_policy_document" "empty" {
  depends_on = [null_resource.pending]

  version = "2012-10-17"
}

data "aws_iam_policy_document" "empty_statement" {
  depends_on = [null_resource.pending]

  statement {}
}

data "aws_iam_policy_document" "one_of_each" {
  depends_on = [null_resource.pending]

  statement {
    sid       = "One"
    actions   = ["s3:GetObject"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "sets_descend" {
  depends_on = [null_resource.pending]

  statement {
    effect    = "Deny"
    actions   = ["s3:b", "s3:A", "s3:a", "s3:B", "s3:a"]
    resources = ["x/10", "x/9", "x/é", "*", "<&>"]
  }
}

data "aws_iam_policy_document" "empty_sets" {
  depends_on = [null_resource.pending]

  statement {
    sid           = ""
    actions       = []
    not_actions   = []
    resources     = []
    not_resources = []
  }
}

data "aws_iam_policy_document" "empty_strings" {
  depends_on = [null_resource.pending]

  statement {
    actions   = ["", "s3:a"]
    resources = [""]
    principals {
      type        = "AWS"
      identifiers = ["", "a"]
    }
    condition {
      test     = "StringEquals"
      variable = "k"
      values   = ["", "v"]
    }
    condition {
      test     = "StringLike"
      variable = "k"
      values   = [""]
    }
  }
}

data "aws_iam_policy_document" "negations" {
  depends_on = [null_resource.pending]

  statement {
    not_actions   = ["iam:*", "sts:*"]
    not_resources = ["a/&{aws:username}"]
    not_principals {
      type        = "AWS"
      identifiers = ["a", "b"]
    }
  }
}

data "aws_iam_policy_document" "id_and_old_version" {
  depends_on = [null_resource.pending]

  policy_id = "mine"
  version   = "2008-10-17"
  statement {
    actions = ["s3:GetObject"]
  }
}

data "aws_iam_policy_document" "variables" {
  depends_on = [null_resource.pending]

  statement {
    sid       = "V"
    actions   = ["s3:&{x}"]
    resources = ["a/&{aws:userid}/&{aws:username}", "a/%", "a/$${aws:x}"]
    principals {
      type        = "AWS"
      identifiers = ["&{p}", "%"]
    }
    condition {
      test     = "StringLike"
      variable = "&{k}"
      values   = ["&{v}", "home/"]
    }
  }
}

data "aws_iam_policy_document" "anyone" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
  }
  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
  }
  statement {
    actions = ["s3:GetObject"]
    not_principals {
      type        = "*"
      identifiers = ["*"]
    }
  }
}

data "aws_iam_policy_document" "anyone_beside_others" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    principals {
      type        = "Service"
      identifiers = ["s3.amazonaws.com"]
    }
  }
  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "*"
      identifiers = ["*", "a"]
    }
  }
}

data "aws_iam_policy_document" "principal_types" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "Service"
      identifiers = ["a.amazonaws.com", "b.amazonaws.com"]
    }
    principals {
      type        = "AWS"
      identifiers = ["123456789012"]
    }
    principals {
      type        = "Federated"
      identifiers = ["idp"]
    }
    principals {
      type        = "CanonicalUser"
      identifiers = ["79a5"]
    }
  }
}

data "aws_iam_policy_document" "principals_empty" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "AWS"
      identifiers = []
    }
  }
  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "AWS"
      identifiers = []
    }
    principals {
      type        = "Service"
      identifiers = ["a"]
    }
  }
}

data "aws_iam_policy_document" "unordered_principals" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "AWS"
      identifiers = ["a"]
    }
    principals {
      type        = "AWS"
      identifiers = ["b"]
    }
  }
  statement {
    actions = ["s3:GetObject"]
    principals {
      type        = "AWS"
      identifiers = ["a", "c"]
    }
    principals {
      type        = "AWS"
      identifiers = ["b"]
    }
    principals {
      type        = "AWS"
      identifiers = ["d", "a"]
    }
  }
}

data "aws_iam_policy_document" "conditions" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    condition {
      test     = "StringEquals"
      variable = "b"
      values   = ["z", "a", "m", "a"]
    }
    condition {
      test     = "StringEquals"
      variable = "a"
      values   = ["one"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = [false]
    }
    condition {
      test     = "NumericLessThan"
      variable = "n"
      values   = [10]
    }
    condition {
      test     = "ForAnyValue:StringLike"
      variable = "t"
      values   = []
    }
  }
}

data "aws_iam_policy_document" "unordered_conditions" {
  depends_on = [null_resource.pending]

  statement {
    actions = ["s3:GetObject"]
    condition {
      test     = "StringEquals"
      variable = "k"
      values   = ["a"]
    }
    condition {
      test     = "StringEquals"
      variable = "k"
      values   = ["b"]
    }
  }
  statement {
    actions = ["s3:GetObject"]
    condition {
      test     = "StringEquals"
      variable = "k"
      values   = ["a", "c"]
    }
    condition {
      test     = "StringEquals"
      variable = "k"
      values   = ["b"]
    }
  }
}

data "aws_iam_policy_document" "source" {
  depends_on = [null_resource.pending]

  source_policy_documents = [local.base]
}

data "aws_iam_policy_document" "source_then_own" {
  depends_on = [null_resource.pending]

  source_policy_documents = [local.base, "", local.other]
  policy_id               = "own"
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

data "aws_iam_policy_document" "source_without_version" {
  depends_on = [null_resource.pending]

  source_policy_documents = [local.other, "{}"]
}

data "aws_iam_policy_document" "overrides" {
  depends_on = [null_resource.pending]

  override_policy_documents = [local.base, "", local.deny, local.other]
  policy_id                 = "own"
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

data "aws_iam_policy_document" "source_and_override" {
  depends_on = [null_resource.pending]

  source_policy_documents   = [local.base]
  override_policy_documents = [local.deny]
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

data "aws_iam_policy_document" "newest_version_wins" {
  depends_on = [null_resource.pending]

  source_policy_documents = [local.base]
  version                 = "2008-10-17"
}

data "aws_iam_policy_document" "older_source" {
  depends_on = [null_resource.pending]

  source_policy_documents = [jsonencode({
    Version = "2008-10-17"
    Statement = [
      { Action = "a:b" },
    ]
  })]
}

data "aws_iam_policy_document" "source_principals" {
  depends_on = [null_resource.pending]

  source_policy_documents = [jsonencode({
    Statement = [
      { Principal = "*" },
      { Principal = { AWS = "*" } },
      { Principal = { "*" = "*" } },
      { Principal = { AWS = ["a"], Service = ["a", "c", "b"] } },
      { NotPrincipal = { AWS = "a" } },
      { Principal = {} },
    ]
  })]
}

data "aws_iam_policy_document" "source_conditions" {
  depends_on = [null_resource.pending]

  source_policy_documents = [jsonencode({
    Statement = [
      { Condition = { Bool = { a = true, b = "false" }, StringEquals = { one = ["x"], many = ["a", "c", "b"], text = "x" } } },
      { Condition = { NumericEquals = { n = 5 }, Null = { k = "true" } } },
      { Condition = {} },
    ]
  })]
}

data "aws_iam_policy_document" "source_oddities" {
  depends_on = [null_resource.pending]

  source_policy_documents = [jsonencode({
    Statement = [
      { Sid = "", Effect = "Allow", Action = [], Resource = null, Comment = "dropped" },
      { sid = "Lower", effect = "Deny", action = "a:b" },
    ]
  })]
}
