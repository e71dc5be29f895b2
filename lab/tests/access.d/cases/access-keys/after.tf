# One access key is deleted and one is switched off.

resource "aws_iam_user" "this" {
  name = var.name
}

resource "aws_iam_access_key" "idle" {
  user   = aws_iam_user.this.name
  status = "Inactive"
}
