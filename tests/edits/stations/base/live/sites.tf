locals {
  rows    = csvdecode(file("${path.module}/data/sites.csv"))
  sites   = zipmap(local.rows[*].code, local.rows)
  regions = { for row in local.rows : row.region => row... }
}

module "region" {
  source   = "../modules/region"
  for_each = local.regions

  name = each.key
  mbps = lookup(var.uplink_mbps, each.key, 5)
  sites = {
    for row in each.value : row.code => {
      altitude = tonumber(row.altitude)
      radio    = { kind = row.radio == "" ? null : row.radio }
    }
  }
}
