variable "name" {
  type = string
}

variable "mbps" {
  type = number
}

variable "sites" {
  type = map(object({
    altitude = number
    radio    = object({ kind = optional(string) })
  }))
}

resource "terraform_data" "uplink" {
  input = {
    name          = upper(var.name)
    mbps_per_site = floor(var.mbps / length(var.sites))
  }
}

module "gateway" {
  source   = "../gateway"
  for_each = var.sites

  hostname = "${each.key}.${var.name}.example.com"
  altitude = each.value.altitude
  radio    = each.value.radio
}
