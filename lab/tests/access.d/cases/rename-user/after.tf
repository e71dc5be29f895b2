# A user is renamed in place.

resource "aws_iam_user" "this" {
  name = "${var.name}-v2"
}
