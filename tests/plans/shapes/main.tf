# Every kind of value, changed in every way. `step` is 0 for the state and 1 for the plan.
variable "step" {}

locals {
  new = var.step == "1"
  script = [
    "#!/bin/sh\n\n  indented\n- dash\n+ plus\n# comment\n}\nold line\nlast\n",
    "#!/bin/sh\n\n  indented\n- dash\n+ plus\n# comment\n}\nnew line\nlast\n",
  ]
  long = [for n in range(20) : "item-${n}"]
}

resource "terraform_data" "source" {
  input = var.step
}

resource "terraform_data" "scalars" {
  input = [
    { a = 1, b = true, c = "x -> y", d = "gone", e = null, f = "", "odd key" = "é \"q\" \\ \t $${x}", g = 1.5, same = "s" },
    { a = 12345678901234567890, b = false, c = "# forces replacement", d = null, e = "set", f = "now", "odd key" = "😀\u001b", g = -2, same = "s" },
  ][var.step]
}

resource "terraform_data" "lists" {
  input = [
    { long = local.long, objects = [{ id = "a", n = 1 }, { id = "b", n = 2 }], set = toset(["a", "b", "c"]), empty = [], nested = [[1], [2, null]] },
    { long = concat(slice(local.long, 0, 9), ["new"], slice(local.long, 10, 20)), objects = [{ id = "a", n = 1 }, { id = "b", n = 3 }, { id = "c", n = 4 }], set = toset(["a", "c", "d"]), empty = ["x"], nested = [[1], [3, null]] },
  ][var.step]
}

resource "terraform_data" "types" {
  input = [
    { a = "text", b = ["list"], c = { map = 1 }, d = "one\ntwo", e = jsonencode({ k = 1 }), f = "plain", g = {}, h = [] },
    { a = ["list"], b = { map = 1 }, c = "text", d = "one", e = "plain", f = jsonencode([1]), g = null, h = null },
  ][var.step]
}

resource "terraform_data" "heredoc" {
  input            = local.script[var.step]
  triggers_replace = local.script[var.step]
}

resource "terraform_data" "json" {
  input = [
    { doc = jsonencode({ Keep = 1, List = ["a", "b"], Gone = { x = null }, Inner = jsonencode({ z = 1 }) }), spaces = "{\"a\": 1}", empty = "{}" },
    { doc = jsonencode({ Keep = 1, List = ["a", "c"], New = [], Inner = jsonencode({ z = 2 }) }), spaces = "{\"a\":1}", empty = "[]" },
  ][var.step]
  triggers_replace = jsonencode({ step = var.step })
}

resource "terraform_data" "unknowns" {
  input = [
    { a = "x", list = ["a", "b"], map = { k = "v" }, text = "one\ntwo\n", doc = jsonencode({ k = 1 }) },
    { a = terraform_data.source.output, list = ["a", terraform_data.source.output], map = terraform_data.source.output, text = terraform_data.source.output, doc = terraform_data.source.output },
  ][var.step]
}

resource "terraform_data" "secrets" {
  input = {
    changed = sensitive("planted-secret-${var.step}")
    becomes = [nonsensitive(sensitive("planted-secret-2")), sensitive("planted-secret-2")][var.step]
    list    = ["open", sensitive("planted-secret-${var.step}")]
  }
}

resource "terraform_data" "created" {
  for_each = toset(local.new ? ["a b", "q\"] will be \\"] : [])
  input    = { text = local.script[0], doc = jsonencode({ a = [1, { b = "c" }] }), list = [{}, [], "", null] }
}

resource "terraform_data" "destroyed" {
  count = local.new ? 0 : 1
  input = { text = local.script[0], doc = jsonencode({ a = [1, { b = "c" }] }), list = [{}, [], "", local.script[0], jsonencode([1])] }
}

output "changed" {
  value = { step = var.step, same = 1 }
}

output "appears" {
  value = local.new ? local.script[0] : null
}

output "vanishes" {
  value = local.new ? null : ["x"]
}

output "secret" {
  value     = "planted-secret-${var.step}"
  sensitive = true
}
