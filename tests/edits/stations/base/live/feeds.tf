locals {
  metrics = jsondecode(file("${path.module}/data/metrics.json"))
  pairs   = setproduct(keys(local.sites), keys(local.metrics))
  feeds   = zipmap([for pair in local.pairs : format("%s-%s", pair...)], local.pairs)

  alerts = flatten([
    for name, metric in local.metrics : [
      for alert in metric.alerts : merge(alert, { metric = name, unit = metric.unit })
    ]
  ])
}

resource "terraform_data" "feed" {
  for_each = local.feeds

  input = {
    topic = format("%s/%s/%s", var.topic_prefix, each.value[0], each.value[1])
    unit  = local.metrics[each.value[1]].unit
  }
}

resource "null_resource" "alert" {
  for_each = { for alert in local.alerts : "${alert.metric}.${alert.level}" => alert }

  triggers = {
    rule = format("%s > %d %s", each.value.metric, each.value.above, each.value.unit)
  }
}
