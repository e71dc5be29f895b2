resource "aws_ecr_repository" "images" {
  name = "images"
}

resource "aws_ecr_repository_policy" "images" {
  repository = aws_ecr_repository.images.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "Pull", Effect = "Allow", Action = "ecr:BatchGetImage", Principal = { AWS = "arn:aws:iam::111122223333:root" } }]
  })
}

resource "aws_iam_role" "job" {
  for_each           = { daily = "/", weekly = "/" }
  name               = each.key
  path               = each.value
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "job" {
  for_each   = aws_iam_role.job
  role       = each.value.name
  policy_arn = local.read_only
}
