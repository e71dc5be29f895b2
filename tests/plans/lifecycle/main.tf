# Every action and reason. record.sh taints, deposes and changes objects outside after applying before.tf.
resource "terraform_data" "new_name" {}
resource "terraform_data" "new_and_edited" { input = 2 }
resource "terraform_data" "tainted" {}
resource "terraform_data" "requested" {}
resource "terraform_data" "counted" { count = 1 }
resource "terraform_data" "keyed" { for_each = toset(["a"]) }
resource "terraform_data" "repeated" {}
resource "terraform_data" "deposed" {}

resource "terraform_data" "triggered" {
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.new_and_edited]
  }
}

moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}

moved {
  from = terraform_data.old_and_edited
  to   = terraform_data.new_and_edited
}

resource "aws_iam_user" "drifted" {
  name = "drifted"
  tags = { Team = "a" }
}

resource "aws_iam_user" "vanished" { name = "vanished" }

resource "terraform_data" "follower" {
  input = [aws_iam_user.drifted.tags, aws_iam_user.vanished.arn]
}

resource "aws_iam_user" "imported" { name = "imported" }

import {
  to = aws_iam_user.imported
  id = "imported"
}

resource "aws_iam_user" "imported_and_edited" {
  name = "edited"
  tags = { Team = "b" }
}

import {
  to = aws_iam_user.imported_and_edited
  id = "edited"
}
