# Values of every kind that become unknown and force a replacement.
variable "step" {}

resource "random_integer" "source" {
  min     = 4
  max     = 4
  keepers = { step = var.step }
}

locals {
  number = random_integer.source.result
  text   = "n${local.number}"
}

resource "random_string" "scalars" {
  length           = local.number
  upper            = local.number > 0
  override_special = local.text
}

resource "random_string" "lines" {
  length           = 4
  special          = false
  override_special = "first\n${local.text}\n"
}

resource "random_string" "json" {
  length           = 4
  override_special = jsonencode({ list = [local.text], plain = true })
}

resource "random_string" "empty" {
  length           = 4
  override_special = local.number > 0 ? "" : "x"
  keepers          = local.number > 0 ? {} : { a = "b" }
}

resource "random_string" "secret" {
  length           = 4
  override_special = sensitive(local.text)
}

resource "random_string" "member" {
  length  = 4
  keepers = { late = local.text, json = jsonencode([local.text]), lines = "a\n${local.text}", same = "x" }
}

resource "random_string" "map" {
  length  = 4
  keepers = local.number > 0 ? { a = "b" } : {}
}

resource "random_shuffle" "element" {
  input = ["a", local.text]
  seed  = "1"
}

resource "random_shuffle" "list" {
  input = split("n", local.text)
  seed  = "1"
}
