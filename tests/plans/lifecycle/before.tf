resource "terraform_data" "old_name" {}
resource "terraform_data" "old_and_edited" { input = 1 }
resource "terraform_data" "forgotten" { input = "kept" }
resource "terraform_data" "tainted" {}
resource "terraform_data" "requested" {}
resource "terraform_data" "triggered" {}
resource "terraform_data" "removed" {}
resource "terraform_data" "counted" { count = 2 }
resource "terraform_data" "keyed" { for_each = toset(["a", "b"]) }
resource "terraform_data" "repeated" { for_each = toset(["a"]) }
resource "terraform_data" "deposed" {}

resource "aws_iam_user" "drifted" {
  name = "drifted"
  tags = { Team = "a" }
}

resource "aws_iam_user" "vanished" { name = "vanished" }
