variable "name" {
  type = string
}

variable "target" {
  type = string
}

resource "aws_ssm_parameter" "this" {
  name           = "/queues/${var.name}"
  type           = "String"
  insecure_value = var.target
}
