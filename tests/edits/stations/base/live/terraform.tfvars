firmware = {
  version = "4.1.0"
}

# capacity.auto.tfvars overrides this.
uplink_mbps = {
  north = 10
  south = 10
}
