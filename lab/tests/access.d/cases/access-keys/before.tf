resource "aws_iam_user" "this" {
  name = var.name
}

resource "aws_iam_access_key" "old" {
  user   = aws_iam_user.this.name
  status = "Active"
}

resource "aws_iam_access_key" "idle" {
  user   = aws_iam_user.this.name
  status = "Active"
}
